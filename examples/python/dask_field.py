"""Writes a field to a Zarr store through xarray and Dask, and reads it back within the bound.

Every worker needs warpbits, and must see the store under the same path.
"""

import argparse
import time
from pathlib import Path
from typing import Any

import dask.array
import numpy as np
import xarray as xr
from dask.delayed import delayed
from distributed import Client

import warpbits.zarr

CHUNK_BYTES = 16 << 20


def write(field: Any, store: Path, bound: float) -> None:
    # Each Dask block is one Zarr chunk, so a task that is run again writes the same file again.
    encoding = {
        "serializer": warpbits.zarr.WarpbitsCodec(layout=f"abs:{bound}"),
        "compressors": None,
        "chunks": field.chunksize,
    }
    dataset = xr.Dataset({"field": xr.DataArray(field)})
    dataset.to_zarr(store, mode="w-", encoding={"field": encoding}, consolidated=False)


def read(store: Path) -> Any:
    return xr.open_zarr(store, consolidated=False)["field"].data


def repeated_field(path: Path, repeats: int) -> Any:
    """Returns the file's array, repeated along its first axis. The workers make the copies."""
    values = np.load(path)
    per_chunk = min(repeats, max(1, CHUNK_BYTES // values.nbytes))
    counts = np.diff([*range(0, repeats, per_chunk), repeats])
    source, tile = delayed(values), delayed(lambda a, n: np.concatenate([a] * n))
    shapes = [(count * len(values), *values.shape[1:]) for count in counts]
    blocks = zip(counts, shapes, strict=True)
    return dask.array.concatenate(
        [dask.array.from_delayed(tile(source, n), shape, values.dtype) for n, shape in blocks]
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("field", type=Path, help="a .npy file of floats")
    parser.add_argument("store", type=Path, help="the Zarr store to make")
    parser.add_argument("--bound", type=float, default=0.01)
    parser.add_argument("--repeats", type=int, default=1, help="how often to repeat the field")
    parser.add_argument("--workers", type=int, default=2, help="the size of the local cluster")
    parser.add_argument("--scheduler", help="the address of a cluster to use instead")
    options = parser.parse_args()

    local = {"n_workers": options.workers, "threads_per_worker": 1, "dashboard_address": None}
    with Client(options.scheduler, **({} if options.scheduler else local)):
        field, store = repeated_field(options.field, options.repeats), options.store.resolve()
        start = time.perf_counter()
        write(field, store, options.bound)
        seconds = time.perf_counter() - start
        back = read(store)
        is_kept = (abs(back.astype("f8") - field) <= options.bound) | (back == field)
        if not (is_kept | (dask.array.isnan(back) & dask.array.isnan(field))).all().compute():
            raise SystemExit("a value is outside the bound")

    stored = sum(path.stat().st_size for path in store.rglob("*") if path.is_file())
    print(
        f"{field.nbytes:,} bytes in {stored:,}, written at {field.nbytes / seconds / 1e9:.2f} GB/s"
    )
    print("every value is within the bound")


if __name__ == "__main__":
    main()

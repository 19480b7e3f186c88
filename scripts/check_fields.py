#!/usr/bin/env python3
"""Checks integer fields against Parquet, TIFF and H.264, as other software writes and reads them.

Usage: check_fields.py WARPBITS [DEVICE]
Needs: pip install numpy pyarrow tifffile imagecodecs bitstring
"""

import io
import sys

import bitstring
import numpy as np
import pyarrow as pa  # type: ignore[import-untyped]
import pyarrow.parquet as pq  # type: ignore[import-untyped]
import tifffile
from utility import Array, Utility, require

RNG = np.random.default_rng(0)


def parquet_runs(utility: Utility, indices: Array, width: int) -> bytes:
    """A data page's dictionary indices: the width, then runs of up to 63 groups of 8."""
    packed = utility.encode(np.pad(indices, (0, -indices.size % 8)), f"u{width}")
    runs = [packed[start : start + 63 * width] for start in range(0, len(packed), 63 * width)]
    return bytes([width]) + b"".join(bytes([len(run) // width * 2 + 1]) + run for run in runs)


def check_parquet(utility: Utility, width: int) -> None:
    # Values that first appear in order are their own indices. With no step of zero, none repeats,
    # so pyarrow writes no run-length runs.
    size = 1 << width
    rest = (size - 1 + np.cumsum(RNG.integers(1, size, 1203))) % size
    indices = np.concatenate([np.arange(size), rest]).astype(np.int32)
    table = pa.table([indices], schema=pa.schema([pa.field("v", pa.int32(), nullable=False)]))
    buffer = io.BytesIO()
    pq.write_table(table, buffer, compression="none")
    file, runs = buffer.getvalue(), parquet_runs(utility, indices, width)
    require(file.count(runs) == 1, f"pyarrow writes other runs of {width} bits")

    others = RNG.permutation(indices)
    file = file.replace(runs, parquet_runs(utility, others, width))
    read = pq.ParquetFile(io.BytesIO(file)).read()["v"].to_numpy()
    require(np.array_equal(read, others), f"pyarrow reads other values of {width} bits")


def check_tiff(utility: Utility, width: int, columns: int) -> None:
    image, other = RNG.integers(1 << width, size=(2, 37, columns), dtype=np.uint16)
    options = f"--order msb --segment {columns} --pad 8"
    buffer = io.BytesIO()
    tifffile.imwrite(buffer, image, bitspersample=width, photometric="minisblack")
    file, rows = buffer.getvalue(), utility.encode(image, f"u{width}", options)
    what = f"rows of {columns} pixels of {width} bits"
    require(file.endswith(rows), f"tifffile writes other {what}")

    file = file.removesuffix(rows) + utility.encode(other, f"u{width}", options)
    require(
        np.array_equal(tifffile.imread(io.BytesIO(file)), other), f"tifffile reads other {what}"
    )


def check_h264(utility: Utility, name: str, layout: str, values: Array) -> None:
    theirs = bitstring.pack(f"{values.size}*{name}", *values.tolist()).tobytes()
    require(utility.encode(values, layout, "--order msb") == theirs, f"{layout} against {name}")
    read = utility.decode(theirs, layout, values.dtype, values.size, "msb")
    require(np.array_equal(read, values), f"{layout} reads other values than {name} wrote")


def main() -> None:
    if len(sys.argv) not in (2, 3):
        sys.exit(__doc__)
    utility = Utility(sys.argv[1], sys.argv[2] if len(sys.argv) == 3 else "cpu")

    for width in range(1, 15):
        check_parquet(utility, width)
    print("pyarrow: the same bit-packed runs of 1 to 14 bits, written and read")

    for width in (10, 12, 14):
        for columns in (1, 6, 333):
            check_tiff(utility, width, columns)
    print("tifffile: the same rows of 10, 12 and 14 bits, written and read")

    # Both sides of each step in length, up to H.264's longest code, of 63 bits.
    steps = np.array([(1 << bits) + near for bits in range(1, 32) for near in (-2, -1, 0)])
    numbers = np.concatenate([np.arange(300), steps, [(1 << 32) - 2]])
    check_h264(utility, "ue", "u32/eg0", numbers.astype(np.uint32))
    halves = np.concatenate([numbers // 2, -(numbers // 2)])
    check_h264(utility, "se", "i32/se0", halves.astype(np.int32))
    print("bitstring: the same ue and se codes of 1 to 63 bits, written and read")


if __name__ == "__main__":
    main()

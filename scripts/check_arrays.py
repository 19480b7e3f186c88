#!/usr/bin/env python3
"""Checks that the utility reads the array files that NumPy and safetensors write, and the reverse.

Usage: check_arrays.py WARPBITS
Needs: pip install numpy ml_dtypes safetensors
"""

import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import ml_dtypes
import numpy as np
import safetensors.numpy
from utility import Array, require

BFLOAT16 = np.dtype(ml_dtypes.bfloat16)
NAMES = ["u1", "u2", "u4", "u8", "i1", "i2", "i4", "i8", "f2", "f4", "f8", "c8", "c16", "?"]
TYPES = [*map(np.dtype, NAMES), BFLOAT16]
SHAPES = [(3, 4, 5), (), (0, 2)]
KEY = "layer.0/größe"


def random_array(dtype: np.dtype[Any], shape: tuple[int, ...]) -> Array:
    data = np.random.default_rng(0).bytes(dtype.itemsize * int(np.prod(shape)))
    values = (
        np.frombuffer(data, np.uint8) > 127 if dtype.kind == "b" else np.frombuffer(data, dtype)
    )
    return values.reshape(shape)


def round_trip(program: str, source: Path, dtype: np.dtype[Any]) -> Path:
    """Encodes and decodes a file, and returns the new one, which has the same format."""
    packed, result = source.with_suffix(".wb"), source.with_stem("back")
    key = [] if source.suffix == ".npy" else ["--key", KEY]
    named_type = ["--dtype", "bf16"] if dtype == BFLOAT16 else []
    for arguments in [
        ["encode", str(source), "-o", str(packed), "--layout", "lossless", *named_type],
        ["decode", str(packed), "-o", str(result)],
    ]:
        done = subprocess.run(
            [program, *arguments, *key, "--force"], capture_output=True, check=False
        )
        require(done.returncode == 0, f"{dtype}: {done.stderr.decode()}")
    return result


def require_same(found: Array, wanted: Array, what: str) -> None:
    # NumPy loads bfloat16 as two bytes of no type.
    found = found.view(BFLOAT16) if found.dtype == "V2" else found
    is_same = (found.dtype, found.shape, found.tobytes()) == (
        wanted.dtype,
        wanted.shape,
        wanted.tobytes(),
    )
    require(is_same, f"{what} of {wanted.dtype} in the shape {wanted.shape} came back changed")


def check(program: str, folder: Path, values: Array) -> None:
    dtype = values.dtype
    swapped = values if dtype == BFLOAT16 else values.byteswap().view(dtype.newbyteorder())
    for variant in [values, np.array(swapped, order="F")]:
        np.save(folder / "a.npy", variant)
        require_same(np.load(round_trip(program, folder / "a.npy", dtype)), values, ".npy")

    arrays: dict[str, Any] = {"other": np.ones(3), KEY: values}
    for save in [np.savez, np.savez_compressed]:
        save(folder / "a.npz", **arrays)
        with np.load(round_trip(program, folder / "a.npz", dtype)) as archive:
            require_same(archive[KEY], values, ".npz")

    if dtype != np.complex128:
        safetensors.numpy.save_file(arrays, folder / "a.safetensors", metadata={"format": "np"})
        tensors = safetensors.numpy.load_file(round_trip(program, folder / "a.safetensors", dtype))
        require_same(tensors[KEY], values, ".safetensors")


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        for dtype in TYPES:
            for shape in SHAPES:
                check(sys.argv[1], Path(folder), random_array(dtype, shape))
    print(f"{len(TYPES)} types come back the same through .npy, .npz and .safetensors")


if __name__ == "__main__":
    main()

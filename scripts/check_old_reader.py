#!/usr/bin/env python3
"""Checks that the first release reads today's `.wb` files if they use nothing new, and that it
refuses the others for the right reason. scripts/check-release runs this.

Usage: check_old_reader.py WARPBITS OLD_WARPBITS
Needs: pip install numpy
"""

import io
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from utility import Array, require

ASSETS = Path(__file__).parent.parent / "tests" / "assets"
# How the first release refuses the kept files that use something new, by the start of their names.
REFUSALS = {
    ("abs-f16", "abs-bf16"): "it is for f32 and f64",
    ("abs-fills", "compact-", "e4m3fnuz", "e5m2fnuz", "e8m0fnu", "group-", "mxfp", "nvfp4"): (
        "needs a newer warpbits"
    ),
}


def run(program: str, arguments: str, data: bytes) -> subprocess.CompletedProcess[bytes]:
    command = [program, *arguments.split()]
    return subprocess.run(command, input=data, capture_output=True, check=False)


def output(program: str, arguments: str, data: bytes) -> bytes:
    done = run(program, arguments, data)
    require(done.returncode == 0, f"{program} {arguments}: {done.stderr.decode()}")
    return done.stdout


def with_holes(values: Array, hole: float) -> Array:
    marked = values.copy()
    marked[10:14, 20:70] = marked[::7, 3] = hole
    return marked


def cases() -> Iterator[tuple[Array, str]]:
    """Arrays, each with options for `encode` that the first release has too."""
    random = np.random.default_rng(0)
    wave = np.sin(np.arange(300_000) / 500) + random.random(300_000) / 10
    field = wave[:5000].reshape(50, 100)
    for dtype in ("f2", "f4", "f8"):
        floats = field.astype(dtype)
        for layout in (
            *("i8", "bits9", "bits9@3", "q9", "fix12:0.001", "ufix12:0.001@-2"),
            *("e5m3", "e4m3fn", "e3m2fn", "e2m3fn", "e2m1fn"),
            *("q9/huffman", "fix12:0.01/rice3", "lossless"),
        ):
            yield floats, layout
        yield with_holes(floats, np.nan), "lossless"
        yield with_holes(floats, -999), "q9+nan --fill -999"
    for dtype in ("f4", "f8"):
        floats = field.astype(dtype)
        for layout in ("abs:0.01", "abs:1e-9", "rel:1e-3"):
            yield floats, layout
            yield with_holes(floats, np.nan), layout
            yield with_holes(floats, 1e20), f"{layout} --fill 1e20"
        yield floats.reshape(-1, 2), "q9,bits12 --order msb"
    for dtype in ("u1", "u2", "u4", "u8"):
        for layout in ("u7", "u7/eg0 --order msb", "u7/rice4", "u7/huffman", "lossless"):
            yield (field * 50 + 60).astype(dtype), layout
    for dtype in ("i1", "i2", "i4", "i8"):
        for layout in ("i7 --order msb", "i7/se1", "i7/huffman --order msb", "lossless"):
            yield (field * 50).astype(dtype), layout
    yield field > 0, "u1"
    yield np.zeros((3, 0), "f4"), "abs:0.01"
    yield np.array(5, "u1"), "u3"
    yield np.array([(1, 0.5), (2, -3)], "u1,f4"), "u3,e5m3"
    # These have more than one chunk.
    for layout in ("bits9", "q9/huffman", "abs:0.01"):
        yield wave.astype("f4"), layout


def check_new_files(today: str, old: str) -> None:
    count = 0
    for array, options in cases():
        npy = io.BytesIO()
        np.save(npy, array)
        file = output(today, f"encode - -o - --format npy --layout {options}", npy.getvalue())
        what, decode = f"{array.dtype} as {options}", "decode - -o - --format npy"
        done = run(old, decode, file)
        require(done.returncode == 0, f"{what}: {done.stderr.decode()}")
        require(done.stdout == output(today, decode, file), f"{what}: the arrays differ")
        count += 1
    print(f"the first release reads the same arrays from {count} new files")


def check_assets(today: str, old: str) -> None:
    refused = 0
    for path in sorted(ASSETS.glob("*.wb")):
        file = path.read_bytes()
        done = run(old, "decode - -o -", file)
        message = done.stderr.decode()
        reasons = [reason for names, reason in REFUSALS.items() if path.name.startswith(names)]
        if reasons:
            require(done.returncode == 1 and reasons[0] in message, f"{path.name}: {message}")
            refused += 1
        else:
            require(done.returncode == 0, f"{path.name}: {message}")
            require(done.stdout == output(today, "decode - -o -", file), f"{path.name} differs")
    require(refused > 0, f"{ASSETS} has no new file")
    print(f"it refuses the {refused} kept files that use something new, and reads the others")


def main() -> None:
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    check_new_files(*sys.argv[1:])
    check_assets(*sys.argv[1:])


if __name__ == "__main__":
    main()

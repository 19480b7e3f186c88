#!/usr/bin/env python3
"""Checks that gzip, flac and Pillow read the files of the examples of those names.

Usage: check_examples.py FOLDER, in which each of gzip, flac and jpeg was run as
    cargo run --example NAME -- FOLDER/example.NAME FOLDER/NAME.raw
Needs: gzip, flac, and pip install numpy pillow
"""

import re
import subprocess
import sys
from pathlib import Path

import numpy as np
from PIL import Image, JpegImagePlugin
from utility import Array, require


def output_of(command: str, file: bytes) -> bytes:
    done = subprocess.run(command.split(), input=file, capture_output=True, check=False)
    require(done.returncode == 0, f"{command}: {done.stderr.decode()}")
    return done.stdout


def check_gzip(path: Path, text: bytes) -> None:
    file = path.read_bytes()
    require(output_of("gzip --decompress", file) == text, "gzip reads another text")
    require(file[10] & 7 == 0b101, "the file is not one dynamic block")
    print(f"gzip reads the same {len(text)} bytes from {len(file)}")


def check_flac(path: Path, samples: bytes) -> None:
    file = path.read_bytes()
    decode = "flac --decode --force-raw-format --endian=little --sign=signed --stdout -"
    require(output_of(decode, file) == samples, "flac reads other samples")

    analysis = output_of("flac --analyze --residual-text --stdout -", file).decode()
    orders = set(re.findall(r"type=FIXED\torder=(\d)", analysis))
    require(orders == set("01234"), f"only the predictors {sorted(orders)} are used")
    # The last frame has the click, and one partition.
    last = analysis.rpartition("\nframe=")[2]
    (parameter,) = map(int, re.findall(r"parameter\[\d+\]=(\d+)", last))
    peak = max(map(int, re.findall(r"residual\[\d+\]=(\d+)", last)))
    click_bits = (2 * peak >> parameter) + 1 + parameter
    require(click_bits > 3755, f"the click's code has only {click_bits} bits")
    print(f"flac reads the same {len(samples) // 2} samples, with a code of {click_bits} bits")


def block_transforms(image: Array) -> Array:
    """The DCT of each whole block of 8 by 8."""
    rows, columns = (side // 8 for side in image.shape)
    blocks = image[: 8 * rows, : 8 * columns].reshape(rows, 8, columns, 8).swapaxes(1, 2)
    basis = np.cos(np.outer(np.arange(8), np.arange(8) + 0.5) * np.pi / 8) / 2
    basis[0] /= np.sqrt(2)
    return np.asarray(basis @ blocks @ basis.T)


def check_jpeg(path: Path, pixels: bytes) -> None:
    with Image.open(path) as image:
        assert isinstance(image, JpegImagePlugin.JpegImageFile)
        read, steps = np.asarray(image, np.float64), np.reshape(image.quantization[0], (8, 8))
    error = read - np.frombuffer(pixels, np.uint8).reshape(read.shape)
    # Each coefficient is within half a step, but for the decoder's rounding to whole pixels. That
    # is at most half a level for each, which makes 4 in a coefficient.
    excess = (np.abs(block_transforms(error)) - steps / 2).max()
    require(
        excess <= 4, f"Pillow reads a coefficient {excess:.1f} further off than its step allows"
    )
    # That leaves the blocks that the edges cut.
    for edge in (error[-1], error[:, -1]):
        require(np.mean(edge**2) <= np.mean(steps**2) / 4, "Pillow reads other pixels at an edge")

    header, _, scan = path.read_bytes().partition(b"\xff\xda")
    tables = header.partition(b"\xff\xc4")[2][2:]
    for name in ("DC", "AC"):
        counts, tables = tables[1:17], tables[17 + sum(tables[1:17]) :]
        # A canonical code has a codeword of all ones if it is complete. A fitted one nearly is.
        room = 2**16 - sum(count << (15 - place) for place, count in enumerate(counts))
        longest = len(counts.rstrip(b"\0"))
        require(room == 2 ** (16 - longest), f"the {name} table is not a fitted, legal one")

    stuffed, markers = scan.count(b"\xff\x00"), len(re.findall(b"\xff[\xd0-\xd7]", scan))
    require(stuffed > 0 and markers > 8, "the scan does not try stuffing and every marker")
    decibels = 10 * np.log10(255**2 / np.mean(error**2))
    print(f"Pillow reads {decibels:.1f} dB, past {stuffed} stuffed bytes and {markers} markers")


def main() -> None:
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    folder = Path(sys.argv[1])
    for name, check in (("gzip", check_gzip), ("flac", check_flac), ("jpeg", check_jpeg)):
        check(folder / f"example.{name}", (folder / f"{name}.raw").read_bytes())


if __name__ == "__main__":
    main()

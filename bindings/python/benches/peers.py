"""Times warpbits beside other Python packages, and prints each one's ratio and speeds.

usage: peers.py cpu|cuda FIELD.npy...

On the CPU it needs numcodecs, zfpy and pcodec, and times each field as it is. On a GPU it needs CuPy
and nvidia-nvcomp-cu13, and repeats each field to 1 GiB.
"""

import functools
import math
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
from timing import median_seconds, print_row

import warpbits as wb

# A name, the error bound, and the functions that encode, decode and give the encoded size.
Codec = tuple[str, float, Callable[[Any], Any], Callable[[Any], Any], Callable[[Any], int]]


def ours(bound: float) -> Iterator[Codec]:
    for name, layout, error in [("lossless", "lossless", 0), ("abs:E", f"abs:{bound}", bound)]:
        pack = functools.partial(wb.pack, layout=layout)
        yield f"warpbits {name}", error, pack, wb.unpack, lambda packed: packed.nbytes


def cpu_peers(bound: float) -> Iterator[Codec]:
    import numcodecs

    numcodecs.blosc.use_threads = False
    for name, error, codec in [
        ("Blosc LZ4, shuffled", 0, numcodecs.Blosc("lz4", 5, numcodecs.Blosc.SHUFFLE)),
        ("Blosc zstd, shuffled", 0, numcodecs.Blosc("zstd", 3, numcodecs.Blosc.SHUFFLE)),
        ("pcodec", 0, numcodecs.PCodec()),
        ("zfp", bound, numcodecs.ZFPY(tolerance=bound)),
    ]:
        yield name, error, codec.encode, codec.decode, len


def gpu_peers() -> Iterator[Codec]:
    import cupy
    from nvidia import nvcomp

    def waited(call: Callable[[Any], Any], data: Any) -> Any:
        result = call(data)
        cupy.cuda.Device().synchronize()
        return result

    def encode(codec: Any, values: Any) -> Any:
        return waited(codec.encode, nvcomp.as_array(values.view("u1")))

    for name, settings in [("Bitcomp", {"data_type": "<u4"}), ("ANS", {})]:
        codec = nvcomp.Codec(algorithm=name, **settings)
        coders = functools.partial(encode, codec), functools.partial(waited, codec.decode)
        yield f"nvCOMP {name}", 0, *coders, lambda encoded: encoded.buffer_size


def main() -> None:
    device, *paths = sys.argv[1:]
    xp: Any = np if device == "cpu" else __import__("cupy")
    print_row("data", "codec", "ratio", "encode GB/s", "decode GB/s")
    for path in paths:
        values = np.load(path)
        bound = 2.0 ** math.floor(math.log2(1e-3 * np.ptp(values)))
        values = (
            values
            if device == "cpu"
            else xp.resize(xp.asarray(values), (1 << 30) // values.itemsize)
        )
        peers = cpu_peers(bound) if device == "cpu" else gpu_peers()
        for name, error, encode, decode, size in [*ours(bound), *peers]:
            encoded = encode(values)
            back = decode(encoded)
            back = (
                np.frombuffer(back, values.dtype) if isinstance(back, bytes) else xp.asarray(back)
            )
            assert abs(back.view(values.dtype).ravel() - values.ravel()).max() <= error, name
            calls = functools.partial(encode, values), functools.partial(decode, encoded)
            speeds = (f"{values.nbytes / median_seconds(call) / 1e9:.4g}" for call in calls)
            print_row(Path(path).stem, name, f"{values.nbytes / size(encoded):.2f}", *speeds)


if __name__ == "__main__":
    main()

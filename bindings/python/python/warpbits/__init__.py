"""Bit packing and error-bounded compression of arrays, on a CPU or an NVIDIA GPU.

>>> import numpy as np, warpbits as wb
>>> packed = wb.pack(np.arange(1000, dtype=np.uint16), "u10")
>>> packed.nbytes, int(wb.unpack(packed)[-1])
(1250, 999)

The modules `warpbits.kernel`, `warpbits.torch`, `warpbits.zarr` and `warpbits.numcodecs` are loaded
when they are first used.
"""

import importlib
from types import ModuleType
from typing import TYPE_CHECKING

from . import _core, _nvrtc
from ._batches import pack_batch, unpack_batch
from ._errors import (
    Error,
    FileError,
    GpuError,
    InvalidArgumentError,
    InvalidDataError,
    InvalidValueError,
    OutOfMemoryError,
    UnsuitableElementError,
)
from ._files import load, save
from ._groups import from_groups
from ._packed import Packed, frombytes, pack, unpack
from ._streams import Stream, pack_stream, unpack_stream

__version__ = _core.VERSION
__all__ = [
    "Error",
    "FileError",
    "GpuError",
    "InvalidArgumentError",
    "InvalidDataError",
    "InvalidValueError",
    "OutOfMemoryError",
    "Packed",
    "Stream",
    "UnsuitableElementError",
    "from_groups",
    "frombytes",
    "load",
    "pack",
    "pack_batch",
    "pack_stream",
    "save",
    "unpack",
    "unpack_batch",
    "unpack_stream",
]

_nvrtc.register_pip_packages()

if TYPE_CHECKING:
    from . import kernel as kernel
    from . import numcodecs as numcodecs
    from . import torch as torch
    from . import zarr as zarr
else:

    def __getattr__(name: str) -> ModuleType:
        if name in ("kernel", "numcodecs", "torch", "zarr"):
            return importlib.import_module(f"{__name__}.{name}")
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

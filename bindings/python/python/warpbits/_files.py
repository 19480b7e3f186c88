"""Saving and loading `.wb` files."""

import functools
import os
from collections.abc import Sequence
from typing import Any, SupportsFloat, TypeAlias

from . import _core
from ._arguments import Order, Overflow, Rounding, converting, gpu_of, options_of
from ._forms import Form
from ._libraries import Array, borrow, default_library, named_library
from ._results import fill_new

FilePath: TypeAlias = str | bytes | os.PathLike[str] | os.PathLike[bytes]


def _path_of(path: FilePath) -> str:
    with converting("the path"):
        return os.fsdecode(path)


def save(
    path: FilePath,
    array: Array,
    layout: str,
    *,
    order: Order = "lsb",
    rounding: Rounding = "even",
    overflow: Overflow = "error",
    fill: SupportsFloat | None = None,
    code_lengths: Sequence[int] | None = None,
) -> None:
    """Packs an array as `pack` does, and writes it a chunk at a time.

    A file that has the name already is replaced only once the new one is whole.
    """
    options = options_of(layout, order, rounding, overflow, fill, code_lengths)
    memory, _, lender = borrow(array)
    _core.save(_path_of(path), memory, options, lender)


def load(
    path: FilePath,
    *,
    start: int | None = None,
    stop: int | None = None,
    region: Any = None,
    device: Any = "cpu",
    library: str | None = None,
) -> Array:
    """Reads a file as an array, by default of NumPy. The values are unpacked on `device`.

    `start`, `stop` and `region` are as for `unpack`. Only the chunks that hold those items are read.
    `device` and `library` are as for `Packed.to`.
    """
    gpu = gpu_of(device)
    chosen = named_library(library, gpu) or default_library(gpu)
    file = _core.File.open(_path_of(path))
    part, form = Form.of_header(file.header).part(file.header, start, stop, region)
    return fill_new(chosen, form, gpu, functools.partial(file.unpack, part))

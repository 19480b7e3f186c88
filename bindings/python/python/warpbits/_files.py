"""Saving and loading `.wb` files."""

import functools
import os
from collections.abc import Sequence
from typing import Any, SupportsFloat, TypeAlias

from . import _core
from ._arguments import Order, Overflow, Rounding, converting, gpu_of, options_of
from ._errors import InvalidArgumentError
from ._fitting import with_range
from ._forms import Form
from ._libraries import Array, borrow, default_library, named_library
from ._packed import Packed
from ._results import fill_new

FilePath: TypeAlias = str | bytes | os.PathLike[str] | os.PathLike[bytes]


def _path_of(path: FilePath) -> str:
    with converting("the path"):
        return os.fsdecode(path)


def save(
    path: FilePath,
    array: Array | Packed,
    layout: str | None = None,
    *,
    order: Order = "lsb",
    rounding: Rounding = "even",
    overflow: Overflow = "error",
    fill: SupportsFloat | None = None,
    code_lengths: Sequence[int] | None = None,
) -> None:
    """Packs an array as `pack` does, and writes it a chunk at a time.

    A `Packed` is written as it is, and takes no layout or options. A file that has the name already
    is replaced only once the new one is whole.
    """
    name, choices = _path_of(path), (order, rounding, overflow, fill, code_lengths)
    if isinstance(array, Packed):
        if layout is not None or choices != ("lsb", "even", "error", None, None):
            raise InvalidArgumentError("a Packed is saved as it is: give no layout or options")
        array._packed.save(name, array._lender)
    elif layout is None:
        raise InvalidArgumentError('give a layout, such as "lossless" or "abs:0.01"')
    else:
        options = options_of(layout, *choices)
        memory, _, lender = borrow(array)
        _core.save(name, memory, with_range(memory, options, lender), lender)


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

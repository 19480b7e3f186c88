"""Bare streams, which have no header. They serve other people's formats."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, SupportsFloat, TypeAlias

import numpy as np
import numpy.typing as npt

from . import _core
from ._arguments import Order, Overflow, Rounding, borrow_bytes, converting, count_of, options_of
from ._errors import InvalidArgumentError
from ._forms import Form, plain_type
from ._libraries import NUMPY, Array, Library, borrow, default_library, library_of
from ._results import fill_given, fill_new, stream_array

Segments: TypeAlias = int | Sequence[int] | npt.NDArray[np.integer[Any]] | None
Place: TypeAlias = tuple[Library | None, int | None]
"""An array's library and the number of its GPU, which together decide its CUDA stream."""


@dataclass(frozen=True, eq=False)
class Stream:
    """What `pack_stream` returns."""

    data: Array
    """The bytes, as an array of uint8 in the library and on the device of the values."""
    bit_len: int
    offsets: npt.NDArray[np.uint64] | None
    """The bit offset of each segment, and then the end."""


def _bare(
    options: _core.Options | None,
    widths: Array,
    order: str,
    segments: Segments,
    padding: int | str,
    place: Place,
) -> _core.Bare:
    if (options is None) == (widths is None):
        raise InvalidArgumentError("give either a layout or `widths`")
    with converting("`segments`"):
        lens = None if segments is None else np.asarray(segments).tolist()
        fields = options or _borrow_widths(widths, place)
        return _core.Bare(fields, order, lens, str(padding))


def _borrow_widths(widths: Array, place: Place) -> _core.Memory:
    memory, library, _ = borrow(widths)
    if memory.gpu is not None:
        check_same_place((library, memory.gpu), place, "`widths`")
        return memory
    numbers = np.asarray(widths)
    if numbers.size and numbers.dtype.kind not in "iu":
        raise InvalidArgumentError(f"`widths` must be integers, not {numbers.dtype}")
    if numbers.dtype == np.uint8:
        return memory
    # A width that uint8 cannot hold becomes one that is refused with its index.
    return NUMPY.borrow(np.where((numbers < 0) | (numbers > 64), 65, numbers).astype(np.uint8))


def check_same_place(own: Place, other: Place, what: str) -> None:
    """A call runs on one CUDA stream or on none, and would not wait for the work of any other."""
    if own != other:
        raise InvalidArgumentError(
            f"on a GPU, {what} must have the same library and device as the values"
        )


def pack_stream(
    array: Array,
    layout: str | None = None,
    *,
    widths: Array = None,
    segments: Segments = None,
    padding: int | str = 8,
    order: Order = "lsb",
    rounding: Rounding = "even",
    overflow: Overflow = "error",
    fill: SupportsFloat | None = None,
    code_lengths: Sequence[int] | None = None,
) -> Stream:
    """Packs the values of an array, in C order, by a layout or with a width for each.

    The layout must be complete, with its range and its `code_lengths`. `segments` is the number of
    items in every segment, or in each. After a segment the stream is padded to a multiple of
    `padding` bits: a power of two, or text such as "8:ones". Only an adaptive or a compact layout
    takes a `fill`, and its reader needs none.
    """
    options = None
    if layout is not None:
        options = options_of(layout, order, rounding, overflow, fill, code_lengths).for_streams()
    elif (rounding, overflow, fill, code_lengths) != ("even", "error", None, None):
        raise InvalidArgumentError(
            "`rounding`, `overflow`, `fill` and `code_lengths` need a layout"
        )
    memory, library, lender = borrow(array)
    bare = _bare(options, widths, order, segments, padding, (library, memory.gpu))
    stream = bare.pack(memory, lender)
    data = stream_array(stream, library or default_library(memory.gpu), memory.gpu)
    return Stream(data, stream.bit_len, None if segments is None else stream.offsets)


def form_for(shape: Any, dtype: Any) -> Form:
    if shape is None or dtype is None:
        raise InvalidArgumentError("give `shape` and `dtype`, or `out`")
    extents = tuple(count_of(extent, "`shape`") for extent in np.atleast_1d(shape))
    if (name := str(dtype).removeprefix("torch.")) != str(dtype) or name == "bfloat16":
        return Form(extents, [name])
    with converting("`dtype`"):
        dtype = np.dtype(dtype)
    return Form(extents, plain_type(dtype)[1], dtype)


def unpack_stream(
    data: Any,
    layout: str | None = None,
    *,
    shape: int | Sequence[int] | None = None,
    dtype: Any = None,
    out: Array = None,
    bit_offset: int = 0,
    widths: Array = None,
    segments: Segments = None,
    padding: int | str = 8,
    order: Order = "lsb",
    code_lengths: Sequence[int] | None = None,
) -> Array:
    """Reads a bare stream from bytes, a `Stream` or an array of uint8, starting at `bit_offset`.

    It returns a new array of `shape` and `dtype`, in the library and on the device of `data`, or
    fills `out`. The other arguments are those that `pack_stream` was given. A `/compact` layout also
    needs the shape that was packed. One that gives other tiles almost always raises an error.
    """
    options = None if layout is None else options_of(layout, order, code_lengths=code_lengths)
    data = data.data if isinstance(data, Stream) else data
    is_array = hasattr(data, "__dlpack__")
    stream, library, _ = borrow(data) if is_array else (borrow_bytes(data), NUMPY, None)
    bare = _bare(options, widths, order, segments, padding, (library, stream.gpu))
    fill = functools.partial(bare.unpack, stream, count_of(bit_offset, "`bit_offset`"))
    if stream.gpu is not None:
        result_library = library_of(out) or library or default_library(stream.gpu)
        check_same_place((library, stream.gpu), (result_library, stream.gpu), "the stream")
    if out is None:
        return fill_new(library or NUMPY, form_for(shape, dtype), stream.gpu, fill)
    if shape is not None or dtype is not None:
        raise InvalidArgumentError("give `shape` and `dtype`, or `out`, but not both")
    memory = borrow(out)[0]
    return fill_given(out, Form(tuple(memory.shape), memory.types), stream.gpu, fill)

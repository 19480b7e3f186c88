"""Packs the chunks of a Zarr array as `.wb` files, for the codecs of both Zarr formats.

Writing a part of a chunk decodes it and packs it again. So the layout that a chunk gets must be one
whose error does not grow when that is repeated.
"""

import functools
import math

import numpy as np

from . import _core
from ._arguments import borrow_bytes, converting, options_of
from ._errors import InvalidArgumentError, InvalidValueError, UnsuitableElementError
from ._fitting import fit
from ._forms import Form, NumpyType
from ._libraries import Array, borrow
from ._packed import pack, unpack


def check_layout(layout: str) -> None:
    options = options_of(layout)
    if options.has_groups:
        raise InvalidArgumentError(
            f"`{layout}` would take new scales, and add to its error, each time that a chunk is "
            "rewritten: use a fixed layout, or `abs:E`"
        )
    if options.needs_range and not options.is_adaptive:
        raise InvalidArgumentError(
            f"`{layout}` would take a new range, and add to its error, each time that a chunk is "
            "rewritten: give the range, as in `q12:0..100`, or use `abs:E`"
        )


def _keeps(layout: str, fill: Array, declared: float | None) -> bool:
    try:
        back = unpack(pack(fill, layout, fill=declared))
    except (InvalidValueError, InvalidArgumentError):
        return False
    return back.tobytes() == fill.tobytes() or bool(np.isnan(fill).all() and np.isnan(back).all())


@functools.lru_cache(maxsize=256)
def _fill_to_declare(layout: str, dtype: NumpyType, fill_bytes: bytes) -> float | None:
    options = options_of(layout)
    fill = np.frombuffer(fill_bytes * options.field_count, dtype)
    # Reshaping makes a record's fields the last axis.
    fill = fill.reshape(1, -1) if options.field_count > 1 else fill
    number = float(fill.flat[0])
    if options.is_adaptive:
        # This raises the error if the layout does not suit the type.
        is_lossy = not pack(fill[:0], layout).layout.startswith("lossless") or options.needs_range
        # NaN and zero always come back exactly. Declaring zero would make every tiny value exact.
        return number if is_lossy and math.isfinite(number) and any(fill_bytes) else None
    for declared in (None, number):
        if _keeps(layout, fill, declared):
            return declared
    raise InvalidArgumentError(
        f"`{layout}` cannot hold the fill value {fill.flat[0]} exactly: add `+nan` to a float "
        "field, or choose another fill value"
    )


def fill_to_declare(layout: str, dtype: NumpyType, fill: object) -> float | None:
    """Returns the `fill=` with which an array's fill value comes back exactly."""
    borrow(np.empty(0, dtype))  # This raises the error for a type that cannot be packed.
    if fill is None:
        return None
    if dtype.names:
        raise UnsuitableElementError(
            "a structured type cannot keep a fill value: make its fields the array's last axis"
        )
    with converting("the fill value"):
        value = np.asarray(fill, dtype)
    parts = [value.real, value.imag] if dtype.kind == "c" else [value]
    numbers = {_fill_to_declare(layout, part.dtype, part.tobytes()) for part in parts} - {None}
    if len(numbers) > 1:
        raise InvalidArgumentError(f"`{layout}` can keep only one part of the fill value {fill}")
    return numbers.pop() if numbers else None


def _stable_layout(chunk: Array, layout: str, fill: float | None) -> str:
    """Lowers an error bound to a power of two, with which a value moves only once."""
    options = options_of(layout)
    if not options.is_adaptive:
        return layout
    memory, _, lender = borrow(chunk)
    # Zero is never declared, but must not widen the range where it only pads a chunk.
    left_out = 0.0 if fill is None and options.needs_range else fill
    bound = fit(memory, options_of(layout, fill=left_out), lender).error_bounds[0]
    if not bound:
        return "lossless"
    # A relative bound can grow with the chunk's range. Powers of two add up to less than twice the
    # largest, so halving leaves room for that.
    power = math.ldexp(0.25 if options.needs_range else 0.5, math.frexp(bound)[1])
    return f"abs:{power!r}" if power else "lossless"


def encode(chunk: Array, layout: str, fill: float | None) -> bytes:
    if layout == "lossless/compact":
        return pack(chunk, layout, fill=fill).tobytes()
    packed = pack(chunk, _stable_layout(chunk, layout, fill), fill=fill)
    if not layout.endswith("/compact"):
        return packed.tobytes()
    # Interpolation would move a value again at each rewrite. So the values are first rounded as
    # without `/compact`. Under half that bound, a compact layout finds their grid and keeps it.
    rounded, bound = unpack(packed), (packed.error_bound or 0.0) / 2
    compact = pack(rounded, f"abs:{bound!r}/compact" if bound else "lossless/compact", fill=fill)
    is_better = compact.nbytes < packed.nbytes and unpack(compact).tobytes() == rounded.tobytes()
    if not (is_better and bound):
        return (compact if is_better else packed).tobytes()
    return compact._packed.to_file_with_bound(2 * bound, borrow(rounded)[2])


def open_chunk(data: object) -> tuple[_core.File, Form]:
    file = _core.File.of_bytes(borrow_bytes(data))
    return file, Form.of_header(file.header)

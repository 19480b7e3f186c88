"""The codec for Zarr format 2. An entry point registers it, so a reader needs no import."""

import functools
import math
import numbers
from typing import Any

from numcodecs.abc import Codec
from numcodecs.compat import ensure_contiguous_ndarray, ensure_ndarray, ndarray_copy

from . import _chunks
from ._arguments import converting, options_of
from ._errors import InvalidArgumentError, UnsuitableElementError
from ._forms import plain_type
from ._libraries import NUMPY
from ._results import fill_new

__all__ = ["Warpbits"]


def _as_json(fill: Any) -> float | None:
    """Returns a fill value as the configuration stores it. An integer keeps all its digits."""
    if isinstance(fill, numbers.Integral):
        return int(fill)
    if isinstance(fill, numbers.Complex) and not isinstance(fill, numbers.Real):
        if fill.imag and math.isfinite(fill.imag):
            raise InvalidArgumentError(f"the codec cannot keep the imaginary part of {fill}")
        fill = fill.real
    # JSON has no NaN or infinity, and no layout needs those to be declared.
    with converting("the fill value"):
        return float(fill) if fill is not None and math.isfinite(fill) else None


class Warpbits(Codec):  # type: ignore[misc, unused-ignore]
    """A compressor that stores each chunk as a `.wb` file.

    Zarr does not tell such a codec the array's fill value, so give it as `fill` for it to come back
    exactly. An error bound holds however often a chunk is rewritten.
    """

    codec_id = "warpbits"

    def __init__(self, layout: str = "lossless", fill: float | None = None) -> None:
        _chunks.check_layout(layout)
        self.layout, self.fill = layout, _as_json(fill)

    def encode(self, buf: Any) -> bytes:
        chunk = ensure_ndarray(buf)
        # Decoding must give back the same bytes of memory, in their order.
        if not chunk.dtype.isnative:
            raise UnsuitableElementError("the codec needs the host's byte order, or Zarr format 3")
        if plain_type(chunk.dtype)[0].itemsize != chunk.dtype.itemsize:
            raise UnsuitableElementError("the codec needs a structured type with no padding")
        if chunk.flags.f_contiguous and not chunk.flags.c_contiguous:
            if options_of(self.layout).field_count > 1:
                raise InvalidArgumentError('a record needs `order="C"`, or Zarr format 3')
            chunk = chunk.T
        fill = _chunks.fill_to_declare(self.layout, chunk.dtype, self.fill)
        return _chunks.encode(chunk, self.layout, fill)

    def decode(self, buf: Any, out: Any = None) -> Any:
        file, form = _chunks.open_chunk(ensure_contiguous_ndarray(buf))
        values = fill_new(NUMPY, form, None, functools.partial(file.unpack, None))
        return ndarray_copy(values.reshape(-1), out)

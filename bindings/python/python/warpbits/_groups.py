"""Packed arrays that are made from the codes and the scales of a group layout."""

from collections.abc import Sequence
from typing import Any

from . import _core
from ._arguments import Order, options_of
from ._libraries import Array, borrow
from ._packed import Packed
from ._streams import check_same_place, form_for


def from_groups(
    codes: Array,
    scales: Array,
    layout: str,
    *,
    shape: int | Sequence[int],
    dtype: Any,
    order: Order = "lsb",
) -> Packed:
    """Makes a packed array from codes and scales, such as a checkpoint's, and copies them.

    `codes` is an array of uint8. `scales` is one too, or has the type of the layout's scales. Their
    shapes do not matter. The result unpacks to `shape` and `dtype`, where the codes lie.
    """
    options, form = options_of(layout, order), form_for(shape, dtype)
    (code_memory, library, lender), (scale_memory, other, _) = borrow(codes), borrow(scales)
    if scale_memory.gpu is not None:
        check_same_place((other, scale_memory.gpu), (library, code_memory.gpu), "the scales")
    wanted = form.types[0], form.shape
    packed = _core.Packed.from_groups(options, wanted, code_memory, scale_memory, lender)
    return Packed(packed, form, library)

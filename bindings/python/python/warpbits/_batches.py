"""Packing and unpacking many arrays in one call."""

from collections.abc import Iterable, Sequence
from typing import Any, Literal, SupportsFloat, overload

from . import _core
from ._arguments import Order, Overflow, Rounding, converting, options_of
from ._errors import Error, InvalidArgumentError
from ._libraries import Array, borrow
from ._packed import Packed, check_packed, form_of


def _raise_first(results: list[Any]) -> None:
    for result in results:
        if isinstance(result, Error):
            raise result


@overload
def pack_batch(
    arrays: Iterable[Array],
    layout: str,
    *,
    order: Order = ...,
    rounding: Rounding = ...,
    overflow: Overflow = ...,
    fill: SupportsFloat | None = ...,
    code_lengths: Sequence[int] | None = ...,
    return_errors: Literal[False] = ...,
) -> list[Packed]: ...
@overload
def pack_batch(
    arrays: Iterable[Array],
    layout: str,
    *,
    order: Order = ...,
    rounding: Rounding = ...,
    overflow: Overflow = ...,
    fill: SupportsFloat | None = ...,
    code_lengths: Sequence[int] | None = ...,
    return_errors: bool,
) -> list[Packed | Error]: ...
def pack_batch(
    arrays: Iterable[Array],
    layout: str,
    *,
    order: Order = "lsb",
    rounding: Rounding = "even",
    overflow: Overflow = "error",
    fill: SupportsFloat | None = None,
    code_lengths: Sequence[int] | None = None,
    return_errors: bool = False,
) -> list[Any]:
    """Packs arrays of one library, device and type, with one layout fitted to all of them.

    The first array that holds a bad value raises its error. With `return_errors`, each such array's
    error takes its place in the result.
    """
    options = options_of(layout, order, rounding, overflow, fill, code_lengths)
    with converting("the arrays"):
        arrays = list(arrays)
    if not arrays:
        return []
    first, library, lender = borrow(arrays[0])
    memories, kind = [first], (library, first.gpu, first.types)
    for position, array in enumerate(arrays[1:], 1):
        memory, own_library, _ = borrow(array)
        if (own_library, memory.gpu, memory.types) != kind:
            raise InvalidArgumentError(
                f"array {position} has another library, device or type than the first"
            )
        memories.append(memory)
    results = _core.pack_batch(memories, options, lender)
    if not return_errors:
        _raise_first(results)
    return [
        result if isinstance(result, Error) else Packed(result, form_of(array, memory), library)
        for result, array, memory in zip(results, arrays, memories, strict=True)
    ]


def unpack_batch(packed: Iterable[Packed], *, return_errors: bool = False) -> list[Array]:
    """Unpacks arrays of one layout, library, device and type, such as any from one `pack_batch`.

    `return_errors` is as for `pack_batch`.
    """
    with converting("the packed arrays"):
        packed = list(packed)
    if not packed:
        return []
    for each in packed:
        check_packed(each)
    library, gpu = packed[0]._library, packed[0]._packed.gpu
    if any(each._library is not library for each in packed):
        raise InvalidArgumentError("the arrays of a batch must be of one library")
    arrays, memories = zip(*(library.empty(each._form, gpu) for each in packed), strict=True)
    errors = _core.unpack_batch([each._packed for each in packed], memories, library.lender(gpu))
    if not return_errors:
        _raise_first(errors)
    return [
        error or library.finish(array, each._form)
        for error, array, each in zip(errors, arrays, packed, strict=True)
    ]

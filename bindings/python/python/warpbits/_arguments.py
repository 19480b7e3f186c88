"""Checks and converts the arguments that several calls share."""

import operator
from collections.abc import Sequence
from typing import Any, Literal, SupportsFloat, SupportsIndex, TypeAlias

import numpy as np

from . import _core
from ._errors import Error, InvalidArgumentError, UnsuitableElementError

Order: TypeAlias = Literal["lsb", "msb"]
Rounding: TypeAlias = Literal["even", "half-up", "floor", "zero"]
Overflow: TypeAlias = Literal["error", "saturate", "wrap"]


class converting:
    """A context that turns Python's own complaints about an argument into errors that name it."""

    # It is a class because `contextlib.contextmanager` would add a microsecond to every call.
    def __init__(self, what: str) -> None:
        self.what = what

    def __enter__(self) -> None:
        pass

    def __exit__(self, _kind: object, error: BaseException | None, _trace: object) -> None:
        if error is None or isinstance(error, Error):
            return
        if isinstance(error, TypeError):
            raise UnsuitableElementError(f"{self.what}: {error}") from None
        if isinstance(error, ValueError | OverflowError | BufferError):
            raise InvalidArgumentError(f"{self.what}: {error}") from None


def options_of(
    layout: str,
    order: str = "lsb",
    rounding: str = "even",
    overflow: str = "error",
    fill: SupportsFloat | None = None,
    code_lengths: Sequence[int] | None = None,
) -> _core.Options:
    if not isinstance(layout, str):
        raise UnsuitableElementError(
            f'a layout is text, such as "abs:0.01", and not {layout!r:.40}'
        )
    with converting("the layout or an option"):
        return _core.Options(layout, order, rounding, overflow, fill, code_lengths)


def count_of(number: SupportsIndex, what: str, bits: int = 63) -> int:
    with converting(what):
        count = operator.index(number)
    if not 0 <= count < 1 << bits:
        raise InvalidArgumentError(f"{what} cannot be {count}")
    return count


def gpu_of(device: Any) -> int | None:
    """Takes "cpu", "cuda", "cuda:N", or an object that prints as one, such as a `torch.device`."""
    return _core.parse_device(str(device))


def device_name(gpu: int | None) -> str:
    return "cpu" if gpu is None else f"cuda:{gpu}"


def borrow_bytes(data: Any) -> _core.Memory:
    with converting("the data"):
        return _core.Memory.of_numpy(np.frombuffer(data, np.uint8), ["uint8"])

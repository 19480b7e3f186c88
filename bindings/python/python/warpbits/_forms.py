"""The shape and the element types of an array, apart from any library."""

import functools
import math
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from . import _core
from ._errors import InvalidArgumentError, UnsuitableElementError

NumpyType: TypeAlias = np.dtype[Any]
Part: TypeAlias = int | list[tuple[int, int]] | None


class Form(NamedTuple):
    shape: tuple[int, ...]
    types: list[str]
    """The name of the element type or, for a structured array, that of each field."""
    numpy_type: NumpyType | None = None
    """A dtype that the names do not describe, because it is structured or has the other byte order."""

    @classmethod
    def of_header(cls, header: _core.Header) -> "Form":
        """Fields that all have one type become the last axis, as in the utility's `.npy` files."""
        shape, types = tuple(header.shape), header.types
        if header.is_complex:
            # The two parts are either the fields of a record, or the last axis of the items.
            return cls(shape if len(types) == 2 else shape[:-1], types[:1])
        if len(types) > 1 and len(set(types)) == 1:
            return cls((*shape, len(types)), types[:1])
        return cls(shape, types)

    def part(self, header: _core.Header, start: Any, stop: Any, region: Any) -> tuple[Part, "Form"]:
        """Returns what to unpack, and its form. With none of the three arguments it is the whole."""
        if start is None and stop is None:
            return (None, self) if region is None else self._box(header, region)
        if region is not None:
            raise InvalidArgumentError("give `start` and `stop`, or `region`, but not both")
        return self._stretch(header, start, stop)

    def _box(self, header: _core.Header, region: Any) -> tuple[Part, "Form"]:
        keys = list(region) if isinstance(region, tuple) else [region]
        rank = len(self.shape if header.is_complex else header.shape)
        for place in [place for place, key in enumerate(keys) if key is Ellipsis][:1]:
            keys[place : place + 1] = [slice(None)] * (len(self.shape) - len(keys) + 1)
        is_whole = all(isinstance(key, slice) and key == slice(None) for key in keys[rank:])
        if len(keys) > len(self.shape) or not is_whole:
            raise InvalidArgumentError(f"`region` cuts more axes than the items' {rank}")
        try:
            if any(isinstance(key, bool) for key in keys):
                raise TypeError
            chosen = [
                range(extent)[key] for extent, key in zip(self.shape[:rank], keys, strict=False)
            ]
        except TypeError:
            raise UnsuitableElementError("`region` must be slices or integers") from None
        except (IndexError, ValueError):
            raise InvalidArgumentError(f"{region} is not a region of {self.shape}") from None
        if any(isinstance(own, range) and own.step != 1 for own in chosen):
            raise InvalidArgumentError("the slices of `region` cannot have a step")
        boxes = [own if isinstance(own, range) else range(own, own + 1) for own in chosen]
        kept = [len(own) for own in chosen if isinstance(own, range)]
        form = self._replace(shape=(*kept, *self.shape[len(chosen) :]))
        return [(own.start, own.start + len(own)) for own in boxes], form

    def _stretch(self, header: _core.Header, start: Any, stop: Any) -> tuple[Part, "Form"]:
        """Returns the first item and the form of a slice of the items, taken as a flat array.

        Complex numbers are sliced whole, even if each is two items.
        """
        item_shape = self.shape if header.is_complex else header.shape
        step = 2 if header.is_complex and len(header.types) == 1 else 1
        try:
            items = range(math.prod(item_shape))[start:stop]
        except TypeError:
            raise UnsuitableElementError("`start` and `stop` must be integers or None") from None
        return items.start * step, self._replace(shape=(len(items), *self.shape[len(item_shape) :]))

    def check_output(self, out: _core.Memory) -> None:
        if out.types != self.types:
            found, wanted = ",".join(out.types), ",".join(self.types)
            raise UnsuitableElementError(f"`out` holds {found}, but the values are {wanted}")
        if (shape := tuple(out.shape)) != self.shape:
            raise InvalidArgumentError(f"`out` has the shape {shape}, but the values {self.shape}")


@functools.lru_cache(maxsize=256)
def plain_type(dtype: NumpyType) -> tuple[NumpyType, list[str]]:
    """Returns `dtype` in the host's byte order and with no padding, and the names of its types."""
    if not dtype.names:
        return dtype if dtype.isnative else dtype.newbyteorder("="), [dtype.name]
    fields = [(name, dtype[name].newbyteorder("=")) for name in dtype.names]
    for name, field in fields:
        if field.names or field.shape:
            raise UnsuitableElementError(f"the field {name!r} holds more than one number")
    return np.dtype(fields), [field.name for _, field in fields]


def numpy_type(types: list[str]) -> NumpyType:
    if len(types) > 1:
        return np.dtype([("", numpy_type([name])) for name in types])
    if types != ["bfloat16"]:
        return np.dtype(types[0])
    try:
        import ml_dtypes
    except ImportError:
        raise UnsuitableElementError("NumPy needs the package ml_dtypes for bfloat16") from None
    bfloat16: NumpyType = np.dtype(ml_dtypes.bfloat16)
    return bfloat16

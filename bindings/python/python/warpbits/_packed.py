"""Arrays that are kept packed in memory."""

import functools
from collections.abc import Callable, Sequence
from typing import Any, SupportsFloat

import numpy as np

from . import _core
from ._arguments import Order, Overflow, Rounding, borrow_bytes, device_name, gpu_of, options_of
from ._errors import InvalidArgumentError, UnsuitableElementError
from ._fitting import with_range
from ._forms import Form
from ._libraries import NUMPY, Array, Library, borrow, default_library, named_library
from ._results import fill_given, fill_new, stream_array


class Packed:
    """A packed array, on the CPU or a GPU. `pack` and `frombytes` make one, and it never changes."""

    __slots__ = ("__weakref__", "_chosen_library", "_form", "_packed")

    def __init__(self, packed: _core.Packed, form: Form, library: Library | None) -> None:
        self._packed, self._form, self._chosen_library = packed, form, library

    @property
    def _library(self) -> Library:
        return self._chosen_library or default_library(self._packed.gpu)

    @property
    def _lender(self) -> "_core.Lender | None":
        return (self._chosen_library or NUMPY).lender(self._packed.gpu)

    @property
    def shape(self) -> tuple[int, ...]:
        return self._form.shape

    @property
    def dtype(self) -> Any:
        """The element type, as the library of the unpacked array names it."""
        return self._library.dtype(self._form)

    @property
    def device(self) -> str:
        """Either "cpu" or "cuda:N"."""
        return device_name(self._packed.gpu)

    @property
    def layout(self) -> str:
        """The layout, with any range that was found from the data."""
        return self._packed.header.layout

    @property
    def order(self) -> str:
        return self._packed.header.order

    @property
    def fill(self) -> float | None:
        return self._packed.header.fill

    @property
    def code_lengths(self) -> list[int] | None:
        """For a `/huffman` layout, the length in bits of each symbol's canonical code."""
        return self._packed.header.code_lengths

    @property
    def bit_len(self) -> int:
        """The exact length of the stream."""
        return self._packed.bit_len

    @property
    def nbytes(self) -> int:
        """The size of the stream."""
        return (self.bit_len + 7) // 8

    @property
    def unpacked_nbytes(self) -> int:
        return self._packed.header.unpacked_nbytes

    @property
    def error_bound(self) -> float | None:
        """The most that a value has moved, if the layout promises that. Zero means not at all."""
        return self._packed.header.error_bounds[0]

    @property
    def relative_error_bound(self) -> float | None:
        """The same as a share of each value, for a layout such as `e5m3` or `bits9`."""
        return self._packed.header.error_bounds[1]

    def stream(self) -> Array:
        """Returns a copy of the bare stream, as an array of uint8 on the same device."""
        return stream_array(self._packed, self._library, self._packed.gpu)

    def codes(self) -> Array:
        """Returns a copy of a group layout's codes, as a flat array of uint8 on the same device."""
        return self._group_part(of_scales=False)

    def scales(self) -> Array:
        """Returns a copy of a group layout's scales: one for each group, or a scale and a minimum.

        Scales of 8 bits are given as uint8.
        """
        return self._group_part(of_scales=True)

    def _group_part(self, *, of_scales: bool) -> Array:
        shape, name = self._packed.group_form(of_scales)
        fill = functools.partial(self._packed.copy_group_part, of_scales)
        return fill_new(self._library, Form(tuple(shape), [name]), self._packed.gpu, fill)

    def tobytes(self) -> bytes:
        """Returns the bytes of a `.wb` file, which `frombytes` reads."""
        return self._packed.to_file(self._lender)

    def to(self, device: Any, *, library: str | None = None) -> "Packed":
        """Returns the array on `device`, which is "cpu", "cuda" or "cuda:N", without unpacking it.

        It unpacks to arrays of `library`: "numpy", "torch", "cupy" or "jax". The default is the same
        library as before, if that has arrays there.
        """
        gpu, own = gpu_of(device), self._chosen_library
        chosen = named_library(library, gpu) or (own if own and own.holds(gpu) else None)
        packed = self._packed
        if gpu != packed.gpu:
            # Making an array first starts the library on that device, as its lender requires.
            if chosen and gpu is not None:
                chosen.empty(Form((0,), ["uint8"]), gpu)
            packed = packed.to_device(gpu, (chosen or NUMPY).lender(gpu))
        return Packed(packed, self._form, chosen)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Any:
        if copy is False:
            raise InvalidArgumentError("a packed array cannot be viewed without unpacking it")
        return np.asarray(unpack(self.to("cpu", library="numpy")), dtype)

    def __reduce__(self) -> tuple[Callable[..., "Packed"], tuple[Any, ...]]:
        library = self._chosen_library and self._chosen_library.name
        return _unpickle, (self.tobytes(), self.device, library, self._form.numpy_type)

    def __repr__(self) -> str:
        shape, types = self.shape, ",".join(self._form.types)
        ratio = f", {self.unpacked_nbytes / self.nbytes:.3g} times smaller" if self.nbytes else ""
        return f"<Packed {shape} {types} as {self.layout} on {self.device}: {self.nbytes:,} bytes{ratio}>"


def _unpickle(data: bytes, device: str, library: str | None, numpy_type: Any) -> Packed:
    """Pickles name this function, so its name and its arguments must stay as they are."""
    packed = frombytes(data, device=device, library=library)
    header = packed._packed.header
    if numpy_type is not None and len(numpy_type) > 1:
        # The fields of a structured array are not an axis.
        packed._form = Form(tuple(header.shape), header.types)
    packed._form = packed._form._replace(numpy_type=numpy_type)
    return packed


def form_of(array: Array, memory: _core.Memory) -> Form:
    is_special = isinstance(array, np.ndarray) and (array.dtype.names or not array.dtype.isnative)
    return Form(tuple(memory.shape), memory.types, array.dtype if is_special else None)


def pack(
    array: Array,
    layout: str,
    *,
    order: Order = "lsb",
    rounding: Rounding = "even",
    overflow: Overflow = "error",
    fill: SupportsFloat | None = None,
    code_lengths: Sequence[int] | None = None,
) -> Packed:
    """Packs a NumPy, PyTorch, CuPy or JAX array where it lies.

    `layout` is text such as "u9", "q12", "abs:0.01", "rel:1e-3" or "lossless/compact". A range or a
    Huffman code that it lacks is found from the data. `fill` is the value that marks missing data.
    """
    options = options_of(layout, order, rounding, overflow, fill, code_lengths)
    memory, library, lender = borrow(array)
    packed = _core.pack(memory, with_range(memory, options, lender), lender)
    return Packed(packed, form_of(array, memory), library)


def check_packed(packed: object) -> None:
    if not isinstance(packed, Packed):
        raise UnsuitableElementError(f"expected a warpbits.Packed, not {type(packed).__name__}")


def unpack(
    packed: Packed,
    *,
    start: int | None = None,
    stop: int | None = None,
    region: Any = None,
    out: Array = None,
) -> Array:
    """Returns the values, in the library, device, shape and type of the array that was packed.

    With `start` or `stop` it returns only that slice of the items, taken as a flat array. With
    `region`, such as `np.s_[10:20, :, 5]`, it returns only that box. With `out` it fills and returns
    that array, which must have the right device, shape and type.
    """
    check_packed(packed)
    core, part, form = packed._packed, None, packed._form
    if start is not None or stop is not None or region is not None:
        part, form = form.part(core.header, start, stop, region)
    fill = functools.partial(core.unpack, part)
    if out is None:
        return fill_new(packed._library, form, core.gpu, fill)
    return fill_given(out, form, core.gpu, fill)


def frombytes(data: Any, *, device: Any = "cpu", library: str | None = None) -> Packed:
    """Reads the bytes of a `.wb` file without unpacking them, which reverses `Packed.tobytes`.

    On the CPU the result unpacks to a NumPy array. `device` and `library` are as for `Packed.to`.
    """
    packed = _core.Packed.from_file(borrow_bytes(data))
    return Packed(packed, Form.of_header(packed.header), None).to(device, library=library)

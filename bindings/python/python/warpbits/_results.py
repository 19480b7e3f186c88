"""Has the compiled module fill a new array, or the caller's."""

from collections.abc import Callable
from typing import TypeAlias

from . import _core
from ._arguments import device_name
from ._errors import InvalidArgumentError, UnsuitableElementError
from ._forms import Form
from ._libraries import Array, Library, library_of

Fill: TypeAlias = Callable[[_core.Memory, "_core.Lender | None"], None]


def fill_new(library: Library, form: Form, gpu: int | None, fill: Fill) -> Array:
    array, memory = library.empty(form, gpu)
    fill(memory, library.lender(gpu))
    return library.finish(array, form)


def fill_given(out: Array, form: Form, gpu: int | None, fill: Fill) -> Array:
    library = library_of(out)
    if library is None:
        raise UnsuitableElementError("`out` must be a NumPy, PyTorch or CuPy array")
    direct = library.borrow_output(out)
    memory = direct or library.borrow(out)
    form.check_output(memory)
    if memory.gpu != gpu:
        places = device_name(memory.gpu), device_name(gpu)
        raise InvalidArgumentError("`out` is on {}, but the stream is on {}".format(*places))
    if direct:
        fill(direct, library.lender(gpu))
    else:
        values = fill_new(library, form, gpu, fill)
        try:
            library.assign(out, values)
        except RuntimeError as error:
            raise InvalidArgumentError(f"`out` cannot be written: {error}") from None
    return out


def stream_array(
    stream: _core.Packed | _core.BareStream, library: Library, gpu: int | None
) -> Array:
    """Returns a copy of a stream's bytes."""
    return fill_new(library, Form(((stream.bit_len + 7) // 8,), ["uint8"]), gpu, stream.copy_stream)

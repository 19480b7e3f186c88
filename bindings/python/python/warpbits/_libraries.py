"""What warpbits must know of each array library: how to borrow an array, how to make one, and which
CUDA stream and allocator to use. A library is imported only when it is needed.
"""

import functools
import importlib
import importlib.util
import math
import sys
from abc import ABC, abstractmethod
from typing import Any, TypeAlias

import numpy as np

from . import _core
from ._arguments import converting
from ._errors import (
    GpuError,
    InvalidArgumentError,
    NotInCOrderError,
    OutOfMemoryError,
    UnsuitableElementError,
)
from ._forms import Form, numpy_type, plain_type

Array: TypeAlias = Any

# DLPack's numbers for CUDA's legacy default stream, and for "do not synchronise".
_DEFAULT_STREAM, _NO_STREAM = 1, -1
_CUDA_DEVICE_TYPES = (2, 13)


class Library(ABC):
    name: str
    has_cpu = has_gpu = True

    @functools.cached_property
    def module(self) -> Any:
        try:
            return importlib.import_module(self.name)
        except ImportError as error:
            raise InvalidArgumentError(f"the library {self.name} cannot be used: {error}") from None

    @abstractmethod
    def borrow(self, array: Array) -> _core.Memory:
        """Returns the values of `array`, after a copy on its device if they are not in C order."""

    def borrow_output(self, array: Array) -> _core.Memory | None:
        """Returns the memory of `array`, or None if the result must be given to `assign`."""
        raise UnsuitableElementError("`out` must be a NumPy, PyTorch or CuPy array")

    def assign(self, array: Array, values: Array) -> None:
        array[...] = values

    @abstractmethod
    def dtype(self, form: Form) -> Any: ...

    @abstractmethod
    def empty(self, form: Form, gpu: int | None) -> tuple[Array, _core.Memory]:
        """Makes an array to fill and then give to `finish`."""

    def finish(self, array: Array, form: Form) -> Array:
        return array

    def lender(self, gpu: int | None) -> "_core.Lender | None":
        """Returns the stream and the allocator for work on `gpu`."""
        return None if gpu is None else (gpu, _DEFAULT_STREAM, None)

    def holds(self, gpu: int | None) -> bool:
        return self.has_cpu if gpu is None else self.has_gpu

    def _single_type(self, form: Form) -> str:
        if len(form.types) > 1:
            raise UnsuitableElementError(f"{self.name} has no arrays of records: use NumPy")
        return form.types[0]


class NumPy(Library):
    name, has_gpu = "numpy", False

    def borrow(self, array: Array) -> _core.Memory:
        if type(array) is not np.ndarray:
            if isinstance(array, np.ma.MaskedArray):
                raise UnsuitableElementError("a mask would be lost: pack `array.filled(fill)`")
            # NumPy would unpack it, and packing that again would lose its fill and add to its error.
            if isinstance(getattr(array, "_packed", None), _core.Packed):
                raise UnsuitableElementError("the array is packed already: unpack it first")
            with converting("the array"):
                array = np.asarray(array)
        dtype, types = plain_type(array.dtype)
        return _core.Memory.of_numpy(np.asarray(array, dtype, order="C"), types)

    def borrow_output(self, array: Array) -> _core.Memory | None:
        if not array.flags.writeable:
            raise InvalidArgumentError("`out` is read-only")
        dtype, types = plain_type(array.dtype)
        is_plain = array.flags.c_contiguous and dtype == array.dtype
        return _core.Memory.of_numpy(array, types) if is_plain else None

    def dtype(self, form: Form) -> Any:
        return numpy_type(form.types) if form.numpy_type is None else form.numpy_type

    def empty(self, form: Form, gpu: int | None) -> tuple[Array, _core.Memory]:
        try:
            array = np.empty(form.shape, plain_type(self.dtype(form))[0])
        except (MemoryError, ValueError) as error:
            raise OutOfMemoryError(str(error)) from None
        return array, _core.Memory.of_numpy(array, form.types)

    def finish(self, array: Array, form: Form) -> Array:
        return array if form.numpy_type is None else array.astype(form.numpy_type, copy=False)


class Torch(Library):
    name = "torch"

    def borrow(self, array: Array) -> _core.Memory:
        if array.layout is not self.module.strided or not (array.is_cuda or array.is_cpu):
            raise UnsuitableElementError("a tensor must be dense, and on the CPU or a CUDA device")
        if not self._is_plain(array):
            array = array.detach().resolve_conj().resolve_neg().contiguous()
        return self._export(array)

    def borrow_output(self, array: Array) -> _core.Memory | None:
        if array.requires_grad or not self._is_plain(array):
            return None
        # Autograd must learn of the change, in case it has saved the old values.
        self.module.autograd.graph.increment_version(array)
        return self._export(array)

    def _is_plain(self, array: Array) -> bool:
        """Whether the memory holds the values in C order, with no change of sign still to apply."""
        return bool(array.is_contiguous() and not array.is_neg() and not array.is_conj())

    def _export(self, array: Array) -> _core.Memory:
        # A view of storage that has been freed, as sharded training does, has a small false address.
        if array.storage_offset() and array.numel() and not array.untyped_storage().nbytes():
            raise InvalidArgumentError("the array has no memory of its own")
        # This does not synchronise, and need not: the work goes on PyTorch's current stream.
        try:
            return _core.Memory.of_dlpack(self.module.to_dlpack(array))
        except (BufferError, RuntimeError) as error:
            raise UnsuitableElementError(f"the tensor cannot be borrowed: {error}") from None

    def dtype(self, form: Form) -> Any:
        return getattr(self.module, self._single_type(form))

    def empty(self, form: Form, gpu: int | None) -> tuple[Array, _core.Memory]:
        device = "cpu" if gpu is None else f"cuda:{gpu}"
        array = self.module.empty(form.shape, dtype=self.dtype(form), device=device)
        return array, self._export(array)

    def lender(self, gpu: int | None) -> "_core.Lender | None":
        if gpu is None:
            return None
        torch = self.module

        def allocate(byte_len: int) -> tuple[int, object]:
            tensor = torch.empty(byte_len, dtype=torch.uint8, device=gpu)
            return tensor.data_ptr(), tensor

        # The public `current_stream` takes several microseconds. Triton's launches use this too.
        return gpu, torch._C._cuda_getCurrentRawStream(gpu), allocate


class CuPy(Library):
    name, has_cpu = "cupy", False

    def borrow(self, array: Array) -> _core.Memory:
        if not array.flags.c_contiguous:
            with array.device:
                array = self.module.ascontiguousarray(array)
        return self._export(array)

    def borrow_output(self, array: Array) -> _core.Memory | None:
        return self._export(array) if array.flags.c_contiguous else None

    def _export(self, array: Array) -> _core.Memory:
        # The work goes on CuPy's current stream, so there is nothing to wait for.
        return _core.Memory.of_dlpack(array.__dlpack__(stream=_NO_STREAM))

    def dtype(self, form: Form) -> Any:
        return numpy_type([self._single_type(form)])

    def empty(self, form: Form, gpu: int | None) -> tuple[Array, _core.Memory]:
        with self.module.cuda.Device(gpu):
            array = self.module.empty(form.shape, self.dtype(form))
        return array, self._export(array)

    def lender(self, gpu: int | None) -> "_core.Lender | None":
        if gpu is None:
            return None
        cuda = self.module.cuda

        def allocate(byte_len: int) -> tuple[int, object]:
            with cuda.Device(gpu):
                memory = cuda.alloc(byte_len)
            return memory.ptr, memory

        return gpu, cuda.get_current_stream(gpu).ptr, allocate


class Jax(Library):
    """JAX has no current stream and no allocator to lend, so it is reached through DLPack alone."""

    name = "jax"

    def borrow(self, array: Array) -> _core.Memory:
        if isinstance(array, self.module.core.Tracer):
            raise UnsuitableElementError("an array cannot be packed while JAX is tracing it")
        return borrow_dlpack(array)

    def dtype(self, form: Form) -> Any:
        return numpy_type([self._single_type(form)])

    def empty(self, form: Form, gpu: int | None) -> tuple[Array, _core.Memory]:
        dtype = self.dtype(form)
        if self.module.dtypes.canonicalize_dtype(dtype) != dtype:
            raise UnsuitableElementError(f"JAX would narrow {dtype}: turn on `jax_enable_x64`")
        if gpu is None:
            return NUMPY.empty(form._replace(numpy_type=None), None)
        array = _core.DeviceArray(form.shape, form.types[0], gpu)
        return array, borrow_dlpack(array)

    def finish(self, array: Array, form: Form) -> Array:
        jax = self.module
        if isinstance(array, np.ndarray):
            return jax.device_put(array, jax.local_devices(backend="cpu")[0])
        if math.prod(form.shape) == 0:
            device = jax.local_devices(backend="gpu")[array.__dlpack_device__()[1]]
            return jax.numpy.empty(form.shape, self.dtype(form), device=device)
        return jax.dlpack.from_dlpack(array)


def borrow_dlpack(array: Array) -> _core.Memory:
    """Has the producer order its work before that of the default stream, which is then used."""
    with converting("the array"):
        is_on_gpu = array.__dlpack_device__()[0] in _CUDA_DEVICE_TYPES
        stream = _DEFAULT_STREAM if is_on_gpu else None
        try:
            capsule = array.__dlpack__(stream=stream, max_version=(1, 0))
        except TypeError:
            # DLPack asks consumers to allow for producers that predate `max_version`.
            capsule = array.__dlpack__(stream=stream)
        try:
            return _core.Memory.of_dlpack(capsule)
        except NotInCOrderError as error:
            if is_on_gpu:
                raise
            # NumPy can put the values in C order, if it knows their type.
            try:
                return NUMPY.borrow(np.from_dlpack(array))
            except (BufferError, RuntimeError):
                raise error from None


NUMPY = NumPy()
_LIBRARIES = {library.name: library for library in (NUMPY, CuPy(), Torch(), Jax())}
_ARRAY_CLASSES = {"numpy": "ndarray", "torch": "Tensor", "cupy": "ndarray", "jax": "Array"}
_LIBRARY_OF_CLASS: dict[type, Library] = {}


def library_of(array: Array) -> Library | None:
    if library := _LIBRARY_OF_CLASS.get(type(array)):
        return library
    for name, class_name in _ARRAY_CLASSES.items():
        if isinstance(array, getattr(sys.modules.get(name), class_name, ())):
            return _LIBRARY_OF_CLASS.setdefault(type(array), _LIBRARIES[name])
    return None


def borrow(array: Array) -> tuple[_core.Memory, Library | None, "_core.Lender | None"]:
    """Returns an array's values, its library if that is known, and the lender for work on them."""
    library = library_of(array)
    if library:
        memory = library.borrow(array)
    else:
        memory = borrow_dlpack(array) if hasattr(array, "__dlpack__") else NUMPY.borrow(array)
    return memory, library, (library or NUMPY).lender(memory.gpu)


def named_library(name: str | None, gpu: int | None) -> Library | None:
    """Returns the library that a caller has asked for, if any."""
    if name is None:
        return None
    library = _LIBRARIES.get(str(name))
    if library is None:
        raise InvalidArgumentError(f"a library is one of {', '.join(_LIBRARIES)}, not {name!r}")
    if not library.holds(gpu):
        raise InvalidArgumentError(
            f"{name} has no arrays on {'the CPU' if gpu is None else 'a GPU'}"
        )
    return library


def default_library(gpu: int | None) -> Library:
    """On a GPU this is the first library that has been imported, or else that is installed."""
    if gpu is None:
        return NUMPY
    names = [name for name, library in _LIBRARIES.items() if library.has_gpu]
    for is_there in (sys.modules.get, importlib.util.find_spec):
        for name in filter(is_there, names):
            return _LIBRARIES[name]
    raise GpuError("an array on a GPU needs CuPy, PyTorch or JAX")

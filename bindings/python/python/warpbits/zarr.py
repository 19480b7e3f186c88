"""The codec for Zarr format 3. An entry point registers it, so a reader needs no import."""

import asyncio
import functools
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from zarr.abc.codec import ArrayBytesCodec

from . import _chunks
from ._errors import InvalidArgumentError, InvalidDataError
from ._forms import Form, plain_type
from ._libraries import NUMPY, library_of
from ._results import fill_new

if TYPE_CHECKING:
    from zarr.core.array_spec import ArraySpec
    from zarr.core.buffer import Buffer, NDBuffer
    from zarr.core.common import JSON

__all__ = ["WarpbitsCodec"]


@dataclass(frozen=True)
class WarpbitsCodec(ArrayBytesCodec):
    """An array-to-bytes codec that stores each chunk as a `.wb` file.

    Give it as an array's `serializer`, with `compressors=None`. The array's fill value comes back
    exactly, and an error bound holds however often a chunk is rewritten.
    """

    is_fixed_size = False

    layout: str = "lossless"

    def __post_init__(self) -> None:
        _chunks.check_layout(self.layout)

    @classmethod
    def from_dict(cls, data: "dict[str, JSON]") -> "WarpbitsCodec":
        configuration: Any = data.get("configuration", {})
        # The specification requires a reader to refuse settings that it does not understand.
        is_known = isinstance(configuration, dict) and {*configuration} <= {"layout"}
        is_known &= {*data} <= {"name", "configuration", "must_understand"}
        if data.get("name") != "warpbits" or not is_known:
            raise InvalidArgumentError(f"this release of warpbits does not know the codec {data}")
        return cls(**configuration)

    def to_dict(self) -> "dict[str, JSON]":
        return {"name": "warpbits", "configuration": {"layout": self.layout}}

    def evolve_from_array_spec(self, array_spec: "ArraySpec") -> "WarpbitsCodec":
        """Refuses a type or a fill value that the layout cannot hold, when the array is made."""
        self._fill(array_spec)
        return self

    def compute_encoded_size(self, input_byte_length: int, chunk_spec: "ArraySpec") -> int:
        raise NotImplementedError("the size of a chunk depends on its values")

    def _fill(self, spec: "ArraySpec") -> float | None:
        return _chunks.fill_to_declare(self.layout, spec.dtype.to_native_dtype(), spec.fill_value)

    def _encode_sync(self, chunk_data: "NDBuffer", chunk_spec: "ArraySpec") -> "Buffer":
        # A filter from numcodecs may hand on its result flattened, or viewed as integers.
        chunk: Any = chunk_data.as_ndarray_like()
        dtype = chunk_spec.dtype.to_native_dtype()
        if chunk.dtype.newbyteorder("=") != dtype.newbyteorder("="):
            chunk = chunk.view(dtype)
        data = _chunks.encode(chunk.reshape(chunk_spec.shape), self.layout, self._fill(chunk_spec))
        return chunk_spec.prototype.buffer.from_bytes(data)

    def _decode_sync(self, chunk_data: "Buffer", chunk_spec: "ArraySpec") -> "NDBuffer":
        dtype, nd_buffer = chunk_spec.dtype.to_native_dtype(), chunk_spec.prototype.nd_buffer
        wanted = Form(tuple(chunk_spec.shape), plain_type(dtype)[1], dtype)
        file, form = _chunks.open_chunk(chunk_data.as_numpy_array())
        if form[:2] != wanted[:2]:
            raise InvalidDataError(f"the chunk holds {form[:2]}, but the array needs {wanted[:2]}")
        # An empty buffer shows where Zarr wants the values.
        sample = nd_buffer.create(shape=(0,), dtype=dtype).as_ndarray_like()
        library = library_of(sample) or NUMPY
        unpack = functools.partial(file.unpack, None)
        values = fill_new(library, wanted, library.borrow(sample).gpu, unpack)
        return nd_buffer.from_ndarray_like(values)

    async def _encode_single(self, chunk_data: "NDBuffer", chunk_spec: "ArraySpec") -> "Buffer":
        return await asyncio.to_thread(self._encode_sync, chunk_data, chunk_spec)

    async def _decode_single(self, chunk_data: "Buffer", chunk_spec: "ArraySpec") -> "NDBuffer":
        return await asyncio.to_thread(self._decode_sync, chunk_data, chunk_spec)

"""Support for your own CuPy kernel, which writes or reads a stream with the CUDA headers."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _core, _faults
from ._arguments import count_of
from ._errors import Error, InvalidArgumentError, UnsuitableElementError
from ._libraries import Array, CuPy, borrow, library_of

__all__ = [
    "Input",
    "Output",
    "code_index_len",
    "code_lengths",
    "compile_options",
    "include_dir",
    "index_len",
    "prefix_table",
]


def include_dir() -> str:
    """Returns the folder in which `#include <warpbits/warpbits.cuh>` finds the headers."""
    return str(_faults.INCLUDE_DIR)


def compile_options() -> tuple[str, ...]:
    """Returns the options that NVRTC needs for the headers, as `cupy.RawKernel` takes them."""
    return "--std=c++17", "-default-device", f"-I{include_dir()}"


def index_len(item_count: int) -> int:
    """Returns the number of 64-bit entries in the index of `item_count` items."""
    return _core.index_len(count_of(item_count, "`item_count`"), False)


def code_index_len(item_count: int) -> int:
    """Does the same as `index_len` for items in a variable-length code."""
    return _core.index_len(count_of(item_count, "`item_count`"), True)


def _symbols(numbers: ArrayLike, what: str, bits: int) -> list[int]:
    array = np.asarray(numbers)
    if array.ndim != 1:
        raise InvalidArgumentError(f"{what} must have one number for each symbol")
    return [count_of(number, f"each of {what}", bits) for number in array.tolist()]


def code_lengths(counts: ArrayLike, max_length: int = 15) -> NDArray[np.uint8]:
    """Returns the length of each symbol's codeword in the best Huffman code for `counts`.

    No codeword is longer than `max_length`, and a symbol whose count is zero gets none. The lengths
    define a canonical code, as in DEFLATE, so they are all that a stream needs to store.
    """
    limit = count_of(max_length, "`max_length`", 31)
    return np.frombuffer(
        _core.code_lengths(_symbols(counts, "`counts`", 64), limit), np.uint8
    ).copy()


def prefix_table(code_lengths: ArrayLike) -> NDArray[np.uint32]:
    """Returns the table of the canonical code with these lengths.

    Copy it to the GPU, and pass that array where a kernel takes a `warpbits::PrefixTable`.
    """
    table = _core.prefix_table(_symbols(code_lengths, "`code_lengths`", 8))
    return np.frombuffer(table, np.uint32).copy()


def _span(array: Array, what: str, alignment: int) -> tuple[int, int]:
    """Returns the address and the size of a CuPy array, or zeros for None."""
    if array is None:
        return 0, 0
    if not isinstance(library_of(array), CuPy):
        raise UnsuitableElementError(f"{what} must be a CuPy array")
    if alignment == 8 and array.dtype not in (np.uint64, np.int64):
        raise UnsuitableElementError(f"{what} must hold 64-bit integers")
    memory = borrow(array)[0]
    if not array.flags.c_contiguous or memory.address % alignment or memory.nbytes % alignment:
        raise InvalidArgumentError(f"{what} must be contiguous, aligned words of {alignment} bytes")
    return memory.address, memory.nbytes


class _Argument:
    def __init__(
        self,
        words: Array,
        bit_len: int | None,
        tile_count: int,
        index: Array,
        segments: tuple[int | None, Array, Array, int | str],
    ) -> None:
        address, byte_len = _span(words, "`words`", 4)
        self._bit_len = 8 * byte_len if bit_len is None else count_of(bit_len, "`bit_len`")
        if words is None or self._bit_len > 8 * byte_len:
            raise InvalidArgumentError(f"`words` has too few bytes for {self._bit_len} bits")
        segment_len, ends, offsets, padding = segments
        described = None
        if segment_len is not None or ends is not None or offsets is not None:
            if (segment_len is None) == (ends is None) or segment_len == 0:
                raise InvalidArgumentError("give either `segment_len`, not zero, or `segment_ends`")
            spans = _span(ends, "`segment_ends`", 8), _span(offsets, "`segment_offsets`", 8)
            described = str(padding), count_of(segment_len or 0, "`segment_len`"), *spans

        tile_count = count_of(tile_count, "`tile_count`", 31)
        with words.device:
            self._state = CuPy().module.empty(_core.state_bytes(tile_count), np.uint8)
        self._is_launched = False
        self._arrays = words, index, ends, offsets
        self._struct = _core.kernel_argument(
            address,
            self._bit_len,
            self._state.data.ptr,
            tile_count,
            _span(index, "`index`", 8),
            described,
        )

    def argument(self) -> Any:
        """Returns the kernel's argument for one launch, on CuPy's current stream.

        It enqueues clearing the launch's state, so call it again for each launch.
        """
        self._state.fill(0)
        self._is_launched = True
        return np.frombuffer(self._struct, [("cells", np.uint64, len(self._struct) // 8)])

    def _end_bit(self) -> int:
        if not self._is_launched:
            raise InvalidArgumentError("no kernel has been launched with `argument()`")
        state = self._state[: _core.state_bytes(0)].tobytes()
        try:
            return _core.end_bit(state, self._bit_len)
        except Error as error:
            if described := _faults.describe(_core.fault_number(state)):
                error.fault, remedy = described
                # The message for a mistake in the launch gives its remedy already.
                is_mistake = isinstance(error, InvalidArgumentError)
                error.args = (f"{error.fault}: {error}" + ("" if is_mistake else f". {remedy}"),)
            raise


class Output(_Argument):
    """Makes the `warpbits::Output` of a kernel that writes up to `tile_count` tiles to `words`.

    All the arrays are CuPy's, and this object must live until the kernel has run. A `SegmentWriter`
    needs `segment_len` or `segment_ends`, and `padding` is as for `pack_stream`.
    """

    def __init__(
        self,
        words: Array,
        tile_count: int,
        *,
        index: Array = None,
        segment_len: int | None = None,
        segment_ends: Array = None,
        segment_offsets: Array = None,
        padding: int | str = 8,
    ) -> None:
        segments = segment_len, segment_ends, segment_offsets, padding
        super().__init__(words, None, tile_count, index, segments)

    def bit_len(self) -> int:
        """Waits for the current stream, and returns the length or raises the kernel's fault."""
        return self._end_bit()


class Input(_Argument):
    """Makes the `warpbits::Input` of a kernel that reads the first `bit_len` bits of `words`.

    The other arguments are as for `Output`.
    """

    def __init__(
        self,
        words: Array,
        bit_len: int,
        tile_count: int,
        *,
        index: Array = None,
        segment_len: int | None = None,
        segment_ends: Array = None,
        padding: int | str = 8,
    ) -> None:
        segments = segment_len, segment_ends, None, padding
        super().__init__(words, bit_len, tile_count, index, segments)

    def end_bit(self) -> int:
        """Waits for the current stream, and returns where the read ended or raises its fault."""
        return self._end_bit()

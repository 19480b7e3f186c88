"""Tests of what `wb.kernel` gives a kernel of the caller's own."""

import re
from pathlib import Path

import numpy as np
import pytest
from conftest import need_gpu

import warpbits as wb
from warpbits import _faults

HUFFMAN = """
#include <warpbits/warpbits.cuh>
using namespace warpbits;

extern "C" __global__ void encode(const u8* symbols, u64 count, PrefixTable table, Output output) {
  __shared__ BlockWriter<Msb, 256, 4096>::Storage storage;
  const auto tile = next_tile<256, 16>(output, count);
  u8 mine[16];
  tile.load(symbols, mine);
  BlockWriter<Msb, 256, 4096>(storage, output).write(tile, [&](auto& bits, int i) {
    bits.put_codeword(table.codeword(mine[i]));
  });
}

extern "C" __global__ void find(u8*, u64 count, PrefixTable table, Input input) {
  __shared__ PrefixDecoder<Msb, 64>::Storage codes;
  __shared__ IndexBuilder<Msb, 64>::Storage storage;
  const PrefixDecoder<Msb, 64> decoder(codes, table);
  IndexBuilder<Msb, 64>(storage, input).find_codes(count, [&](auto& bits) { decoder.get(bits); });
}

extern "C" __global__ void decode(u8* symbols, u64 count, PrefixTable table, Input input) {
  __shared__ PrefixDecoder<Msb, 64>::Storage codes;
  __shared__ CodeReader<Msb, 64, 4096>::Storage storage;
  __shared__ ArrayStorage<u8, 64, 16> batch;
  const PrefixDecoder<Msb, 64> decoder(codes, table);
  const auto tile = block_tile<64, 64>(count);
  CodeReader<Msb, 64, 4096>(storage, input).read<u8, 16>(
      tile, [&](auto& bits) { return decoder.get(bits); },
      [&](int offset, const u8(&mine)[16]) { tile.store(symbols, offset, mine, batch); });
}
"""


def test_code_lengths_are_the_cheapest_within_the_limit():
    counts = np.array([1, 1, 0, 2, 4, 8])
    assert wb.kernel.code_lengths(counts).tolist() == [4, 4, 0, 3, 2, 1]
    assert wb.kernel.code_lengths(list(counts), max_length=3).tolist() == [3, 3, 0, 3, 3, 1]


def test_a_table_ends_with_each_symbols_codeword():
    table = wb.kernel.prefix_table([2, 1, 2])
    assert table.dtype == np.uint32 and table[-6:].tolist() == [0b10, 2, 0, 1, 0b11, 2]


@pytest.mark.parametrize(
    ("call", "reason"),
    [
        (lambda: wb.kernel.code_lengths([1, 1, 1], max_length=1), "3 symbols"),
        (lambda: wb.kernel.code_lengths([1, -1]), "`counts`"),
        (lambda: wb.kernel.code_lengths([0.5, 0.5]), "`counts`"),
        (lambda: wb.kernel.code_lengths([[1, 2]]), "`counts`"),
        (lambda: wb.kernel.prefix_table([1, 1, 1]), "symbol 2"),
        (lambda: wb.kernel.prefix_table([257]), "`code_lengths`"),
    ],
)
def test_what_is_no_code_is_refused(call, reason):
    with pytest.raises(wb.Error, match=reason):
        call()


def test_every_fault_has_its_name_and_a_remedy():
    header = Path(wb.kernel.include_dir(), "warpbits/fault.cuh").read_text()
    faults = re.findall(r"(k\w+) = (0x\w+)", header)
    assert len(faults) > 30 and _faults.describe(0xFF) is None
    for name, number in faults:
        found, remedy = _faults.describe(int(number, 16))
        assert found == name and re.fullmatch(r'[A-Z][^"]{15,}\.', remedy)


def test_kernels_write_index_and_read_a_huffman_code():
    [cp] = need_gpu("cupy")
    module = cp.RawModule(code=HUFFMAN, options=wb.kernel.compile_options())
    count, tiles = 1 << 20, 256
    symbols = cp.asarray(np.random.default_rng(1).geometric(0.2, count).astype(np.uint8))
    counts = cp.bincount(symbols).get()
    lengths = wb.kernel.code_lengths(counts)
    table = cp.asarray(wb.kernel.prefix_table(lengths))

    def launch(name, threads, array, stream):
        arguments = array, np.uint64(count), table, stream.argument()
        module.get_function(name)((tiles,), (threads,), arguments)

    words, index = cp.empty(count, cp.uint32), cp.empty(wb.kernel.code_index_len(count), cp.uint64)
    launch("encode", 256, symbols, output := wb.kernel.Output(words, tiles))
    assert output.bit_len() == counts @ lengths
    back, source = (
        cp.empty_like(symbols),
        wb.kernel.Input(words, counts @ lengths, tiles, index=index),
    )
    for name in "find", "decode":
        launch(name, 64, back, source)
        assert source.end_bit() == output.bit_len()
    assert cp.array_equal(back, symbols)

    symbols[77] = 255
    launch("encode", 256, symbols, output)
    with pytest.raises(wb.InvalidValueError, match="^kNoCodeword: .*Build the code") as caught:
        output.bit_len()
    assert (caught.value.fault, caught.value.index) == ("kNoCodeword", 77)

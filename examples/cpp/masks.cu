// Run-length codes a mask of 8-bit labels, and decodes it in parallel from the stream alone.
//
// An item is a piece of a row, written as runs. A run is a label in a Huffman code and a length in
// an Exp-Golomb code. The last run of a piece has the length 0, which means "to the end". That is
// short, and lets a thread that starts at a guessed bit fall into step with the pieces.
#include <algorithm>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <vector>
#include <warpbits/host.cuh>
#include <warpbits/prefix_code.cuh>
#include <warpbits/warpbits.cuh>

using warpbits::u32, warpbits::u64;

constexpr int kPiecePixels = 32, kWidth = 4000, kHeight = 4099;
constexpr int kThreads = 128, kWriterItems = 8, kReaderItems = 64, kMaxCodewordBits = 12;
static_assert(kWidth % kPiecePixels == 0, "A row must be a whole number of pieces.");

struct alignas(16) Piece {
  std::uint8_t labels[kPiecePixels];
};
using WriterTile = warpbits::Tile<kThreads, kWriterItems>;
using ReaderTile = warpbits::Tile<kThreads, kReaderItems>;
using Decoder = warpbits::PrefixDecoder<warpbits::Msb, kThreads>;

// Calls `visit(label, length)` for each run of a piece, with the length as it is written.
// The pragma lets the host pass a lambda of its own.
#pragma nv_exec_check_disable
template <class Visit>
__host__ __device__ void for_each_run(const Piece& piece, Visit visit) {
  u32 start = 0;
  for (u32 end = 1; end < kPiecePixels; ++end) {
    if (piece.labels[end] == piece.labels[start]) continue;
    visit(piece.labels[start], end - start);
    start = end;
  }
  visit(piece.labels[start], 0u);
}

// Reads one piece. Whatever the bits are, each run covers at least one pixel and stays inside it.
template <class Bits>
__device__ Piece read_piece(Bits& bits, const Decoder& decoder) {
  Piece piece;
  for (u32 pixel = 0; pixel < kPiecePixels;) {
    const u32 label = decoder.get(bits);
    const u32 length = bits.get_exp_golomb(0);
    const bool fits = length < kPiecePixels - pixel;
    bits.require(fits, warpbits::Fault::kInvalidCode);
    const u32 end = fits && length != 0 ? pixel + length : kPiecePixels;
    while (pixel < end) piece.labels[pixel++] = label;
  }
  return piece;
}

__global__ void encode(const Piece* pieces, u64 count, warpbits::PrefixTable table,
                       warpbits::Output output) {
  using Writer = warpbits::BlockWriter<warpbits::Msb, kThreads, /*queue bytes*/ 2048>;
  __shared__ Writer::Storage storage;
  const auto tile = warpbits::next_tile<kThreads, kWriterItems>(output, count);
  Writer(storage, output).write(tile, [&](auto& bits, int i) {
    for_each_run(pieces[tile.first() + i], [&](u32 label, u32 length) {
      bits.put_codeword(table.codeword(label));
      bits.put_exp_golomb(length, 0);
    });
  });
}

__global__ void rebuild_index(warpbits::Input input, u64 count, warpbits::PrefixTable table) {
  using Builder = warpbits::IndexBuilder<warpbits::Msb, kThreads>;
  __shared__ Builder::Storage storage;
  __shared__ Decoder::Storage decoder_storage;
  const Decoder decoder(decoder_storage, table);
  Builder(storage, input).find_codes(count, [&](auto& bits) { read_piece(bits, decoder); });
}

__global__ void decode(warpbits::Input input, u64 count, warpbits::PrefixTable table,
                       Piece* pieces) {
  using Reader = warpbits::CodeReader<warpbits::Msb, kThreads, /*queue bytes*/ 16384>;
  __shared__ Reader::Storage storage;
  __shared__ Decoder::Storage decoder_storage;
  const Decoder decoder(decoder_storage, table);
  const auto tile = warpbits::block_tile<kThreads, kReaderItems>(count);
  const auto next_piece = [&](auto& bits) { return read_piece(bits, decoder); };
  Reader(storage, input).read<Piece, 1>(tile, next_piece, [&](int offset, const Piece(&batch)[1]) {
    if (tile.first() + offset < count) pieces[tile.first() + offset] = batch[0];
  });
}

void check(bool condition, const char* step, const char* message) {
  if (condition) return;
  std::fprintf(stderr, "%s: %s\n", step, message);
  std::exit(1);
}

warpbits::Result finish(warpbits::Scratch& scratch, const char* step) {
  const warpbits::Result result = scratch.result();
  check(result.ok(), step, result.message().c_str());
  return result;
}

template <class T>
T* allocate(u64 count) {
  T* memory = nullptr;
  const cudaError_t error = cudaMallocManaged(&memory, count * sizeof(T));
  check(error == cudaSuccess, "allocate", cudaGetErrorString(error));
  return memory;
}

// The mask is rings of six labels on a background, with noise in one corner. No label is 0.
std::uint8_t label_at(u32 x, u32 y) {
  if (x < 100 && y < 100) return 1 + (x * y * 2654435761u >> 24) % 255;
  const int across = int(x % 700) - 350, down = int(y % 500) - 250;
  const int ring = (across * across + 2 * down * down) / 15000;
  return ring < 6 ? 10 * (ring + 1) : 255;
}

int main() {
  constexpr u64 kPixels = u64{kWidth} * kHeight, kCount = kPixels / kPiecePixels;
  Piece *mask = allocate<Piece>(kCount), *decoded = allocate<Piece>(kCount);
  for (u64 i = 0; i < kPixels; ++i) {
    mask[i / kPiecePixels].labels[i % kPiecePixels] = label_at(i % kWidth, i / kWidth);
    decoded[i / kPiecePixels].labels[i % kPiecePixels] = 0;
  }

  std::vector<u64> counts(256);
  u64 run_count = 0;
  for (u64 i = 0; i < kCount; ++i) {
    for_each_run(mask[i], [&](u32 label, u32) { ++counts[label], ++run_count; });
  }
  const auto host_table = warpbits::PrefixCode::from_counts(counts, kMaxCodewordBits).table();
  u32* table_words = allocate<u32>(host_table.size());
  std::copy(host_table.begin(), host_table.end(), table_words);
  const warpbits::PrefixTable table(table_words);

  // A length is under 32, so its code has at most 11 bits.
  const u64 word_count = (run_count * (kMaxCodewordBits + 11) + 31) / 32;
  u32* words = allocate<u32>(word_count);
  const u64 index_len = warpbits::code_index_len(kCount);
  u64* index = allocate<u64>(index_len);
  warpbits::Scratch scratch(WriterTile::count(kCount));  // The writer has the most tiles.

  const warpbits::Output output = scratch.output(words, word_count);
  encode<<<WriterTile::count(kCount), kThreads>>>(mask, kCount, table, output);
  const u64 bit_len = finish(scratch, "encode").end_bit;

  // An argument serves one launch. The first launch fills the index, and the second reads with it.
  const auto fresh_input = [&] {
    warpbits::Input input = scratch.input(words, bit_len);
    input.set_index(index, index_len);
    return input;
  };
  rebuild_index<<<(kCount + 65535) / 65536, kThreads>>>(fresh_input(), kCount, table);
  finish(scratch, "rebuild the index");
  decode<<<ReaderTile::count(kCount), kThreads>>>(fresh_input(), kCount, table, decoded);
  finish(scratch, "decode");

  check(std::memcmp(mask, decoded, kPixels) == 0, "compare", "a decoded pixel differs");
  std::printf("%d x %d labels in %.4f bits a pixel\n", kWidth, kHeight, double(bit_len) / kPixels);
}

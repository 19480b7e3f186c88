// Checks that the C library and the C++ header build the same Huffman codes and tables.

#include <warpbits.h>

#include <random>
#include <warpbits/prefix_code.cuh>

#include "expect.h"

using warpbits::PrefixCode;

static void both_make_the_same_lengths_and_tables() {
  std::mt19937_64 random(5);
  for (const size_t symbol_count : {0, 1, 2, 3, 19, 256, 256, 256, 4000, 65536}) {
    for (const int count_bits : {2, 20, 64}) {
      std::vector<uint64_t> counts(symbol_count);
      for (uint64_t& count : counts) count = random() >> (63 - random() % count_bits);
      const uint32_t max_length = symbol_count > 256 ? 16 + random() % 3 : 8 + random() % 25;
      std::vector<uint8_t> lengths(symbol_count);
      EXPECT_OK(warpbits_code_lengths(counts.data(), symbol_count, max_length, lengths.data()));
      size_t byte_len;
      EXPECT_OK(warpbits_prefix_table(lengths.data(), symbol_count, nullptr, 0, &byte_len));
      std::vector<uint32_t> table(byte_len / 4);
      EXPECT_OK(
          warpbits_prefix_table(lengths.data(), symbol_count, table.data(), byte_len, &byte_len));
      EXPECT(PrefixCode::from_counts({counts.begin(), counts.end()}, max_length).table() == table);
    }
  }
}

template <class Make>
static bool refuses(Make make, const char* reason) {
  try {
    make();
  } catch (const std::invalid_argument& error) {
    return strstr(error.what(), reason);
  }
  return false;
}

static void both_refuse_what_is_no_code() {
  const uint64_t counts[] = {1, 1, 1};
  uint8_t lengths[] = {1, 1, 1}, table[99];
  size_t byte_len;
  EXPECT_REFUSAL(warpbits_code_lengths(counts, 3, 1, lengths), "3 symbols");
  EXPECT_REFUSAL(warpbits_code_lengths(nullptr, 3, 9, lengths), "`counts`");
  EXPECT_REFUSAL(warpbits_prefix_table(lengths, 3, nullptr, 0, &byte_len), "symbol 2");
  EXPECT_ERROR(warpbits_prefix_table(lengths, 2, table, sizeof table, &byte_len),
               WARPBITS_OUTPUT_TOO_SMALL, "22584 bytes");

  EXPECT(refuses([] { PrefixCode::from_counts({1, 1, 1}, 1); }, "3 symbols"));
  EXPECT(refuses([] { PrefixCode::from_counts({1}, 33); }, "33 bits"));
  EXPECT(refuses([] { PrefixCode::from_lengths({1, 1, 1}); }, "symbol 2"));
  EXPECT(refuses([] { PrefixCode::from_lengths(std::vector<uint8_t>(65537)); }, "65537"));
  EXPECT(refuses([] { PrefixCode::from_codewords({{2, 2}, {1, 1}}); }, "start of symbol 0"));
  EXPECT(refuses([] { PrefixCode::from_codewords({{4, 2}}); }, "symbol 0"));
}

int main() {
  RUN(both_make_the_same_lengths_and_tables);
  RUN(both_refuse_what_is_no_code);
}

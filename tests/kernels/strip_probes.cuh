// Probes for StripReader and StripWriter, which `tests/suite/src/headers/strips.rs` drives. This
// file follows probes.cuh.

namespace probes {

WARPBITS_DEVICE u64 own_number() { return detail::block_index() * 32 + detail::thread_index(); }

// Each thread reads the strip with its number, of `count` fields in all, and leaves four cells for
// each field: the field as two integers, two floats, and twice four 16-bit floats. Odd threads get
// their strip as the second of two.
template <class Order, int Width, int Count>
struct ReadStrips : Probe<32, u8> {
  static WARPBITS_DEVICE void run(const Arguments& arguments, u8&) {
    const StripReader<Order, Width, Count> reader(arguments.input, arguments.count);
    const u64 index = own_number();
    Strip<Order, Width, Count> strips[2];
    if (index % 2) {
      reader.read(index - 1, 1, strips);
    } else {
      strips[1] = reader.read(index);
    }
    const auto& strip = strips[1];
    for (int i = 0; i < Count; ++i) {
      u64* cells = arguments.data + (index * Count + i) * 4;
      cells[0] = u64{to_bits(strip.get_signed(i))} << 32 | strip.get(i);
      cells[1] = u64{to_bits(strip.template get_signed<float>(i))} << 32 |
                 to_bits(strip.template get<float>(i));
      const u16 singles[] = {to_bits(strip.template get<__half>(i)),
                             to_bits(strip.template get_signed<__half>(i)),
                             to_bits(strip.template get<__nv_bfloat16>(i)),
                             to_bits(strip.template get_signed<__nv_bfloat16>(i))};
      const auto half = [&](auto pair) { return u16(to_bits(pair) >> i % 2 * 16); };
      const u16 halves[] = {half(strip.template get_pair<__half2>(i & ~1)),
                            half(strip.template get_signed_pair<__half2>(i & ~1)),
                            half(strip.template get_pair<__nv_bfloat162>(i & ~1)),
                            half(strip.template get_signed_pair<__nv_bfloat162>(i & ~1))};
      cells[2] = bit_cast<u64>(singles);
      cells[3] = bit_cast<u64>(halves);
    }
  }
};

// Each thread writes the strip with its number. The data is a signed value for each item, and then
// `option` entries of index. An item whose cell is kTooLong gets an extra bit.
template <class Order, int Width, int Count>
struct WriteStrips : Probe<32, u8> {
  static constexpr u64 kTooLong = 1ull << 40;

  static WARPBITS_DEVICE void run(const Arguments& arguments, u8&) {
    Output output = arguments.first;
    if (arguments.option) output.set_index(arguments.data + arguments.count, arguments.option);
    const u64 index = own_number();
    StripWriter<Order, Width, Count>(output, arguments.count).write(index, [&](auto& bits, int i) {
      const u64 cell = arguments.data[index * Count + i];
      bits.put_signed(i32(cell), Width);
      if (cell == kTooLong) bits.put_zeros(1);
    });
  }
};

}  // namespace probes

#define STRIP_PROBE(X, name, ...)                           \
  X(read_##name, probes::ReadStrips<warpbits::__VA_ARGS__>) \
  X(write_##name, probes::WriteStrips<warpbits::__VA_ARGS__>)

#define STRIP_PROBES(X)                                      \
  STRIP_PROBE(X, lsb_3x32, Lsb, 3, 32)                       \
  STRIP_PROBE(X, msb_3x8, Msb, 3, 8)                         \
  STRIP_PROBE(X, msb_4x32, Msb, 4, 32)                       \
  STRIP_PROBE(X, lsb_1x16, Lsb, 1, 16)                       \
  STRIP_PROBE(X, lsb_32x2, Lsb, 32, 2)                       \
  STRIP_PROBE(X, msb_23x8, Msb, 23, 8)                       \
  X(read_lsb_10x6, probes::ReadStrips<warpbits::Lsb, 10, 6>) \
  X(read_msb_7x6, probes::ReadStrips<warpbits::Msb, 7, 6>)

// Probes for FastQuantizer, the 16-bit floats and the reductions over lanes, which
// `tests/suite/src/headers/scales.rs` drives. This file follows probes.cuh.

namespace probes {

// Calls `visit(cells)` for each of the `count` cases in the data, which have `Cells` cells each.
template <int Cells, class Visit>
WARPBITS_DEVICE void for_each_case(const Arguments& arguments, Visit visit) {
  for (u64 item = detail::thread_index(); item < arguments.count; item += 32) {
    visit(arguments.data + item * Cells);
  }
}

// The pattern of a result, or all ones if it does not fit.
template <class T>
WARPBITS_DEVICE u64 cell_of(Converted<T> result) {
  return result.fits ? to_bits(result.value) : ~0ull;
}

// A case is the patterns of a value, a step and an origin. They are replaced by the level, and by
// what it decodes to as a float and as a bf16. Bit 0 of `option` makes the field unsigned, and bit
// 1 saturating.
template <int Width>
struct Quantize : Probe<32, u8> {
  static WARPBITS_DEVICE void run(const Arguments& arguments, u8&) {
    for_each_case<3>(arguments, [&](u64* cells) {
      const auto number = [&](int cell) { return bit_cast<float>(u32(cells[cell])); };
      auto quantizer = arguments.option & 1
                           ? FastQuantizer<Width>::unsigned_fixed(number(1), number(2))
                           : FastQuantizer<Width>::fixed(number(1));
      if (arguments.option & 2) quantizer = quantizer.saturating();
      const Converted<u32> code = quantizer.encode(number(0));
      cells[0] = cell_of(quantizer.level(number(0)));
      cells[1] = code.fits ? cell_of(quantizer.template decode<float>(code.value)) : 0;
      cells[2] = code.fits ? cell_of(quantizer.template decode<__nv_bfloat16>(code.value)) : 0;
    });
  }
};

// A case starts with a 16-bit pattern. It is replaced by a code and a decoded pattern for each of
// `fix12:0.37+nan` and `e5m2`.
template <class Half>
struct ConvertHalves : Probe<32, u8> {
  static WARPBITS_DEVICE void run(const Arguments& arguments, u8&) {
    constexpr Quantizer kSteps = Quantizer::fixed(12, 0.37).with_nan();
    constexpr SmallFloat<Half> kSmall(5, 2);
    for_each_case<4>(arguments, [&](u64* cells) {
      const Half value = bit_cast<Half>(u16(cells[0]));
      cells[0] = cell_of(kSteps.encode(value));
      cells[1] = cells[0] == ~0ull ? 0 : cell_of(kSteps.decode<Half>(cells[0]));
      cells[2] = cell_of(kSmall.encode(value));
      cells[3] = cells[2] == ~0ull ? 0 : to_bits(kSmall.decode(u32(cells[2])));
    });
  }
};

// Each thread's cell is an integer. It is replaced by the four reductions that this names.
struct Reduce : Probe<32, u8> {
  static WARPBITS_DEVICE void run(const Arguments& arguments, u8&) {
    for_each_case<4>(arguments, [&](u64* cells) {
      const i32 value = i32(cells[0]);
      const float number = value % 5 == 0 ? bit_cast<float>(0x7fc00000u) : float(value);
      cells[0] = sum_of_lanes<32>(i64{value});
      cells[1] = i64{min_of_lanes<2>(value)};
      cells[2] = i64(max_of_lanes<8>(number));
      cells[3] = to_bits(min_of_lanes<4>(bit_cast<__half>(u16(value & 0x3fff))));
    });
  }
};

}  // namespace probes

#define SCALE_PROBES(X)                                 \
  X(quantize_3, probes::Quantize<3>)                    \
  X(quantize_22, probes::Quantize<22>)                  \
  X(convert_f16, probes::ConvertHalves<__half>)         \
  X(convert_bf16, probes::ConvertHalves<__nv_bfloat16>) \
  X(reduce, probes::Reduce)

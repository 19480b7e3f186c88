// The group layouts as types, for GroupWriter and GroupReader. `docs/groups.md` gives their rules.
#pragma once

#include <warpbits/detail/groups/format.cuh>

namespace warpbits {

// `groupN:iW`, `groupN:uW`, `groupN:eXmY` and `groupN:eXmYfn`. `Len` is a power of two from 16 to
// 1,024, and a field has up to 24 bits.
template <int Len, int Width, ScaleType Scale = ScaleType::kF32>
using SignedGroups = detail::GroupFormat<Len, detail::IntegerCodes<Width, true>, Scale>;

template <int Len, int Width, ScaleType Scale = ScaleType::kF32>
using UnsignedGroups = detail::GroupFormat<Len, detail::IntegerCodes<Width, false>, Scale>;

template <int Len, int ExponentBits, int MantissaBits, ScaleType Scale = ScaleType::kF32>
using FloatGroups =
    detail::GroupFormat<Len, detail::FloatCodes<ExponentBits, MantissaBits, true>, Scale>;

template <int Len, int ExponentBits, int MantissaBits, ScaleType Scale = ScaleType::kF32>
using FiniteFloatGroups =
    detail::GroupFormat<Len, detail::FloatCodes<ExponentBits, MantissaBits, false>, Scale>;

using Mxfp4 = FiniteFloatGroups<32, 2, 1, ScaleType::kPowerOfTwo>;
using Mxfp6 = FiniteFloatGroups<32, 2, 3, ScaleType::kPowerOfTwo>;
using Mxfp8 = FiniteFloatGroups<32, 4, 3, ScaleType::kPowerOfTwo>;
using Nvfp4 = FiniteFloatGroups<16, 2, 1, ScaleType::kE4m3>;

}  // namespace warpbits

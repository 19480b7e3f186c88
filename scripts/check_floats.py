#!/usr/bin/env python3
"""Checks float fields against ml_dtypes, numcodecs and eccodes.

Usage: check_floats.py WARPBITS [DEVICE]
Needs: pip install numpy ml_dtypes numcodecs eccodes
"""

import math
import sys
from typing import Any

import eccodes  # type: ignore[import-untyped]
import ml_dtypes
import numcodecs  # type: ignore[import-untyped]
import numpy as np
from utility import Array, Utility, require

SMALL_FLOATS: dict[str, Any] = {
    "e8m7": ml_dtypes.bfloat16,
    "e5m10": np.float16,
    "e5m2": ml_dtypes.float8_e5m2,
    "e4m3": ml_dtypes.float8_e4m3,
    "e3m4": ml_dtypes.float8_e3m4,
    "e4m3fn": ml_dtypes.float8_e4m3fn,
    "e3m2fn": ml_dtypes.float6_e3m2fn,
    "e2m3fn": ml_dtypes.float6_e2m3fn,
    "e2m1fn": ml_dtypes.float4_e2m1fn,
    "e4m3fnuz": ml_dtypes.float8_e4m3fnuz,
    "e5m2fnuz": ml_dtypes.float8_e5m2fnuz,
    "e8m0fnu": ml_dtypes.float8_e8m0fnu,
}


def finite_samples() -> Array:
    """Every f32 whose low 12 bits are zeros, which takes in the ties, and both its neighbours."""
    ties = np.arange(1 << 20, dtype=np.uint32) << np.uint32(12)
    noise = np.random.default_rng(0).integers(1 << 32, size=1 << 19, dtype=np.uint32)
    values = np.concatenate([ties, ties + np.uint32(1), ties - np.uint32(1), noise])
    floats = values.view(np.float32)
    return np.asarray(floats[np.isfinite(floats)])


def check_small_float(utility: Utility, layout: str, samples: Array) -> None:
    dtype = SMALL_FLOATS[layout]
    width = ml_dtypes.finfo(dtype).bits  # type: ignore[no-untyped-call, unused-ignore]
    code_type = np.uint8 if width <= 8 else np.uint16
    theirs = samples.astype(dtype)
    # ml_dtypes saturates where a format has neither an infinity nor NaN.
    options = "--overflow saturate" if width < 8 else ""
    fits = np.isfinite(theirs.astype(np.float32))
    wanted = utility.encode(theirs[fits].view(code_type), f"u{width}")
    require(utility.encode(samples[fits], layout, options) == wanted, f"{layout} codes")
    if not fits.all():
        least = np.abs(samples[~fits]).min()
        refused = utility.run(least.tobytes(), f"encode --layout {layout} --dtype f32")
        require(refused.returncode == 1, f"{least} must overflow {layout}")

    codes = np.arange(1 << width).astype(code_type)
    ours = utility.decode(utility.encode(codes, f"u{width}"), layout, np.float32, codes.size)
    values = codes.view(dtype).astype(np.float32)
    same = (ours.view(np.uint32) == values.view(np.uint32)) | (np.isnan(ours) & np.isnan(values))
    require(same.all(), f"{layout} values")


def check_bit_round(utility: Utility, kept_bits: int, samples: Array) -> None:
    codec = numcodecs.BitRound(kept_bits)
    theirs = codec.decode(codec.encode(samples.copy()))
    fits = np.isfinite(theirs)
    layout = f"e8m{kept_bits}"
    stream = utility.encode(samples[fits], layout)
    ours = utility.decode(stream, layout, np.float32, int(fits.sum()))
    require(ours.tobytes() == theirs[fits].tobytes(), f"{layout} against BitRound")


def grib_scale(values: Array, width: int) -> tuple[float, float]:
    """The minimum rounded down to f32, and the least power of two with which the values fit."""
    reference = np.float32(values.min())
    if float(reference) > values.min():
        reference = np.nextafter(reference, np.float32(-np.inf))
    span = float(values.max()) - float(reference)
    step = 2.0 ** (math.frexp(span)[1] - width - 1)
    while math.floor(span / step + 0.5) >= 2**width:
        step *= 2
    return float(reference), step


def check_grib(utility: Utility, width: int, values: Array) -> None:
    message = eccodes.codes_grib_new_from_samples("GRIB2")
    eccodes.codes_set(message, "bitsPerValue", width)
    eccodes.codes_set_values(message, values)
    start = eccodes.codes_get(message, "offsetSection7")
    end = start + eccodes.codes_get(message, "section7Length")
    theirs = eccodes.codes_get_message(message)[start + 5 : end]
    eccodes.codes_release(message)

    origin, step = grib_scale(values, width)
    layout = f"ufix{width if np.ptp(values) else 0}:{step!r}@{origin!r}"
    ours = utility.encode(values, layout, "--order msb --rounding half-up")
    require(ours == theirs, f"{layout} against GRIB2 section 7")


def main() -> None:
    if len(sys.argv) not in (2, 3):
        sys.exit(__doc__)
    utility = Utility(sys.argv[1], sys.argv[2] if len(sys.argv) == 3 else "cpu")
    samples = finite_samples()
    np.seterr(over="ignore", invalid="ignore")

    for layout in SMALL_FLOATS:
        check_small_float(utility, layout, samples)
    print(f"ml_dtypes: {len(SMALL_FLOATS)} formats agree on {samples.size} values and every code")

    for kept_bits in range(24):
        check_bit_round(utility, kept_bits, samples[kept_bits % 5 :: 5])
    print("numcodecs: e8m0 to e8m23 agree with BitRound")

    noise = np.random.default_rng(1).normal(size=496)
    fields = [280 + 15 * noise, 1e-6 * noise, np.arange(496) / 2, np.full(496, 273.25)]
    widths = [1, 7, 8, 9, 12, 16, 24, 31]
    for width in widths:
        for values in fields:
            check_grib(utility, width, values)
    print(f"eccodes: {len(widths) * len(fields)} GRIB2 fields have the same section 7")


if __name__ == "__main__":
    main()

"""The group layouts, against torchao's tensors and gfloat's values."""

import gfloat
import gfloat.formats
import numpy as np
import pytest
import torch
from conftest import assert_same
from torchao.prototype.mx_formats import mx_tensor, nvfp4_tensor

import warpbits as wb

MX = {
    "mxfp4": (torch.float4_e2m1fn_x2, gfloat.formats.format_info_mxfp4_e2m1),
    "mxfp6": ("fp6_e2m3", gfloat.formats.format_info_mxfp6_e2m3),
    "mxfp8": (torch.float8_e4m3fn, gfloat.formats.format_info_mxfp8_e4m3),
    "group32:e3m2fn@e8m0": ("fp6_e3m2", gfloat.formats.format_info_mxfp6_e3m2),
    "group32:e5m2@e8m0": (torch.float8_e5m2, gfloat.formats.format_info_mxfp8_e5m2),
}


def weights(dtype=torch.bfloat16):
    """Rows of very different sizes with heavy tails, as a model's weights have."""
    rng = np.random.default_rng(0)
    values = rng.standard_t(3, (256, 512)) * np.exp2(rng.uniform(-12, 2, (256, 1)))
    return torch.from_numpy(values).to(dtype)


def as_bytes(tensor):
    return tensor.contiguous().view(torch.uint8).flatten()


@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float32])
@pytest.mark.parametrize("layout", MX)
def test_mx_codes_and_scales_are_torchaos(layout, dtype):
    values = weights(dtype)
    theirs = mx_tensor.MXTensor.to_mx(values, MX[layout][0], 32)
    codes = as_bytes(theirs.qdata)
    if isinstance(MX[layout][0], str):
        # torchao gives each 6-bit code a byte of its own.
        codes = wb.pack(codes, "u6").stream()
    packed = wb.pack(values, layout)
    assert torch.equal(packed.scales(), as_bytes(theirs.scale))
    assert torch.equal(packed.codes(), codes)
    loaded = wb.from_groups(codes, as_bytes(theirs.scale), layout, shape=values.shape, dtype=dtype)
    assert torch.equal(wb.unpack(loaded), theirs.dequantize(dtype))


@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float32])
def test_nvfp4_codes_and_scales_are_torchaos(dtype):
    values = weights(dtype)
    tensor_scale = nvfp4_tensor.per_tensor_amax_to_scale(values.abs().max())
    theirs = nvfp4_tensor.NVFP4Tensor.to_nvfp4(values, per_tensor_scale=tensor_scale)
    packed = wb.pack(values, "nvfp4")
    assert np.float32(packed.layout.removeprefix("nvfp4:")) == tensor_scale.item()
    assert torch.equal(packed.scales(), as_bytes(theirs.scale))
    assert torch.equal(packed.codes(), as_bytes(theirs.qdata))
    parts = packed.codes(), packed.scales(), packed.layout
    loaded = wb.from_groups(*parts, shape=values.shape, dtype=torch.float32)
    assert torch.equal(wb.unpack(loaded), theirs.dequantize(torch.float32))


@pytest.mark.parametrize("layout", MX)
def test_mx_values_are_gfloats(layout):
    block = MX[layout][1]
    values = weights(torch.float32).numpy()[::16, :128].reshape(-1, 32)
    theirs = [gfloat.quantize_block(block, row, gfloat.compute_scale_amax) for row in values]
    np.testing.assert_array_equal(wb.unpack(wb.pack(values, layout)), theirs)

    # Every code, under the least scale, some ordinary ones, and NaN.
    width = block.etype.k
    codes = np.resize(np.arange(1 << width, dtype=np.uint8), 256)
    for scale in [0, 100, 127, 200, 255]:
        parts = wb.pack(codes, f"u{width}").stream(), np.full(8, scale, np.uint8), layout
        ours = wb.unpack(wb.from_groups(*parts, shape=(8, 32), dtype="float32"))
        rows = codes.reshape(8, 32).tolist()
        theirs = [list(gfloat.decode_block(block, [scale, *row])) for row in rows]
        np.testing.assert_array_equal(ours, theirs)


def test_a_minimum_follows_its_scale():
    values = np.arange(-8, 40, dtype=np.float32)
    packed = wb.pack(values, "group16:u4@f16")
    assert packed.scales().dtype == np.float16
    assert packed.scales().tolist() == [[1, -8], [1, 8], [1, 24]]
    np.testing.assert_array_equal(wb.unpack(wb.frombytes(packed.tobytes())), values)
    np.testing.assert_array_equal(wb.unpack(packed, start=15, stop=18), values[15:18])
    with pytest.raises(wb.Error, match="bytes of scales"):
        wb.from_groups(packed.codes(), packed.scales()[:2], packed.layout, shape=48, dtype="f4")
    with pytest.raises(wb.Error, match="not a group layout"):
        wb.pack(values, "i8").scales()


def test_the_operators_take_groups(torch_device):
    values = weights()[:3, :45].to(torch_device)
    stream = wb.torch.pack(values, "mxfp4")
    back = wb.torch.unpack(stream, "mxfp4", values.shape, values.dtype)
    assert torch.equal(back, wb.unpack(wb.pack(values, "mxfp4")))


@pytest.mark.parametrize("layout", ["mxfp4", "nvfp4", "group64:u3@f16"])
def test_codes_and_scales_stay_in_the_values_place(place, layout):
    values = weights(torch.float32).numpy()[:9, :101]
    wanted, packed = wb.pack(values, layout), wb.pack(place.put(values), layout)
    assert_same(place.get(packed.codes()), wanted.codes())
    assert_same(place.get(packed.scales()), wanted.scales())
    parts = packed.codes(), packed.scales(), packed.layout
    loaded = wb.from_groups(*parts, shape=values.shape, dtype="float32")
    assert_same(place.get(wb.unpack(loaded)), wb.unpack(wanted))

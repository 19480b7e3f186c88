"""Tests of arrays of complex numbers, whose two parts are packed as floats."""

import pickle
import subprocess

import numpy as np
import pytest
import torch
from conftest import assert_same, largest_error, wave

import warpbits as wb
import warpbits.torch


def complex_wave(dtype, *shape):
    return (wave(*shape) * (1 - 0.5j)).astype(dtype)


@pytest.mark.parametrize("dtype", ["c8", "c16"])
@pytest.mark.parametrize("shape", [(30, 2), (0, 3), ()])
def test_the_type_and_the_shape_come_back(place, dtype, shape):
    values = np.asarray(complex_wave(dtype, *shape))
    packed = wb.pack(place.put(values), "lossless")
    assert (packed.shape, packed.unpacked_nbytes) == (shape, values.nbytes)
    assert_same(place.get(wb.unpack(packed)), values)
    assert_same(wb.unpack(wb.frombytes(packed.tobytes())), values)


def test_the_bound_holds_for_each_part(place):
    values = complex_wave("c8", 50, 40)
    back = place.get(wb.unpack(wb.pack(place.put(values).T, "abs:0.01")))
    assert 0 < largest_error(back.real, values.T.real) <= 0.01
    assert 0 < largest_error(back.imag, values.T.imag) <= 0.01


@pytest.mark.parametrize("layout", ["lossless", "bits32,bits32"])
def test_slices_count_whole_numbers(layout, tmp_path):
    values = complex_wave("c8", 10, 7)
    wb.save(tmp_path / "a.wb", values, layout)
    assert_same(wb.load(tmp_path / "a.wb"), values)
    assert_same(wb.load(tmp_path / "a.wb", start=5, stop=-3), values.ravel()[5:-3])
    assert_same(wb.unpack(wb.pack(values, layout), start=5, stop=9), values.ravel()[5:9])


@pytest.mark.parametrize(("dtype", "layout"), [(">c8", "lossless"), (">c16", "bits64,bits64")])
def test_the_other_byte_order_survives_pickling(dtype, layout):
    values = complex_wave(dtype, 6, 2)
    assert_same(wb.unpack(pickle.loads(pickle.dumps(wb.pack(values, layout)))), values)


def test_batches_and_bare_streams():
    arrays = [complex_wave("c8", count) for count in (5, 0, 300)]
    for back, values in zip(
        wb.unpack_batch(wb.pack_batch(arrays, "lossless")), arrays, strict=True
    ):
        assert_same(back, values)
    data = wb.pack_stream(arrays[0], "bits32").data
    assert data.tobytes() == arrays[0].tobytes()
    assert_same(wb.unpack_stream(data, "bits32", shape=5, dtype="c8"), arrays[0])


def test_a_lazy_conjugate_is_applied():
    tensor = torch.tensor([1 + 2j, 3 - 4j])
    assert wb.unpack(wb.pack(tensor.conj(), "lossless")).tolist() == [1 - 2j, 3 + 4j]
    out = torch.zeros_like(tensor).conj()
    assert wb.unpack(wb.pack(tensor, "lossless"), out=out).tolist() == tensor.tolist()


def test_records_and_operators_refuse_them():
    with pytest.raises(wb.UnsuitableElementError, match="cannot be complex"):
        wb.pack(np.zeros(3, "c8,f4"), "bits32,bits32")
    with pytest.raises(wb.UnsuitableElementError, match="view_as_real"):
        warpbits.torch.pack(torch.tensor([1j]), "bits32")


def test_the_utility_writes_the_same_file(utility, tmp_path):
    values = complex_wave("c16", 4, 9)
    np.save(tmp_path / "in.npy", values)
    arguments = ["encode", "in.npy", "-o", "its.wb", "--layout", "abs:0.01"]
    subprocess.run([utility, *arguments], cwd=tmp_path, check=True)
    assert (tmp_path / "its.wb").read_bytes() == wb.pack(values, "abs:0.01").tobytes()

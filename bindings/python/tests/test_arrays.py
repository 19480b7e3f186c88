"""Tests of `pack` and `unpack` on every kind of array."""

import ml_dtypes
import numpy as np
import pytest
from conftest import assert_same, largest_error, wave
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as hnp

import warpbits as wb

TYPES = [
    *map(np.dtype, ["u1", "u2", "u4", "u8", "i1", "i2", "i4", "i8", "f2", "f4", "f8"]),
    np.dtype(ml_dtypes.bfloat16),
]
LAYOUTS = [
    "u7",
    "q9",
    "e5m3",
    "bits12",
    "u7/rice4",
    "q6/huffman",
    "abs:0.01",
    "rel:1e-3",
    "lossless",
]


@pytest.mark.parametrize("dtype", TYPES, ids=str)
def test_every_type_keeps_every_bit(place, dtype):
    values = np.frombuffer(np.random.default_rng(1).bytes(24_000), dtype).reshape(3, -1)
    array = place.put(values)
    packed = wb.pack(array, "lossless")
    assert (packed.shape, packed.dtype, packed.device) == (values.shape, array.dtype, place.device)
    assert_same(place.get(wb.unpack(packed)), values)


@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_place_gives_the_bytes_and_values_of_numpy(place, layout):
    values = wave(70, 300)
    packed, wanted = wb.pack(place.put(values), layout), wb.pack(values, layout)
    assert packed.tobytes() == wanted.tobytes()
    assert_same(place.get(packed.stream()), wanted.stream())
    back = place.get(wb.unpack(packed))
    assert_same(back, wb.unpack(wanted))
    assert largest_error(back, values) <= (
        packed.error_bound or 100 * (packed.relative_error_bound or 0)
    )


@pytest.mark.parametrize("shape", [(), (0,), (3, 0, 2), (1,)])
@pytest.mark.parametrize("layout", ["bits32", "rel:1e-3", "lossless"])
def test_empty_and_zero_dimensional_arrays(place, shape, layout):
    values = np.full(shape, 2.5, np.float32)
    assert_same(place.get(wb.unpack(wb.pack(place.put(values), layout))), values)


def test_strided_and_transposed_arrays(place):
    values = wave(30, 40)
    for select in [lambda a: a.T, lambda a: a[1::3, ::2], lambda a: a[7:], lambda a: a[:, 5]]:
        packed = wb.pack(select(place.put(values)), "lossless")
        assert_same(place.get(wb.unpack(packed)), select(values))


def test_booleans(place):
    mask = wave(1000) > 50
    packed = wb.pack(place.put(mask), "u1")
    assert packed.nbytes == 125
    assert_same(place.get(wb.unpack(packed)), mask)
    assert_same(wb.unpack(wb.frombytes(packed.tobytes())), mask)


def test_numpy_arrays_of_unusual_forms():
    values = wave(12, 10)
    misaligned = np.frombuffer(b"\0" + values.tobytes(), np.float32, offset=1)
    repeated = np.broadcast_to(values[0], (4, 10))
    for array in [
        values.astype(">f4"),
        values[::-1],
        misaligned,
        repeated,
        np.asfortranarray(values),
    ]:
        assert_same(wb.unpack(wb.pack(array, "lossless")), array)
    assert wb.pack(values.astype(">f4"), "q9").tobytes() == wb.pack(values, "q9").tobytes()
    assert wb.unpack(wb.pack([[1, 2], [3, 4]], "u3")).tolist() == [[1, 2], [3, 4]]
    assert wb.unpack(wb.pack(np.float32(1.5), "bits32")) == 1.5


def test_records(place):
    points = np.stack([np.arange(9, dtype=np.float32), np.arange(9, dtype=np.float32) / 8], -1)
    packed = wb.pack(place.put(points), "u4,ufix4:0.125")
    assert packed.nbytes == 9
    assert_same(place.get(wb.unpack(packed)), points)
    assert_same(place.get(wb.unpack(packed, start=2, stop=4)), points[2:4])


@pytest.mark.parametrize("second", ["<u2", ">f8"])
def test_structured_arrays(second):
    records = np.array([(1, 2), (3, 4)], np.dtype([("id", "u2"), ("x", second)], align=True))
    packed = wb.pack(records, "u4,u5")
    back = wb.unpack(packed)
    assert (packed.bit_len, back.dtype, back.tolist()) == (18, records.dtype, records.tolist())
    assert list(map(tuple, wb.unpack(wb.frombytes(packed.tobytes())).tolist())) == records.tolist()


def test_options_are_keywords(place):
    values = place.put(np.array([1.9, 99], np.float32))
    for order, byte in [("lsb", 0xF1), ("msb", 0x1F)]:
        packed = wb.pack(values, "u4", order=order, rounding="floor", overflow="saturate")
        assert (packed.order, place.get(packed.stream()).tolist()) == (order, [byte])


@pytest.mark.parametrize("layout", ["rel:1e-3", "q12+nan"])
def test_a_fill_comes_back_exactly(place, layout):
    values = wave(5000)
    values[[5, 13, 4000]] = -9999
    packed = wb.pack(place.put(values), layout, fill=-9999)
    back = place.get(wb.unpack(packed))
    assert packed.fill == -9999 and packed.error_bound < 0.1
    assert ((back == -9999) == (values == -9999)).all() and largest_error(back, values) < 0.1


def test_out_is_filled_and_returned(place):
    values = wave(20, 30)
    packed = wb.pack(place.put(values), "lossless")
    if place.library == "jax":
        with pytest.raises(TypeError, match="`out` must be"):
            wb.unpack(packed, out=place.put(values))
        return
    wide = place.put(np.zeros((20, 60), np.float32))
    for out in [place.put(np.zeros_like(values)), wide[:, ::2]]:
        assert wb.unpack(packed, out=out) is out
        assert_same(place.get(out), values)
    assert not place.get(wide)[:, 1::2].any()
    with pytest.raises(wb.InvalidArgumentError, match="shape"):
        wb.unpack(packed, out=place.put(values.T.copy()))
    with pytest.raises(wb.UnsuitableElementError, match="int32"):
        wb.unpack(packed, out=place.put(values.astype(np.int32)))


class Foreign:
    def __init__(self, array):
        self.__dlpack__, self.__dlpack_device__ = array.__dlpack__, array.__dlpack_device__


def test_a_producer_that_cannot_be_borrowed_is_refused():
    torch = pytest.importorskip("torch")
    freed = torch.ones(6)
    freed.untyped_storage().resize_(0)
    with pytest.raises(wb.InvalidArgumentError, match="no memory"):
        wb.pack(Foreign(freed), "lossless")
    with pytest.raises(wb.InvalidArgumentError, match="C order"):
        wb.pack(Foreign(torch.ones(3, 4, dtype=torch.bfloat16).T), "lossless")


def test_any_dlpack_producer_is_taken():
    frozen = wave(5, 6)
    frozen.flags.writeable = False
    for values in [wave(5, 6), wave(5, 6).T, frozen, frozen[::2]]:
        assert_same(wb.unpack(wb.pack(Foreign(values), "lossless")), values)


@settings(max_examples=200)
@given(st.data(), st.sampled_from(["lsb", "msb"]), st.integers(1, 64))
def test_fields_have_the_bits_that_numpy_packs(data, order, width):
    shapes = hnp.array_shapes(min_dims=0, min_side=0)
    values = data.draw(hnp.arrays(np.uint64, shapes, elements=st.integers(0, 2**width - 1)))
    places = np.arange(width, dtype=np.uint64)[:: 1 if order == "lsb" else -1]
    bits = (values.reshape(-1, 1) >> places & np.uint64(1)).astype(np.uint8)
    packed = wb.pack(values, f"u{width}", order=order)
    assert_same(packed.stream(), np.packbits(bits, bitorder="little" if order == "lsb" else "big"))
    assert_same(wb.unpack(packed), values)


@settings(max_examples=60)
@given(hnp.arrays(st.sampled_from(["f4", "f8"]), st.integers(0, 3000)), st.floats(1e-30, 1e30))
def test_the_bound_holds_for_any_floats(place, values, bound):
    back = place.get(wb.unpack(wb.pack(place.put(values), f"abs:{bound!r}")))
    finite = np.isfinite(values)
    assert (np.abs(back[finite].astype(np.longdouble) - values[finite]) <= bound).all()
    assert_same(back[~finite], values[~finite])


def test_an_axis_of_length_one_may_have_any_stride(place):
    values = np.arange(640, dtype="f4").reshape(1, 10, 64)
    for view in [lambda x: x[:, -1], lambda x: x[:, :5], lambda x: x[0, :1].T]:
        assert_same(
            place.get(wb.unpack(wb.pack(view(place.put(values)), "lossless"))), view(values)
        )

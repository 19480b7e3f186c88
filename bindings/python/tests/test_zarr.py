"""Tests of the codecs for both Zarr formats."""

import json
import subprocess
import sys

import numpy as np
import pytest
import zarr
from conftest import assert_same, largest_error, need_gpu, wave

import warpbits as wb

SHAPE, CHUNKS = (70, 90), (32, 40)


def create(store, layout, kind="chunks", dtype="f4", fill=0.0, **more):
    if kind == "format 2":
        more.update(zarr_format=2, compressors=wb.numcodecs.Warpbits(layout, fill))
    else:
        more.update(serializer=wb.zarr.WarpbitsCodec(layout=layout), compressors=None)
        more.update(shards=(64, 80) if kind == "shards" else None)
    return zarr.create_array(
        store, shape=SHAPE, chunks=CHUNKS, dtype=dtype, fill_value=fill, **more
    )


@pytest.fixture(params=["chunks", "shards", "format 2"])
def kind(request):
    return request.param


@pytest.mark.parametrize("dtype", ["f2", "f4", "f8", "i2", "u1", "bool", "c8"])
def test_lossless_with_edge_chunks(kind, dtype):
    values, array = (wave(*SHAPE) - 1).astype(dtype), create({}, "lossless", kind, dtype, 0)
    array[:] = values
    assert_same(array[:], values)
    assert_same(array[60:, 7:85:3], values[60:, 7:85:3])


def test_memory_order_and_byte_order(kind):
    values = wave(*SHAPE)
    order = {"order": "F"} if kind == "format 2" else {"config": {"order": "F"}}
    array = create({}, "lossless", kind, **order)
    array[:] = values
    assert (array[:] == values).all()

    array = create({}, "lossless", kind, ">f4")
    if kind == "format 2":
        with pytest.raises(wb.UnsuitableElementError, match="byte order"):
            array[:] = values
    else:
        array[:] = values
        assert (array[:] == values).all()


@pytest.mark.parametrize("fill", [-9999.0, 1e20, np.nan, 0.0, -0.0])
@pytest.mark.parametrize("layout", ["abs:0.1", "rel:1e-3", "q12:1..100+nan"])
def test_the_fill_value_comes_back_exactly(kind, layout, fill):
    values, array = wave(*SHAPE), create({}, layout, kind, fill=fill)
    values[3, 5] = values[65:] = fill
    array[:65] = values[:65]
    is_fill = values.view("u4") == np.float32(fill).view("u4")
    assert_same(array[:][is_fill], values[is_fill])
    assert largest_error(array[:][~is_fill], values[~is_fill]) <= 0.1


@pytest.mark.parametrize(
    ("layout", "bound"), [("abs:0.01", 0.01), ("rel:1e-5", 0.04), ("q18:0..4000", 0.008)]
)
def test_the_bound_holds_after_many_partial_writes(kind, layout, bound):
    rng, array = np.random.default_rng(5), create({}, layout, kind)
    values = wave(*SHAPE)
    array[:] = values
    for step in range(60):
        # Each write changes the magnitudes, and so the range and the steps, of its chunk.
        place = rng.integers(32), slice(start := rng.integers(40), start + 9)
        values[place] = rng.random(9) * 4000 * (step + 1) / 60
        array[place] = values[place]
    assert 0 < largest_error(array[:], values) <= bound


def test_a_chunk_is_a_wb_file_and_a_reader_needs_no_import(kind, tmp_path):
    array = create(tmp_path, "abs:0.01", kind)
    array[:] = wave(*SHAPE)
    code = "import sys, zarr; print(float(zarr.open_array(sys.argv[1])[69, 89]))"
    assert float(subprocess.check_output([sys.executable, "-c", code, tmp_path])) == array[69, 89]
    if kind != "shards":
        assert_same(wb.load(tmp_path / ("c/0/1" if kind == "chunks" else "0.1")), array[:32, 40:80])


def test_the_metadata_follows_the_specification(tmp_path):
    create(tmp_path, "abs:0.01")
    [codec] = json.loads((tmp_path / "zarr.json").read_text())["codecs"]
    assert codec == {"name": "warpbits", "configuration": {"layout": "abs:0.01"}}
    codec["configuration"]["later"] = 1
    with pytest.raises(wb.InvalidArgumentError, match="later"):
        wb.zarr.WarpbitsCodec.from_dict(codec)
    with pytest.raises(wb.InvalidArgumentError):
        wb.zarr.WarpbitsCodec.from_dict({"name": "warpbits", "configuration": None})


@pytest.mark.parametrize(("dtype", "fill"), [("u8", 2**64 - 2), ("i8", 2**63 - 1), ("f4", np.inf)])
def test_format_2_stores_any_fill_value_as_standard_json(dtype, fill):
    array = create({}, "lossless", "format 2", dtype, fill)
    array[0] = 1
    assert array[0, 0] == 1 and array[1, 0] == fill
    json.dumps(array.compressors[0].get_config(), allow_nan=False)


@pytest.mark.parametrize(
    ("layout", "options", "words"),
    [
        ("q9", {}, "give the range"),
        ("mxfp8", {}, "new scales"),
        ("q9:1..2", {}, "fill value"),
        ("abs:1", {"dtype": "i4"}, "i32"),
    ],
)
def test_a_bad_layout_is_refused_before_any_write(layout, options, words):
    with pytest.raises(wb.Error, match=words):
        create({}, layout, **options)


def test_a_damaged_or_foreign_chunk_is_an_error(tmp_path):
    array = create(tmp_path, "abs:0.01")
    array[:] = wave(*SHAPE)
    chunk = tmp_path / "c/0/0"
    for data in [chunk.read_bytes()[:-1], wb.pack(wave(40, 32), "lossless").tobytes()]:
        chunk.write_bytes(data)
        with pytest.raises(wb.InvalidDataError):
            array[0, 0]


@pytest.mark.parametrize("kind", ["chunks", "shards"])
def test_gpu_buffers_stay_on_the_gpu(kind, tmp_path, monkeypatch):
    [cp] = need_gpu("cupy")
    values, pack, devices = wave(*SHAPE), wb._core.pack, set()

    def recording_pack(memory, *rest):
        devices.update([memory.gpu] * (len(memory.shape) == 2))
        return pack(memory, *rest)

    monkeypatch.setattr(wb._core, "pack", recording_pack)
    with zarr.config.enable_gpu():
        array = create(tmp_path, "abs:0.01", kind)
        array[:] = cp.asarray(values)
        back = array[:]
    assert devices == {0} and isinstance(back, cp.ndarray)
    assert_same(back.get(), zarr.open_array(tmp_path)[:])
    assert largest_error(back.get(), values) <= 0.01


def test_padding_of_zeros_does_not_loosen_a_relative_bound(kind):
    values = np.linspace(1000, 1001, np.prod(SHAPE), dtype="f4").reshape(SHAPE)
    array = create({}, "rel:1e-3", kind, fill=0.0)
    array[:] = values
    assert largest_error(array[:], values) <= 1e-3


def test_format_2_refuses_records_in_fortran_order():
    with pytest.raises(wb.InvalidArgumentError, match="a record needs"):
        wb.numcodecs.Warpbits("q16:0..10,q2:0..10").encode(np.ones((2, 2, 2), "f4", order="F"))


def test_a_type_that_cannot_be_packed_is_named():
    with pytest.raises(wb.UnsuitableElementError):
        create({}, "lossless", dtype="datetime64[s]", fill=None)


@pytest.mark.filterwarnings("ignore::FutureWarning")
def test_a_structured_type_is_refused_when_the_array_is_made():
    with pytest.raises(wb.UnsuitableElementError, match="structured"):
        create({}, "u4,u4", dtype=np.dtype("u1,u1"), fill=None)


def test_a_complex_fill_value_comes_back_exactly():
    array = create({}, "abs:0.1", dtype="c8", fill=-9999.3)
    array[:5] = wave(5, SHAPE[1]) * (1 + 2j)
    assert (array[5:] == np.complex64(-9999.3)).all()
    with pytest.raises(wb.InvalidArgumentError, match="only one part"):
        create({}, "abs:0.1", dtype="c8", fill=1.3 + 2.3j)


@pytest.mark.filterwarnings("ignore:Numcodecs codecs")
@pytest.mark.parametrize(
    ("name", "settings", "dtype"),
    [
        ("Delta", {"dtype": "i4"}, "i4"),
        ("BitRound", {"keepbits": 5}, "f4"),
        ("FixedScaleOffset", {"offset": 0, "scale": 10, "dtype": "f4", "astype": "i2"}, "f4"),
    ],
)
def test_a_filter_may_come_before_the_codec(name, settings, dtype):
    filters = [getattr(zarr.codecs.numcodecs, name)(**settings)]
    values = (100 * wave(*SHAPE)).astype(dtype)
    ours = create({}, "lossless", dtype=dtype, fill=0, filters=filters)
    plain = zarr.create_array({}, shape=SHAPE, chunks=CHUNKS, dtype=dtype, filters=filters)
    ours[:], plain[:] = values, values
    assert_same(ours[:], plain[:])


def test_a_sentinel_that_is_not_the_fill_gives_a_warning():
    array = create({}, "rel:1e-3", fill=np.nan)
    with pytest.warns(UserWarning, match="declare it as the fill"):
        array[:] = np.where(np.eye(*SHAPE), 1e20, 1)


def test_what_a_codec_cannot_honour_is_refused():
    with pytest.raises(wb.InvalidArgumentError, match="does not know"):
        wb.zarr.WarpbitsCodec.from_dict({"name": "warpbits", "later": 1})
    assert wb.numcodecs.Warpbits("abs:1", fill=3 + 0j).fill == 3
    with pytest.raises(wb.InvalidArgumentError, match="imaginary"):
        wb.numcodecs.Warpbits("abs:1", fill=np.complex64(3 - 2j))
    with pytest.raises(wb.UnsuitableElementError, match="padding"):
        wb.numcodecs.Warpbits("u8,u32").encode(np.zeros(5, np.dtype("u1,u4", align=True)))

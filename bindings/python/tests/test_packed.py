"""Tests of what a `Packed` offers, and of batches, files and bare streams."""

import pickle
import subprocess

import numpy as np
import pytest
from conftest import REPOSITORY, assert_same, wave

import warpbits as wb


def test_it_describes_itself():
    packed = wb.pack(np.linspace(0, 4, 1000, dtype=np.float32).reshape(10, 100), "q9")
    assert (packed.bit_len, packed.nbytes, packed.unpacked_nbytes) == (9000, 1125, 4000)
    assert (packed.layout, packed.error_bound) == ("q9:0..4", pytest.approx(2 / 511, rel=1e-3))
    assert (
        repr(packed)
        == "<Packed (10, 100) float32 as q9:0..4 on cpu: 1,125 bytes, 3.56 times smaller>"
    )
    assert_same(np.asarray(packed), wb.unpack(packed))
    small = wb.pack(wave(3), "e5m3")
    assert (small.error_bound, small.relative_error_bound) == (None, 1 / 16)


@pytest.mark.parametrize("layout", ["q9", "abs:0.01", "q6/huffman"])
def test_it_survives_pickling_bytes_and_moves(place, layout):
    packed = wb.pack(place.put(wave(600, 500)), layout)
    wanted = place.get(wb.unpack(packed))
    on_cpu = packed.to("cpu", library="numpy")
    assert_same(wb.unpack(on_cpu), wanted)
    assert_same(wb.unpack(wb.frombytes(bytearray(packed.tobytes()))), wanted)
    for copy in [
        pickle.loads(pickle.dumps(packed)),
        on_cpu.to(place.device, library=place.library),
        wb.frombytes(packed.tobytes(), device=place.device, library=place.library),
    ]:
        assert (copy.device, copy.bit_len) == (place.device, packed.bit_len)
        assert_same(place.get(wb.unpack(copy)), wanted)


def test_pickling_keeps_a_structured_type():
    records = np.array([(1, 2)], [("a", ">u2"), ("b", ">u2")])
    assert_same(wb.unpack(pickle.loads(pickle.dumps(wb.pack(records, "u3,u3")))), records)


@pytest.mark.parametrize("layout", ["q9", "abs:0.01", "q6/huffman"])
def test_a_range_is_a_slice_of_the_flat_array(place, layout, tmp_path):
    packed = wb.pack(place.put(wave(100, 130)), layout)
    flat = place.get(wb.unpack(packed)).reshape(-1)
    (tmp_path / "a.wb").write_bytes(packed.tobytes())
    for start, stop in [(5000, 9001), (None, 3), (-7, None), (9, 2), (12_999, 99_999)]:
        assert_same(place.get(wb.unpack(packed, start=start, stop=stop)), flat[start:stop])
        assert_same(wb.load(tmp_path / "a.wb", start=start, stop=stop), flat[start:stop])


@pytest.mark.parametrize("layout", ["u7", "abs:0.01", "u7/rice3"])
def test_a_batch_gives_what_single_calls_do(place, layout):
    pages = [wave(9000), wave(0), wave(3, 5), wave(70_000)]
    packed = wb.pack_batch(map(place.put, pages), layout)
    assert [each.tobytes() for each in packed] == [
        wb.pack(page, layout).tobytes() for page in pages
    ]
    for back, page in zip(wb.unpack_batch(packed[::-1]), pages[::-1], strict=True):
        assert_same(place.get(back), wb.unpack(wb.pack(page, layout)))
    assert wb.pack_batch([], layout) == wb.unpack_batch([]) == []


def test_an_array_of_a_batch_fails_alone(place):
    pages = place.put(np.array([[1, 2], [3, 99], [5, 6]], np.int32))
    with pytest.raises(wb.InvalidValueError, match="array 1"):
        wb.pack_batch(pages, "u4")
    first, error, last = wb.pack_batch(pages, "u4", return_errors=True)
    assert error.index == 1
    assert [place.get(page).tolist() for page in wb.unpack_batch([first, last])] == [[1, 2], [5, 6]]
    with pytest.raises(wb.InvalidArgumentError, match="array 1"):
        wb.unpack_batch([first, wb.pack(pages[0], "u5")])
    with pytest.raises(wb.InvalidArgumentError, match="array 1"):
        wb.pack_batch([pages[0], place.put(wave(2))], "u7")


def test_a_saved_file_loads_in_any_place(place, tmp_path):
    values, path = wave(700, 500), tmp_path / "é.wb"
    wb.save(path, place.put(values), "rel:1e-3")
    packed = wb.pack(values, "rel:1e-3")
    assert path.read_bytes() == packed.tobytes()
    assert_same(
        place.get(wb.load(path, device=place.device, library=place.library)), wb.unpack(packed)
    )


def test_a_failed_save_keeps_the_old_file(tmp_path):
    path, values = tmp_path / "a.wb", np.zeros(3_000_000, np.uint8)
    wb.save(path, values, "u1")
    values[-1] = 2
    with pytest.raises(wb.InvalidValueError) as caught:
        wb.save(path, values, "u1")
    assert caught.value.index == 2_999_999
    assert not wb.load(path).any() and list(tmp_path.iterdir()) == [path]


def test_the_utility_reads_our_files_and_we_read_its(utility, tmp_path):
    values = wave(40, 50)
    np.save(tmp_path / "in.npy", values)
    wb.save(tmp_path / "ours.wb", values, "abs:0.01")
    for arguments in ["decode ours.wb -o out.npy", "encode in.npy -o its.wb --layout abs:0.01"]:
        subprocess.run([utility, *arguments.split(), "--device", "cpu"], cwd=tmp_path, check=True)
    assert_same(wb.load(tmp_path / "its.wb"), np.load(tmp_path / "out.npy"))


def test_every_kept_file_opens_packed_and_unpacked():
    paths = sorted((REPOSITORY / "tests/assets").rglob("*.wb"))
    assert len(paths) > 5
    for path in paths:
        assert_same(wb.unpack(wb.frombytes(path.read_bytes())), wb.load(path))


def test_a_stream_with_given_widths_and_segments(place):
    values = np.array([5, 0, 255], np.int32)
    for widths in [[4, 0, 9], place.put(np.array([4, 0, 9], np.uint8))]:
        form = {"widths": widths, "segments": [2, 0, 1], "padding": "8:ones", "order": "msb"}
        stream = wb.pack_stream(place.put(values), **form)
        assert place.get(stream.data).tolist() == [0x5F, 0x7F, 0xFF]
        assert (stream.bit_len, stream.offsets.tolist()) == (24, [0, 8, 8, 24])
        assert_same(
            place.get(wb.unpack_stream(stream.data, shape=3, dtype="int32", **form)), values
        )


def test_a_packed_arrays_stream_is_read_bare(place):
    packed = wb.pack(place.put(wave(50, 100)), "q6/huffman", order="msb")
    form = {"order": packed.order, "code_lengths": packed.code_lengths}
    back = wb.unpack_stream(
        packed.stream(), packed.layout, shape=(50, 100), dtype=packed.dtype, **form
    )
    assert_same(place.get(back), place.get(wb.unpack(packed)))
    assert_same(
        place.get(wb.pack_stream(back, packed.layout, **form).data), place.get(packed.stream())
    )


def test_bytes_are_read_from_any_bit():
    out = np.zeros((2, 2), np.uint16)
    wb.unpack_stream(
        bytes.fromhex("ff 01 08 30 00 04 00 00"), "u10", out=out, bit_offset=8, segments=3
    )
    assert out.tolist() == [[1, 2], [3, 4]]


def test_a_packed_array_is_saved_as_it_is_and_never_packed_again(place, tmp_path):
    values, path = np.float32([1.5, 1e20, 7.25]), tmp_path / "a.wb"
    packed = wb.pack(place.put(values), "rel:1e-3", fill=1e20)
    wb.save(path, packed)
    assert path.read_bytes() == packed.tobytes()
    with pytest.raises(wb.InvalidArgumentError, match="as it is"):
        wb.save(path, packed, "rel:1e-3")
    with pytest.raises(wb.UnsuitableElementError, match="packed already"):
        wb.pack(packed, "rel:1e-3")
    with pytest.raises(wb.InvalidArgumentError, match="give a layout"):
        wb.save(path, values)
    with pytest.raises(wb.UnsuitableElementError, match="the path"):
        wb.save(values, path, "lossless")


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("layout", ["rel:1e-3", "q12+nan"])
def test_a_fill_that_stretches_the_range_gives_a_warning(place, layout, tmp_path):
    values = place.put(np.float32([1.5, -9999, 7.25]))
    with pytest.warns(UserWarning, match="-9999.0 stretches") as caught:
        wb.pack(values, layout)
    assert [warning.filename for warning in caught] == [__file__]
    with pytest.warns(UserWarning, match="-9999.0 stretches"):
        wb.save(tmp_path / "a.wb", values, layout, fill=-999)
    assert wb.pack(values, layout, fill=-9999).error_bound < 0.01
    with pytest.warns(UserWarning, match="stretches"):
        wb.pack(place.put(np.float32([0, 0.5, 1e15])), layout)


def test_errors_from_fitting_and_packing_say_what_to_change():
    with pytest.raises(wb.Error, match="last axis"):
        wb.pack(np.ones((3, 3), np.float32), "q8,q8")
    with pytest.raises(wb.InvalidValueError, match=r"index 1 does not fit: .* `\+nan`"):
        wb.pack(np.float32([1, np.nan]), "q8")
    with pytest.raises(wb.InvalidValueError, match=r"does not fit$"):
        wb.pack(np.float32([1, np.nan]), "mxfp4")


def test_a_bare_stream_keeps_a_fill():
    values = np.float32([-100.6, -99.9, -98.2])
    stream = wb.pack_stream(values, "abs:0.5", fill=-99.9)
    assert wb.unpack_stream(stream, "abs:0.5", shape=3, dtype="f4")[1] == values[1]
    with pytest.raises(wb.InvalidArgumentError, match="only in an adaptive layout"):
        wb.pack_stream(values, "q9:-101..0+nan", fill=-99.9)

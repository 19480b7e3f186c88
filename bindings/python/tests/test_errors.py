"""Tests of bad arguments and damaged data, and of living with threads and `fork`."""

import os
import pickle
import subprocess
import sys
import threading
import time
import zlib
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from conftest import assert_same, wave
from hypothesis import given, settings
from hypothesis import strategies as st

import warpbits as wb

VALUES = wave(100)
PACKED = wb.pack(VALUES, "q9")
BYTES = np.zeros(8, np.uint8)


@pytest.mark.parametrize(
    ("call", "habit", "words"),
    [
        (lambda: wb.pack(VALUES, "nine"), ValueError, "nine"),
        (lambda: wb.pack(VALUES, 9), TypeError, "layout"),
        (lambda: wb.pack(VALUES, "u9", order="big"), ValueError, "big"),
        (lambda: wb.pack(VALUES, "abs:1", fill="none"), TypeError, "option"),
        (lambda: wb.pack(np.arange(3), "abs:1"), TypeError, "i64"),
        (lambda: wb.pack(["a"], "u9"), TypeError, "str"),
        (lambda: wb.pack([None], "u9"), TypeError, "object"),
        (lambda: wb.pack([[1], [2, 3]], "u9"), ValueError, "the array"),
        (lambda: wb.pack(np.zeros(1, "M8[s]"), "lossless"), TypeError, "datetime"),
        (lambda: wb.pack(np.zeros(1, [("a", "f4", 2)]), "u9"), TypeError, "'a'"),
        (lambda: wb.pack(np.ma.masked_less(VALUES, 50), "q9"), TypeError, "mask"),
        (lambda: wb.pack(VALUES, "u9,u9"), ValueError, "last axis"),
        (lambda: wb.unpack(VALUES), TypeError, "Packed"),
        (lambda: wb.unpack(PACKED, start=1.5), TypeError, "start"),
        (lambda: wb.unpack(PACKED, out=[0] * 100), TypeError, "out"),
        (lambda: wb.unpack(PACKED, out=np.broadcast_to(VALUES, 100)), ValueError, "read-only"),
        (lambda: PACKED.to("tpu"), ValueError, "tpu"),
        (lambda: PACKED.to("cuda:99"), RuntimeError, "GPU"),
        (lambda: PACKED.to("cpu", library="cupy"), ValueError, "CPU"),
        (lambda: PACKED.to("cpu", library="mlx"), ValueError, "mlx"),
        (lambda: wb.frombytes("text"), TypeError, "data"),
        (lambda: wb.frombytes(b""), ValueError, "empty"),
        (lambda: wb.load("absent.wb"), FileNotFoundError, "absent.wb"),
        (lambda: wb.load(__file__), ValueError, "test_errors.py"),
        (lambda: wb.load(None), TypeError, "path"),
        (lambda: wb.save("absent/a.wb", VALUES, "q9"), OSError, "absent"),
        (lambda: wb.pack_batch(3, "u9"), TypeError, "arrays"),
        (lambda: wb.pack_stream(VALUES), ValueError, "either"),
        (lambda: wb.pack_stream(VALUES, "q9"), ValueError, "range"),
        (lambda: wb.pack_stream([1, 2], widths=[3, 256]), ValueError, "1"),
        (lambda: wb.pack_stream([1, 2], widths=[3.5, 4]), ValueError, "integers"),
        (lambda: wb.pack_stream([1, 2], "u3", segments=[1]), ValueError, "segments"),
        (lambda: wb.pack_stream([1, 2], "u3", segments=-1), TypeError, "segments"),
        (lambda: wb.unpack_stream(b"a", "u9", shape=1, dtype="u2"), ValueError, "9 are needed"),
        (lambda: wb.unpack_stream(b"a", "u1", shape=-1, dtype="u2"), ValueError, "shape"),
        (lambda: wb.unpack_stream(b"a", "u1", shape=1, dtype="word"), TypeError, "dtype"),
        (lambda: wb.unpack_stream(b"a", "u1", shape=2**62, dtype="u8"), MemoryError, "too big"),
        (lambda: wb.unpack_stream(VALUES, "u1", shape=1, dtype="u1"), ValueError, "u8"),
        (lambda: wb.unpack_stream(BYTES, "u1", out=BYTES), ValueError, "overlaps"),
    ],
)
def test_a_mistake_is_named(call, habit, words):
    with pytest.raises(wb.Error, match=words) as caught:
        call()
    assert isinstance(caught.value, habit)


def test_a_bad_value_has_its_index_even_after_pickling(place):
    values = np.zeros((3, 5000), np.float32)
    values[2, 7] = np.nan
    with pytest.raises(wb.InvalidValueError, match="10007") as caught:
        wb.pack(place.put(values), "u9")
    assert pickle.loads(pickle.dumps(caught.value)).index == 10_007


@pytest.mark.parametrize("layout", ["q9", "abs:0.01", "q4/huffman"])
def test_every_cut_and_every_changed_byte_is_refused(layout):
    data = wb.pack(VALUES, layout).tobytes()
    for at in range(len(data)):
        for damaged in [data[:at], data[:at] + bytes([data[at] ^ 4]) + data[at + 1 :]]:
            with pytest.raises(wb.InvalidDataError):
                wb.frombytes(damaged)


def test_a_header_that_claims_a_vast_shape_takes_no_memory(tmp_path):
    def forged(data, old, new):
        """Changes the header's text, and mends its checksums as docs/file-format.md gives them."""
        preamble, head, rest = data[:12], bytearray(data[12:44]), data[44:].replace(old, new, 1)
        text = rest[: int.from_bytes(head[8:16], "little") // 8]
        head[24:28] = zlib.crc32(text).to_bytes(4, "little")
        head[28:] = zlib.crc32(head[:28], zlib.crc32(preamble)).to_bytes(4, "little")
        return preamble + head + rest

    data = wb.pack(np.zeros((1,) * 8, np.float64), "lossless").tobytes()
    shape = b"1," * 7 + b"1"
    assert shape in data and forged(data, shape, shape) == data
    (tmp_path / "vast.wb").write_bytes(forged(data, shape, b"9" * 15))
    for call in [wb.load, lambda path: wb.frombytes(path.read_bytes())]:
        with pytest.raises(wb.InvalidDataError):
            call(tmp_path / "vast.wb")


@settings(max_examples=100)
@given(st.binary(max_size=300), st.sampled_from(["u9", "u8/rice2", "lossless"]), st.integers(0, 99))
def test_any_bytes_as_a_stream_give_an_error_or_the_values_of_the_cpu(place, data, layout, count):
    def read(stream):
        try:
            return wb.unpack_stream(stream, layout, shape=count, dtype="int32")
        except wb.InvalidDataError:
            return None

    wanted, found = read(data), read(place.put(np.frombuffer(data, np.uint8)))
    assert (wanted is None) == (found is None)
    if wanted is not None:
        assert_same(place.get(found), wanted)


def test_threads_share_a_packed_array(place):
    values = wave(300_000)
    packed = wb.pack(place.put(values), "lossless")
    with ThreadPoolExecutor(8) as pool:
        for again in pool.map(lambda _: wb.pack(wb.unpack(packed), "lossless"), range(32)):
            assert again.tobytes() == packed.tobytes()


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs a named pipe")
def test_the_gil_is_released(tmp_path):
    # The save blocks until this thread has emptied the pipe, which needs the GIL.
    os.mkfifo(path := tmp_path / "pipe")
    values = wave(1_000_000)
    writer = threading.Thread(target=wb.save, args=(path, values, "lossless"))
    writer.start()
    time.sleep(0.05)
    assert_same(wb.unpack(wb.frombytes(path.read_bytes())), values)
    writer.join()


def run_python(code):
    subprocess.run([sys.executable, "-c", code], check=True, timeout=120)


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_a_forked_child_packs_the_same_bytes():
    run_python("""
import multiprocessing, numpy as np, warpbits as wb
def pack():
    return wb.pack(np.arange(8_000_000, dtype="f4"), "abs:0.1").tobytes()
first = pack()
with multiprocessing.get_context("fork").Pool(1) as pool:
    assert pool.apply(pack) == first
""")


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_importing_loads_no_cuda_and_no_other_library():
    run_python("""
import sys, warpbits as wb
wb.unpack(wb.pack([1], "u1"))
assert not {"torch", "cupy", "jax", "zarr", "ml_dtypes"} & set(sys.modules)
maps = open("/proc/self/maps").read()
assert "libcuda" not in maps and "nvrtc" not in maps
""")

"""Tests of CUDA streams, allocators and the caller's own kernel, which all need a GPU."""

import gc
import os
import runpy
import subprocess
import sys

import numpy as np
import pytest
from conftest import REPOSITORY, assert_same, need_gpu, wave

import warpbits as wb

COUNT = 1 << 22
# About a tenth of a second.
SLOW_CYCLES = 200_000_000
LAYOUTS = ["u9", "rel:1e-3"]
RAMP = np.arange(COUNT, dtype=np.float32) % 500


def assert_is_the_ramp(packed, layout):
    assert packed.tobytes() == wb.pack(RAMP, layout).tobytes()


@pytest.mark.parametrize("layout", LAYOUTS)
def test_torch_with_a_slow_producer_on_a_side_stream(layout):
    [torch] = need_gpu("torch")
    ramp, values = torch.from_numpy(RAMP).cuda(), torch.zeros(COUNT, device="cuda")
    wanted = wb.unpack(wb.pack(ramp, layout))
    with torch.cuda.stream(torch.cuda.Stream()):
        torch.cuda._sleep(SLOW_CYCLES)
        values.copy_(ramp)
        packed = wb.pack(values, layout)
        # If the unpacking did not wait for this slow write, the zeros would land on top of it.
        torch.cuda._sleep(SLOW_CYCLES)
        wb.unpack(packed, out=values.zero_())
    torch.cuda.synchronize()
    assert_is_the_ramp(packed, layout)
    assert torch.equal(values, wanted)


@pytest.mark.parametrize("layout", LAYOUTS)
def test_cupy_with_a_slow_producer_on_a_side_stream(layout):
    [cp] = need_gpu("cupy")
    source = 'extern "C" __global__ void spin(long n) { n += clock64(); while (clock64() < n); }'
    spin = cp.RawKernel(source, "spin")
    ramp, values = cp.asarray(RAMP), cp.zeros(COUNT, cp.float32)
    wanted = wb.unpack(wb.pack(ramp, layout))
    with cp.cuda.Stream(non_blocking=True):
        spin((1,), (1,), (np.int64(SLOW_CYCLES),))
        values[:] = ramp
        packed = wb.pack(values, layout)
        spin((1,), (1,), (np.int64(SLOW_CYCLES),))
        values.fill(0)
        wb.unpack(packed, out=values)
    cp.cuda.Device().synchronize()
    assert_is_the_ramp(packed, layout)
    assert_same(values.get(), wanted.get())


@pytest.mark.parametrize("layout", LAYOUTS)
def test_jax_with_a_slow_producer_on_its_own_stream(layout):
    [jax] = need_gpu("jax")

    @jax.jit
    def slowly(ramp, matrix):
        for _ in range(30):
            matrix = jax.numpy.tanh(matrix @ matrix)
        return ramp + matrix[0, 0]

    ramp, zeros = jax.numpy.asarray(RAMP), jax.numpy.zeros((8192, 8192), "float32")
    wb.pack(slowly(ramp + 1, zeros), layout)
    packed = wb.pack(slowly(ramp, zeros), layout)
    assert_is_the_ramp(packed, layout)
    # The result's memory must outlive our reference to it while JAX's work is pending.
    result = slowly(wb.unpack(packed), zeros)
    wb.unpack(wb.pack(ramp + 1, layout))
    assert_same(np.asarray(result), wb.unpack(wb.pack(RAMP, layout)))


def test_loading_a_region_waits_for_earlier_work_on_recycled_memory(tmp_path):
    [torch] = need_gpu("torch")
    wb.save(tmp_path / "ramp.wb", RAMP, "u9")
    with torch.cuda.stream(torch.cuda.Stream()):
        freed = torch.ones(COUNT, device="cuda").zero_()
        torch.cuda._sleep(10 * SLOW_CYCLES)
        # PyTorch gives the result this memory, on which a write is still pending.
        freed.zero_()
        del freed
        values = wb.load(tmp_path / "ramp.wb", region=slice(None), device="cuda", library="torch")
    torch.cuda.synchronize()
    assert_same(values.cpu().numpy(), RAMP)


def test_work_on_the_cpu_refuses_an_array_whose_stream_it_would_not_wait_for():
    [torch] = need_gpu("torch")
    here, there = torch.ones(1, dtype=torch.uint8), torch.ones(1, dtype=torch.uint8, device="cuda")
    for call in [
        lambda: wb.pack_stream(here, widths=there),
        lambda: wb.unpack_stream(here, widths=there, shape=1, dtype="uint8"),
        lambda: wb.from_groups(here, there, "mxfp4", shape=2, dtype="float32"),
    ]:
        with pytest.raises(wb.InvalidArgumentError, match="same library and device"):
            call()


def test_a_call_does_not_wait_for_other_streams():
    [torch] = need_gpu("torch")
    values, busy = torch.from_numpy(RAMP).cuda(), torch.cuda.Stream()
    with torch.cuda.stream(torch.cuda.Stream()):
        wb.unpack(wb.pack(values, "abs:0.1"))
        with torch.cuda.stream(busy):
            torch.cuda._sleep(10 * SLOW_CYCLES)
        wb.unpack(wb.pack(values, "abs:0.1"))
        assert not busy.query()


@pytest.mark.parametrize("name", ["torch", "cupy"])
@pytest.mark.parametrize("layout", LAYOUTS)
def test_the_librarys_allocator_counts_about_nbytes(name, layout):
    [module] = need_gpu(name)
    used = (
        module.cuda.memory_allocated
        if name == "torch"
        else module.get_default_memory_pool().used_bytes
    )
    values = module.from_numpy(RAMP).cuda() if name == "torch" else module.asarray(RAMP)
    gc.collect()
    before = used()
    packed = wb.pack(values, layout)
    # PyTorch does not split a large block for less than 1 MiB.
    assert packed.nbytes <= used() - before <= 1.01 * packed.nbytes + (1 << 20) + 16384
    del packed
    assert used() == before


def test_a_move_picks_a_library_that_has_arrays_there():
    cp, torch = need_gpu("cupy", "torch")
    values = wave(100)
    assert wb.unpack(wb.pack(torch.from_numpy(values), "lossless").to("cuda")).is_cuda
    assert isinstance(wb.unpack(wb.pack(values, "lossless").to("cuda")), cp.ndarray)
    assert_same(wb.unpack(wb.pack(cp.asarray(values), "lossless").to("cpu")), values)
    with pytest.raises(wb.InvalidArgumentError, match="cuda:0"):
        wb.unpack(wb.pack(values, "lossless"), out=cp.asarray(values))


def test_the_nvrtc_of_a_pip_package_is_found(tmp_path):
    need_gpu("nvidia")
    hidden = {"CUDA_HOME", "CUDA_PATH", "WARPBITS_NVRTC"}
    environment = {name: value for name, value in os.environ.items() if name not in hidden}
    code = """
import warpbits as wb
wb.pack(wb._core.DeviceArray([3], "uint8", 0), "u2")
[path] = {line.split()[-1] for line in open("/proc/self/maps") if "libnvrtc.so" in line}
assert "-packages/nvidia/" in path, path
"""
    environment["WARPBITS_CACHE_DIR"] = str(tmp_path)
    subprocess.run([sys.executable, "-c", code], env=environment, check=True)


def test_the_cupy_example():
    need_gpu("cupy")
    runpy.run_path(str(REPOSITORY / "examples/cupy/nine_bit.py"), run_name="__main__")


KERNELS = """
#include <warpbits/warpbits.cuh>
using namespace warpbits;

extern "C" __global__ void write(const u32* values, u64 count, Output output) {
  using Writer = SegmentWriter<Lsb, 128, 2048>;
  __shared__ Writer::Storage storage;
  const auto tile = next_tile<128, 4>(output, count);
  u32 mine[4];
  tile.load(values, mine);
  Writer(storage, output).write(tile, [&](auto& bits, int i) { bits.put(mine[i], 9); });
}

extern "C" __global__ void read(u32* values, u64 count, Input input) {
  using Reader = BlockReader<Lsb, 128, 2048>;
  __shared__ Reader::Storage storage;
  const auto tile = block_tile<128, 4>(count);
  Reader(storage, input).read_fixed(tile, 9, [&](auto& bits, int i) {
    values[tile.first() + i] = bits.get(9);
  });
}
"""


def test_own_kernels_get_their_arguments_and_their_faults():
    [cp] = need_gpu("cupy")
    module = cp.RawModule(code=KERNELS, options=wb.kernel.compile_options())
    values, words = cp.arange(2000, dtype=cp.uint32) % 512, cp.empty(600, cp.uint32)

    def launch(name, array, stream, blocks=4):
        module.get_function(name)((blocks,), (128,), (array, np.uint64(2000), stream.argument()))

    offsets = cp.empty(3, cp.uint64)
    output = wb.kernel.Output(words, 4, segment_len=1000, segment_offsets=offsets)
    launch("write", values, output)
    assert (output.bit_len(), offsets.tolist()) == (18_000, [0, 9000, 18_000])

    back, source = cp.empty_like(values), wb.kernel.Input(words, 18_000, 4)
    launch("read", back, source)
    assert source.end_bit() == 18_000 and cp.array_equal(back, values)

    launch("read", back, short := wb.kernel.Input(words, 17_999, 4))
    with pytest.raises(wb.InvalidDataError, match="18000"):
        short.end_bit()
    launch("write", values, output, blocks=3)
    with pytest.raises(wb.InvalidArgumentError, match="^kUnfinished: the last tile never ran"):
        output.bit_len()
    values[1234] = 512
    launch("write", values, output)
    with pytest.raises(wb.InvalidValueError) as caught:
        output.bit_len()
    assert caught.value.index == 1234

"""Tests of the PyTorch operators, and of tensors that NumPy has no match for."""

import subprocess
import sys

import pytest
import torch
from conftest import need_gpu, wave

import warpbits as wb


def round_trip(values):
    stream = wb.torch.pack(values * 2, "q9:0..200", overflow="saturate")
    return wb.torch.unpack(stream, "q9:0..200", values.shape, values.dtype) + 1


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16])
@pytest.mark.parametrize("layout", ["q9:0..100", "e4m3fn", "u7,e5m3"])
def test_the_operators_give_the_stream_and_values_of_pack(torch_device, layout, dtype):
    values = torch.from_numpy(wave(2, 5001)).to(torch_device, dtype).T
    stream, packed = wb.torch.pack(values, layout), wb.pack(values, layout)
    assert len(stream) % 4 == 0 and not stream[packed.nbytes :].any()
    assert torch.equal(stream[: packed.nbytes], packed.stream())
    assert torch.equal(wb.torch.unpack(stream, layout, values.shape, dtype), wb.unpack(packed))


def test_the_operators_are_registered_correctly(torch_device):
    values, ops = torch.from_numpy(wave(100)).to(torch_device), torch.ops.warpbits
    stream = wb.torch.pack(values, "u7")
    torch.library.opcheck(ops.pack.default, (values, "u7", "lsb", "even", "error"))
    torch.library.opcheck(ops.unpack.default, (stream, "u7", [100], torch.float32, "lsb"))


def test_compiling_breaks_no_graph_for_any_length(torch_device):
    backend = "inductor" if torch_device == "cuda" else "aot_eager"
    compiled = torch.compile(round_trip, fullgraph=True, dynamic=True, backend=backend)
    for count in [1000, 4097]:
        values = torch.from_numpy(wave(count)).to(torch_device)
        assert torch.equal(compiled(values), round_trip(values))


def test_a_cuda_graph_replays_on_new_values():
    need_gpu()
    values, graph = torch.zeros(100_000, device="cuda"), torch.cuda.CUDAGraph()
    round_trip(values)
    with torch.cuda.graph(graph):
        result = round_trip(values)
    values.copy_(torch.from_numpy(wave(100_000)))
    graph.replay()
    assert torch.equal(result, round_trip(values))


def test_a_bad_value_on_a_gpu_stops_the_process():
    need_gpu()
    code = "import torch, warpbits as wb; wb.torch.pack(torch.ones(9).cuda() * 16, 'u4').tolist()"
    finished = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, check=False
    )
    assert finished.returncode != 0 and "assert" in finished.stderr


def test_mistakes_are_named(torch_device):
    values = torch.ones(8, device=torch_device)
    for layout in ["abs:1", "q9", "u9/rice2"]:
        with pytest.raises(wb.InvalidArgumentError, match="fixed size"):
            wb.torch.pack(values, layout)
    with pytest.raises(wb.InvalidDataError, match="4 bytes"):
        wb.torch.unpack(wb.torch.pack(values, "u4"), "u4", [9], torch.float32)
    with pytest.raises(wb.InvalidValueError):
        wb.torch.pack(torch.tensor([16]), "u4")


def test_tensors_with_gradients_or_lazy_signs(torch_device):
    weights = torch.tensor([1.0, -2.0], device=torch_device, requires_grad=True)
    assert wb.unpack(wb.pack(weights, "lossless")).tolist() == [1, -2]
    lazy = torch.tensor(1 + 2j, device=torch_device).conj().imag
    assert lazy.is_neg() and wb.unpack(wb.pack(lazy, "lossless")).item() == -2

    saved = torch.ones(2, device=torch_device)
    loss = (weights * saved).sum()
    wb.unpack(wb.pack(weights, "lossless"), out=saved)
    with pytest.raises(RuntimeError, match="inplace"):
        loss.backward()


def test_tensors_that_cannot_be_packed():
    ones = torch.ones(2)
    for tensor in [ones.to_sparse(), ones.to("meta"), ones.to(torch.float8_e4m3fn)]:
        with pytest.raises(wb.UnsuitableElementError):
            wb.pack(tensor, "lossless")


def test_a_tensor_with_no_memory_is_refused():
    freed = torch.ones(100)
    view = freed[10:]
    freed.untyped_storage().resize_(0)
    for tensor in [freed, view]:
        with pytest.raises(wb.Error, match="no memory"):
            wb.pack(tensor, "lossless")


def test_an_out_that_pytorch_cannot_write_is_refused():
    with pytest.raises(wb.InvalidArgumentError, match="cannot be written"):
        wb.unpack(wb.pack(torch.ones(4), "lossless"), out=torch.ones(1).expand(4))

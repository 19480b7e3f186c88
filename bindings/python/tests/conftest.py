"""The places where an array can lie: a library and a device.

A test that needs a GPU is skipped without one, unless WARPBITS_REQUIRE_GPU=1 makes that a failure.
"""

import functools
import importlib
import os
import shutil
from dataclasses import dataclass
from pathlib import Path

import hypothesis
import ml_dtypes
import numpy as np
import pytest

import warpbits as wb

os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
os.environ.setdefault("JAX_ENABLE_X64", "1")

hypothesis.settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
hypothesis.settings.load_profile("seeded")

REPOSITORY = Path(__file__).resolve().parents[3]


@functools.cache
def why_no_gpu():
    try:
        wb.pack([1], "u1").to("cuda")
    except wb.GpuError as error:
        return str(error)


def need_gpu(*libraries):
    is_required = os.environ.get("WARPBITS_REQUIRE_GPU") == "1"
    if reason := why_no_gpu():
        (pytest.fail if is_required else pytest.skip)(reason)
    return [
        (importlib.import_module if is_required else pytest.importorskip)(name)
        for name in libraries
    ]


@dataclass
class Place:
    library: str
    device: str

    def put(self, values):
        module = importlib.import_module(self.library)
        if self.library == "torch":
            if values.dtype == ml_dtypes.bfloat16:
                return self.put(values.view(np.int16)).view(module.bfloat16)
            return module.from_numpy(values.copy()).to(self.device)
        if self.library == "jax":
            return module.device_put(values, module.devices(self.device.removesuffix(":0"))[0])
        return module.array(values)

    def get(self, array):
        """Returns the values as NumPy's, after checking that they lie in this place."""
        sample = self.put(np.zeros(1, np.float32))
        assert type(array) is type(sample)
        assert array.__dlpack_device__() == sample.__dlpack_device__()
        if self.library == "torch":
            torch = importlib.import_module("torch")
            if array.dtype == torch.bfloat16:
                return array.view(torch.int16).cpu().numpy().view(ml_dtypes.bfloat16)
            return array.cpu().numpy()
        return array.get() if self.library == "cupy" else np.asarray(array)


PLACES = ["numpy-cpu", "torch-cpu", "jax-cpu", "torch-cuda:0", "cupy-cuda:0", "jax-cuda:0"]


@pytest.fixture(params=PLACES, scope="session")
def place(request):
    library, device = request.param.split("-")
    if device != "cpu":
        need_gpu(library)
    return Place(library, device)


@pytest.fixture(params=["cpu", "cuda"])
def torch_device(request):
    if request.param == "cuda":
        need_gpu("torch")
    return request.param


@pytest.fixture(scope="session")
def utility():
    path = os.environ.get("WARPBITS_BIN") or REPOSITORY / "target/debug/warpbits"
    return shutil.which(path) or pytest.skip("the utility is not built: run `cargo build`")


def wave(*shape):
    """A noisy wave of float32 that stays between 0 and 100."""
    steps = np.arange(np.prod(shape, dtype=int))
    noise = np.random.default_rng(len(steps)).random(len(steps))
    return (49 + 48 * np.sin(steps / 300) + noise).astype(np.float32).reshape(shape)


def assert_same(found, wanted):
    assert (found.shape, found.dtype) == (wanted.shape, wanted.dtype)
    assert found.tobytes() == wanted.tobytes()


def largest_error(found, wanted):
    return np.abs(np.asarray(found, np.float64) - wanted).max()

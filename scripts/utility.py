"""What the checks against other software share."""

import subprocess
import sys
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

Array = NDArray[Any]


@dataclass
class Utility:
    """The `warpbits` command, on bare streams through pipes."""

    path: str
    device: str

    def run(self, data: bytes, arguments: str) -> subprocess.CompletedProcess[bytes]:
        common = ["-", "-o", "-", "--raw", "--device", self.device]
        command = [self.path, *arguments.split(), *common]
        return subprocess.run(command, input=data, capture_output=True, check=False)

    def output(self, data: bytes, arguments: str) -> bytes:
        done = self.run(data, arguments)
        require(done.returncode == 0, f"{arguments}: {done.stderr.decode()}")
        return done.stdout

    def encode(self, values: Array, layout: str, options: str = "") -> bytes:
        dtype = name_of(values.dtype)
        return self.output(values.tobytes(), f"encode --layout {layout} --dtype {dtype} {options}")

    def decode(
        self, stream: bytes, layout: str, dtype: DTypeLike, count: int, order: str = "lsb"
    ) -> Array:
        options = f"--dtype {name_of(dtype)} --count {count} --order {order}"
        return np.frombuffer(self.output(stream, f"decode --layout {layout} {options}"), dtype)


def name_of(dtype: DTypeLike) -> str:
    return f"{np.dtype(dtype).kind}{8 * np.dtype(dtype).itemsize}"


def require(holds: bool | np.bool_, what: str) -> None:
    if not holds:
        sys.exit(f"FAILED: {what}")

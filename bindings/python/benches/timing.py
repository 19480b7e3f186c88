"""The timing that the benchmarks share. It matches that of `from_rust.rs`."""

import statistics
import time
from collections.abc import Callable


def median_seconds(call: Callable[[], object], least_runs: int = 15) -> float:
    call()
    first, times = time.perf_counter(), list[float]()
    while len(times) < least_runs or time.perf_counter() - first < 0.2:
        start = time.perf_counter()
        call()
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def print_row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)

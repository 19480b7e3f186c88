#!/usr/bin/env python3
"""Times the utility on a 1 GiB file beside `cp`, and measures its memory on 10 GiB through a pipe.

usage: scripts/bench_files.py target/release/warpbits [times|memory] [RUNS]

The files go in TMPDIR. It prints the tables in docs/command-line.md, with columns for the first GPU
if there is one.
"""

import math
import os
import random
import subprocess
import sys
import tempfile
import time
from array import array
from pathlib import Path

GIB = 1 << 30
LAYOUTS = ["bits9", "q12", "abs:0.01", "lossless"]


def noisy_wave() -> bytes:
    """16 MiB of f32, which is repeated to make any length."""
    random.seed(1)
    values = (280 + 10 * math.sin(index / 300) + random.random() for index in range(4 << 20))
    return array("f", values).tobytes()


def seconds(command: list[str], output: Path) -> float:
    output.unlink(missing_ok=True)
    # Else each run would be timed with the writing back of the one before.
    os.sync()
    start = time.perf_counter()
    subprocess.run(command, check=True, capture_output=True)
    return time.perf_counter() - start


def times(utility: str, folder: Path, runs: int) -> None:
    original, packed, back = folder / "array", folder / "array.wb", folder / "back"
    wave = noisy_wave()
    with original.open("wb") as file:
        file.writelines([wave] * (GIB // len(wave)))
    listing = subprocess.run([utility, "devices"], check=True, capture_output=True).stdout
    devices = ["cpu", "cuda"] if b"cuda:0" in listing else ["cpu"]

    copy = min(
        seconds(["cp", "--reflink=never", str(original), str(back)], back) for _ in range(runs)
    )
    print(f"cp: {copy:.2f} s\n")
    columns = [f"{verb}, {device}" for device in devices for verb in ("encode", "decode")]
    print("| layout |", " | ".join(columns), "|\n|", "--- | " * len(columns) + "--- |")
    for layout in LAYOUTS:
        cells = []
        for device in devices:
            encode = ["encode", str(original), "--dtype", "f32", "--layout", layout]
            for arguments, output in (encode, packed), (["decode", str(packed)], back):
                command = [utility, *arguments, "-o", str(output), "--device", device]
                best = min(seconds(command, output) for _ in range(runs))
                cells.append(f"{best:.2f} s, {best / copy:.2f}")
        print(f"| `{layout}` |", " | ".join(cells), "|", flush=True)
    part = [utility, "decode", str(packed), "-o", str(back), "--range", "200000000..200001000"]
    print(
        f"\n1,000 values by --range: {1000 * min(seconds(part, back) for _ in range(runs)):.1f} ms"
    )


def peak_mib(pid: int) -> float:
    """What `wait4` reports would include this script's own memory, from before the `exec`."""
    status = Path(f"/proc/{pid}/status").read_text()
    return int(status.split("VmHWM:")[1].split()[0]) / 1024


def memory(utility: str) -> None:
    wave, environment = noisy_wave(), {**os.environ, "RAYON_NUM_THREADS": "2"}
    print("| layout | encode | decode |\n| --- | --- | --- |")
    for layout in "bits9", "lossless":
        encode = [utility, "encode", "-", "-o", "-", "--dtype", "f32", "--layout", layout]
        decode = [utility, "decode", "-", "-o", os.devnull]
        first = subprocess.Popen(
            encode,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env=environment,
        )
        second = subprocess.Popen(
            decode, stdin=first.stdout, stderr=subprocess.PIPE, env=environment
        )
        assert first.stdin
        first.stdin.writelines([wave] * (10 * GIB // len(wave)))
        # The peaks go when the processes do, so they are read just before the input ends.
        peaks = [peak_mib(process.pid) for process in (first, second)]
        first.stdin.close()
        assert f"decoded {10 * GIB // 4} ".encode() in second.communicate()[1] and first.wait() == 0
        print(f"| `{layout}` | {peaks[0]:.1f} MiB | {peaks[1]:.1f} MiB |", flush=True)


def main() -> None:
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    utility, parts = sys.argv[1], sys.argv[2:3] or ["times", "memory"]
    if "times" in parts:
        with tempfile.TemporaryDirectory() as folder:
            times(utility, Path(folder), int(sys.argv[3]) if len(sys.argv) > 3 else 5)
    if "memory" in parts:
        memory(utility)


if __name__ == "__main__":
    main()

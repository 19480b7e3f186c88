#!/usr/bin/env python3
"""Compares the size of compact `.wb` files with that of SZ3's streams, for docs/compact.md.

Usage: bench_sizes.py WARPBITS FIELD.npy...   It needs NumPy and pysz. Each figure is our ratio over SZ3's.
"""

import math
import statistics
import subprocess
import sys
from pathlib import Path

import numpy as np
import pysz  # type: ignore[import-not-found, import-untyped, unused-ignore]

SHARES = [1e-1, 1e-2, 1e-3, 1e-4]
# Climate models write 1e20 where there is no data. It is left out of the range.
LARGEST_VALUE = 1e19


def relative_ratio(utility: str, path: Path, share: float) -> float:
    values = np.load(path)
    span = float(np.ptp(values[abs(values) < LARGEST_VALUE].astype(np.float64)))
    bound, theirs = 2.0 ** math.floor(math.log2(share * span)), []
    for algorithm in pysz.szAlgorithm.INTERP_LORENZO, pysz.szAlgorithm.LORENZO_REG:
        config = pysz.szConfig()
        config.errorBoundMode, config.absErrorBound = pysz.szErrorBoundMode.ABS, bound
        config.cmprAlgo = algorithm
        theirs.append(len(pysz.sz.compress(values, config)[0]))
    command = [utility, "encode", str(path), "-o", "-", "--layout", f"abs:{bound}/compact"]
    return min(theirs) / len(subprocess.run(command, capture_output=True, check=True).stdout)


def main() -> None:
    utility, *names = sys.argv[1:]
    rows = {
        path.stem: [relative_ratio(utility, path, share) for share in SHARES]
        for path in map(Path, names)
    }
    columns = list(zip(*rows.values(), strict=True))
    rows |= {
        "geometric mean": list(map(statistics.geometric_mean, columns)),
        "least": list(map(min, columns)),
    }
    for name, figures in rows.items():
        print(f"| {name} |", *(f"{figure:.2f} |" for figure in figures))


if __name__ == "__main__":
    main()

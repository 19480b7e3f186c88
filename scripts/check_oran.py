"""Checks that tshark reads the O-RAN example's packet as the example does.

Usage: check_oran.py CAPTURE SAMPLES, after `cargo run --example oran -- CAPTURE > SAMPLES`.
"""

import math
import subprocess
import sys
from pathlib import Path

SETTINGS = {
    "iq_bitwidth_up": "9",
    "ud_comp_up": "Block Floating Point Compression",
}
FIELDS = ["oran_fh_cus.iSample", "oran_fh_cus.qSample", "_ws.expert.message"]


def main(capture: str, samples: str) -> None:
    command = ["tshark", "-r", capture, "-T", "fields"]
    command += [f"-ooran_fh_cus.oran.{name}:{value}" for name, value in SETTINGS.items()]
    command += [f"-e{field}" for field in FIELDS]
    output = subprocess.run(command, check=True, capture_output=True, text=True).stdout
    real, imaginary, complaints = output.rstrip("\n").split("\t")
    if complaints:
        raise SystemExit(f"tshark complains: {complaints}")

    pairs = zip(real.split(","), imaginary.split(","), strict=True)
    theirs = [float(part) for pair in pairs for part in pair]
    ours = [float(line) for line in Path(samples).read_text().split()]
    for index, (left, right) in enumerate(zip(ours, theirs, strict=True)):
        # tshark prints six digits; neighbouring mantissas differ in the third.
        if not math.isclose(left, right, rel_tol=1e-5):
            raise SystemExit(f"sample {index} is {left}, but tshark reads {right}")
    print(f"tshark reads the same {len(ours)} samples")


if __name__ == "__main__":
    if len(sys.argv) != 3:
        raise SystemExit(__doc__)
    main(sys.argv[1], sys.argv[2])

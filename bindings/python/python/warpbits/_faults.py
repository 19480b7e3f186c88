"""The names and remedies of a kernel's faults, which are read from the CUDA headers."""

import re
from pathlib import Path

INCLUDE_DIR = Path(__file__).parent / "include"


def describe(number: int) -> tuple[str, str] | None:
    """Returns what the headers' `describe` does for a fault: its name and its remedy."""
    names, texts = (
        (INCLUDE_DIR / "warpbits" / header).read_text("utf-8")
        for header in ("fault.cuh", "fault_text.cuh")
    )
    name = re.search(rf"(k\w+) = {number:#04x},", names)
    remedy = name and re.search(rf'"{name[1]}",((?:\s*"[^"]*")+)', texts)
    return (name[1], "".join(remedy[1].split('"')[1::2])) if name and remedy else None

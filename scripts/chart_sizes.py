#!/usr/bin/env python3
"""Draws speed against the size of the array, from the rows of the GPU benchmark `sizes`.

docs/performance.md has the command.
"""

import math
import sys
from collections.abc import Iterable, Iterator
from itertools import pairwise

from svg import GRID, PANEL_HEIGHT, PANEL_WIDTH, TOP, Point, chart, dot, line, panel_left, text

CODECS = [("abs:E", "#0b62c4"), ("nvCOMP Bitcomp", "#d9730d")]
# The vertical axis has this many doublings, from this many GB/s.
DOUBLINGS, LOWEST_SPEED = 10, 4


def read_times(lines: Iterable[str]) -> dict[int, list[float]]:
    """Returns, for each size in KiB, the microseconds of each codec to encode and then to decode."""
    rows = (row.strip().strip("|").split("|") for row in lines)
    return {
        int(row[0]): [float(cell) for cell in row[1:]]
        for row in rows
        if len(row) == 5 and row[0].strip().isdigit() and all(cell.strip() for cell in row)
    }


def size_name(kib: int) -> str:
    power = (kib.bit_length() - 1) // 10
    return f"{kib >> 10 * power} {'KMG'[power]}iB"


def panel(times: dict[int, list[float]], column: int, title: str) -> Iterator[str]:
    left, bottom = panel_left(column), TOP + PANEL_HEIGHT
    smallest, largest = min(times), max(times)

    def place(kib: int, speed: float) -> Point:
        across = math.log(kib / smallest, largest / smallest)
        up = math.log2(speed / LOWEST_SPEED) / DOUBLINGS
        return left + PANEL_WIDTH * across, bottom - PANEL_HEIGHT * up

    for kib in times:
        x = place(kib, LOWEST_SPEED)[0]
        yield line((x, TOP), (x, bottom), GRID)
        yield text(x, bottom + 18, size_name(kib))
    for speed in (LOWEST_SPEED << doubling for doubling in range(DOUBLINGS + 1)):
        yield line(place(smallest, speed), place(largest, speed), GRID)
        yield text(left - 8, place(smallest, speed)[1] + 4, str(speed), "end")
    yield text(left + PANEL_WIDTH / 2, bottom + 38, title)

    for number, (_, colour) in enumerate(CODECS):
        points = [place(kib, kib * 1.024 / row[2 * column + number]) for kib, row in times.items()]
        yield from (line(start, end, colour) for start, end in pairwise(points))
        yield from (dot(point, colour) for point in points)


def main() -> None:
    times = read_times(sys.stdin)
    if len(times) < 2:
        sys.exit("the input has no table of sizes with the times of both codecs")
    title = "GB/s of floats (up) against the size of the array"
    print(chart(title, CODECS, [*panel(times, 0, "encode"), *panel(times, 1, "decode")]))


if __name__ == "__main__":
    main()

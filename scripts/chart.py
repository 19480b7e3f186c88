#!/usr/bin/env python3
"""Draws ratio against speed from the rows of the GPU benchmark `compact`, and of bench_sz3.py.

docs/performance.md has the command. Each point is the geometric mean over the fields that every codec has.
"""

import math
import sys
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from statistics import geometric_mean

from svg import GRID, PANEL_HEIGHT, PANEL_WIDTH, TOP, Point, chart, dot, line, panel_left, text

# Each codec's name in the rows, its name in the chart, and its colour.
CODECS = {
    "compact": ("abs:E/compact", "#0a7d4f"),
    "warpbits": ("abs:E", "#0b62c4"),
    "Bitcomp": ("nvCOMP Bitcomp", "#d9730d"),
    "SZ3": ("SZ3, on a CPU core", "#8e44ad"),
}
BOUNDS = ["1e-2", "1e-3"]
TOP_SPEED, TOP_RATIO = 3000, 32


@dataclass(frozen=True)
class Row:
    data: str
    bound: str
    codec: str
    # The ratio, and the GB/s of encoding and of decoding.
    figures: tuple[float, ...]


def read_rows(lines: Iterable[str]) -> list[Row]:
    rows = []
    for row in lines:
        cells = [cell.strip() for cell in row.strip().strip("|").split("|")]
        if len(cells) == 8 and cells[1] in BOUNDS and cells[2] in CODECS:
            rows.append(Row(cells[0], cells[1], cells[2], tuple(map(float, cells[3:6]))))
    fields = [{row.data for row in rows if row.codec == codec} for codec in CODECS]
    return [row for row in rows if all(row.data in own for own in fields if own)]


def panel(rows: list[Row], column: int, title: str) -> Iterator[str]:
    left = panel_left(column)

    def place(speed: float, ratio: float) -> Point:
        height = math.log(min(max(ratio, 1), TOP_RATIO), TOP_RATIO)
        return left + PANEL_WIDTH * speed / TOP_SPEED, TOP + PANEL_HEIGHT * (1 - height)

    for speed in range(0, TOP_SPEED + 1, 500):
        yield line(place(speed, 1), place(speed, TOP_RATIO), GRID)
        yield text(place(speed, 1)[0], TOP + PANEL_HEIGHT + 18, str(speed))
    for ratio in (2**power for power in range(TOP_RATIO.bit_length())):
        yield line(place(0, ratio), place(TOP_SPEED, ratio), GRID)
        yield text(left - 8, place(0, ratio)[1] + 4, str(ratio), "end")
    yield text(left + PANEL_WIDTH / 2, TOP + PANEL_HEIGHT + 38, f"{title}, GB/s of floats")

    for codec, (_, colour) in CODECS.items():
        points = {}
        for bound in BOUNDS:
            own = [row.figures for row in rows if (row.codec, row.bound) == (codec, bound)]
            if own:
                means = [geometric_mean(figures) for figures in zip(*own, strict=True)]
                points[bound] = place(means[1 + column], means[0])
        if len(points) == len(BOUNDS):
            yield line(points[BOUNDS[0]], points[BOUNDS[1]], colour)
        for bound, (x, y) in points.items():
            yield dot((x, y), colour)
            yield text(x + 8, y + 4, bound, "start", colour)


def main() -> None:
    rows = read_rows(sys.stdin)
    if not rows:
        sys.exit("the input has no table of compact layouts")
    field_count = len({row.data for row in rows})
    title = f"Compression ratio (up) against speed, at two shares of the range: the mean of {field_count} real fields"
    print(chart(title, CODECS.values(), [*panel(rows, 0, "encode"), *panel(rows, 1, "decode")]))


if __name__ == "__main__":
    main()

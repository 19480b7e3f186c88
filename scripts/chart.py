#!/usr/bin/env python3
"""Draws ratio against speed from the GPU benchmark's table of adaptive layouts.

usage: cargo bench -p warpbits-gpu-bench -- adaptive | scripts/chart.py >docs/adaptive.svg
"""

import math
import sys
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from xml.sax.saxutils import escape

COLOURS = {"warpbits": "#0b62c4", "Bitcomp": "#d9730d"}
PANEL_WIDTH, PANEL_HEIGHT, LEFT, TOP, GAP = 380, 300, 56, 64, 40
TOP_SPEED, TOP_RATIO = 3000, 32


@dataclass(frozen=True)
class Row:
    data: str
    codec: str
    ratio: float
    speeds: tuple[float, float]


def bounded_rows(lines: Iterable[str]) -> Iterator[Row]:
    """The rows whose bound is a power of two, where the codecs meet."""
    for line in lines:
        cells = [cell.strip() for cell in line.strip().strip("|").split("|")]
        if len(cells) == 8 and cells[1].startswith("2^") and cells[2] in COLOURS:
            yield Row(cells[0], cells[2], float(cells[3]), (float(cells[4]), float(cells[5])))


def text(x: float, y: float, words: str, anchor: str = "middle", colour: str = "#222") -> str:
    place = f'x="{x:.0f}" y="{y:.0f}" text-anchor="{anchor}"'
    return f'<text {place} fill="{colour}">{escape(words)}</text>'


def line(start: tuple[float, float], end: tuple[float, float], colour: str) -> str:
    path = f"M{start[0]:.0f} {start[1]:.0f}L{end[0]:.0f} {end[1]:.0f}"
    return f'<path d="{path}" stroke="{colour}"/>'


def panel(rows: list[Row], column: int, title: str) -> Iterator[str]:
    left = LEFT + column * (PANEL_WIDTH + GAP)

    def place(speed: float, ratio: float) -> tuple[float, float]:
        height = math.log(min(max(ratio, 1), TOP_RATIO), TOP_RATIO)
        return left + PANEL_WIDTH * speed / TOP_SPEED, TOP + PANEL_HEIGHT * (1 - height)

    for speed in range(0, TOP_SPEED + 1, 500):
        yield line(place(speed, 1), place(speed, TOP_RATIO), "#e4e4e4")
        yield text(place(speed, 1)[0], TOP + PANEL_HEIGHT + 18, str(speed))
    for ratio in (2**power for power in range(TOP_RATIO.bit_length())):
        yield line(place(0, ratio), place(TOP_SPEED, ratio), "#e4e4e4")
        yield text(left - 8, place(0, ratio)[1] + 4, str(ratio), "end")
    yield text(left + PANEL_WIDTH / 2, TOP + PANEL_HEIGHT + 38, f"{title}, GB/s of floats")

    points = {(row.data, row.codec): place(row.speeds[column], row.ratio) for row in rows}
    for (data, codec), point in points.items():
        if codec == "warpbits" and (data, "Bitcomp") in points:
            yield line(points[data, "Bitcomp"], point, "#aaa")
    last_label = -math.inf
    for (data, codec), (x, y) in sorted(points.items(), key=lambda point: point[1][1]):
        yield f'<circle cx="{x:.0f}" cy="{y:.0f}" r="4.5" fill="{COLOURS[codec]}"/>'
        if codec == "Bitcomp":
            last_label = max(y + 4, last_label + 12)
            yield text(x - 9, last_label, data.split("_")[0], "end", "#555")


def main() -> None:
    rows = list(bounded_rows(sys.stdin))
    if not rows:
        sys.exit("the input has no table of adaptive layouts")
    width, height = LEFT + 2 * (PANEL_WIDTH + GAP), TOP + PANEL_HEIGHT + 52
    namespace = 'xmlns="http://www.w3.org/2000/svg"'
    parts = [
        f'<svg {namespace} viewBox="0 0 {width} {height}" font-family="sans-serif" font-size="12">',
        f'<rect width="{width}" height="{height}" fill="#fff"/>',
        text(LEFT, 24, "Compression ratio (up) against speed, at the same error bound", "start"),
    ]
    for number, (codec, colour) in enumerate(COLOURS.items()):
        parts.append(text(LEFT + 90 * number, 46, f"● {codec}", "start", colour))
    print(*parts, *panel(rows, 0, "encode"), *panel(rows, 1, "decode"), "</svg>", sep="\n")


if __name__ == "__main__":
    main()

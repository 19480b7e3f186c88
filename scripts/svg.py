"""The SVG elements that the charts are drawn with."""

from collections.abc import Iterable
from xml.sax.saxutils import escape

Point = tuple[float, float]

# Every chart has two panels side by side, for encoding and decoding, under a title and a legend.
PANEL_WIDTH, PANEL_HEIGHT, LEFT, TOP, GAP = 380, 300, 56, 64, 64
GRID = "#e4e4e4"


def panel_left(column: int) -> int:
    return LEFT + column * (PANEL_WIDTH + GAP)


def text(x: float, y: float, words: str, anchor: str = "middle", colour: str = "#222") -> str:
    place = f'x="{x:.0f}" y="{y:.0f}" text-anchor="{anchor}"'
    return f'<text {place} fill="{colour}">{escape(words)}</text>'


def line(start: Point, end: Point, colour: str) -> str:
    path = f"M{start[0]:.0f} {start[1]:.0f}L{end[0]:.0f} {end[1]:.0f}"
    return f'<path d="{path}" stroke="{colour}"/>'


def dot(centre: Point, colour: str) -> str:
    return f'<circle cx="{centre[0]:.0f}" cy="{centre[1]:.0f}" r="4.5" fill="{colour}"/>'


def chart(title: str, legend: Iterable[tuple[str, str]], panels: Iterable[str]) -> str:
    """Returns the whole file. The legend has the name and the colour of each series."""
    width, height = panel_left(2), TOP + PANEL_HEIGHT + 52
    namespace = 'xmlns="http://www.w3.org/2000/svg"'
    parts = [
        f'<svg {namespace} viewBox="0 0 {width} {height}" font-family="sans-serif" font-size="12">',
        f'<rect width="{width}" height="{height}" fill="#fff"/>',
        text(LEFT, 24, title, "start"),
    ]
    for number, (name, colour) in enumerate(legend):
        parts.append(text(LEFT + 150 * number, 46, f"● {name}", "start", colour))
    return "\n".join([*parts, *panels, "</svg>"])

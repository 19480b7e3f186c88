"""Decodes a compact stream by docs/compact.md alone, for check_assets.py."""

import itertools
import math
from collections.abc import Callable, Iterator
from typing import Protocol


class Bits(Protocol):
    offset: int

    def get(self, width: int) -> int: ...


def wrapped(number: int, width: int = 32) -> int:
    return (number + (1 << width - 1)) % (1 << width) - (1 << width - 1)


def unfolded(number: int) -> int:
    return number >> 1 ^ -(number & 1)


def part(length: int, most: int) -> int:
    if length <= most or most < 5:
        return min(length, most)
    parts = math.ceil(length / ((most - 1) // 4 * 4 + 1))
    return math.ceil((math.ceil(length / parts) - 1) / 4) * 4 + 1


def tiling(shape: list[int]) -> tuple[int, int, int, list[int]]:
    """The rows, the columns and the components of a plane, and the size of a tile."""
    count, axes, components = math.prod(shape), [length for length in shape if length > 1], 1
    while axes and axes[-1] <= 4 and components * axes[-1] <= min(16, count // 1024):
        components *= axes.pop()
    period, rows, columns = [1, 1, 1, *axes][-3:]
    all_rows, max_rows = count // (columns * components), 2**24 // (columns * components)
    if period > 1 and max_rows // rows >= 3:
        depth = part(period, min(max_rows // rows, 21 if period <= 21 else 17))
        height = part(rows, max(math.isqrt(7680 // depth) - 9, 13))
        width = part(columns, 7680 // (depth * height))
        height = part(rows, 7680 // (depth * width))
        most = min(max_rows // rows, 7680 // (height * width))
        depth = min(most // period, all_rows // rows // period) * period or part(period, most)
        return rows, columns, components, [depth, height, width]
    if all_rows > 1 and max_rows >= 3:
        width = part(columns, 7680 // part(all_rows, min(max_rows, 78)))
        return 1, columns, components, [part(all_rows, min(max_rows, 7680 // width)), 1, width]
    return 1, 1, components, [7680, 1, 1]


def runs(bits: Bits, classes: list[int], sparse_order: int) -> list[int]:
    numbers, codes = [0] * 32 * len(classes), []
    for run, k in enumerate(classes):
        places, order, has_unary = list(range(32 if k else 0)), k - 17, 1
        if 1 <= k <= 16:
            has_unary, rank = bits.get(1), bits.get((math.comb(32, k) - 1).bit_length())
            places, order = [], sparse_order
            for chosen in range(k, 0, -1):
                places.insert(0, max(n for n in range(32) if math.comb(n, chosen) <= rank))
                rank -= math.comb(places[0], chosen)
        for place in places:
            numbers[32 * run + place] = bits.get(order) + (k <= 16)
            codes += [(32 * run + place, order)] * has_unary
    for place, order in codes:
        while not bits.get(1):
            numbers[place] += 1 << order
    return numbers


def sequence(bits: Bits, count: int, sparse_order: int) -> list[int]:
    classes: list[int] = []
    while 32 * len(classes) < count:
        group = [0] * 32
        if bits.get(1):
            k, has_deltas = bits.get(6), bits.get(1)
            first, group = bits.get(6 * has_deltas), runs(bits, [k], 1)
            if has_deltas:
                group = [first + total for total in itertools.accumulate(map(unfolded, group))]
        classes += group
    return runs(bits, classes[: math.ceil(count / 32)], sparse_order)[:count]


def summed(numbers: list[int], distances: list[int], flags: list[int]) -> list[int]:
    for distance in itertools.compress(distances, flags):
        for place in range(distance, len(numbers)):
            numbers[place] = wrapped(numbers[place] + numbers[place - distance])
    return numbers


def interpolated(
    bits: Bits, extents: list[int], distances: list[int], cubic: list[int]
) -> list[int]:
    tapered, roughness = bits.get(1), [bits.get(4) for _ in range(3)]
    residuals = (unfolded(n % 65536) for n in sequence(bits, math.prod(extents), 1))
    cells, levels = {0: next(residuals) << 8}, [(extent - 1).bit_length() for extent in extents]
    while any(levels):
        axis = max((a for a in range(3) if levels[a]), key=lambda a: 4 * levels[a] + roughness[a])
        shift = 8 - tapered * ((sum(levels) >= 7) + (sum(levels) >= 10))
        half = 1 << levels[axis] - 1
        spans = [range(half * (a == axis), extents[a], 1 << levels[a]) for a in range(3)]
        for point in itertools.product(*spans):
            own = sum(place * distance for place, distance in zip(point, distances, strict=True))
            has_a = bool(cubic[axis]) and point[axis] >= 3 * half
            has_d = bool(cubic[axis]) and point[axis] + 3 * half < extents[axis]
            weights = [[(0, 8, 8, 0), (0, 6, 12, -2)], [(-2, 12, 6, 0), (-1, 9, 9, -1)]][has_a][
                has_d
            ]
            if point[axis] + half >= extents[axis]:
                weights = (-8, 24, 0, 0) if has_a else (0, 16, 0, 0)
            terms = zip(weights, (-3, -1, 1, 3), strict=True)
            total = sum(w * cells[own + n * half * distances[axis]] for w, n in terms if w)
            cells[own] = wrapped((wrapped(total) >> 4) + (next(residuals) << shift))
        levels[axis] -= 1
    return [cells[place] for place in range(len(cells))]


def coded(
    bits: Bits, extents: list[int], size: int, scale: int, of_steps: Callable[[int, int], int]
) -> list[int]:
    count, distances = math.prod(extents), [extents[1] * extents[2], extents[2], 1]
    bits.get(13 * bits.get(1))
    has_keys, origin, raw_bits = (
        bits.get(1),
        unfolded(bits.get(bits.get(7))),
        bits.get(6 * (size == 64)),
    )
    is_interpolated, flags = bits.get(1), [bits.get(1) for _ in range(3)]
    if is_interpolated:
        cells = interpolated(bits, extents, distances, flags)
    else:
        cells = summed(list(map(unfolded, sequence(bits, count, 1))), distances, flags)
    kind_bits, kinds, fills = bits.get(2), [0] * count, []
    if kind_bits:
        flags, fills = [bits.get(1) for _ in range(3)], [bits.get(size) for _ in range(bits.get(3))]
        kinds = [
            kind % (1 << kind_bits) for kind in summed(sequence(bits, count, 0), distances, flags)
        ]
    bits.get(-bits.offset % 32)
    codes = [
        wrapped(origin + (cell << raw_bits) + bits.get(raw_bits), max(size, 32)) for cell in cells
    ]
    bits.get(-bits.offset % 32)

    def element(code: int, kind: int) -> int:
        if kind:
            return fills[kind - 1] if kind <= len(fills) else bits.get(size)
        if not has_keys:
            return of_steps(code, scale)
        return (code < 0) << size - 1 | ((~code if code < 0 else code) << scale) % (1 << size - 1)

    return list(map(element, codes, kinds))


def boxes(shape: list[int], count: int) -> Iterator[tuple[list[int], list[int]]]:
    """The extents and the items of each tile."""
    rows, columns, components, tile = tiling(shape)
    lengths = [count // (rows * columns * components), rows, columns]
    cuts = [
        [range(n)[first : first + size] for first in range(0, n, size)]
        for n, size in zip(lengths, tile, strict=True)
    ]
    for box in itertools.product(*cuts):
        extents = [1, 1, 1, *(len(span) for span in box if len(span) > 1)][-3:]
        points = [
            (plane * rows + row) * columns + column
            for plane, row, column in itertools.product(*box)
        ]
        for component in range(components):
            yield extents, [point * components + component for point in points]


def decode(
    bits: Bits, shape: list[int], count: int, size: int, of_steps: Callable[[int, int], int]
) -> list[int]:
    """The patterns of `count` elements of `size` bits. `of_steps(code, scale)` gives a pattern."""
    patterns: dict[int, int] = {}
    for extents, items in boxes(shape, count):
        length, body, detail = bits.get(14), bits.get(2), bits.get(16)
        end = bits.offset + 32 * length
        if body == 2:
            own = coded(bits, extents, size, detail, of_steps)
        elif body == 1:
            own = [bits.get(size if length else 0)] * len(items)
        else:
            own = [bits.get(size) for _ in items]
        bits.get(-bits.offset % 32)
        assert bits.offset == end
        patterns.update(zip(items, own, strict=True))
    return [patterns[item] for item in range(count)]

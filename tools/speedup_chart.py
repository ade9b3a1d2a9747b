"""Draws speed-ups as an SVG bar chart. Bars start at 1x, so a loss points left."""

import math
from collections.abc import Mapping
from html import escape

Speedups = Mapping[str, Mapping[int, float]]  # by model, then by thread count

COLORS = "#1f6fb5", "#7fb6e0", "#3d9970", "#8c6bb1"
LOSS = "#c0392b"
BAR, GAP, PLOT, TOP, MARGIN, LETTER = 11, 7, 560, 66, 50, 7


def text(x: float, y: float, words: str, anchor: str = "start", color: str = "#222") -> str:
    return f'<text x="{x:.1f}" y="{y:.1f}" text-anchor="{anchor}" fill="{color}">{escape(words)}</text>'


def box(x: float, y: float, width: float, height: float, color: str) -> str:
    return f'<rect x="{x:.1f}" y="{y:.1f}" width="{width:.1f}" height="{height:.1f}" fill="{color}"/>'


class Axis:
    """Logarithmic, so that twice as fast and half as fast are equally long."""

    def __init__(self, left: int, values: list[float]) -> None:
        self.left = left
        self.powers = range(min(-1, math.floor(math.log2(min(values)))), max(1, math.ceil(math.log2(max(values)))) + 1)

    def x(self, speedup: float) -> float:
        return self.left + (math.log2(speedup) - self.powers[0]) * PLOT / (len(self.powers) - 1)

    def grid(self, bottom: int) -> list[str]:
        parts = []
        for tick in (2.0**power for power in self.powers):
            parts.append(box(self.x(tick) - 0.5, TOP - 4, 1, bottom - TOP + 4, "#222" if tick == 1 else "#ddd"))
            parts += [text(self.x(tick), y, f"{tick:g}x", "middle") for y in (TOP - 8, bottom + 14)]
        return parts

    def bar(self, y: int, speedup: float, color: str) -> list[str]:
        start, end = sorted((self.x(1), self.x(speedup)))
        label = f"{speedup:.2f}"
        if speedup < 1:
            return [box(start, y, end - start, BAR - 1, LOSS), text(start - 4, y + BAR - 2, label, "end", LOSS)]
        return [box(start, y, end - start, BAR - 1, color), text(end + 4, y + BAR - 2, label)]


def draw(speedups: Speedups) -> str:
    counts = sorted({count for row in speedups.values() for count in row})
    colors = {count: COLORS[i % len(COLORS)] for i, count in enumerate(counts)}
    names_end = 10 + LETTER * max(map(len, speedups))
    axis = Axis(names_end + MARGIN, [value for row in speedups.values() for value in row.values()])
    pitch = BAR * len(counts) + GAP
    bottom = TOP + pitch * len(speedups)
    width, height = axis.left + PLOT + MARGIN, bottom + 24

    parts = [box(0, 0, width, height, "#fff"), text(10, 18, "Speed-up of tfl over TensorFlow Lite"), *axis.grid(bottom)]
    legend = [(f"{count} thread{'s' * (count > 1)}", color) for count, color in colors.items()] + [("slower", LOSS)]
    for i, (label, color) in enumerate(legend):
        parts += [box(10 + 90 * i, 28, 10, 10, color), text(24 + 90 * i, 37, label)]
    for i, (name, row) in enumerate(sorted(speedups.items(), key=lambda item: -min(item[1].values()))):
        y = TOP + i * pitch
        parts.append(text(names_end, y + (pitch - GAP) / 2 + 3, name, "end"))
        for count, speedup in row.items():
            parts += axis.bar(y + BAR * counts.index(count), speedup, colors[count])
    size = f'width="{width}" height="{height}" viewBox="0 0 {width} {height}"'
    head = f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" font-size="11">'
    return "\n".join([head, *parts, "</svg>\n"])

"""Draws speed-ups as horizontal bars on a log scale."""

import math
from dataclasses import dataclass
from html import escape

ROW_HEIGHT = 16
LABEL_WIDTH = 270
PIXELS_PER_DOUBLING = 90
# Room for the title, and for the figure after the longest bar.
LEAST_PLOT_WIDTH = 300
FIGURE_WIDTH = 60

BLUE = "#2a6f97"
BROWN = "#b5651d"
GREY = "#999999"


@dataclass
class Bar:
    label: str
    factor: float
    colour: str

    @property
    def length(self) -> int:
        """Negative for a loss, which points left."""
        return round(PIXELS_PER_DOUBLING * math.log2(self.factor))


def chart(title: str, bars: list[Bar]) -> str:
    lengths = [0, *(bar.length for bar in bars)]
    axis = LABEL_WIDTH - min(lengths)
    shapes = [
        '<rect width="100%" height="100%" fill="white"/>',
        f'<text x="{axis}" y="14" font-weight="bold">{escape(title)} (log scale)</text>',
    ]
    for row, bar in enumerate(bars, start=2):
        y = row * ROW_HEIGHT
        left = axis + min(0, bar.length)
        length = max(1, abs(bar.length))
        shapes.append(f'<text x="{LABEL_WIDTH - 6}" y="{y}" text-anchor="end">{escape(bar.label)}</text>')
        shapes.append(f'<rect x="{left}" y="{y - 10}" width="{length}" height="12" fill="{bar.colour}"/>')
        shapes.append(f'<text x="{left + length + 4}" y="{y}">{bar.factor:.1f}x</text>')
    width = axis + max(LEAST_PLOT_WIDTH, max(lengths) + FIGURE_WIDTH)
    size = f'width="{width}" height="{(len(bars) + 2) * ROW_HEIGHT}" font-family="sans-serif" font-size="11"'
    return "\n".join([f'<svg xmlns="http://www.w3.org/2000/svg" {size}>', *shapes, "</svg>\n"])

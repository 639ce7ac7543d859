"""Draws ratios to the peers as bars on a logarithmic scale, in SVG."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from html import escape

WIDTH = 820
ROW_HEIGHT = 22
MARGIN = 16
PEER_X = 330
SCALE_LEFT, SCALE_RIGHT = 450, 760
AHEAD, BEHIND, INK, FAINT, RULE = "#1f6fb2", "#c4552d", "#1f2328", "#59636e", "#d8dee4"


@dataclass(frozen=True)
class Bar:
    work: str
    peer: str
    ratio: float  # Above 1, mmbits is ahead.


def text(x: float, y: float, words: str, colour: str = INK, attributes: str = "") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" fill="{colour}" {attributes}>{escape(words)}</text>'


def draw_panel(title: str, bars: Sequence[Bar], top: int) -> list[str]:
    """The panel takes a row for each bar, and three more."""
    powers = [math.log2(bar.ratio) for bar in bars]
    least, most = min(-1, math.floor(min(powers))), max(1, math.ceil(max(powers)))

    def x_of(power: float) -> float:
        return SCALE_LEFT + (SCALE_RIGHT - SCALE_LEFT) * (power - least) / (most - least)

    bottom = top + ROW_HEIGHT * (len(bars) + 1)
    parts = [text(MARGIN, top + 14, title, attributes='font-weight="bold" font-size="15"')]
    for tick in range(least, most + 1):
        colour = FAINT if tick == 0 else RULE
        parts.append(f'<path d="M{x_of(tick):.0f} {top + ROW_HEIGHT}V{bottom}" stroke="{colour}"/>')
        parts.append(text(x_of(tick), bottom + 15, f"{2.0**tick:g}", FAINT, 'text-anchor="middle"'))

    for row, (bar, power) in enumerate(
        sorted(zip(bars, powers, strict=True), key=lambda pair: -pair[1])
    ):
        y = top + ROW_HEIGHT * (row + 1)
        left, right = sorted((x_of(0), x_of(power)))
        parts += [
            text(MARGIN, y + 16, bar.work),
            text(PEER_X, y + 16, bar.peer, FAINT),
            (
                f'<rect x="{left:.1f}" y="{y + 4}" width="{right - left:.1f}" height="14"'
                f' fill="{AHEAD if power >= 0 else BEHIND}"/>'
            ),
            text(
                right + 5,
                y + 16,
                f"{bar.ratio:.{0 if bar.ratio >= 10 else 1 if bar.ratio >= 2 else 2}f}",
            ),
        ]
    return parts


def draw(speeds: Sequence[Bar], sizes: Sequence[Bar], machine: str) -> str:
    panels = (
        ("Speed: the peer's time over mmbits's", speeds),
        ("Size: the peer's over mmbits's", sizes),
    )
    parts: list[str] = []
    top = MARGIN
    for title, bars in panels:
        if bars:
            parts += draw_panel(title, bars, top)
            top += ROW_HEIGHT * (len(bars) + 3)
    parts.append(text(MARGIN, top, f"Above 1, mmbits is ahead. {machine}.", FAINT))
    return "\n".join(
        [
            (
                f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{top + MARGIN}"'
                f' viewBox="0 0 {WIDTH} {top + MARGIN}" font-family="sans-serif" font-size="13">'
            ),
            '<rect width="100%" height="100%" fill="white"/>',
            *parts,
            "</svg>\n",
        ]
    )

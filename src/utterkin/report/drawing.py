"""SVG figures that stand alone: no style sheet, and every label an escaped text node.

A plotting library would take longer to import than the whole report takes to draw.
"""

import math
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from xml.etree.ElementTree import Element, SubElement, tostring

from utterkin.foundations.text import printable

INK, MUTED, RULE, GREY = "#1c2430", "#5a6675", "#e3e7ec", "#b4bcc6"
BLUE, ORANGE = "#2166ac", "#d1590f"
WIDTH = 440
FONT = 12.5

_EMS_A_LETTER = 0.6
_TICKS = 6


@dataclass(frozen=True)
class Figure:
    name: str  # of the file that it is saved as
    title: str
    caption: str
    svg: str


class Canvas:
    def __init__(self, height: float) -> None:
        self.root = Element("svg", xmlns="http://www.w3.org/2000/svg", role="img")
        size = {"width": WIDTH, "height": round(height)}
        _set(self.root, viewBox=f"0 0 {WIDTH} {round(height)}", **size)
        _set(self.root, font_family="Helvetica, Arial, sans-serif", font_size=FONT, fill=INK)
        self.add("rect", fill="#fff", **size)

    def add(self, tag: str, tip: str = "", /, **attributes: object) -> Element:
        """`tip` shows when the pointer rests on the shape."""
        shape = SubElement(self.root, tag)
        _set(shape, **attributes)
        if tip:
            SubElement(shape, "title").text = _xml_text(tip)
        return shape

    def text(
        self,
        x: float,
        y: float,
        words: str,
        anchor: str = "middle",
        *,
        room: float = WIDTH,
        turn: int = 0,
        size: float = FONT,
        fill: str = INK,
    ) -> None:
        """Centred on `y`, and shortened to fit in `room` pixels."""
        shown = _shortened(_xml_text(words), room, size)
        tip = words if shown != words else ""
        label = self.add("text", tip, x=x, y=y, dy="0.35em", text_anchor=anchor, fill=fill)
        label.text = shown
        if size != FONT:
            _set(label, font_size=size)
        if turn:
            _set(label, transform=f"rotate({turn} {x:.1f} {y:.1f})")

    def line(
        self, points: Iterable[tuple[float, float]], colour: str, width: float = 1, dash: int = 0
    ) -> None:
        corners = " ".join(dict.fromkeys(f"{x:.1f},{y:.1f}" for x, y in points))
        line = self.add("polyline", points=corners, fill="none", stroke=colour, stroke_width=width)
        if dash:
            _set(line, stroke_dasharray=dash)

    def figure(self, name: str, title: str, caption: str) -> Figure:
        _set(self.root, aria_label=_xml_text(title))
        return Figure(name, title, caption, tostring(self.root, "unicode"))


@dataclass(frozen=True)
class Axis:
    title: str
    low: float
    high: float
    ticks: Sequence[tuple[float, str]] = ()

    @classmethod
    def around(
        cls, title: str, values: Iterable[float], written: Callable[[float], str] = "{:.8g}".format
    ) -> "Axis":
        """From one round number to another."""
        low, *_, high = sorted(list(values) * 2)
        rough = (high - low or abs(high) or 1) / _TICKS
        power = 10.0 ** math.floor(math.log10(rough))
        step = next(power * m for m in (1, 2, 5, 10) if power * m >= rough)
        first = math.floor(low / step + 1e-9)
        last = max(math.ceil(high / step - 1e-9), first + 1)
        ticks = [(n * step, written(n * step).replace("-", "−")) for n in range(first, last + 1)]
        return cls(title, first * step, last * step, ticks)

    def share(self, value: float) -> float:
        return min(max((value - self.low) / (self.high - self.low), 0.0), 1.0)


class Plot(Canvas):
    """A canvas with two axes drawn on it, and `below` pixels left free under them."""

    def __init__(
        self,
        across: Axis,
        up: Axis,
        height: float = 330,
        *,
        left: float | None = None,
        right: float = 22,
        below: float = 0,
    ) -> None:
        self.across, self.up = across, up
        self.left = left or 32 + max((text_width(text) for _, text in up.ticks), default=0)
        self.right, self.top, self.bottom = WIDTH - right, 10, 10 + height
        self.foot = self.bottom + (46 if across.ticks else 30)
        super().__init__(self.foot + below)
        for value, text in across.ticks:
            x = self.at(value, 0)[0]
            self.line([(x, self.top), (x, self.bottom)], RULE)
            self.text(x, self.bottom + 13, text, fill=MUTED)
        for value, text in up.ticks:
            y = self.at(0, value)[1]
            self.line([(self.left, y), (self.right, y)], RULE)
            self.text(self.left - 6, y, text, "end", fill=MUTED)
        edges = (self.left, self.top), (self.left, self.bottom), (self.right, self.bottom)
        self.line(edges, GREY)
        room = self.right - self.left
        self.text(self.left + room / 2, self.foot - 12, across.title, room=room + 2 * right)
        if up.title:
            self.text(11, self.top + height / 2, up.title, turn=-90, room=height)

    def at(self, x: float, y: float) -> tuple[float, float]:
        """Pixels for values, which are held inside the axes."""
        return (
            self.left + self.across.share(x) * (self.right - self.left),
            self.bottom - self.up.share(y) * (self.bottom - self.top),
        )

    def dot(self, x: float, y: float, tip: str, colour: str = BLUE, r: float = 4) -> Element:
        cx, cy = self.at(x, y)
        return self.add("circle", tip, cx=cx, cy=cy, r=r, fill=colour)


def percent_tick(fraction: float) -> str:
    return f"{100 * fraction:.4g}%"


def blend(start: str, end: str, share: float) -> str:
    pairs = zip(bytes.fromhex(start[1:]), bytes.fromhex(end[1:]), strict=True)
    return "#" + bytes(round(a + share * (b - a)) for a, b in pairs).hex()


def text_width(words: str, size: float = FONT) -> float:
    """An estimate in pixels, since the font is the reader's."""
    wide = sum(unicodedata.east_asian_width(letter) in "WF" for letter in words)
    capitals = sum(letter.isupper() for letter in words)
    return size * (_EMS_A_LETTER * len(words) + 0.4 * wide + 0.15 * capitals)


def _shortened(words: str, room: float, size: float) -> str:
    """The middle is what goes, since names often differ only at their ends."""
    shown, kept = words, min(len(words), WIDTH)
    while text_width(shown, size) > room + 0.01 and kept > 2:
        kept -= 1
        shown = f"{words[: kept - kept // 2]}…{words[-(kept // 2) :]}"
    return shown


def _xml_text(words: str) -> str:
    return printable(words).replace("\ufffe", "\ufffd").replace("\uffff", "\ufffd")


def _set(element: Element, **attributes: object) -> None:
    for name, value in attributes.items():
        text = f"{value:.1f}" if isinstance(value, float) else str(value)
        element.set(name.replace("_", "-"), text)

"""What the text in a cell means: a name, a number, a time or a channel."""

import math
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence

import numpy as np

_INVISIBLE = dict.fromkeys(map(ord, "\u200b\u200e\u200f\u2060\ufeff\u00ad"))
_FULL_WIDTH = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)}
_NUMBER = re.compile(r"[+-]?(\d+([.,]\d*)?|[.,]\d+)(e[+-]?\d+)?", re.I)
_GROUPED = re.compile(r"[+-]?[1-9]\d{0,2}([., '’])\d{3}(?:\1\d{3})*(?:(?!\1)[.,]\d+)?")
_EITHER = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")
_CLOCK = re.compile(r"(?:(\d{1,4}):(?=[0-5]?\d:))?(\d{1,6}):([0-5]?\d(?:[.,]\d+)?)")
_SIDES = {"left": 1, "l": 1, "a": 1, "right": 2, "r": 2, "b": 2}


def text(value: object) -> str:
    """A value from any kind of sheet as text, with a missing one empty."""
    if isinstance(value, str):
        return value.strip()
    if value is None or type(value).__name__ in ("NAType", "NaTType"):
        return ""
    if isinstance(value, float | np.floating):
        return "" if math.isnan(value) else str(value).removesuffix(".0")
    return str(value).strip()


def tidy(cell: str) -> str:
    """A cell without the differences that cannot be seen."""
    return " ".join(unicodedata.normalize("NFC", cell).translate(_INVISIBLE).split())


def column_key(name: str) -> str:
    """What `Start time`, `start_time` and `StartTime` have in common."""
    return re.sub(r"[\s_\-().\[\]]+", "", tidy(name).casefold())


def unify(cells: Sequence[str]) -> tuple[tuple[str, ...], list[list[str]]]:
    """Cells that differ only in case or spacing in their commonest spelling, and those sets."""
    tidied = {cell: tidy(cell) for cell in set(cells)}
    counts = Counter(tidied[cell] for cell in cells)
    spellings: dict[str, list[str]] = {}
    for spelling, _ in counts.most_common():
        spellings.setdefault(spelling_key(spelling), []).append(spelling)
    chosen = {spelling: same[0] for same in spellings.values() for spelling in same}
    merged = [same for same in spellings.values() if len(same) > 1]
    return tuple(chosen[tidied[cell]] for cell in cells), merged


def spelling_key(label: str) -> str:
    """Equal for labels that differ only in case or spacing."""
    return tidy(label).translate(_FULL_WIDTH).casefold().replace(" ", "")


class Numbers:
    """Reads the numbers of a column. Whether 1,234 is over 1000 depends on its other cells."""

    def __init__(self, column: Iterable[str]) -> None:
        cells = [cell for cell in set(column) if _NUMBER.fullmatch(cell)]
        sure = "".join(cell for cell in cells if not _EITHER.fullmatch(cell))
        has_whole = any(cell.lstrip("+-").isdigit() and cell.strip("0") for cell in cells)
        has_point = any("." in cell for cell in cells)
        self._doubtful = {
            ",": "." in sure or ("," not in sure and (has_whole or has_point)),
            ".": "," in sure and "." not in sure,
        }

    def number(self, cell: str) -> float:
        """Raises ValueError with the reason, to follow the cell's name."""
        plain = tidy(cell).translate(_FULL_WIDTH).replace("−", "-")
        if _EITHER.fullmatch(plain):
            if self._doubtful[plain[-4]]:
                whole, rest = plain[:-4], plain[-3:]
                raise ValueError(f"{cell!r} is ambiguous: write {whole}{rest} or {whole}.{rest}0")
        elif grouped := _GROUPED.fullmatch(plain):
            plain = plain.replace(grouped[1], "")
        if not _NUMBER.fullmatch(plain) or math.isinf(value := float(plain.replace(",", "."))):
            raise ValueError(f"{cell!r} is not a number")
        return value

    def seconds(self, cell: str, per_second: int = 1) -> float | None:
        """A count of `per_second` units, or a clock time: m:ss or h:mm:ss."""
        if not cell:
            return None
        if clock := _CLOCK.fullmatch(cell):
            hours, minutes, seconds = clock.groups("0")
            return 3600 * int(hours) + 60 * int(minutes) + float(seconds.replace(",", "."))
        if ":" in cell:
            raise ValueError(f"{cell!r} is not seconds, m:ss or h:mm:ss")
        value = self.number(cell.removesuffix("s") if per_second == 1 else cell)
        if value < 0:
            raise ValueError(f"{cell!r} is negative")
        return value / per_second


def channel_number(cell: str) -> int | None:
    """1 for `1`, `left` or `A`, and so on; None for anything that names no channel."""
    if re.fullmatch(r"\d{1,3}([.,]0+)?", cell):
        return int(re.split("[.,]", cell)[0])
    return _SIDES.get(cell.casefold())

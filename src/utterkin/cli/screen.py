"""Sentences and tables on stdout. Whatever passes through is shown as it is, never acted on."""

import shutil
import textwrap
from collections.abc import Iterable, Sequence

from utterkin.foundations.text import printable


def say(text: str = "") -> None:
    width = min(shutil.get_terminal_size().columns, 100)
    print(textwrap.fill(printable(text), width, break_long_words=False, break_on_hyphens=False))


def table(header: Sequence[str], rows: Iterable[Sequence[object]], align: str) -> None:
    """`align` has < or > for each column, and its last serves any further ones.

    Nothing is wrapped or cut, so that each row stays one line for grep and for the clipboard.
    """
    from rich.cells import cell_len

    lines = [[printable(cell) for cell in row] for row in (header, *rows) if row]
    widths = [max(map(cell_len, column)) for column in zip(*lines, strict=True)]
    for line in lines:
        cells = (
            cell + gap if side == "<" else gap + cell
            for cell, width, side in zip(
                line, widths, align.ljust(len(line), align[-1]), strict=False
            )
            for gap in [" " * (width - cell_len(cell))]
        )
        print("  ".join(cells).rstrip())


def percent(fraction: float) -> str:
    return f"{100 * fraction:.1f}%"

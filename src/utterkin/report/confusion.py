"""The confusion matrix: with counts while they fit, and as a picture of the whole after that."""

import math

import numpy as np

from utterkin.report.drawing import (
    BLUE,
    FONT,
    INK,
    ORANGE,
    RULE,
    WIDTH,
    Canvas,
    Figure,
    blend,
    text_width,
)
from utterkin.tasks.evaluation.results import Evaluation

_WIDEST_NAME = 100
_LARGEST_CELL = 140
_LEAST_COUNTED_CELL = 17
_LEAST_MARK = 2.5
_COMMONEST = 10


def confusion_matrix(result: Evaluation) -> Figure:
    names, counts = result.classes, np.array(result.confusion)
    room = min(max(map(text_width, names)), _WIDEST_NAME)
    cell = min((WIDTH - room - 40) / len(names), _LARGEST_CELL)
    side, upright, counted = cell * len(names), room <= cell - 4, cell >= _LEAST_COUNTED_CELL
    left, top = (WIDTH - side + room + 24) / 2, 8
    foot = top + side + (24 if upright else room + 10)
    canvas = Canvas(foot + 24)
    canvas.add("rect", x=left, y=top, width=side, height=side, fill="none", stroke=RULE)
    for row, column in np.argwhere(counts).tolist():
        count, size = counts[row, column], max(cell, _LEAST_MARK)
        share, x, y = count / counts[row].sum(), left + column * cell, top + row * cell
        # A lone mistake in a small cell must still be seen.
        depth = 0.06 + 0.94 * share if counted else 0.6 + 0.4 * share
        colour = blend("#ffffff", BLUE if row == column else ORANGE, depth)
        tip = f"{names[row]}, answered {names[column]}: {count} ({share:.1%})"
        canvas.add("rect", tip, x=x, y=y, width=size, height=size, fill=colour)
        if counted:
            font = min(FONT + cell / 30, FONT * (cell - 2) / text_width(str(counts.max())))
            ink = "#fff" if depth > 0.7 else INK
            canvas.text(x + cell / 2, y + cell / 2, str(count), size=font, fill=ink)
    step = math.ceil(FONT / cell)
    for at in range(0, len(names), step):
        middle = (at + 0.5) * cell
        canvas.text(left - 6, top + middle, names[at], "end", room=room)
        if upright:
            canvas.text(left + middle, top + side + 13, names[at], room=room)
        else:
            canvas.text(left + middle, top + side + 6, names[at], "end", room=room, turn=-90)
    canvas.text(left - room - 20, top + side / 2, "True", turn=-90)
    canvas.text(left + side / 2, foot + 11, "Answered")
    caption = "Right answers are blue and mistakes orange, darker for a larger share of the row."
    if step > 1:
        caption += f" One class in {step} is named."
    return canvas.figure("confusion", "Confusion matrix", caption)


def commonest_confusions(result: Evaluation) -> list[tuple[str, str, int, float]]:
    """The truth, the answer, how often, and the share of that class's recordings."""
    counts = np.array(result.confusion)
    pairs = [(row, column) for row, column in np.argwhere(counts).tolist() if row != column]
    return [
        (result.classes[r], result.classes[c], int(counts[r, c]), counts[r, c] / counts[r].sum())
        for r, c in sorted(pairs, key=lambda pair: -counts[pair])[:_COMMONEST]
    ]

"""Figures with a row for each class, group, view or system."""

from collections.abc import Mapping, Sequence

from utterkin.report import wording
from utterkin.report.drawing import (
    BLUE,
    INK,
    MUTED,
    ORANGE,
    WIDTH,
    Axis,
    Figure,
    Plot,
    percent_tick,
    text_width,
)
from utterkin.tasks.evaluation.comparison import Comparison
from utterkin.tasks.evaluation.results import Evaluation

_BAR = "#6fa3d6"  # pale enough for a dashed line to show on it
_MOST_BARS = 24
_WIDEST_NAME = 170


def recall_by_class(result: Evaluation) -> Figure:
    kind = "speaker" if result.task == "speakers" else "class"
    recall, caption = _worst(result.recall, "uar")
    caption += f"The share of each {kind}'s recordings that got the right answer."
    return _bars(recall, "uar", "Recall", result.uar).figure(
        "recall-by-class", f"Recall by {kind}", f"{caption} The dashed line is their mean, the UAR."
    )


def by_group(result: Evaluation) -> Figure | None:
    if not result.group or not any(result.group_names):
        return None
    name, what = ("mae", "Error") if result.task == "regression" else ("uar", "Recall")
    found = result.by(result.group_names)
    values, caption = _worst({group or "(none)": found[group][name] for group in found}, name)
    caption += f"The {wording.SPELT_OUT[name]} of each {result.group}'s own recordings."
    return _bars(values, name, wording.NAMES[name], result.figures[name]).figure(
        "by-group", f"{what} by {result.group}", f"{caption} The dashed line is the pooled figure."
    )


def view_weights(result: Evaluation) -> Figure | None:
    if len(result.weights) < 2:
        return None
    weights = dict(sorted(result.weights.items(), key=lambda pair: -pair[1]))
    return _bars(weights, "share", "Share of the kernel").figure(
        "view-weights",
        "Weights of the views",
        "Each view's share of the summed kernel, learned inside each training fold and averaged.",
    )


def ranking(found: Comparison[Evaluation]) -> Figure:
    name = found[0].headline
    rows = [(each.figures[name], each.interval[name], BLUE) for each in found]
    return _intervals(found, rows, wording.NAMES[name], found[0].baseline[name]).figure(
        "ranking",
        "Ranking",
        f"{wording.NAMES[name]} with its 95% interval. The dashed line is the baseline.",
    )


def differences(found: Comparison[Evaluation]) -> Figure | None:
    if len(found) < 2:
        return None
    rows = [
        (gap.value, gap.interval, ORANGE if gap.distinguishable else MUTED)
        if gap
        else (0, (0, 0), BLUE)
        for gap in found.differences
    ]
    title = f"{wording.NAMES[found[0].headline]} less the best's"
    return _intervals(found, rows, title, 0).figure(
        "differences",
        "Paired differences from the best",
        "With 95% intervals, from the same draws for both systems. Orange ones can be told apart"
        " from the best; grey ones cannot.",
    )


def _worst(values: Mapping[str, float], name: str) -> tuple[dict[str, float], str]:
    """Worst first and no more than can be read, with a sentence on any that are left out."""
    order = sorted(values, key=values.__getitem__, reverse=name == "mae")
    shown = {key: values[key] for key in order[:_MOST_BARS]}
    if not (rest := [values[key] for key in order[_MOST_BARS:]]):
        return shown, ""
    ends = wording.span(sorted({min(rest), max(rest)}), name)
    return shown, f"The worst {_MOST_BARS} of {len(order)}; the rest have {ends}. "


def _axis(title: str, values: Sequence[float], name: str) -> Axis:
    return Axis.around(title, values, *(() if name in ("ccc", "mae") else (percent_tick,)))


def _rows(names: Sequence[str], values: Sequence[str], axis: Axis) -> Plot:
    """Row n lies at the height −n, between its name and its value."""
    room = min(max(map(text_width, names)), _WIDEST_NAME)
    height = len(names) * min(max(300 / len(names), 17), 34)
    right = max(map(text_width, values)) + 14
    plot = Plot(axis, Axis("", 0.5 - len(names), 0.5), height, left=max(room + 12, 24), right=right)
    for row, (name, value) in enumerate(zip(names, values, strict=True)):
        y = plot.at(0, -row)[1]
        plot.text(plot.left - 8, y, name, "end", room=room)
        plot.text(WIDTH - 2, y, value, "end", fill=MUTED)
    return plot


def _mark(plot: Plot, value: float) -> None:
    plot.line([plot.at(value, plot.up.low), plot.at(value, plot.up.high)], INK, dash=4)


def _bars(values: Mapping[str, float], name: str, title: str, mark: float | None = None) -> Plot:
    axis = _axis(title, [0, mark or 0, *values.values(), name == "uar"], name)
    plot = _rows(list(values), [wording.figure(v, name) for v in values.values()], axis)
    for row, value in enumerate(values.values()):
        (left, top), (right, bottom) = plot.at(0, 0.32 - row), plot.at(value, -0.32 - row)
        plot.add("rect", x=left, y=top, width=right - left, height=bottom - top, fill=_BAR)
    if mark is not None:
        _mark(plot, mark)
    return plot


def _intervals(
    found: Comparison[Evaluation],
    rows: Sequence[tuple[float, Sequence[float], str]],
    title: str,
    mark: float,
) -> Plot:
    name = found[0].headline
    axis = _axis(title, [mark, *(x for value, ends, _ in rows for x in (value, *ends))], name)
    values = [wording.figure(value, name) for value, _, _ in rows]
    plot = _rows([wording.system(each) for each in found], values, axis)
    _mark(plot, mark)
    for row, (value, ends, colour) in enumerate(rows):
        plot.line([plot.at(end, -row) for end in ends], colour, 2)
        plot.dot(value, -row, wording.span(ends, name), colour, 4.5)
    return plot

"""The recordings in kernel space, coloured by what was to be learned and by their group."""

from collections import Counter
from collections.abc import Mapping, Sequence

import numpy as np

from utterkin.report import wording
from utterkin.report.drawing import GREY, WIDTH, Axis, Figure, Plot, text_width
from utterkin.tasks.evaluation.hindsight import KernelMap
from utterkin.tasks.evaluation.results import Evaluation

_DISTINCT = (
    "#2166ac", "#e66101", "#1b9e77", "#d6244f", "#7b52c7", "#8c564b",
    "#e377c2", "#b5a800", "#17becf", "#222222", "#74c043", "#f2b134",
)  # fmt: skip
_ORDERED = ("#440154", "#3b528b", "#21918c", "#5ec962", "#e0c200")
_OTHERS = "others"
_LEGEND_ROW = 19
_WIDEST_NAME = 180


def maps(result: Evaluation) -> list[Figure]:
    if not (found := result.hindsight and result.hindsight.map):
        return []
    caption = (
        f"Kernel PCA of {len(found.members):,} recordings, with the views fitted in one training"
        " fold. It plays no part in any score."
    )
    if result.task == "regression":
        plot = _draw(result, found, *_by_value(result.truth[found.members]))
    else:
        names = [result.classes[label] for label in result.truth[found.members]]
        order = sorted(set(names), key=lambda name: (result.recall[name], name))
        plot = _draw(result, found, names, _colours(order))
        caption += " Rings are mistakes."
        if len(order) > len(_DISTINCT):
            caption += f" The {len(_DISTINCT)} with the lowest recall are coloured."
    figures = [plot.figure("map", f"The recordings, by {result.label}", caption)]
    groups = [result.group_names[at] or "(none)" for at in found.members]
    if result.group and len(set(groups)) > 1:
        colours = _colours([name for name, _ in Counter(groups).most_common()])
        caption = (
            f"The same points. If they gather by {result.group} here more than by {result.label}"
            " in the other map, that is what sets the recordings apart most."
        )
        plot = _draw(result, found, groups, colours)
        figures.append(plot.figure("map-by-group", f"The same, by {result.group}", caption))
    return figures


def _colours(names: Sequence[str]) -> dict[str, str]:
    """For as many of the first names as there are colours to tell apart."""
    return dict(zip(sorted(names[: len(_DISTINCT)]), _DISTINCT, strict=False))


def _by_value(values: Sequence[float]) -> tuple[list[str], dict[str, str]]:
    """Each value's band, of about equal counts, and the colours of the bands from low to high."""
    bands = np.searchsorted(np.sort(values), values) * len(_ORDERED) // len(values)
    names = {}
    for band in np.unique(bands):
        within = np.compress(bands == band, values)
        names[band] = wording.span(sorted({within.min(), within.max()}), "mae")
    return [names[band] for band in bands], {name: _ORDERED[band] for band, name in names.items()}


def _draw(
    result: Evaluation, found: KernelMap, names: Sequence[str], colours: Mapping[str, str]
) -> Plot:
    legend = [*colours.items(), *([(_OTHERS, GREY)] if set(names) - set(colours) else [])]
    room = min(max(text_width(name) for name, _ in legend), _WIDEST_NAME)
    columns = int((WIDTH - 32) // (room + 24))
    across, up = (
        Axis(
            f"Axis {n + 1}: {share:.1%} of the variance", along.min() - margin, along.max() + margin
        )
        for n, (along, share) in enumerate(zip(found.points.T, found.explained, strict=True))
        for margin in [0.03 * np.ptp(along) or 1.0]
    )
    plot = Plot(across, up, 320, right=8, below=_LEGEND_ROW * -(-len(legend) // columns) + 4)
    for place in sorted(range(len(names)), key=lambda place: names[place] in colours):
        at, colour = found.members[place], colours.get(names[place], GREY)
        x, y = found.points[place]
        dot = plot.dot(x, y, wording.described(result, at), colour, 3.2)
        dot.set("opacity", "0.85")
        if result.task != "regression" and result.truth[at] != result.predicted[at]:
            dot.attrib |= {"fill": "#fff", "stroke": colour, "stroke-width": "1.6", "r": "2.8"}
    for place, (name, colour) in enumerate(legend):
        row, column = divmod(place, columns)
        x, y = plot.left + column * (room + 24), plot.foot + (row + 0.5) * _LEGEND_ROW
        plot.add("rect", x=x, y=y - 5, width=10, height=10, rx=5, fill=colour)
        plot.text(x + 14, y, name, "start", room=room)
    return plot

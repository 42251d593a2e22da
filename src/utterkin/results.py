"""The public `evaluate` and `compare`, whose results can show themselves.

Drawing is imported on first use, so that an evaluation without a report does not pay for it.
"""

import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, fields
from typing import Any, Unpack

from utterkin.foundations.errors import require
from utterkin.tasks.catalogue import RecipeLike
from utterkin.tasks.evaluation import comparison, results, validation
from utterkin.tasks.evaluation.comparison import Grid
from utterkin.tasks.options import Comparing, Data, Evaluating
from utterkin.tasks.prediction import flattened


@dataclass(frozen=True, eq=False, repr=False)
class Evaluation(results.Evaluation):
    """Figures are pooled over folds, and each is an attribute too: `result.uar`, `result.eer`."""

    call: str = ""  # the Python call that made it

    def write_report(
        self, path: str | os.PathLike[str], *, embed_audio: bool = False, command: str | None = None
    ) -> None:
        """Write one offline HTML page. It links to the recordings unless `embed_audio` is set.

        `command` is quoted in the methods in place of the Python call.
        """
        from utterkin.report.page import write_report

        write_report(path, self, None, command or self.call, embed_audio)

    def to_frame(self) -> Any:
        """A pandas data frame with a row for each recording, and a column `p_CLASS` a class."""
        return _data_frame(flattened(self.predictions(), self.classes))

    def _repr_html_(self) -> str:
        from utterkin.report.page import notebook_view

        return notebook_view(self, None)


@dataclass(frozen=True, eq=False)
class Comparison(comparison.Comparison[Evaluation]):
    """Evaluations, best first."""

    def write_report(
        self, path: str | os.PathLike[str], *, embed_audio: bool = False, command: str | None = None
    ) -> None:
        """Write the ranking, followed by the report of the best: see `Evaluation.write_report`."""
        from utterkin.report.page import write_report

        write_report(path, self[0], self, command or self[0].call, embed_audio)

    def to_frame(self) -> Any:
        """A pandas data frame with a row for each system, best first."""
        rows = []
        for each, gap in zip(self, self.differences, strict=True):
            row: dict[str, Any] = {"recipe": each.recipe.name}
            row |= {key: each.recipe.setting(key) for key in ("components", "levels")}
            for name, ends in each.interval.items():
                row |= _with_interval(name, each.figures[name], ends)
            row |= {name: each.figures[name] for name in ("eer", "min_dcf") if each.trials}
            row["seconds"] = each.seconds
            if gap:
                row |= _with_interval("difference", gap.value, gap.interval)
                row["p_value"] = gap.p_value
            rows.append(row)
        return _data_frame(rows)

    def _repr_html_(self) -> str:
        from utterkin.report.page import notebook_view

        return notebook_view(self[0], self)


def evaluate(data: Data, **options: Unpack[Evaluating]) -> Evaluation:
    """Measure how well labelled recordings can be classified, by default on unheard speakers.

    Options are those of `utterkin evaluate`, such as `label="emotion"` or `folds="all"`.
    """
    return _shown(validation.evaluate(data, **options), _call("evaluate", data, options))


def compare(
    data: Data,
    recipes: RecipeLike | Iterable[RecipeLike] = "paper",
    *,
    components: Grid = None,
    levels: Grid = None,
    **options: Unpack[Comparing],
) -> Comparison:
    """Evaluate recipes, at every combination of the `components` and `levels` that each takes.

    "paper" stands for the paper's ten systems. Other options are those of `evaluate`.
    """
    found = comparison.compare(data, recipes, components=components, levels=levels, **options)
    grid = {"recipes": recipes, "components": components, "levels": levels}
    call = _call("compare", data, grid | dict(options))
    return Comparison(tuple(_shown(each, call) for each in found))


def _shown(result: results.Evaluation, call: str) -> Evaluation:
    return Evaluation(**{f.name: getattr(result, f.name) for f in fields(result)}, call=call)


def _call(function: str, data: Data, options: Mapping[str, Any]) -> str:
    given = [f"{k}={_literal(v) or k}" for k, v in options.items() if v is not None]
    return f"utterkin.{function}({', '.join([_literal(data) or 'data', *given])})"


def _literal(value: Any) -> str | None:
    """As Python source, or None for such things as a table, which a name must stand for."""
    if isinstance(value, list | tuple):
        parts = [_literal(each) for each in value]
        return f"[{', '.join(map(str, parts))}]" if all(parts) else None
    if isinstance(value, os.PathLike):
        value = os.fspath(value)
    return repr(value) if isinstance(value, str | int | float | range) else None


def _with_interval(name: str, value: float, ends: Iterable[float]) -> dict[str, float]:
    return dict(zip((name, f"{name}_low", f"{name}_high"), (value, *ends), strict=True))


def _data_frame(rows: Iterable[Mapping[str, Any]]) -> Any:
    return require("pandas", "pandas").DataFrame(list(rows))

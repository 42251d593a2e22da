"""Several recipes on the same folds, ranked, with paired differences from the best."""

from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass
from functools import cached_property
from itertools import product
from typing import Any, Unpack, overload

import numpy as np

from utterkin.foundations.errors import UsageError
from utterkin.tasks import metrics
from utterkin.tasks.catalogue import PAPER, RecipeLike, find_recipe
from utterkin.tasks.evaluation import cross_validate
from utterkin.tasks.options import Comparing, Data, running
from utterkin.tasks.recipe import Recipe
from utterkin.tasks.results import Evaluation

Grid = int | Iterable[int] | None

_SIGNIFICANCE = 0.05
_ALL_SWAPS_UP_TO = 11  # units


@dataclass(frozen=True)
class Difference:
    """A system's headline figure less the best system's."""

    value: float
    interval: tuple[float, float]
    p_value: float  # from swapping the two systems' answers unit by unit, with Holm's correction
    distinguishable: bool


@dataclass(frozen=True, eq=False)
class Comparison(Sequence[Evaluation]):
    """Evaluations, best first."""

    evaluations: tuple[Evaluation, ...]

    @overload
    def __getitem__(self, index: int) -> Evaluation: ...
    @overload
    def __getitem__(self, index: slice) -> Sequence[Evaluation]: ...
    def __getitem__(self, index: int | slice) -> Evaluation | Sequence[Evaluation]:
        return self.evaluations[index]

    def __len__(self) -> int:
        return len(self.evaluations)

    @cached_property
    def differences(self) -> list[Difference | None]:
        """For each evaluation but the first."""
        best, *others = self.evaluations
        name = best.headline
        p_values = holm([swap_test(best, other) for other in others])
        return [None] + [
            Difference(
                other.figures[name] - best.figures[name],
                metrics.interval(other.resampled[name] - best.resampled[name]),
                p_value,
                p_value < _SIGNIFICANCE,
            )
            for other, p_value in zip(others, p_values, strict=True)
        ]

    def to_list(self) -> list[dict[str, Any]]:
        """What `utterkin compare --json` prints."""
        return [
            each.to_dict() | {"difference": difference and asdict(difference)}
            for each, difference in zip(self, self.differences, strict=True)
        ]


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
    with running(options, Comparing):
        found = cross_validate(data, _cells(recipes, components, levels), options)
    return Comparison(tuple(sorted(found, key=lambda each: -each.figures[each.headline])))


def _cells(
    recipes: RecipeLike | Iterable[RecipeLike], components: Grid, levels: Grid
) -> list[Recipe]:
    if isinstance(recipes, str):
        recipes = [name.strip() for name in recipes.split(",") if name.strip()]
    names = list(recipes) if isinstance(recipes, Iterable) else [recipes]
    chosen = [
        each for name in names for each in (PAPER if name == "paper" else [find_recipe(name)])
    ]
    if not chosen:
        raise UsageError("Name at least one recipe to compare.")

    def values(key: str, grid: Grid, recipe: Recipe) -> Sequence[int | None]:
        if grid is None or (recipe.setting(key) is None and any(r.setting(key) for r in chosen)):
            return [None]
        # Deepest first, since a shallower pyramid is cut from the codes of a deeper one.
        return sorted(grid, reverse=True) if isinstance(grid, Iterable) else [grid]

    cells = (
        recipe.with_settings(components=q, levels=j)
        for recipe in chosen
        for q, j in product(
            values("components", components, recipe), values("levels", levels, recipe)
        )
    )
    return list(dict.fromkeys(cells))


def swap_test(first: Evaluation, second: Evaluation) -> float:
    """The two-sided p-value of their difference, if each unit's answers could be either's."""
    ours, theirs = first.terms(first.units), second.terms(second.units)
    units, exhaustive = len(ours), len(ours) <= _ALL_SWAPS_UP_TO
    if exhaustive:
        swaps = np.arange(2**units)[:, None] >> np.arange(units) & 1
    else:
        swaps = np.random.default_rng(first.seed).integers(2, size=(metrics.DRAWS, units))
        swaps[0] = 0
    moved = np.tensordot(swaps.astype(float), theirs - ours, 1)
    figures = (
        first.figures_of(t)[first.headline] for t in (ours.sum(0) + moved, theirs.sum(0) - moved)
    )
    gaps = np.abs(np.subtract(*figures))
    return float(np.mean(gaps >= gaps[0] - 1e-12))


def holm(p_values: Sequence[float]) -> list[float]:
    order = np.argsort(p_values)
    adjusted = np.empty(len(order))
    adjusted[order] = np.maximum.accumulate(np.sort(p_values) * np.arange(len(order), 0, -1))
    return [min(1.0, value) for value in adjusted.tolist()]

"""Several recipes on the same folds, ranked, with paired differences from the best."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from typing import Any, TypeVar, Unpack, overload

import numpy as np

from utterkin.foundations.errors import UsageError
from utterkin.tasks.catalogue import PAPER, RecipeLike, find_recipe
from utterkin.tasks.evaluation import metrics
from utterkin.tasks.evaluation.results import Evaluation
from utterkin.tasks.evaluation.validation import cross_validate
from utterkin.tasks.options import Comparing, Data, running
from utterkin.tasks.recipe import Recipe

Grid = int | Iterable[int] | None
Result = TypeVar("Result", bound=Evaluation, covariant=True)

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
class Comparison(Sequence[Result]):
    """Evaluations, best first."""

    evaluations: tuple[Result, ...]

    @overload
    def __getitem__(self, index: int) -> Result: ...
    @overload
    def __getitem__(self, index: slice) -> Sequence[Result]: ...
    def __getitem__(self, index: int | slice) -> Result | Sequence[Result]:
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
) -> Comparison[Evaluation]:
    """The work of `utterkin.compare`."""
    with running(options, Comparing):
        cells = _cells(_chosen(recipes, options), components=components, levels=levels)
        found = cross_validate(data, cells, options)
    return Comparison(tuple(sorted(found, key=lambda each: -each.figures[each.headline])))


def _cells(recipes: list[Recipe], **grids: Grid) -> list[Recipe]:
    for key, grid in grids.items():
        values = _listed(grid)
        if not values:
            raise UsageError(f"Give at least one value of {key}.")
        # If no recipe has the setting, `with_settings` is left to say so.
        taking = [recipe for recipe in recipes if recipe.setting(key)] or recipes
        recipes = [
            cell
            for recipe in recipes
            for cell in (_varied(recipe, key, values) if recipe in taking else [recipe])
        ]
    return list(dict.fromkeys(recipes))


def _listed(grid: Any) -> list[Any]:
    return list(grid) if isinstance(grid, Iterable) and not isinstance(grid, str) else [grid]


def _varied(recipe: Recipe, key: str, values: list[int | None]) -> list[Recipe]:
    """Largest first, since a shallower pyramid is cut from the codes of a deeper one."""
    cells = (recipe.with_settings(**{key: value}) for value in values)
    return sorted(cells, key=lambda cell: -(cell.setting(key) or 0))


def _chosen(recipes: RecipeLike | Iterable[RecipeLike], options: Comparing) -> list[Recipe]:
    # The two GMM classifiers have no kernel for these options to work on.
    needs_kernel = any(map(options.get, ("regress", "normalize_by", "encoder")))
    paper = [recipe for recipe in PAPER if not (needs_kernel and recipe.uses_labels)]
    if isinstance(recipes, str):
        recipes = [name.strip() for name in recipes.split(",") if name.strip()]
    found: list[Recipe] = []
    for name in recipes if isinstance(recipes, Iterable) else [recipes]:
        is_paper = isinstance(name, str) and name.strip().lower() == "paper"
        found += paper if is_paper else [find_recipe(name)]
    if not found:
        raise UsageError("Name at least one recipe to compare.")
    # An edited copy of a printed recipe still bears the name of its original.
    seen: Counter[str] = Counter()
    chosen = []
    for recipe in dict.fromkeys(found):
        seen[name := recipe.name] += 1
        chosen.append(replace(recipe, name=f"{name} ({seen[name]})") if seen[name] > 1 else recipe)
    return chosen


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

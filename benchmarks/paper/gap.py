"""A bounded search for the gap to the paper's Emo-DB figures.

These are experiments, not estimates of accuracy: some look at test folds on purpose.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, ClassVar

import numpy as np

from benchmarks.markdown import percent, table
from utterkin import find_recipe
from utterkin.frames.extraction import Audio
from utterkin.kernels.base import Coder, Kernel
from utterkin.kernels.material import Effort, Material
from utterkin.learners.base import Svm
from utterkin.tasks.recipe import Recipe

from .published import TABLE_I
from .splits import Split, Splits
from .tables import PYRAMIDS, cells

Edit = Callable[[Recipe], Recipe]

_SEEDS = range(3)
_PER_CLASS_COMPONENTS = {"fisher": 16, "psk": 128}


@dataclass(frozen=True)
class SeesAllFolds(Kernel):
    """Another kernel, with its vocabulary fitted to the test recordings' frames as well."""

    kind: ClassVar[str] = "sees-all-folds"
    kernel: Kernel

    def fit(self, material: Material) -> Coder:
        rows = np.arange(len(material.frames.rows))
        return self.kernel.fit(replace(material, rows=rows, labels=0 * rows, parent=material))


def _view(recipe: Recipe, **changes: Any) -> Recipe:
    return replace(recipe, views=(replace(recipe.views[0], **changes),))


def _features(**changes: Any) -> Edit:
    return lambda recipe: _view(recipe, features=replace(recipe.views[0].features, **changes))


def _kernel(recipe: Recipe, **changes: Any) -> Recipe:
    return _view(recipe, kernel=replace(recipe.views[0].kernel, **changes))


def _literal(recipe: Recipe) -> Recipe:
    counted = _kernel(recipe, scale="counts") if recipe.setting("levels") else recipe
    return replace(counted, learner=Svm((1e-3,), scaled=False, balanced=False))


VARIATIONS: dict[str, Edit] = {
    "As shipped": lambda recipe: recipe,
    "Learner: raw counts, C = 0.001, classes unweighted": _literal,
    "Front end: 24 cepstra of 48 bands": _features(
        front_ends=("rich-cepstra",), centre=("rich-cepstra",)
    ),
    "Front end: no deltas": _features(deltas=0),
    "Normalisation: keep each recording's mean": _features(centre=()),
    "Silence: trim the ends": lambda recipe: replace(recipe, audio=Audio(condition=True)),
    "Silence: drop frames 30 dB down": _features(range_db=30.0),
    "EM and K-means: 20 steps on all frames": lambda r: replace(r, vocabulary=Effort(20, 1000)),
    "Leak: vocabulary fitted on all folds": lambda r: _view(
        r, kernel=SeesAllFolds(r.views[0].kernel)
    ),
}


def variations(splits: Splits) -> str:
    """One change at a time, to each system that falls well short, at the paper's best setting."""
    systems = [
        find_recipe("gmm-slpmk").with_settings(components=512, levels=3),
        find_recipe("cb-slpmk").with_settings(components=512, levels=2),
        find_recipe("psk"),
    ]
    rows = [
        [title, *_over_seeds(splits.paper, [edit(recipe) for recipe in systems])]
        for title, edit in VARIATIONS.items()
    ]
    scaled = splits.paper.with_frames(lambda frames: frames / frames.std(axis=0))
    rows.append(["Normalisation: each recording to unit variance", *_over_seeds(scaled, systems)])
    title = f"Experiments on Emo-DB: mean and range over {len(_SEEDS)} seeds"
    return table(title, ["Change", *(recipe.name for recipe in systems)], rows)


def _over_seeds(split: Split, recipes: list[Recipe]) -> list[str]:
    runs = [{e.recipe.name: e.accuracy for e in split.compare(recipes, seed=s)} for s in _SEEDS]
    found = ([run[recipe.name] for run in runs] for recipe in recipes)
    return [f"{percent(np.mean(a))} ({percent(min(a))} to {percent(max(a))})" for a in found]


def per_class_forms(splits: Splits) -> str:
    rows = []
    for name, components in _PER_CLASS_COMPONENTS.items():
        shared = find_recipe(name).with_settings(components=components)
        forms = (splits.paper.compare([r])[0] for r in (shared, _kernel(shared, per_class=True)))
        rows.append([name, components, *(percent(each.accuracy) for each in forms)])
    return table("Per-class forms on Emo-DB", ["Recipe", "Q", "Shared", "Per class"], rows)


def best_of_grid(splits: Splits) -> str:
    rows = []
    for name in PYRAMIDS:
        theirs = [published[name][0] / 100 for published in TABLE_I.values()]
        ours = [cells(splits.paper)[name, q, j].accuracy for q, j in TABLE_I]
        rows.append(
            [name, *(percent(float(how(a))) for a in (theirs, ours) for how in (np.mean, np.max))]
        )
    header = ["Recipe", "Paper's mean", "Paper's best", "Our mean", "Our best"]
    return table("Best of Table I's nine cells on Emo-DB, chosen on the test folds", header, rows)

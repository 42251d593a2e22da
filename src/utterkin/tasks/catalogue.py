"""The recipes that have names: the default, the paper's ten, and that of an index."""

import os
from dataclasses import replace
from pathlib import Path
from typing import Any

from utterkin import kernels
from utterkin.foundations.errors import UsageError
from utterkin.frames.extraction import Audio
from utterkin.frames.features import Features
from utterkin.frames.front_ends import FrontEnd
from utterkin.kernels.base import Kernel
from utterkin.kernels.material import Effort
from utterkin.learners.base import Direct, Ridge, Svm
from utterkin.tasks.recipe import Recipe, View, read_recipe

RecipeLike = str | os.PathLike[str] | Recipe


def _paper(name: str, kernel: Kernel, effort: Effort = Effort()) -> Recipe:  # noqa: B008
    """On the paper's 39 features, less each recording's mean."""
    learner = Direct() if isinstance(kernel, kernels.Likelihood) else Svm()
    view = View(name, kernel, Features(("mfcc",), centre=("mfcc",)))
    return Recipe(name, (view,), learner, vocabulary=effort)


PAPER = (
    _paper("ml-gmm", kernels.Likelihood(32), Effort(steps=10)),
    _paper("adapted-gmm", kernels.Likelihood(256, adapted=True)),
    _paper("gmm-imk", kernels.IntermediateMatching()),
    _paper("fisher", kernels.Fisher()),
    _paper("supervector", kernels.Supervector(128, relevance=4.0)),
    _paper("psk", kernels.ProbabilisticSequence(512)),
    _paper("cb-slpmk", kernels.SegmentPyramid("codebook", 512)),
    _paper("gumi", kernels.MeanInterval()),
    _paper("gmm-pmk", kernels.MixturePyramid(512)),
    _paper("gmm-slpmk", kernels.SegmentPyramid("mixture", 512)),
)


def _frames(*front_ends: FrontEnd, centred: bool = False, **settings: Any) -> Features:
    return Features(front_ends, centre=front_ends[:1] * centred, standardise=True, **settings)


_SOFT, _SOFTER = kernels.Fisher(64, softness=2.0), kernels.Fisher(64, softness=3.0)

AUTO = Recipe(
    "auto",
    (
        # Name, kernel, frames, and the starting weights for classes and for speakers.
        View("delivery", _SOFT, _frames("cepstra", "prosody", centred=True, time=4.0), 1.5, 0.2),
        View("shape", _SOFTER, _frames("coarse-cepstra", time=3.0), 1.0, 0.1),
        View("timbre", _SOFT, _frames("rich-cepstra", deltas=1), 1.0, 1.0),
        View("voice", _SOFT, _frames("rich-cepstra", centred=True), 1.0, 2.5),
        View("covariance", kernels.Covariance(), _frames("cepstra", "prosody"), 0.6, 0.1),
        View("pyramid", kernels.SegmentPyramid("mixture", 64, 3), _frames("prosody"), 0.3, 0.05),
    ),
    Ridge(),
    Audio(condition=True, copies=2),
)

_ALL = _frames("rich-cepstra", centred=True)
_LOUD = replace(_ALL, deltas=1, range_db=25.0)  # quiet frames tell mostly of the room
# Taking each recording's mean away ignores the microphone, and some of the voice with it.
SEARCH = Recipe(
    "search",
    (
        View("timbre", _SOFT, replace(_LOUD, centre=())),
        View("voice", _SOFT, _ALL),
        View("covariance", kernels.Covariance(), _LOUD),
    ),
    Ridge(),
    Audio(condition=True),
)

NAMED = {recipe.name: recipe for recipe in (AUTO, *PAPER, SEARCH)}


def find_recipe(recipe: RecipeLike) -> Recipe:
    """A recipe by name, from a TOML file, or as it is."""
    if isinstance(recipe, Recipe):
        return recipe
    if isinstance(recipe, str) and recipe.strip().lower() in NAMED:
        return NAMED[recipe.strip().lower()]
    if isinstance(recipe, str | os.PathLike):
        path = Path(recipe)
        if path.suffix.lower() == ".toml" or os.path.isfile(path):  # noqa: PTH113
            return read_recipe(path)
    raise UsageError(
        f"There is no recipe {recipe!r}. Give a TOML file or one of {', '.join(NAMED)}."
    )

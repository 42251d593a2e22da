"""Classify, identify and search recordings of any length from a small labelled set.

import utterkin
result = utterkin.evaluate("calls.csv", label="emotion")
model = utterkin.train("calls.csv", label="emotion")
model.save("calls.utterkin")
utterkin.load("calls.utterkin").predict(["new.m4a"])
"""

import importlib
from typing import TYPE_CHECKING, Any

from utterkin.foundations.errors import DataError, ModelFileError, UsageError, UtterkinError
from utterkin.foundations.version import VERSION as __version__

if TYPE_CHECKING:
    from utterkin.results import Comparison, Evaluation, compare, evaluate
    from utterkin.tasks.catalogue import find_recipe
    from utterkin.tasks.checking import check
    from utterkin.tasks.model import Model, load
    from utterkin.tasks.prediction import Prediction
    from utterkin.tasks.recipe import Recipe
    from utterkin.tasks.search.index import Index, index, open_index
    from utterkin.tasks.timeline.formats import format_timeline
    from utterkin.tasks.timeline.labels import Span
    from utterkin.tasks.training import train
    from utterkin.tasks.voices.enrolment import Verification

# Imported on first use, so that the command line starts quickly.
_HOMES = {
    "Comparison": "results",
    "Evaluation": "results",
    "Index": "tasks.search.index",
    "Model": "tasks.model",
    "Prediction": "tasks.prediction",
    "Recipe": "tasks.recipe",
    "Span": "tasks.timeline.labels",
    "Verification": "tasks.voices.enrolment",
    "check": "tasks.checking",
    "compare": "results",
    "evaluate": "results",
    "find_recipe": "tasks.catalogue",
    "format_timeline": "tasks.timeline.formats",
    "index": "tasks.search.index",
    "load": "tasks.model",
    "open_index": "tasks.search.index",
    "train": "tasks.training",
}

__all__ = [
    "Comparison",
    "DataError",
    "Evaluation",
    "Index",
    "Model",
    "ModelFileError",
    "Prediction",
    "Recipe",
    "Span",
    "UsageError",
    "UtterkinError",
    "Verification",
    "__version__",
    "check",
    "compare",
    "evaluate",
    "find_recipe",
    "format_timeline",
    "index",
    "load",
    "open_index",
    "train",
]


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'utterkin' has no attribute {name!r}")
    return getattr(importlib.import_module(f"utterkin.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__

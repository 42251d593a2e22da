"""The seven tasks, and how each is split."""

from pathlib import Path

import utterkin
from benchmarks.markdown import percent

TASKS = {
    "emodb, the paper's folds": ("emodb/paper.csv", {"label": "emotion", "fold_column": "fold"}),
    "emodb": ("emodb/all.csv", {"label": "emotion", "folds": "all"}),
    "ravdess": ("ravdess/all.csv", {"label": "emotion", "fold_column": "fold"}),
    "digits": ("digits/all.csv", {"label": "digit", "folds": "all"}),
    "esc10": ("esc10/all.csv", {"label": "label", "fold_column": "fold"}),
    "voices122": ("voices122/train.csv", {"label": "speaker", "test": "voices122/test.csv"}),
    "readers29": ("readers29/train.csv", {"label": "speaker", "test": "readers29/test.csv"}),
}


def compare(folder: Path, task: str, recipes, **more) -> dict[str, utterkin.Evaluation]:
    """By the name of the recipe."""
    manifest, options = TASKS[task]
    test = {"test": folder / options["test"]} if "test" in options else {}
    results = utterkin.compare(folder / manifest, recipes, **(options | test | more))
    if results[0].skipped:
        raise utterkin.DataError(f"{task}: {results[0].skipped[0]}")
    return {result.recipe.name: result for result in results}


def uar(result: utterkin.Evaluation) -> str:
    low, high = map(percent, result.interval["uar"])
    return f"{percent(result.uar)} ({low} to {high})"


def detection(result: utterkin.Evaluation) -> tuple[str, str]:
    return (f"{100 * result.eer:.2f}", f"{result.min_dcf:.3f}") if result.trials else ("", "")

"""Figures and systems by name, as the report and the command line write them."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

from utterkin.foundations.wording import counted

if TYPE_CHECKING:
    from utterkin.tasks.evaluation.results import Evaluation

NAMES = {"accuracy": "Accuracy", "uar": "UAR", "ccc": "CCC", "mae": "MAE"}
SPELT_OUT = {
    "accuracy": "accuracy",
    "uar": "unweighted average recall (UAR)",
    "ccc": "concordance correlation (CCC)",
    "mae": "mean absolute error (MAE)",
}


def figure(value: float, name: str = "uar") -> str:
    return {"ccc": f"{value:.3f}", "mae": number(value)}.get(name, f"{value:.1%}")


def number(value: float) -> str:
    """A quantity in the label's own unit, which may be of any size."""
    return f"{value:,.0f}" if 1000 <= abs(value) < 1e9 else f"{value:.4g}"


def span(ends: Iterable[float], name: str) -> str:
    return " to ".join(figure(end, name) for end in ends)


def figure_names(result: "Evaluation") -> list[str]:
    """Those that have an interval, the headline first."""
    return sorted(result.interval, key=lambda name: name != result.headline)


def system(result: "Evaluation") -> str:
    settings = {"Q": result.recipe.setting("components"), "J": result.recipe.setting("levels")}
    return " ".join([result.recipe.name, *(f"{k}={v}" for k, v in settings.items() if v)])


def scope(result: "Evaluation") -> list[str]:
    folds = len(set(result.fold_names))
    skipped = f" ({len(result.skipped)} skipped)" if result.skipped else ""
    kind = "speaker" if result.task == "speakers" else "class"
    return [
        counted(result.recordings, "recording") + skipped,
        counted(len(result.classes), kind) if result.classes else "regression",
        f"{folds} folds" if folds > 1 else "one test set",
        f"grouped by {result.group}" if result.group else "not grouped",
    ]


def truth_and_answer(result: "Evaluation", at: int) -> tuple[str, str]:
    truth, answer = result.truth[at], result.predicted[at]
    if result.task == "regression":
        return number(truth), number(answer)
    return result.classes[truth], result.classes[answer]


def described(result: "Evaluation", at: int) -> str:
    truth, answer = truth_and_answer(result, at)
    return f"{result.items[at].title}: {truth}, answered {answer}"

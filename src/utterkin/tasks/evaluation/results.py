"""The result of an evaluation: each recording's held-out answer, and the figures they give."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from utterkin.foundations.arrays import Floats, Integers, Mask
from utterkin.foundations.errors import UsageError
from utterkin.input.recording import Recording
from utterkin.tasks.evaluation import metrics
from utterkin.tasks.evaluation.hindsight import Hindsight
from utterkin.tasks.prediction import Prediction
from utterkin.tasks.preparation import Skipped
from utterkin.tasks.recipe import Recipe
from utterkin.tasks.study import Task


@dataclass(frozen=True, eq=False)
class VoiceTrials:
    """Every test recording against every person enrolled, strangers' recordings included."""

    targets: Floats  # normalised scores for the true speaker
    others: Floats
    accepted: Mask  # whether each recording of an enrolled person was given a name
    strangers_accepted: Mask
    strangers: tuple[dict[str, Any], ...]  # their entries of `Evaluation.predictions`
    false_accept: float | None  # the rate aimed at, if a threshold could be set

    @cached_property
    def curve(self) -> tuple[Floats, Floats]:
        """Miss and false-accept rates."""
        return metrics.detection_curve(self.targets, self.others)


@dataclass(frozen=True, eq=False, repr=False)
class Evaluation:
    """Figures are pooled over folds, and each is an attribute too: `result.uar`, `result.eer`."""

    task: Task
    recipe: Recipe
    label: str
    group: str | None
    classes: tuple[str, ...]
    items: tuple[Recording, ...]  # those scored, which the next five describe
    truth: Any  # class numbers, or the values of a regression
    answers: Floats  # probabilities (recordings, classes), or numbers (recordings, 1)
    group_names: tuple[str, ...]
    fold_names: tuple[str, ...]
    units: Integers  # what the bootstrap draws
    drawn: str  # and the name of those
    skipped: tuple[Skipped, ...]
    meaning: str
    notes: tuple[str, ...]
    weights: dict[str, float]  # of the views, averaged over folds
    seed: int
    seconds: float  # spent fitting and scoring
    trials: VoiceTrials | None = None
    forms: tuple[str, ...] | None = None  # with per-speaker normalisation
    hindsight: Hindsight | None = None

    @property
    def recordings(self) -> int:
        return len(self.items)

    @cached_property
    def predicted(self) -> Any:
        return self.answers[:, 0] if self.task == "regression" else self.answers.argmax(axis=1)

    @property
    def headline(self) -> str:
        """The figure that ranks systems."""
        return "ccc" if self.task == "regression" else "uar"

    def terms(self, units: Integers) -> Floats:
        """Sums for each unit, from which `figures_of` gives the figures of any set of units."""
        if self.task == "regression":
            return metrics.value_terms(self.truth, self.predicted, units)
        return metrics.class_terms(self.truth, self.predicted, units, len(self.classes))

    def figures_of(self, terms: Floats) -> dict[str, Floats]:
        return (metrics.value_figures if self.task == "regression" else metrics.class_figures)(
            terms
        )

    def by(self, names: tuple[str, ...]) -> dict[str, dict[str, float]]:
        """The figures of each fold or group, given `fold_names` or `group_names`."""
        if isinstance(names, str) or len(names) != self.recordings:
            raise UsageError("Give a name for each recording, as in result.by(result.group_names).")
        distinct, numbers = np.unique(names, return_inverse=True)
        figures = self.figures_of(self.terms(numbers))
        order = sorted(range(len(distinct)), key=lambda at: (len(distinct[at]), distinct[at]))
        return {str(distinct[at]): {k: float(v[at]) for k, v in figures.items()} for at in order}

    @cached_property
    def resampled(self) -> dict[str, Floats]:
        terms = self.terms(self.units)
        if self.task == "regression":
            return self.figures_of(metrics.draws(len(terms), self.seed) @ terms)
        return metrics.resampled_classes(
            terms, self.seed, units_are_classes=self.task == "speakers"
        )

    @cached_property
    def figures(self) -> dict[str, Any]:
        pooled = self.figures_of(self.terms(self.units).sum(axis=0))
        figures: dict[str, Any] = {name: float(value) for name, value in pooled.items()}
        figures["interval"] = {
            name: list(metrics.interval(v)) for name, v in self.resampled.items()
        }
        if self.task == "regression":
            spread = np.abs(self.truth - np.median(self.truth)).mean()
            return figures | {"baseline": {"ccc": 0.0, "mae": float(spread)}}
        for name, (low, high) in figures["interval"].items():
            if low == high:  # as with no mistakes, where every draw is the same
                figures["interval"][name] = list(metrics.binomial_interval(low, self.recordings))
        confusion = metrics.confusion(self.truth, self.predicted, len(self.classes))
        sizes, right = confusion.sum(axis=1), self.truth == self.predicted
        figures |= {
            "baseline": {
                "accuracy": float(sizes.max() / sizes.sum()),
                "uar": 1 / int(np.count_nonzero(sizes)),
            },
            "recall": {
                self.classes[c]: float(confusion[c, c] / sizes[c]) for c in np.flatnonzero(sizes)
            },
            "confusion": confusion.tolist(),
            "calibration_error": metrics.calibration_error(self.answers.max(axis=1), right),
        }
        if trials := self.trials:
            strangers = trials.strangers_accepted
            figures |= {
                "eer": metrics.equal_error_rate(*trials.curve),
                "min_dcf": metrics.minimum_detection_cost(*trials.curve),
                "detection_cost": metrics.DETECTION_COST,
                "open_set": {
                    "false_accept_aim": trials.false_accept,
                    "named_correctly": float(np.mean(trials.accepted & right)),
                    "turned_away": float(np.mean(~trials.accepted)),
                    "strangers": len(strangers),
                    "strangers_accepted": float(strangers.mean()) if len(strangers) else None,
                },
            }
        return figures

    def __getattr__(self, name: str) -> Any:
        if not name.startswith("_") and name != "figures" and name in self.figures:
            return self.figures[name]
        raise AttributeError(f"this evaluation has no {name!r}")

    def to_dict(self) -> dict[str, Any]:
        """What `utterkin evaluate --json` prints."""
        return {
            "recipe": self.recipe.name,
            "components": self.recipe.setting("components"),
            "levels": self.recipe.setting("levels"),
            "task": self.task,
            "label": self.label,
            "group": self.group,
            "recordings": self.recordings,
            "classes": list(self.classes),
            **self.figures,
            "folds": [{"fold": name, **found} for name, found in self.by(self.fold_names).items()],
            "weights": self.weights,
            "skipped": [{"path": each.path, "reason": each.reason} for each in self.skipped],
            "meaning": self.meaning,
            "notes": list(self.notes),
            "seed": self.seed,
            "seconds": self.seconds,
        }

    def predictions(self) -> list[dict[str, Any]]:
        """A `predict` entry for each recording, with its truth, group and fold."""
        entries = []
        for at, item in enumerate(self.items):
            if self.task == "regression":
                value, truth = float(self.predicted[at]), float(self.truth[at])
                found = Prediction(item.name, "ok", f"{value:.6g}", value=value)
            else:
                shares = dict(zip(self.classes, self.answers[at].tolist(), strict=True))
                truth = self.classes[self.truth[at]]
                found = Prediction(item.name, "ok", self.classes[self.predicted[at]], shares)
            found = replace(
                found, start=item.start, end=item.end, form=self.forms[at] if self.forms else None
            )
            entries.append(
                found.to_dict()
                | {"true": truth, "group": self.group_names[at], "fold": self.fold_names[at]}
            )
        entries += self.trials.strangers if self.trials else ()
        return entries + [
            Prediction(s.path, s.status, reason=s.reason, start=s.start, end=s.end).to_dict()
            for s in self.skipped
        ]

    def __repr__(self) -> str:
        low, high = self.figures["interval"][self.headline]
        figure = f"{self.headline} {self.figures[self.headline]:.3f} [{low:.3f}, {high:.3f}]"
        return (
            f"<utterkin evaluation of {self.recipe.name}: {figure}, {self.recordings} recordings>"
        )

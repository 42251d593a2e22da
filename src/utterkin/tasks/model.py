"""A trained model, and its file."""

import os
from dataclasses import asdict, dataclass, replace
from typing import Any, Unpack, cast

from utterkin.foundations import archive
from utterkin.foundations.values import to_plain
from utterkin.frames.extraction import Extraction
from utterkin.kernels.base import Kernel, components_of
from utterkin.tasks.explanation.neighbours import Neighbours
from utterkin.tasks.options import AudioInput, Running, running
from utterkin.tasks.prediction import Prediction, deciding, predict
from utterkin.tasks.recipe import Recipe
from utterkin.tasks.scorer import FittedView, Scorer
from utterkin.tasks.study import Task
from utterkin.tasks.timeline.labels import Span
from utterkin.tasks.timeline.spans import LiveTimeline, timeline
from utterkin.tasks.voices.enrolment import Verification, enroll, forget, verify
from utterkin.tasks.voices.strangers import Voices


@dataclass(frozen=True)
class Provenance:
    """What a model was trained on."""

    version: str
    seed: int
    label: str
    group: str | None
    recordings: tuple[int, ...]  # of each class
    skipped: int
    typical_s: float


@dataclass(frozen=True, eq=False, repr=False)
class Model:
    task: Task
    classes: tuple[str, ...]  # empty for regression
    recipe: Recipe
    extraction: Extraction
    scorer: Scorer
    provenance: Provenance
    normalize_by: str | None = None
    voices: Voices | None = None
    neighbours: Neighbours | None = None

    def predict(
        self,
        audio: AudioInput,
        *,
        channel: int | None = None,
        normalize_by: str | None = None,
        false_accept: float | None = None,
        closed_set: bool = False,
        explain: bool = False,
        **options: Unpack[Running],
    ) -> list[Prediction]:
        """One prediction for each recording, in order. One that cannot be read gets a reason.

        `audio` is a file, folder, manifest, bytes, file object or `(samples, rate)`, or a list.
        A model of speakers answers "unknown" for strangers, unless `closed_set`.
        With `explain`, each answer's `explanation` gives the views and seconds that spoke for it
        and, under "nearest", the names of training recordings like it.
        """
        with running(options, Running):
            model = deciding(self, false_accept, closed_set)
            return predict(model, audio, channel, normalize_by, explain)

    def timeline(
        self,
        audio: AudioInput,
        *,
        channel: int | None = None,
        false_accept: float | None = None,
        closed_set: bool = False,
        **options: Unpack[Running],
    ) -> list[Span]:
        """Spans that cover one recording of any length, with silence and strangers marked."""
        with running(options, Running):
            return timeline(deciding(self, false_accept, closed_set), audio, channel)

    def live_timeline(
        self,
        rate: float,
        channels: int = 1,
        *,
        false_accept: float | None = None,
        closed_set: bool = False,
    ) -> LiveTimeline:
        """The same spans from blocks at `rate` Hz: call `feed(block)` for each, then `finish()`."""
        return LiveTimeline(deciding(self, false_accept, closed_set), rate, channels)

    def verify(
        self,
        name: str,
        audio: AudioInput,
        *,
        channel: int | None = None,
        false_accept: float | None = None,
        **options: Unpack[Running],
    ) -> list[Verification]:
        """For each recording, whether it is accepted as the voice of `name`."""
        with running(options, Running):
            return verify(self, name, audio, channel, false_accept)

    def enroll(
        self,
        name: str,
        audio: AudioInput,
        *,
        channel: int | None = None,
        **options: Unpack[Running],
    ) -> "Model":
        """A new model that also knows `name`, from these recordings. This one is unchanged."""
        with running(options, Running):
            return enroll(self, name, audio, channel)

    def forget(self, name: str, **options: Unpack[Running]) -> "Model":
        """A new model without `name` and their stored codes. This one is unchanged."""
        with running(options, Running):
            return forget(self, name)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model. An earlier file at `path` stays whole if this fails."""
        archive.write(path, "model", self)

    def info(self) -> dict[str, Any]:
        """What the model is, as plain data."""
        views = [term.view for term in self.scorer.terms]
        facts = {
            "task": self.task,
            "classes": list(self.classes),
            "recipe": self.recipe.name,
            "views": [
                {"name": v.name, "weight": v.share, **to_plain(self._as_fitted(v))} for v in views
            ],
            "regularisation": self.scorer.regularisation,
            "encoder": to_plain(self.extraction.encoder),
            "normalize_by": self.normalize_by,
            **asdict(self.provenance),
        }
        if self.voices:
            strangers = self.voices.strangers
            facts["voices"] = {
                "false_accept": self.voices.false_accept,
                "threshold": strangers and strangers.threshold(self.voices.false_accept),
                "can_enroll": self.voices.gallery is not None,
                "caveat": self.voices.caveat,
            }
        return facts

    def _as_fitted(self, view: FittedView) -> Kernel:
        """Its kernel, with the number of components that the frames allowed."""
        kernel: Any = next(own.kernel for own in self.recipe.views if own.name == view.name)
        if (fitted := components_of(view.coder)) < getattr(kernel, "components", 0):
            kernel = replace(kernel, components=fitted)
        return cast(Kernel, kernel)

    def __repr__(self) -> str:
        count = sum(self.provenance.recordings)
        return (
            f"<utterkin model of {self.provenance.label}: {self.recipe.name}, {count} recordings>"
        )


def load(path: str | os.PathLike[str]) -> Model:
    """Open a saved model. Nothing in the file is run."""
    return archive.read(path, "model", Model)

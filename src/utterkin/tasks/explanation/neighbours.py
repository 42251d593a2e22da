"""What a model remembers of its training recordings, to name those nearest to a new one."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from utterkin.foundations.arrays import Array, Floats, Integers, to_numpy
from utterkin.foundations.compute import on_this_machine
from utterkin.foundations.errors import RecordingError
from utterkin.frames.extraction import Batch, Rows
from utterkin.frames.frameset import audible
from utterkin.input.recording import Recording
from utterkin.kernels.sketches import (
    Sketches,
    centre_of,
    comparable,
    cosines,
    linearised,
    sketch,
)
from utterkin.learners.examples import NOBODY
from utterkin.tasks.fitting.workspace import Workspace
from utterkin.tasks.prediction import measure
from utterkin.tasks.scorer import FittedView, Scorer
from utterkin.tasks.study import Study

if TYPE_CHECKING:
    from utterkin.tasks.model import Model

MOST_NEIGHBOURS = 2000
_ROWS_AT_ONCE = 16
_NEAREST = 5


@dataclass(frozen=True)
class Neighbour:
    """A training recording, or one window of a long one."""

    path: str
    label: str
    start: float
    end: float


@dataclass(frozen=True, eq=False)
class Neighbours:
    """They depend on the views alone, so they hold when the machine is solved again."""

    centres: tuple[Floats, ...]  # of each view's linearised codes
    members: tuple[Neighbour, ...]
    sketches: Sketches

    def sketch(self, views: Sequence[FittedView], codes: Sequence[Array]) -> Sketches:
        return _sketch(views, codes, self.centres)

    def nearest(self, sketches: Sketches, weights: Floats) -> list[dict[str, Any]]:
        """The recordings nearest, on average, to the weighted windows of a new one."""
        alike = np.zeros(len(self.members))
        for own, weight in zip(sketches, weights, strict=True):
            alike += weight * cosines(own, self.sketches)
        found: dict[tuple[str, str], dict[str, Any]] = {}
        for at in np.argsort(-alike, kind="stable"):
            member = self.members[at]
            found.setdefault(
                (member.path, member.label), vars(member) | {"similarity": float(alike[at])}
            )
            if len(found) == _NEAREST:
                break
        return list(found.values())

    def adding(self, model: "Model", recordings: Sequence[Recording], label: str) -> "Neighbours":
        """With those of the recordings that can be read. The largest classes make room."""
        members, sketches = list(self.members), [self.sketches]
        measured = measure(recordings, model.extraction, _sketch_rows, model.scorer, self.centres)
        for recording, found in zip(recordings, measured, strict=True):
            if not isinstance(found, RecordingError):
                heard = audible(found[0])
                members += [_neighbour(recording, label, row) for row in found[0][heard]]
                sketches.append(np.asarray(found[1][heard], np.uint64))
        counts: Counter[str] = Counter()
        turns = []
        for member in members:
            counts[member.label] += 1
            turns.append(counts[member.label])
        grown = Neighbours(self.centres, tuple(members), np.concatenate(sketches))
        return grown._keeping(sorted(np.argsort(turns, kind="stable")[:MOST_NEIGHBOURS].tolist()))

    def without(self, label: str) -> "Neighbours":
        return self._keeping([at for at, each in enumerate(self.members) if each.label != label])

    def emptied(self) -> "Neighbours":
        """With no recording's name or sketch. The rest of an explanation stays the same."""
        return self._keeping([])

    def _keeping(self, kept: list[int]) -> "Neighbours":
        members = tuple(self.members[at] for at in kept)
        return replace(self, members=members, sketches=self.sketches[kept])


def neighbours_of(study: Study, work: Workspace, scorer: Scorer) -> Neighbours:
    """Of a sample of the training rows that is spread evenly over the classes."""
    examples, rng = work.examples, np.random.default_rng(work.seed)
    named = np.flatnonzero((examples.copies == 0) & (examples.labels != NOBODY))
    kept = named[examples[named].sample(MOST_NEIGHBOURS, rng)]
    views = [term.view for term in scorer.terms]
    codes = [to_numpy(work.codes(view, kept)) for view in views]
    centres = tuple(centre_of(_vectors(view, own)) for view, own in zip(views, codes, strict=True))
    parts = (
        [own[at : at + _ROWS_AT_ONCE] for own in codes] for at in range(0, len(kept), _ROWS_AT_ONCE)
    )
    sketches = on_this_machine().map(lambda part: _sketch(views, part, centres), parts)
    members = []
    for row in work.frames.rows[work.rows[kept]]:
        owner = row["owner"]
        label = study.classes[study.labels[owner]] if study.values is None else study.values[owner]
        text = label if isinstance(label, str) else f"{label:.6g}"
        members.append(_neighbour(study.recordings[owner], text, row))
    return Neighbours(centres, tuple(members), np.concatenate(list(sketches)))


def _neighbour(recording: Recording, label: str, row: Rows) -> Neighbour:
    start = (recording.start or 0.0) + float(row["start_s"])
    return Neighbour(
        recording.name, label, round(start, 3), round(start + float(row["seconds"]), 3)
    )


def _vectors(view: FittedView, codes: Array) -> Floats:
    return linearised(view.coder.comparison, comparable(view.coder, codes))


def _sketch(
    views: Sequence[FittedView], codes: Sequence[Array], centres: Sequence[Floats]
) -> Sketches:
    each = zip(views, codes, centres, strict=True)
    centred = [_vectors(view, own) - centre for view, own, centre in each]
    return sketch(centred, [view.share for view in views])


def _sketch_rows(batch: Batch, rows: Integers, scorer: Scorer, centres: Sequence[Floats]) -> Array:
    views = [term.view for term in scorer.terms]
    return _sketch(views, [view.encode(batch, rows) for view in views], centres)

"""A second look at an evaluation's recordings: where they lie in kernel space, and their faults.

Both read the audio again when first asked, after every figure is settled, so they change none.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from utterkin.foundations.arrays import Floats, Integers, to_numpy
from utterkin.foundations.places.placement import running_on
from utterkin.frames.cache import open_cache
from utterkin.frames.extraction import Extraction
from utterkin.frames.frameset import audible, frameset
from utterkin.input.corpora.listing import Listing
from utterkin.tasks.scorer import FittedView, kernel_of
from utterkin.tasks.study import Study

if TYPE_CHECKING:
    from utterkin.tasks.checking import Findings

_MOST_MAPPED = 400
_LEAST_MAPPED = 3


@dataclass(frozen=True, eq=False)
class KernelMap:
    """Kernel PCA of a sample of the recordings."""

    members: Integers  # positions among the evaluation's recordings
    points: Floats  # (members, 2)
    explained: Floats  # each axis's share of the variance


@dataclass(frozen=True, eq=False)
class Hindsight:
    """What an evaluation keeps for that look: one fold's fitted views, and no frames."""

    study: Study
    owners: Integers  # the study's number for each of the evaluation's recordings
    mappable: Integers  # positions among those
    views: tuple[FittedView, ...]
    plan: Extraction
    training_rows: int  # in the largest fold, with windows and degraded copies
    seed: int
    cache: bool
    jobs: int | None
    device: str | None

    @cached_property
    def map(self) -> KernelMap | None:
        """None if too few of the recordings can still be read."""
        members = np.sort(
            np.random.default_rng(self.seed).permutation(self.mappable)[:_MOST_MAPPED]
        )
        recordings = [self.study.recordings[at] for at in self.owners[members]]
        with running_on(self.jobs, self.device):
            cache = open_cache() if self.cache else None
            frames = frameset(recordings, self.plan, cache, range(len(recordings)))
            if len(recordings) - len(frames.failures) < _LEAST_MAPPED:
                return None
            # A recording that is scored in windows is placed by its middle one.
            heard = np.flatnonzero(audible(frames.rows))
            heard = heard[np.argsort(frames.rows["owner"][heard], kind="stable")]
            _, first, counts = np.unique(
                frames.rows["owner"][heard], return_index=True, return_counts=True
            )
            rows = np.sort(heard[first + counts // 2])
            codes = [view.prepared.codes(view.coder, frames, rows) for view in self.views]
            kernel = kernel_of(self.views, codes)
            # A kernel for each class is averaged over the classes.
            square = to_numpy(kernel).reshape(-1, len(rows), len(rows)).mean(0, dtype=np.float64)
            return KernelMap(members[frames.rows["owner"][rows]], *principal_plane(square))

    @cached_property
    def findings(self) -> "Findings":
        """Of the training and test recordings together, so that a sound in both is found."""
        from utterkin.tasks.checking import check  # slow to import, and seldom wanted

        study, count = self.study, self.study.tested.stop
        label, group = study.corpus.label_column or "label", study.corpus.group_column
        if study.values is None:
            columns = {label: tuple(study.classes[at] for at in study.labels[:count])}
        else:
            columns = {label: tuple(map(str, study.values.tolist()))}
        if group and group != label:
            columns[group] = study.group_names[:count]
        return check(
            Listing(study.recordings[:count], columns),
            label=label,
            group=group or "none",
            regress=study.values is not None,
            jobs=self.jobs,
        )


def principal_plane(kernel: Floats) -> tuple[Floats, Floats]:
    """Coordinates on a Gram matrix's two leading axes, and each axis's share of the variance."""
    means = kernel.mean(axis=0)
    values, vectors = np.linalg.eigh(kernel - means - means[:, None] + means.mean())
    values = np.maximum(values, 0)
    leading, axes = values[:-3:-1], vectors[:, :-3:-1]
    # An eigenvector's sign is arbitrary, and would flip the map from one machine to another.
    signs = np.sign(axes[np.abs(axes).argmax(axis=0), [0, 1]])
    return axes * signs * np.sqrt(leading), leading / max(values.sum(), 1e-300)

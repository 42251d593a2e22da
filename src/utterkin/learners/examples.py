"""What a learner knows of its training rows, apart from the kernel between them."""

from dataclasses import dataclass, fields, replace
from functools import cached_property

import numpy as np

from utterkin.foundations.arrays import Floats, Integers, Mask, indices_by

NOBODY = -1  # the label of a row that belongs to no class, such as a background voice
ALWAYS_TRAINED = -1  # the fold of a row that is never held out


@dataclass(frozen=True, eq=False)
class Examples:
    labels: Integers  # classes from 0; all 0 where there are `values` to regress on
    groups: Integers  # rows that are held out together
    recordings: Integers
    copies: Integers  # 0 for the recording itself, from 1 for its degraded copies
    values: Floats | None = None

    def __len__(self) -> int:
        return len(self.labels)

    def __getitem__(self, rows: Integers | Mask) -> "Examples":
        columns = {field.name: getattr(self, field.name) for field in fields(self)}
        return Examples(**{name: None if c is None else c[rows] for name, c in columns.items()})  # type: ignore[arg-type]

    @property
    def outputs(self) -> int:
        return int(self.labels.max()) + 1

    @property
    def persons(self) -> Integers:
        """Who speaks in each row: its class or, for a background voice, its group."""
        return np.where(self.labels == NOBODY, self.outputs + self.groups, self.labels)

    def targets(self, rows: Integers | slice = slice(None)) -> Floats:
        """±1 for each class against the rest, or the one column of values."""
        if self.values is not None:
            return self.values[rows, None]
        return np.where(self.labels[rows, None] == np.arange(self.outputs), 1.0, -1.0)

    def recordings_of_each(self) -> tuple[int, ...]:
        labels = self.labels[np.unique(self.recordings, return_index=True)[1]]
        return tuple(np.bincount(labels[labels != NOBODY]).tolist())

    def weights(self, copy_weight: float = 1.0) -> Floats:
        """Each class weighs the same, and the average original weighs 1."""
        original = self.copies == 0
        sizes = np.bincount(self.labels[original] - NOBODY)[self.labels - NOBODY]
        named = self.labels != NOBODY
        even = np.sum(original & named) / len(np.unique(self.labels[named]))
        return np.where(named, even / sizes, 1.0) * np.where(original, 1.0, copy_weight)

    @cached_property
    def judged(self) -> Mask:
        """Rows whose class is still there to be learned when their group is held out."""
        pairs = np.unique(np.stack([self.labels - NOBODY, self.groups]), axis=1)
        groups_of_class = np.bincount(pairs[0])[self.labels - NOBODY]
        return np.asarray((groups_of_class > 1) & (self.labels != NOBODY))

    def judgeable(self, twins: Integers) -> "Examples":
        """Where no group can be held out, as with one speaker, each set of `twins` is a group."""
        if self.judged.any():
            return self
        return replace(self, groups=np.where(self.labels == NOBODY, self.groups, twins))

    def sample(self, most: int, rng: np.random.Generator, *, per_class: int = 1) -> Integers:
        """At most `most` ascending rows: originals before copies, spread evenly over classes.

        If classes are too many to get `per_class` rows each, some are left out.
        """
        members = indices_by(self.labels)
        chosen = rng.permutation(len(members))[: max(2, most // per_class)]
        turn = np.full(len(self), np.inf)
        for rows in (members[c] for c in chosen):
            turn[rows] = rng.permutation(len(rows)) + self.copies[rows] * len(self)
        return np.sort(np.argsort(turn, kind="stable")[: min(most, np.isfinite(turn).sum())])

    def renumbered(self) -> "Examples":
        """With the classes that are present numbered from 0."""
        present = np.unique(self.labels[self.labels != NOBODY])
        labels = np.where(self.labels == NOBODY, NOBODY, np.searchsorted(present, self.labels))
        return replace(self, labels=labels)

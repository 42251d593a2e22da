"""What kernels are fitted to: one kind of frames of the training rows, and their vocabularies.

Vocabularies are remembered, so every kernel and recipe that is given the same material shares them.
"""

import operator
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import reduce
from typing import Annotated, Any, TypeVar

import numpy as np

from utterkin.foundations.arrays import Array, Floats, Integers, namespace, to_numpy
from utterkin.foundations.compute import current
from utterkin.foundations.values import Between
from utterkin.frames.extraction import Batch
from utterkin.frames.features import Features, Scaler
from utterkin.frames.frameset import FrameSet
from utterkin.frames.sequences import Sequences
from utterkin.kernels.base import Coder, whole_statistics
from utterkin.kernels.packing import is_packed
from utterkin.vocabularies.codebook import Codebook, fit_codebook
from utterkin.vocabularies.mixture import Mixture, adapted_means, fit_mixture
from utterkin.vocabularies.sample import Sample
from utterkin.vocabularies.statistics import Statistics

Result = TypeVar("Result")

_LEAST_SAMPLE = 16384
_MOST_SAMPLE = 2**22
_FRAMES_A_COMPONENT = 20  # with fewer, a vocabulary is made smaller
_LEAST_ROWS = 128
_SAMPLE_SPREAD = 3  # frames looked at for each one kept, so that many rows have a say


@dataclass(frozen=True)
class Effort:
    """How hard vocabularies are fitted."""

    steps: Annotated[int, Between(0, 1000)] = 3
    frames_per_component: Annotated[int, Between(20, 100_000)] = 80


@dataclass(frozen=True, eq=False)
class ScaledFeatures:
    """A view's frames, shifted and scaled as on the training rows."""

    features: Features
    scaler: Scaler | None

    def of(self, batch: Batch, rows: Integers) -> Sequences:
        made = self.features.of(batch.streams, rows, self.scaler)
        return Sequences(current().put(made.frames), made.offsets)

    def codes(self, coder: Coder, frames: FrameSet, rows: Integers, compact: bool = False) -> Array:
        out, at = None, 0
        for part in frames.map(_compact_codes if compact else encode, rows, self, coder):
            if out is None:
                shape = (len(rows), *part.shape[1:])
                out = namespace(part).empty(shape, dtype=part.dtype, device=part.device)
            # NumPy copies records field by field, slowly and under the interpreter lock.
            kind = np.uint8 if is_packed(part) else part.dtype
            out[at : at + len(part)].view(kind)[...] = part.view(kind)
            at += len(part)
        return out


def encode(batch: Batch, rows: Integers, prepared: ScaledFeatures, coder: Coder) -> Array:
    return coder.encode(prepared.of(batch, rows))


def _compact_codes(batch: Batch, rows: Integers, prepared: ScaledFeatures, coder: Coder) -> Array:
    return coder.comparison.compact(encode(batch, rows, prepared, coder))


@dataclass(frozen=True, eq=False)
class Material:
    frames: FrameSet
    rows: Integers
    labels: Integers  # of the rows, from 0; only kernels that declare `uses_labels` read them
    features: Features
    effort: Effort
    seed: int
    parent: "Material | None" = None
    _memo: dict[Any, Any] = field(default_factory=dict, init=False)

    @property
    def prepared(self) -> ScaledFeatures:
        if self.parent:
            return self.parent.prepared
        if self.features.front_ends == ("encoder",):
            return ScaledFeatures(self.features, None)
        scaler = self._once("scaler", lambda: self.features.scaler(self._draw(_LEAST_SAMPLE)))
        return ScaledFeatures(self.features, scaler)

    def classes(self) -> list["Material"]:
        """The material of each class, on the same scale as ours."""
        members = (self.labels == label for label in range(self.labels.max() + 1))
        return [
            replace(self, rows=self.rows[m], labels=self.labels[m], parent=self) for m in members
        ]

    def sample(self, components: int) -> Sample:
        """Enough random frames to fit that many components."""
        size = int(
            np.clip(components * self.effort.frames_per_component, _LEAST_SAMPLE, _MOST_SAMPLE)
        )
        scaler = self.prepared.scaler
        assert scaler is not None
        return self._once(
            ("sample", size), lambda: Sample.of((self._draw(size) - scaler.mean) * scaler.scale)
        )

    def affordable(self, components: int) -> int:
        return max(1, min(components, len(self.sample(components).frames) // _FRAMES_A_COMPONENT))

    def codebook(self, components: int) -> Codebook:
        return self._vocabulary(fit_codebook, components)

    def mixture(self, components: int) -> Mixture:
        return self._vocabulary(fit_mixture, components)

    def adapted(self, prior: Mixture, relevance: float) -> Mixture:
        """`prior` with its means adapted to all of our frames."""
        parts = self.frames.map(_pooled, self.rows, self.prepared, prior)
        found = Statistics(reduce(operator.add, parts), 0.0)
        return replace(prior, means=adapted_means(prior, found, relevance))

    def some_codes(self, coder: Coder, most: int = 512) -> Floats:
        """The codes of a sample of the rows, for a kernel that scales itself on them."""
        chosen = np.random.default_rng(self.seed).permutation(self.rows)[:most]
        return to_numpy(self.prepared.codes(coder, self.frames, np.sort(chosen)))

    def _vocabulary(self, fit: Callable[[Sample, int, int], Result], components: int) -> Result:
        return self._once(
            (fit, components),
            lambda: fit(self.sample(components), self.affordable(components), self.effort.steps),
        )

    def _once(self, key: Any, make: Callable[[], Result]) -> Result:
        if key not in self._memo:
            self._memo[key] = make()
        made: Result = self._memo[key]
        return made

    def _draw(self, size: int) -> Floats:
        """About `size` unscaled frames in random order, or all if there are no more."""

        def draw() -> Floats:
            rng = np.random.default_rng([self.seed, size])
            order = rng.permutation(self.rows)
            reached = np.cumsum(self.frames.rows["frames"][order])
            enough = int(np.searchsorted(reached, _SAMPLE_SPREAD * size)) + 1
            count = min(max(enough, _LEAST_ROWS), len(order))
            share = size / reached[count - 1]
            parts = self.frames.map(
                _thinned, np.sort(order[:count]), self.features, share, self.seed
            )
            frames = np.concatenate(list(parts))
            return frames.take(rng.permutation(len(frames)), axis=0)

        return self._once(("draw", size), draw)


def _thinned(batch: Batch, rows: Integers, features: Features, share: float, seed: int) -> Floats:
    frames: Floats = features.of(batch.streams, rows).frames
    rng = np.random.default_rng([seed, batch.rows["content"][rows[0]]])
    return frames.take(rng.permutation(len(frames))[: int(np.ceil(share * len(frames)))], axis=0)


def _pooled(batch: Batch, rows: Integers, prepared: ScaledFeatures, mixture: Mixture) -> Floats:
    found = whole_statistics(mixture, prepared.of(batch, rows))
    pooled: Floats = to_numpy(found.moments).sum(axis=0, dtype=np.float64)
    return pooled

"""A Gaussian mixture with diagonal covariances: EM and MAP adaptation."""

from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar

import numpy as np

from utterkin.foundations.arrays import Array, Floats, like
from utterkin.vocabularies.base import Vocabulary
from utterkin.vocabularies.codebook import fit_codebook
from utterkin.vocabularies.sample import Sample
from utterkin.vocabularies.statistics import Statistics

_KMEANS_STEPS = 2
_CONVERGED_NATS = 1e-3  # a frame


@dataclass(frozen=True, eq=False)
class Mixture(Vocabulary):
    kind: ClassVar[str] = "mixture"
    hard: ClassVar[bool] = False
    weights: Floats  # (components,)
    means: Floats  # (components, features)
    variances: Floats

    @cached_property
    def table(self) -> Floats:
        """log w N(x; μ, v) = [x², x, 1] @ table."""
        precisions = 1 / self.variances
        spread = np.log(2 * np.pi * self.variances) + self.means**2 * precisions
        constants = np.log(self.weights) - 0.5 * spread.sum(axis=1)
        return np.vstack([-0.5 * precisions.T, (self.means * precisions).T, constants])


def fit_mixture(sample: Sample, components: int, steps: int) -> Mixture:
    """K-means for a start, then at most `steps` of EM."""
    codebook = fit_codebook(sample, components, _KMEANS_STEPS)
    centres, floor = codebook.centres, sample.variance_floor
    broad = Mixture(np.ones(len(centres)), centres, np.broadcast_to(100 * floor, centres.shape))
    return refine(maximise(sample.statistics(codebook), broad, floor), sample, steps)


def refine(mixture: Mixture, sample: Sample, steps: int) -> Mixture:
    """EM steps, stopping early if the likelihood has settled."""
    previous = -np.inf
    for _ in range(steps):
        found = sample.statistics(mixture)
        mixture = maximise(found, mixture, sample.variance_floor)
        if found.log_likelihood - previous < _CONVERGED_NATS * len(sample.frames):
            break
        previous = found.log_likelihood
    return mixture


def maximise(found: Statistics, old: Mixture, floor: Floats) -> Mixture:
    """The M-step. A component with under two frames has no variance, and keeps its old shape."""
    counts = np.maximum(found.counts, 1e-10 * found.counts.sum())
    means = found.sums / counts[:, None]
    variances = np.maximum(found.squares / counts[:, None] - means**2, floor)
    used = counts[:, None] >= 2
    return Mixture(
        counts / counts.sum(),
        np.where(used, means, old.means),
        np.where(used, variances, old.variances),
    )


def adapted_means(prior: Mixture, found: Statistics, relevance: float) -> Array:
    """MAP: μ̂ = (f + r μ) / (n + r)."""
    sums = found.sums
    return (sums + like(sums, relevance * prior.means)) / (found.counts[..., None] + relevance)


def adapted_variances(prior: Mixture, found: Statistics, relevance: float) -> Array:
    """MAP: v̂ = (s + r (v + μ²)) / (n + r) − μ̂²."""
    squares = found.squares + like(found.squares, relevance * (prior.variances + prior.means**2))
    means = adapted_means(prior, found, relevance)
    return squares / (found.counts[..., None] + relevance) - means * means

"""Slow, obvious forms of the mixture's formulas, in double precision."""

import numpy as np
from scipy.special import softmax
from scipy.stats import norm
from sklearn.mixture import GaussianMixture

from utterkin.vocabularies.mixture import Mixture


def random_mixture(components=5, width=3, seed=0):
    rng = np.random.default_rng(seed)
    shape = (components, width)
    weights = rng.dirichlet(np.full(components, 5.0))
    return Mixture(weights, rng.normal(0, 1.5, shape), rng.uniform(0.5, 2, shape))


def drawn_from(mixture, count, seed=0):
    rng = np.random.default_rng(seed)
    picks = rng.choice(len(mixture.weights), count, p=mixture.weights)
    return rng.normal(mixture.means[picks], np.sqrt(mixture.variances[picks]))


def log_scores(mixture, frames):
    densities = norm.logpdf(frames[:, None].astype(float), mixture.means, mixture.variances**0.5)
    return np.log(mixture.weights) + densities.sum(axis=2)


def shares(mixture, frames):
    return softmax(log_scores(mixture, frames), axis=1)


def in_scikit_learn(mixture):
    """A fitted GaussianMixture with the same parameters."""
    model = GaussianMixture(len(mixture.weights), covariance_type="diag")
    model.weights_, model.means_ = mixture.weights, mixture.means
    model.covariances_, model.precisions_cholesky_ = mixture.variances, mixture.variances**-0.5
    return model

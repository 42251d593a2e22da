"""The kernels and features that the default recipe adds to the paper's."""

import numpy as np
import pytest
from scipy.linalg import logm
from scipy.special import softmax
from scipy.stats import norm
from sklearn.metrics.pairwise import cosine_similarity, rbf_kernel
from sklearn.preprocessing import StandardScaler
from small_sequences import centred, kernel, labelled, material_of, stacked

from utterkin.frames.features import Features, Scaler
from utterkin.frames.sequences import Sequences
from utterkin.kernels import Covariance, Fisher, Functionals
from utterkin.kernels.fisher import FisherCoder
from utterkin.kernels.summaries import LayersCoder


def test_covariance_is_the_cosine_of_centred_matrix_logarithms():
    arrays, labels = labelled()
    material = material_of(arrays, labels)
    arrays = centred(material, arrays)
    spread = np.concatenate(arrays).std(axis=0)
    padded = [np.column_stack([x / spread, np.ones(len(x))]) for x in arrays]
    logs = np.array([logm(z.T @ z / len(z) + 0.05 * np.eye(5)).ravel() for z in padded])
    expected = cosine_similarity(logs - logs.mean(axis=0))
    assert kernel(Covariance().fit(material), *arrays) == pytest.approx(expected, abs=1e-4)


def test_wide_frames_give_a_covariance_code_of_bounded_length():
    arrays, labels = labelled(width=200)
    codes = Covariance().fit(material_of(arrays, labels)).encode(stacked(arrays[0], arrays[1][:1]))
    assert codes.shape == (2, 65 * 66 // 2)
    assert np.linalg.norm(codes, axis=1) == pytest.approx(1)


def test_softness_is_a_temperature_on_the_responsibilities():
    arrays, labels = labelled()
    material = material_of(arrays, labels)
    mixture, x = Fisher(3).fit(material).mixture, centred(material, arrays)[0]
    deviations = np.sqrt(mixture.variances)
    joint = norm.logpdf(x[:, None], mixture.means, deviations).sum(axis=2) + np.log(mixture.weights)
    shares = softmax(joint / 2.5, axis=1)[..., None]
    by_means = (shares * (x[:, None] - mixture.means) / deviations).mean(axis=0)
    found = FisherCoder(mixture, np.ones(1), softness=2.5).encode(stacked(x))[0, 3:15]
    assert found == pytest.approx((by_means / np.sqrt(mixture.weights[:, None])).ravel())


def test_functionals_are_a_gaussian_kernel_on_standardised_summaries():
    arrays, labels = labelled()
    material = material_of(arrays, labels)
    arrays = centred(material, arrays)
    ranks = [5, 25, 50, 75, 95]
    summaries = [
        [
            *x.mean(0),
            *x.std(0),
            *np.percentile(x, ranks, 0, method="nearest").ravel(),
            np.log(len(x)),
        ]
        for x in arrays
    ]
    expected = rbf_kernel(StandardScaler().fit_transform(summaries), gamma=1 / (2 * 29))
    assert kernel(Functionals().fit(material), *arrays) == pytest.approx(expected, abs=1e-4)


def test_layers_are_a_mean_of_cosine_kernels():
    layers = np.random.default_rng(0).normal(3, 2, (9, 4, 6))
    coder = LayersCoder(0.5, 1.0, Scaler.fit(layers[:, 2:].reshape(9, -1)))
    each = [cosine_similarity(StandardScaler().fit_transform(layers[:, at])) for at in (2, 3)]
    assert kernel(coder, *layers) == pytest.approx(np.mean(each, axis=0), abs=1e-5)


def test_time_runs_evenly_through_each_recording():
    streams = {"given": Sequences.stack([np.zeros((n, 1)) for n in (4, 1, 1000)])}
    short, single, long = Features(("given",), deltas=0, time=2.0).of(streams, np.arange(3))
    assert short[:, 1] == pytest.approx(2 * np.sqrt(12) * np.array([-3, -1, 1, 3]) / 8)
    assert single[0, 1] == 0
    assert long[:, 1].std() == pytest.approx(2, rel=1e-4)


def test_cepstra_share_one_scale_and_prosody_has_one_a_column():
    spreads = np.arange(1.0, 18)
    frames = np.random.default_rng(0).normal(0, spreads, (20_000, 17)).astype(np.float32)
    scale = Features(("cepstra", "prosody"), deltas=0, standardise=True).scaler(frames).scale
    assert scale[:13] == pytest.approx(1 / np.sqrt(np.mean(spreads[:13] ** 2)), rel=0.02)
    assert scale[13:] == pytest.approx(1 / spreads[13:], rel=0.02)

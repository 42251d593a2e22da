from itertools import pairwise

import librosa
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.preprocessing import StandardScaler

from utterkin.foundations.errors import UsageError
from utterkin.frames.features import Features, Scaler
from utterkin.frames.sequences import Sequences

lengths = st.lists(st.integers(1, 40), min_size=1, max_size=5)


def statics(lengths, width=3, seed=0):
    rng = np.random.default_rng(seed)
    return Sequences.stack([rng.normal(2, 3, (length, width)) for length in lengths])


def with_deltas(frames, orders):
    parts = [frames.astype(float)]
    for _ in range(orders):
        parts.append(librosa.feature.delta(parts[-1], width=5, mode="nearest", axis=0))
    return np.hstack(parts)


@given(lengths, st.integers(1, 13), st.integers(0, 2), st.booleans())
def test_deltas_equal_librosas(lengths, width, orders, centre):
    stream = statics(lengths, width)
    features = Features(deltas=orders, centre=("mfcc",) if centre else ())
    made = features.of({"mfcc": stream}, np.arange(len(lengths)))
    for ours, frames in zip(made, stream, strict=True):
        theirs = with_deltas(frames, orders)
        assert_allclose(ours, theirs - centre * theirs.mean(axis=0), atol=1e-5)


def test_one_frame_has_deltas_of_zero():
    stream = statics([1])
    made = Features().of({"mfcc": stream}, np.array([0])).frames
    assert_array_equal(made, np.pad(stream.frames, ((0, 0), (0, 6))))


@given(lengths, st.sampled_from([None, 15.0]))
def test_a_row_does_not_depend_on_its_neighbours(lengths, range_db):
    streams, features = {"mfcc": statics(lengths)}, Features(centre=("mfcc",), range_db=range_db)
    for row, together in enumerate(features.of(streams, np.arange(len(lengths)))):
        assert_array_equal(features.of(streams, np.array([row])).frames, together)


@given(lengths, st.floats(1, 40))
def test_quiet_frames_go_after_the_deltas_and_before_the_mean(lengths, range_db):
    stream = statics(lengths)
    features = Features(centre=("mfcc",), range_db=range_db)
    made = features.of({"mfcc": stream}, np.arange(len(lengths)))
    for ours, frames in zip(made, stream, strict=True):
        decibels = 10 * np.log10(np.exp(frames[:, -1].astype(float)))
        kept = with_deltas(frames, 2)[decibels >= decibels.max() - range_db]
        assert_allclose(ours, kept - kept.mean(axis=0), atol=1e-5)


def test_front_ends_lie_side_by_side_each_with_its_own_centring():
    streams = {"mfcc": statics([20], 3), "prosody": statics([20], 2, seed=1)}
    features = Features(("mfcc", "prosody"), deltas=1, centre=("prosody",))
    first, second = (with_deltas(stream.frames, 1) for stream in streams.values())
    expected = np.hstack([first, second - second.mean(axis=0)])
    assert_allclose(features.of(streams, np.array([0])).frames, expected, atol=1e-5)


def scaled(features, streams):
    """The frames before and after scaling."""
    plain = features.of(streams, np.arange(2)).frames
    return plain, features.of(streams, np.arange(2), features.scaler(plain)).frames


@pytest.mark.parametrize("standardise", [False, True])
def test_scaling_equals_scikit_learns(standardise):
    plain, found = scaled(
        Features(("given",), standardise=standardise), {"given": statics([30, 50])}
    )
    assert_allclose(found, StandardScaler(with_std=standardise).fit_transform(plain), atol=1e-5)


def test_cepstra_share_one_scale_and_other_features_have_their_own():
    streams = {"mfcc": statics([30, 50], 13), "prosody": statics([30, 50], 4)}
    plain, found = scaled(Features(("mfcc", "prosody"), standardise=True), streams)
    variances = plain[:, :39].var(axis=0)
    assert_allclose(found.var(axis=0), [*variances / variances.mean(), *[1] * 12], rtol=1e-4)


def test_relative_time_runs_evenly_through_each_sequence_and_is_not_rescaled():
    features = Features(("given",), standardise=True, time=3.0)
    time = scaled(features, {"given": statics([1, 200])})[1][:, -1]
    assert time[0] == 0
    assert_allclose(time[1:], np.linspace(-1, 1, 200) * time[-1], atol=1e-5)
    assert time[1:].std() == pytest.approx(3, rel=1e-3)


@pytest.mark.parametrize("value", [0.0, 0.1, -23.03, 1e6])
def test_a_constant_column_is_not_scaled(value):
    assert Scaler.fit(np.full((1000, 1), value, np.float32)).scale == 1


def test_a_scaler_of_another_width_is_refused():
    with pytest.raises(ValueError, match="another width"):
        Features().of({"mfcc": statics([5])}, np.array([0]), Scaler.fit(np.ones((2, 4))))


@pytest.mark.parametrize(
    "settings",
    [
        {"front_ends": ()},
        {"front_ends": ("mfcc", "encoder")},
        {"front_ends": ("given",), "range_db": 30},
    ],
)
def test_impossible_features_are_refused(settings):
    with pytest.raises(UsageError, match=r"front_ends|side by side"):
        Features(**settings)


@given(lengths)
def test_the_cuts_of_each_level_nest_in_the_next(lengths):
    stream = statics(lengths)
    for coarse, fine in pairwise(stream.cuts(2**level) for level in range(5)):
        assert_array_equal(fine[:, ::2], coarse)
    assert_array_equal(np.diff(stream.cuts(16)).sum(axis=1), lengths)

"""What holds for all ten systems of the paper, and for their per-class forms."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose, assert_array_equal
from small_sequences import centred, labelled, manifest, material_of, stacked

import utterkin
from utterkin.frames.sequences import Sequences
from utterkin.kernels.comparisons import gram
from utterkin.sklearn import SequenceClassifier
from utterkin.tasks.catalogue import NAMED, PAPER


def per_class(recipe):
    view = replace(recipe.views[0], kernel=replace(recipe.views[0].kernel, per_class=True))
    return replace(recipe, name=f"{recipe.name}-per-class", views=(view,))


RECIPES = [
    recipe.with_settings(components=8)
    for recipe in (*PAPER, per_class(NAMED["fisher"]), per_class(NAMED["psk"]))
]
ARRAYS, LABELS = labelled()

pytestmark = [
    pytest.mark.parametrize("recipe", RECIPES, ids=lambda recipe: recipe.name),
    pytest.mark.filterwarnings("error"),
]


@cache
def fitted(recipe):
    material = material_of(ARRAYS, LABELS)
    return recipe.views[0].kernel.fit(material), centred(material, ARRAYS)


def test_the_gram_is_symmetric_and_positive_semi_definite(recipe):
    coder, arrays = fitted(recipe)
    codes = coder.encode(stacked(*arrays, arrays[0], arrays[1][:1], arrays[2][:2]))
    whole = coder.comparison.tile(codes, codes)
    assert_allclose(whole, whole.mT, rtol=1e-10, atol=1e-12)
    assert_allclose(gram(coder.comparison, codes), whole, rtol=1e-10, atol=1e-12)
    eigenvalues = np.linalg.eigvalsh(whole)
    assert eigenvalues.min() >= -1e-9 * eigenvalues.max()


def test_single_precision_and_pytorch_agree_with_double(recipe):
    coder, arrays = fitted(recipe)
    exact, single = coder.encode(stacked(*arrays)), stacked(*arrays, dtype=np.float32)
    for sequences in (single, Sequences(torch.asarray(single.frames), single.offsets)):
        codes = np.asarray(coder.encode(sequences))
        assert codes.dtype == np.float32
        assert_allclose(codes, exact, atol=1e-3 * np.abs(exact).max())


@pytest.mark.parametrize("value", [0.0, 0.5, 1e4])
def test_one_frame_gives_a_finite_kernel(recipe, value):
    coder, arrays = fitted(recipe)
    codes = coder.encode(stacked(np.full((1, 4), value), arrays[0], dtype=np.float32))
    assert np.isfinite(codes).all()
    assert np.isfinite(gram(coder.comparison, codes)).all()


def test_a_code_does_not_depend_on_its_batch(recipe):
    coder, arrays = fitted(recipe)
    together = coder.encode(stacked(*arrays, dtype=np.float32))
    for at in (0, 7, 35):
        assert_array_equal(coder.encode(stacked(arrays[at], dtype=np.float32))[0], together[at])


def test_the_order_of_frames_matters_to_a_segment_pyramid_alone(recipe):
    def is_blind_to_order(recipe):
        coder, arrays = fitted(recipe)
        shuffled = np.random.default_rng(0).permutation(arrays[0])
        return np.allclose(*coder.encode(stacked(arrays[0], shuffled)))

    if recipe.setting("levels"):
        assert not is_blind_to_order(recipe)
        recipe = recipe.with_settings(levels=1)
    assert is_blind_to_order(recipe)


def test_only_training_rows_are_fitted_to(recipe):
    rows, codes = np.arange(24), []
    for rest in (ARRAYS[24:], [array + 100 for array in ARRAYS[24:]]):
        material = material_of(ARRAYS[:24] + rest, LABELS, rows)
        coder = recipe.views[0].kernel.fit(material)
        codes.append(material.prepared.codes(coder, material.frames, rows))
    assert_array_equal(*codes)


def test_a_kernel_reads_labels_only_if_it_says_so(recipe):
    coder, arrays = fitted(recipe)
    relabelled = recipe.views[0].kernel.fit(material_of(ARRAYS, np.sort(LABELS)))
    codes = (each.encode(stacked(*arrays)) for each in (coder, relabelled))
    assert np.array_equal(*codes) != recipe.uses_labels


def test_a_saved_model_learns_and_predicts_the_same(recipe, tmp_path):
    model = utterkin.train(manifest(tmp_path, ARRAYS, LABELS), recipe=recipe, jobs=1)
    model.save(tmp_path / "model")
    (new := tmp_path / "new").mkdir()
    arrays, labels = labelled(18, seed=1)
    unseen, loaded = manifest(new, arrays, labels), utterkin.load(tmp_path / "model")
    answers = model.predict(unseen, jobs=1)
    assert np.mean([a.label == f"class{b}" for a, b in zip(answers, labels, strict=True)]) > 0.8
    assert loaded.predict(unseen, jobs=2) == answers
    assert loaded.predict(new / "5.npy")[0].probabilities == answers[5].probabilities


@pytest.mark.parametrize(
    "arrays",
    [
        [np.array([[0.0]]), np.array([[1.0]])],
        [np.ones((length, 2)) for length in (1, 30, 45, 50)],
        [np.pad(array, ((0, 0), (0, 1))) for array in ARRAYS[:4]],
        [1e9 * array for array in ARRAYS[:4]],
        [1e-20 * array for array in ARRAYS[:4]],
    ],
    ids=["one frame a class", "all alike", "a constant feature", "huge", "tiny"],
)
def test_degenerate_data_gives_probabilities(recipe, arrays):
    classifier = SequenceClassifier(recipe, jobs=1).fit(arrays, np.arange(len(arrays)) % 2)
    assert_allclose(classifier.predict_proba(arrays).sum(axis=1), 1)

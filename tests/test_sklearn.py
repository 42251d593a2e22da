import enum
import pickle

import joblib
import numpy as np
import pandas as pd
import pytest
import sklearn
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import expit, softmax
from sklearn.base import clone, is_classifier
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import ColumnTransformer
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV, GroupKFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC, LinearSVC
from sklearn.utils import estimator_checks, get_tags
from small_sequences import labelled, manifest

import utterkin
import utterkin.sklearn
from utterkin.sklearn import SequenceClassifier, SequenceEncoder, SequenceKernel

X, Y = labelled()
NEW, NEW_Y = labelled(18, seed=1)
GROUPS = np.arange(36) // 6
Vowel = enum.Enum("Vowel", "A E I")

pytestmark = pytest.mark.filterwarnings("error")
every_estimator = pytest.mark.parametrize(
    "estimator",
    [
        kind("gmm-slpmk", components=4, jobs=1)
        for kind in (SequenceClassifier, SequenceEncoder, SequenceKernel)
    ],
    ids=lambda estimator: type(estimator).__name__,
)


@pytest.fixture(autouse=True)
def nothing_is_said(caplog, capsys):
    yield
    assert not caplog.get_records("call") and capsys.readouterr() == ("", "")


def small():
    return SequenceClassifier("fisher", components=2, jobs=1)


def output(estimator, sequences):
    return (estimator.predict_proba if is_classifier(estimator) else estimator.transform)(sequences)


@every_estimator
def test_the_estimator_contract(estimator):
    for check in (
        estimator_checks.check_no_attributes_set_in_init,
        estimator_checks.check_parameters_default_constructible,
        estimator_checks.check_get_params_invariance,
        estimator_checks.check_set_params,
    ):
        check(type(estimator).__name__, estimator)
    fresh = clone(estimator)
    with pytest.raises(NotFittedError):
        output(fresh, NEW)
    assert fresh.fit(X, Y) is fresh
    assert fresh.get_params() == estimator.get_params() and fresh.n_features_in_ == 4


@every_estimator
def test_a_refit_a_pickle_and_a_subset_give_the_same(estimator, tmp_path):
    fitted = clone(estimator).fit(X, Y)
    expected = output(fitted, NEW)
    joblib.dump(fitted, tmp_path / "estimator")
    for other in (
        clone(estimator).fit([x[:, :2] for x in NEW], NEW_Y % 2).fit(X, Y),
        clone(estimator).set_params(jobs=-1).fit(X, Y),
        pickle.loads(pickle.dumps(fitted)),
        joblib.load(tmp_path / "estimator", mmap_mode="r"),
    ):
        assert_array_equal(output(other, NEW), expected)
    assert_array_equal(output(fitted, NEW[7:8]), expected[7:8])


@every_estimator
def test_any_container_of_sequences_will_do(estimator):
    cube = np.stack([x[:20] for x in X])
    cube.flags.writeable = False
    objects = np.empty(36, object)
    objects[:] = list(cube)
    expected = output(clone(estimator).fit(list(cube), Y), NEW)
    for container in (cube, np.asfortranarray(cube), cube.tolist(), objects, iter(cube)):
        assert_array_equal(output(clone(estimator).fit(container, Y), NEW), expected)


@every_estimator
@pytest.mark.parametrize("at", [0, 35])
@pytest.mark.parametrize(
    ("item", "reason"),
    [
        (np.ones((5, 3)), "3 features, not 4"),
        (np.full((5, 4), np.nan), "NaN"),
        (np.full((5, 4), np.inf), "infinite"),
        (np.full((5, 4), -1e30), "rescale"),
        (np.ones((0, 4)), "no frames"),
        (np.ones(4), r"not \(frames, features\)"),
        ([[1, 2, 3, 4], [1]], "do not form an array"),
        ("a.wav", "not real numbers"),
    ],
)
def test_a_bad_sequence_is_named_and_never_skipped(estimator, at, item, reason):
    bad, message = [*X[:at], item, *X[at + 1 :]], rf"X\[{at}\] .*{reason}"
    with pytest.raises(ValueError, match=message):
        clone(estimator).fit(bad, Y)
    with pytest.raises(ValueError, match=message):
        output(clone(estimator).fit(X[:6], Y[:6]), bad)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (([], []), "no sequences"),
        ((None, Y), "X must be a list"),
        ((np.ones((36, 4)), Y), r"X\[\d+\]: it has shape \(4,\)"),
        ((X, None), "requires y"),
        ((X, Y[1:]), "36 sequences, but y has 35"),
        ((pd.DataFrame({"frames": X}), Y), "not DataFrame"),
        ((X, ["a"] * 36), "only one class"),
        ((X, Y + 0.5), "continuous"),
        ((X, np.where(Y, Y, np.nan)), "NaN"),
        ((X, ["a", "b", np.nan] * 12), "NaN"),
        ((X, pd.array(["a", "b", None] * 12, "string")), "missing values"),
        ((X, pd.array([1, 2, None] * 12, "Int64")), "NaN"),
        ((X, np.eye(3)[Y]), "1d array"),
    ],
)
def test_data_that_cannot_be_learned_is_refused(arguments, message):
    with pytest.raises(ValueError, match=message):
        small().fit(*arguments)


def test_groups_are_one_a_sequence_and_never_taken_from_where_weights_usually_go():
    with pytest.raises(ValueError, match="36 sequences, but groups has 35"):
        small().fit(X, Y, groups=GROUPS[1:])
    with pytest.raises(TypeError):
        small().fit(X, Y, np.ones(36))


@pytest.mark.parametrize(
    "wrong",
    [{"recipe": "x"}, {"components": 0}, {"levels": 2}, {"seed": None}, {"seed": -1}, {"jobs": 0}],
    ids=str,
)
def test_a_wrong_parameter_is_named_on_fitting(wrong):
    with pytest.raises(ValueError, match=next(iter(wrong))):
        small().set_params(**wrong).fit(X, Y)


@pytest.mark.parametrize(
    "names",
    [(10, -1, 2), (1.0, 5.0, 3.0), ("b", "B", " b"), (True, False), tuple(Vowel), (1, "1", None)],
    ids=str,
)
def test_labels_come_back_as_given(names):
    sequences, labels = labelled(18, classes=len(names))
    y = [names[label] for label in labels]
    predicted = small().fit(sequences, y).predict(sequences).tolist()
    assert [(each, type(each)) for each in predicted] == [(each, type(each)) for each in y]


@pytest.mark.parametrize(("kind", "expected"), [("Int64", np.int64), ("boolean", np.bool_)])
def test_nullable_labels_do_not_become_floats(kind, expected):
    assert small().fit(X, pd.Series(Y > 0).astype(kind)).predict(NEW).dtype == expected


@pytest.mark.parametrize("recipe", ["auto", "gmm-slpmk", "ml-gmm"])
@pytest.mark.parametrize("classes", [2, 3])
def test_answers_probabilities_and_decisions_agree(recipe, classes):
    fitted = SequenceClassifier(recipe).fit(*labelled(25, classes))
    new, truth = labelled(18, classes, seed=1)
    shares, decisions = fitted.predict_proba(new), fitted.decision_function(new)
    assert fitted.score(new, truth) > 0.9
    assert_array_equal(fitted.predict(new), shares.argmax(axis=1))
    if classes == 2:
        assert_allclose(expit(decisions), shares[:, 1])
    else:
        assert_allclose(softmax(decisions, axis=1), shares)


@pytest.mark.parametrize("recipe", ["auto", "gmm-slpmk", "adapted-gmm"])
@pytest.mark.parametrize("count", [2, 3, 4])
def test_one_sequence_a_class_is_enough(recipe, count):
    fitted = SequenceClassifier(recipe).fit(X[:count], Y[:count])
    assert_array_equal(fitted.predict(X[:count]), Y[:count])


def test_the_classifier_is_the_model_that_train_gives(tmp_path):
    model = utterkin.train(manifest(tmp_path, X, Y), recipe="fisher", components=2)
    expected = [
        list(each.probabilities.values()) for each in model.predict(tmp_path / "frames.csv")
    ]
    assert_allclose(small().fit(X, Y, groups=GROUPS).predict_proba(X), expected, rtol=1e-5)


def test_groups_keep_near_copies_from_making_probabilities_overconfident():
    originals, labels = labelled(60, classes=2, gap=0)
    copies = [x + shift for x in originals for shift in (0, 1e-3, 2e-3)]
    y, groups = np.repeat(labels, 3), np.repeat(np.arange(60), 3)
    classifier, new = small().set_params(components=8), labelled(gap=0, seed=1)[0]
    careless, careful = (
        classifier.fit(copies, y, groups=given).predict_proba(new).max(axis=1).mean()
        for given in (None, groups)
    )
    assert careful < 0.7 < careless


@pytest.mark.parametrize("groups", [Y, np.zeros(36)], ids=["a class each", "one"])
def test_groups_that_cannot_be_held_out_are_set_aside(groups):
    assert_array_equal(*(small().fit(X, Y, groups=g).predict_proba(NEW) for g in (groups, None)))


def test_cross_validation_with_groups():
    folds = GroupKFold(3)
    scores = cross_val_score(small(), X, Y, groups=GROUPS, cv=folds, params={"groups": GROUPS})
    with sklearn.config_context(enable_metadata_routing=True):
        asking = small().set_fit_request(groups=True)
        routed = cross_val_score(asking, X, Y, cv=folds, params={"groups": GROUPS})
    assert scores.min() > 0.9
    assert_array_equal(routed, scores)


def test_grid_search():
    grid = {"components": np.array([1, 8]), "levels": [1, 2]}
    search = GridSearchCV(SequenceClassifier("gmm-slpmk"), grid, cv=2, scoring="neg_log_loss")
    assert search.fit(X, Y).best_params_["components"] == 8
    assert (search.predict(NEW) == NEW_Y).mean() > 0.9


def test_the_classifier_can_be_recalibrated():
    assert CalibratedClassifierCV(small(), cv=2).fit(X, Y).score(NEW, NEW_Y) > 0.9


@pytest.mark.parametrize(
    "steps",
    [
        (SequenceEncoder(components=2), LinearSVC()),
        (SequenceEncoder("ml-gmm", components=2), LinearSVC()),
        (SequenceEncoder("auto"), SVC()),
        (SequenceKernel("gmm-slpmk", components=8), SVC(kernel="precomputed")),
        (SequenceKernel("auto"), SVC(kernel="precomputed")),
    ],
    ids=str,
)
def test_transformers_feed_a_pipeline(steps):
    assert cross_val_score(make_pipeline(*steps), X, Y, cv=2).min() > 0.8


@pytest.mark.parametrize(("kind", "width"), [(SequenceEncoder, 18), (SequenceKernel, 36)])
def test_a_column_of_sequences_is_transformed_beside_others(kind, width):
    table, step = pd.DataFrame({"frames": X, "age": GROUPS}), kind(components=2)
    columns = ColumnTransformer([("sound", step, "frames")], remainder="passthrough")
    found = columns.set_output(transform="pandas").fit_transform(table)
    assert found.shape == (36, width + 1)
    assert found.columns[0] == f"sound__{kind.__name__.lower()}0"
    assert get_tags(step).transformer_tags.preserves_dtype == [found.dtypes.iloc[0]]


@pytest.mark.parametrize("recipe", ["auto", "gmm-imk", "cb-slpmk"])
def test_the_training_gram_is_the_transform_of_the_training_set(recipe):
    kernel = SequenceKernel(recipe)
    gram = kernel.fit_transform(X)
    assert_array_equal(gram, gram.T)
    assert_allclose(kernel.transform(X), gram, atol=1e-5 * gram.max())
    assert len(kernel.get_feature_names_out()) == 36


def test_the_kernel_of_a_dot_product_recipe_is_the_product_of_its_codes():
    encoder, kernel = (kind(components=3).fit(X) for kind in (SequenceEncoder, SequenceKernel))
    assert_allclose(
        kernel.transform(NEW), encoder.transform(NEW) @ encoder.transform(X).T, atol=1e-6
    )
    assert len(encoder.get_feature_names_out()) == 3 * 9

import copy
import re
import tomllib
from contextlib import suppress

import numpy as np
import pytest
import tomli_w
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from sklearn.multiclass import OneVsRestClassifier
from sklearn.svm import SVC
from small_sequences import labelled, manifest

import utterkin
from utterkin import UsageError, UtterkinError, find_recipe
from utterkin.sklearn import SequenceClassifier, SequenceKernel
from utterkin.tasks.catalogue import NAMED

LITERAL = """
[[views]]
name = "pyramid"
kernel = { kind = "segment-pyramid", components = 8, levels = 3, scale = "counts" }

[learner]
kind = "svm"
costs = [0.001]
scaled = false
balanced = false
"""
PLAIN = [tomllib.loads(recipe.to_toml()) for recipe in NAMED.values()]


@pytest.fixture(scope="module")
def written(tmp_path_factory):
    path = tmp_path_factory.mktemp("recipes") / "mine.toml"

    def write(content):
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return write


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("recipe", NAMED.values(), ids=NAMED)
def test_a_printed_recipe_reads_back_the_same(recipe, encoding, written):
    assert find_recipe(written(recipe.to_toml().encode(encoding))) == recipe


def test_a_file_names_its_recipe_and_may_leave_defaults_out(written):
    recipe = find_recipe(str(written('[[views]]\nname = "a"\nkernel.kind = "fisher"')))
    assert (recipe.name, recipe.setting("components"), recipe.learner.kind) == ("mine", 64, "svm")


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("levels", "level", "views[0].kernel has no key 'level'. It allows: vocabulary, comp"),
        ("[learner]", "[lerner]", "recipe has no key 'lerner'. It allows: name, views, learner"),
        ('"counts"', '"raw"', "kernel.scale must be one of cosine, length, counts, not 'raw'"),
        ("levels = 3", "levels = 0", "kernel.levels must be from 1 to 8, not 0"),
        ("levels = 3", "levels = 2.5", "kernel.levels must be a whole number, not 2.5"),
        ("levels = 3", "levels = true", "kernel.levels must be a whole number, not True"),
        ('"segment-pyramid"', '"pyramid"', "kernel.kind must be one of "),
        ('name = "pyramid"', "", "views[0] lacks the key 'name'"),
        ("[0.001]", "0.001", "learner.costs must be a list, not 0.001"),
        ("[0.001]", "[nan]", "learner.costs[0] must be a number, not nan"),
        ("[0.001]", "[]", "costs must list from 1 to 32"),
        ("scaled = false", 'scaled = "no"', "scaled must be true or false, not 'no'"),
        ("[learner]", "[learner", "line 6"),
        ("[learner]", "[[views]]\nname='b'\nkernel.kind='fisher'\n[learner]", '"ridge"'),
        ("[learner]", "[[views]]\nname='pyramid'\nkernel.kind='fisher'\n[learner]", "differently"),
    ],
)
def test_a_fault_is_named_with_its_file_and_what_is_allowed(old, new, message, written):
    with pytest.raises(UsageError, match=f"mine.toml: .*{re.escape(message)}"):
        find_recipe(written(LITERAL.replace(old, new)))


@pytest.mark.parametrize(
    ("kernel", "learner", "message"),
    [
        ('kind = "likelihood"', "svm", "direct learner go together"),
        ('kind = "fisher"', "direct", "direct learner go together"),
        ('kind = "fisher", per_class = true', "ridge", "cannot use the ridge learner"),
    ],
)
def test_a_kernel_and_a_learner_that_do_not_suit_are_refused(kernel, learner, message, written):
    text = f'learner.kind = "{learner}"\n[[views]]\nname = "a"\nkernel = {{ {kernel} }}'
    with pytest.raises(UsageError, match=message):
        find_recipe(written(text))


@pytest.mark.parametrize(
    ("name", "message"),
    [("fischer", "auto, ml-gmm"), (None, "no recipe None"), ("absent.toml", "Cannot read")],
)
def test_an_unknown_recipe_is_refused(name, message):
    with pytest.raises(UsageError, match=message):
        find_recipe(name)


def test_settings_are_checked_like_a_files():
    assert NAMED["psk"].with_settings(components=np.int64(9)).setting("components") == 9
    with pytest.raises(UsageError, match="from 1 to 8192, not 0"):
        NAMED["psk"].with_settings(components=0)
    with pytest.raises(UsageError, match="psk has no one value of levels"):
        NAMED["psk"].with_settings(levels=2)


def places(plain):
    """Every (container, key) in a parsed recipe."""
    for key in plain if isinstance(plain, dict) else range(len(plain)):
        yield plain, key
        if isinstance(plain[key], dict | list):
            yield from places(plain[key])


words = st.sampled_from(
    sorted({w for p in PLAIN for c, k in places(p) for w in (k, c[k]) if isinstance(w, str)})
)
toml_values = st.recursive(
    words | st.booleans() | st.integers() | st.floats() | st.dates() | st.just(10**400),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(words, inner, max_size=3),
    max_leaves=4,
)


@settings(max_examples=300)
@given(st.sampled_from(PLAIN), st.none() | toml_values, st.data())
def test_an_edited_recipe_is_refused_or_survives_printing(written, plain, value, data):
    plain = copy.deepcopy(plain)
    spots = list(places(plain))
    container, key = spots[data.draw(st.integers(0, len(spots) - 1))]
    if value is None:
        del container[key]
    else:
        container[key] = value
    try:
        recipe = find_recipe(written(tomli_w.dumps(plain)))
    except UtterkinError as error:
        assert "mine.toml" in str(error)
    else:
        assert find_recipe(written(recipe.to_toml())) == recipe


@settings(max_examples=200)
@given(st.integers(0, len(LITERAL)), st.integers(0, 20), st.binary(max_size=8))
def test_damaged_bytes_raise_no_other_error(written, start, length, noise):
    whole = LITERAL.encode()
    with suppress(UtterkinError):
        assert find_recipe(written(whole[:start] + noise + whole[start + length :])).views


@pytest.mark.parametrize(
    "content", ["a = " + "[" * 5000, "a = " + "9" * 5000, "#" * 2**21], ids=["deep", "long", "big"]
)
def test_outsized_files_are_refused(content, written):
    with pytest.raises(UsageError, match=r"mine\.toml"):
        find_recipe(written(content))


def test_the_papers_literal_settings_are_libsvm_on_raw_counts(written):
    arrays, labels = labelled(40)
    recipe = written(LITERAL)
    gram = SequenceKernel(recipe).fit_transform(arrays)
    assert_allclose(gram.diagonal(), [len(array) for array in arrays], rtol=1e-5)
    theirs = OneVsRestClassifier(SVC(kernel="precomputed", C=0.001)).fit(gram, labels)
    ours = SequenceClassifier(recipe).fit(arrays, labels)
    calibration = ours.scorer_.calibration
    scores = (ours.decision_function(arrays) - calibration.offsets) / calibration.slope
    assert_allclose(scores, theirs.decision_function(gram), atol=1e-4)


@pytest.mark.parametrize("recipe", ["auto", "fisher"])
def test_frame_files_are_evaluated_trained_on_and_predicted(recipe, tmp_path):
    data = manifest(tmp_path, *labelled())
    result = utterkin.evaluate(data, recipe=recipe, folds=3)
    assert (result.group, result.recordings) == ("speaker", 36)
    assert result.accuracy > 0.9
    np.save(tmp_path / "wide.npy", np.ones((9, 5)))
    good, wide = utterkin.train(data, recipe=recipe).predict(
        [tmp_path / "1.npy", tmp_path / "wide.npy"]
    )
    assert (good.label, wide.status) == ("class1", "error")
    assert "5 features, not 4" in wide.reason


@pytest.mark.parametrize(
    ("array", "reason"),
    [(np.ones((9, 5)), "5 features"), (np.full((9, 4), np.nan), "NaN"), (np.ones((0, 4)), "no fr")],
)
def test_a_bad_frame_file_is_named_with_its_reason(array, reason, tmp_path):
    data = manifest(tmp_path, *labelled())
    np.save(tmp_path / "0.npy", array)
    (skipped,) = utterkin.evaluate(data, recipe="fisher", components=2, folds=2).skipped
    assert skipped.path == "0.npy" and reason in skipped.reason

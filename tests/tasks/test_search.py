from pathlib import Path

import numpy as np
import pytest
from toy_corpus import GLIDES, QUICK, RATE, column, vowel, write_manifest, write_sound

import utterkin
from utterkin.foundations.arrays import unit_rows
from utterkin.kernels.comparisons import Dot, Gaussian, Intersection
from utterkin.kernels.sketches import cosines, disagreements, sketch
from utterkin.tasks.catalogue import NAMED
from utterkin.tasks.search import ranking
from utterkin.tasks.search.space import Facet


@pytest.fixture(scope="module")
def index(toy, tmp_path_factory):
    return utterkin.index(column(toy, "path"), tmp_path_factory.mktemp("index") / "toy.index")


def agreeing(found, rows, name, wanted):
    """The share of the matches whose row has that value."""
    values = {row["path"]: row[name] for row in rows}
    return np.mean([values[match.path] == wanted for match in found.matches])


def test_the_same_speaker_comes_first_without_labels(index, toy):
    queries = [(vowel(1, speaker, 99), RATE) for speaker in range(6)]
    for speaker, found in enumerate(index.search(queries, 3)):
        scores = [match.score for match in found.matches]
        assert len(scores) == 3 and scores == sorted(scores, reverse=True)
        assert agreeing(found, toy, "speaker", f"s{speaker}") == 1


@pytest.mark.parametrize("recipe", NAMED)
def test_a_recording_is_its_own_best_match(toy, recipe, tmp_path):
    paths = column(toy[::3], "path")
    if NAMED[recipe].uses_labels:
        with pytest.raises(utterkin.UsageError, match="--model"):
            utterkin.index(paths, tmp_path / "index", recipe=recipe)
        options = {"model": utterkin.train(toy, recipe=recipe, components=4)}
    else:
        options = {"recipe": recipe}
    (found,) = utterkin.index(paths, tmp_path / "index", **options).search(paths[4], 2)
    assert found.matches[0].path == paths[4]
    assert found.matches[0].score == pytest.approx(1, abs=1e-3)


@pytest.mark.parametrize("form", ["three classes", "two classes", "regression"])
def test_a_model_says_what_is_similar(toy, form, tmp_path):
    rows = [row for row in toy if form != "two classes" or row["label"] != "level"]
    if form == "regression":
        rows = [row | {"label": GLIDES[row["label"]]} for row in rows]
    model = utterkin.train(rows, recipe=QUICK, regress=form == "regression")
    learned = utterkin.index(column(rows, "path"), tmp_path / "model", model=model)
    plain = utterkin.index(column(rows, "path"), tmp_path / "plain")
    with_model, without = (
        agreeing(each.search(rows[0]["path"], 12)[0], rows, "label", rows[0]["label"])
        for each in (learned, plain)
    )
    assert with_model > max(without, 0.9)


def test_the_time_of_a_match_inside_long_recordings(toy, tmp_path):
    def talk(speakers):
        return np.concatenate([vowel(t % 3 - 1, s, t) for s in speakers for t in range(16)])

    path = write_sound(tmp_path / "long.wav", talk([10, 11, 12, 13]))
    manifest = write_manifest(tmp_path / "cut.csv", [{"path": path, "start": 4}])
    made = utterkin.index([manifest, *column(toy[::4], "path")], tmp_path / "index")
    (found,) = made.search((talk([20, 12]), RATE))
    best, *others = found.matches
    assert 16 <= (best.start + best.end) / 2 <= 24 and best.query_start >= 7
    assert best.path == path and path not in [match.path for match in others]


def test_a_shortlist_finds_what_the_exact_kernel_does(index, unheard, monkeypatch):
    monkeypatch.setattr(ranking, "SHORTLIST", 24)
    monkeypatch.setattr(ranking, "_LEADING", 12)
    queries = column(unheard, "path")
    quick, exact = (index.search(queries, 2, exact=each) for each in (False, True))
    for one, other in zip(quick, exact, strict=True):
        assert [match.path for match in one.matches] == [match.path for match in other.matches]


def test_each_query_gets_an_entry_in_order(index, toy, tmp_path):
    found = index.search([tmp_path / "gone.wav", toy[0]["path"], (np.zeros(RATE), RATE)], 1000)
    assert [each.status for each in found] == ["error", "ok", "silent"]
    assert [len(each.matches) for each in found] == [0, len(toy), 0]
    assert "no such file" in found[0].reason
    with pytest.raises(utterkin.UsageError, match="k must"):
        index.search(toy[0]["path"], 0)


def test_frames_can_be_searched(tmp_path):
    rng = np.random.default_rng(0)
    for number in range(8):
        np.save(tmp_path / f"{number}.npy", rng.normal(2 * (number % 2), 1, (200, 3)))
    (found,) = utterkin.index(tmp_path, tmp_path / "index").search(tmp_path / "1.npy", 4)
    assert {Path(match.path).stem for match in found.matches} == set("1357")


@pytest.mark.parametrize("comparison", [Dot(), Intersection(), Intersection(True), Gaussian(0.02)])
def test_a_facet_is_the_centred_cosine_of_its_kernel(comparison):
    codes = np.random.default_rng(0).random((20, 300), np.float32)
    facet = Facet.fit(comparison, 1.0, codes)
    stored = np.empty(20, facet.layout)
    facet.store(codes, stored)
    centring = np.eye(20) - 1 / 21
    kernel = centring @ comparison.tile(codes, codes) @ centring
    lengths = np.sqrt(kernel.diagonal())
    np.testing.assert_allclose(
        facet.between(stored, stored), kernel / np.outer(lengths, lengths), atol=4e-3
    )


@pytest.mark.parametrize("lengths", [(2, 5), (3, 40000)])
def test_sketches_estimate_the_weighted_cosine(lengths):
    rng = np.random.default_rng(0)
    short, long = (unit_rows(rng.normal(0.5, 1, (30, n)).astype(np.float32)) for n in lengths)
    sketches = sketch([short, long], [0.3, 0.7])
    truth = 0.3 * short @ short[0] + 0.7 * long @ long[0]
    np.testing.assert_allclose(cosines(sketches[0], sketches), truth, atol=0.05)
    counts = np.bitwise_count(sketches ^ sketches[0]).sum(axis=1)
    np.testing.assert_array_equal(disagreements(sketches[0], sketches), counts)


def test_neighbours_lift_a_match_above_a_chance_one():
    groups = np.repeat(np.arange(4), 3)
    among = np.where(groups[:, None] == groups, 0.3, 0.0) + 0.7 * np.eye(12)
    scores = np.array([0.2, 0.2, 0.2, 0.22, *[0.0] * 8])
    lifted = ranking.supported(scores, among)
    assert lifted.argmax() < 3 and (lifted >= scores).all()


def test_an_index_does_not_depend_on_how_far_idle_threads_would_read(toy, tmp_path):
    late_fault = np.random.default_rng(0).normal(0, 0.1, 200 * 16000).astype(np.float32)
    late_fault[180 * 16000] = np.nan
    data, query = [*(row["path"] for row in toy), (late_fault, 16000)], toy[0]["path"]
    one, two = (utterkin.index(data, tmp_path / str(jobs), jobs=jobs) for jobs in (1, 2))
    assert one.search(query) == two.search(query)


@pytest.mark.parametrize("by", ["search", "gmm-slpmk", "a model"])
def test_a_query_gets_the_same_matches_in_any_batch(toy, unheard, tmp_path, by):
    source = {"model": utterkin.train(toy)} if by == "a model" else {"recipe": by}
    made = utterkin.index([row["path"] for row in toy], tmp_path / "index", **source)
    queries = [row["path"] for row in unheard]
    assert made.search(queries) == [made.search(query)[0] for query in queries]

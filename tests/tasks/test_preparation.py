import shutil

import numpy as np
import pytest
import soundfile
from numpy.testing import assert_array_equal
from toy_corpus import QUICK, column, vowel, write_sound

import utterkin
from utterkin import DataError
from utterkin.frames import extraction


@pytest.fixture
def bad_rows(tmp_path, toy):
    (tmp_path / "junk.wav").write_text("not audio")
    write_sound(tmp_path / "silent.wav", np.zeros(8000))
    write_sound(tmp_path / "short.wav", vowel(0, 0, 0)[:80])
    soundfile.write(tmp_path / "nan.wav", np.full(8000, np.nan), 16000, "FLOAT")
    names = ["junk", "silent", "short", "nan", "absent"]
    return [toy[0] | {"path": str(tmp_path / f"{name}.wav")} for name in names]


def test_bad_files_are_named_and_counted_and_the_rest_scored(toy, bad_rows, caplog):
    result = utterkin.evaluate([*bad_rows[:2], *toy, *bad_rows[2:]], recipe=QUICK, folds=2)
    assert [item.name for item in result.items] == column(toy, "path")
    assert [each.path for each in result.skipped] == column(bad_rows, "path")
    assert len({each.reason for each in result.skipped}) == len(bad_rows)
    assert all(row["path"] in caplog.text for row in bad_rows)
    assert result.accuracy > 0.9


def test_a_skipped_silence_has_the_status_that_predict_would_give_it(toy, bad_rows):
    entries = utterkin.evaluate([*toy, *bad_rows[:2]], recipe=QUICK, folds=2).predictions()
    assert column(entries[len(toy) :], "status") == ["error", "silent"]


def test_a_model_counts_what_was_skipped(toy, bad_rows):
    facts = utterkin.train([*toy, *bad_rows], recipe=QUICK).info()
    assert (facts["skipped"], sum(facts["recordings"])) == (5, len(toy))


def test_a_tenth_may_be_lost_and_no_more(toy, bad_rows):
    assert utterkin.train(toy[:45] + bad_rows, recipe=QUICK).info()["skipped"] == 5
    with pytest.raises(DataError, match="more than a tenth") as caught:
        utterkin.train(toy[:44] + bad_rows, recipe=QUICK)
    assert all(row["path"] in str(caught.value) for row in bad_rows)


def test_a_test_set_may_not_lose_more_than_a_tenth_either(toy, unheard, bad_rows):
    with pytest.raises(DataError, match="2 of 6 test recordings"):
        utterkin.evaluate(toy, test=unheard[:4] + bad_rows[:2], recipe=QUICK)


def test_a_class_that_vanishes_is_refused_by_name(toy, bad_rows):
    with pytest.raises(DataError, match="class whisper"):
        utterkin.train([*toy, bad_rows[0] | {"label": "whisper"}], recipe=QUICK)


def test_missing_files_are_found_before_any_is_decoded(toy, monkeypatch):
    monkeypatch.delattr(extraction, "streams")
    rows = toy + [row | {"path": row["path"] + ".gone"} for row in toy[:9]]
    with pytest.raises(DataError, match="9 of 63"):
        utterkin.train(rows, cache=False)


def test_the_cache_changes_no_result_and_saves_decoding(toy, unheard, tmp_path, monkeypatch):
    def answers(**options):
        return utterkin.evaluate(toy[::3], test=unheard, **options).answers

    monkeypatch.setenv("UTTERKIN_CACHE", str(tmp_path))
    expected = answers(cache=False)
    assert not list(tmp_path.iterdir())
    utterkin.train(toy[::6])  # so that the next run finds half of its recordings there
    assert_array_equal(answers(), expected)
    monkeypatch.delattr(extraction, "audio_rows")
    assert_array_equal(answers(), expected)


def test_a_file_that_changed_is_not_answered_from_the_cache(toy, unheard, tmp_path):
    path, found = tmp_path / "take.wav", []
    for row in (unheard[0], unheard[-1]):
        shutil.copy(row["path"], path)
        result = utterkin.evaluate(toy, test=[row | {"path": str(path)}], recipe=QUICK)
        found += column(result.predictions(), "label")
    assert found == ["fall", "rise"]

import numpy as np
import pytest
import soundfile
from toy_corpus import QUICK, column, write_sound

import utterkin
from utterkin import DataError, UsageError
from utterkin.tasks import training


def evaluate(rows, **options):
    return utterkin.evaluate(rows, **{"recipe": QUICK} | options)


def folds_of(result, name):
    """For each value of a field, the folds that it was tested in."""
    found = {}
    for entry in result.predictions():
        found.setdefault(entry[name], set()).add(entry["fold"])
    return found


def with_copy(row, folder, **changes):
    """A row for the same samples in a file of another format."""
    samples, _ = soundfile.read(row["path"], dtype="int16")
    return row | {"path": write_sound(folder / "copy.flac", samples)} | changes


@pytest.mark.parametrize(("folds", "count"), [(None, 5), (2, 2), ("all", 6), (50, 6)])
def test_each_recording_is_tested_once_with_all_of_its_speaker(toy, folds, count):
    result = evaluate(toy, folds=folds)
    assert [item.name for item in result.items] == column(toy, "path")
    assert list(result.group_names) == column(toy, "speaker")
    assert len(set(result.fold_names)) == count
    assert all(len(found) == 1 for found in folds_of(result, "group").values())
    assert "No speaker is on both sides" in result.meaning


def test_the_learner_sees_no_tested_speaker_and_holds_out_whole_speakers_with_their_copies(
    toy, monkeypatch
):
    seen, fit = [], training.fit

    def watched(work, *arguments, **options):
        seen.append(work.examples)
        return fit(work, *arguments, **options)

    monkeypatch.setattr(training, "fit", watched)
    result = evaluate(toy, folds=2, recipe="auto", jobs=1)  # so that the folds are seen in order
    speakers = np.array(column(toy, "speaker"))
    for fold, examples in zip("12", seen, strict=True):
        tested = speakers[np.array(result.fold_names) == fold]
        trained = speakers[examples.recordings]
        assert examples.copies.any()
        assert not set(tested) & set(trained)
        pairs = set(zip(trained, examples.groups, strict=True))
        assert len(pairs) == len(set(trained)) == len(set(examples.groups))


def test_another_column_can_be_the_group(toy):
    rows = [row | {"device": f"d{at % 2}"} for at, row in enumerate(toy)]
    result = evaluate(rows, group="Device", folds="all")
    assert folds_of(result, "group") == {"d0": {"d0"}, "d1": {"d1"}}


def test_given_folds_are_kept_and_shared_speakers_are_told(toy):
    rows = [row | {"part": str(9 + at % 2)} for at, row in enumerate(toy)]
    result = evaluate(rows, fold_column="part")
    assert list(result.fold_names) == column(rows, "part")
    assert column(result.to_dict()["folds"], "fold") == ["9", "10"]
    assert "shares 6 speaker" in result.meaning


def test_a_test_set_alone_is_scored_under_the_training_spellings(toy, unheard):
    result = evaluate(toy, test=[row | {"label": row["label"].upper()} for row in unheard])
    assert result.classes == ("fall", "level", "rise")
    assert column(result.predictions(), "true") == column(unheard, "label")


def test_a_class_absent_from_training_is_named_and_counted_wrong(toy, unheard):
    result = evaluate([row for row in toy if row["label"] != "fall"], test=unheard)
    assert result.recall == {"fall": 0, "level": 1, "rise": 1}
    assert any("Absent from training" in note and "fall" in note for note in result.notes)


def test_unknown_speakers_are_told(toy):
    result = evaluate([{"path": row["path"], "label": row["label"]} for row in toy], folds=2)
    assert result.group is None
    assert "may be inflated" in result.meaning


@pytest.mark.parametrize("group", ["speaker", "none"])
def test_exact_duplicates_stay_on_one_side(toy, tmp_path, group):
    rows = [*toy[:27:3], with_copy(toy[0], tmp_path, speaker="s1")]
    result = evaluate(rows, group=group, folds="all")
    assert result.fold_names[0] == result.fold_names[-1]
    assert len(set(result.fold_names)) == (2 if group == "speaker" else 9)


def test_a_duplicate_across_a_given_split_is_reported(toy, unheard, tmp_path):
    result = evaluate(toy, test=[*unheard, with_copy(toy[0], tmp_path, speaker="s9")])
    assert any("exact duplicate" in note and "copy.flac" in note for note in result.notes)


def test_cuts_of_one_file_stay_together_for_speakers(toy):
    halves = [{"start": 0, "end": 0.2}, {"start": 0.2, "end": 0.4}]
    rows = [row | half for row in toy[:27] for half in halves]
    result = evaluate(rows, label="speaker", folds=3)
    assert result.group == "source file"
    assert all(len(found) == 1 for found in folds_of(result, "path").values())


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"folds": 1}, UsageError, "from 2"),
        ({"folds": "most"}, UsageError, "or 'all'"),
        ({"folds": 3, "fold_column": "speaker"}, UsageError, "one way to split"),
        ({"fold_column": "part"}, DataError, "no column 'part'"),
        ({"fold_column": "site"}, DataError, "has one value"),
        ({"fold_column": "sparse"}, DataError, "is empty for"),
        ({"fold_column": "label"}, DataError, "nothing can be scored"),
        ({"group": "site"}, DataError, "--group none"),
        ({"group": "label"}, UsageError, "both the label and the group"),
    ],
)
def test_an_impossible_split_is_refused_before_any_audio_is_read(toy, options, error, message):
    rows = [
        row | {"path": f"absent{at}.wav", "site": "a", "sparse": "x" * (at % 2)}
        for at, row in enumerate(toy)
    ]
    with pytest.raises(error, match=message):
        evaluate(rows, **options)

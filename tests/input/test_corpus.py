import os

import pytest
from input.sounds import voice, write

from utterkin.foundations.errors import DataError, UsageError
from utterkin.input.corpora.corpus import read_corpus


def table(**columns):
    cells = {name: text.split(",") for name, text in columns.items()}
    cells.setdefault("path", [f"{row}.wav" for row in range(len(next(iter(cells.values()))))])
    return [dict(zip(cells, row, strict=True)) for row in zip(*cells.values(), strict=True)]


@pytest.mark.parametrize(
    ("columns", "label", "group"),
    [
        ({"Label": "a,a,b,b", "mood": "x,y,x,y", "Speaker": "1,2,1,2"}, "label", "speaker"),
        (
            {"mood": "a,a,b,b", "fold": "1,2,1,2", "text": "p,q,r,s", "lang": "e,e,e,e"},
            "mood",
            None,
        ),
        ({"mood": "a,a,b,b", "actor": "1,2,1,2", "session": "1,2,3,4"}, "mood", "actor"),
        ({"mood": "a,a,b,b", "speaker": "1,1,1,1", "session": "1,2,3,4"}, "mood", "session"),
        ({"speaker": "a,a,b,b", "chapter": "1,2,3,4"}, "speaker", "chapter"),
        ({"speaker": "a,a,b,b", "chapter": "1,2,3,3"}, "speaker", None),
        ({"speaker": "a,a,a,b,b", "path": "p,p,q,p,r"}, "speaker", "source file"),
        ({"speaker": "a,a,b,b", "path": "p,p,q,r"}, "speaker", None),
    ],
)
def test_default_label_and_group(columns, label, group):
    corpus = read_corpus(table(**columns))
    assert (corpus.label_column, corpus.group_column) == (label, group)
    assert read_corpus(corpus) == corpus


def test_two_spellings_of_a_path_are_one_source():
    corpus = read_corpus(table(label="a,a,b,b", path="p,q,./p,q"))
    assert corpus.groups == ("p", "q", "p", "q")


def test_choices_and_their_errors():
    rows = table(mood="a,a,b,b", Room="x,y,x,y", speaker="1,2,1,2")
    with pytest.raises(DataError, match="Several columns could be the label: mood, room"):
        read_corpus(rows)
    with pytest.raises(DataError, match=r"no column 'mod'\. The columns are: mood, room, speaker"):
        read_corpus(rows, label="mod")
    with pytest.raises(UsageError, match="both the label and the group"):
        read_corpus(rows, label="mood", group="MOOD")
    assert read_corpus(rows, label="mood", group="None").groups is None
    assert read_corpus(rows, labelled=False).labels is None
    chosen = read_corpus(rows, label=" Mood", group="ROOM").select([3, 0])
    assert (chosen.labels, chosen.groups) == (("b", "a"), ("y", "x"))
    assert [r.name for r in chosen.recordings] == ["3.wav", "0.wav"]


def test_unknown_speakers_are_told_unless_the_user_chose():
    rows = table(label="a,b", path="03a01Fa.wav,08a01Wa.wav")
    (note,) = read_corpus(rows).notes
    assert "may be inflated" in note and "--names emodb" in note
    assert read_corpus(rows, group="none").notes == ()


def test_spellings_are_merged_and_told():
    corpus = read_corpus(table(label="Sad,sad,sad,not sure,Not  Sure,NA", speaker="A,a,A,b,,b"))
    assert corpus.labels == ("sad", "sad", "sad", "not sure", "not sure", "NA")
    assert corpus.groups == ("A", "A", "A", "b", "(not given)", "b")
    told = " ".join(corpus.notes)
    for part in ("'Sad' as 'sad'", "'a' as 'A'", "NA in label is read as a class", "No speaker is"):
        assert part in told


def test_numbers_for_regression():
    rows = [{"path": "a", "score": cell, "room": "x"} for cell in ("1,5", "-2", "1,250", "1e2")]
    assert read_corpus(rows, regress=True).numbers().tolist() == [1.5, -2, 1.25, 100]
    with pytest.raises(DataError, match=r"1\.wav: 'high' is not a number; 2\.wav: 'nan'"):
        read_corpus(table(label="1,high,nan"), regress=True)


def test_class_folders(tmp_path):
    for name in (
        "joy/a.WAV",
        "joy/deep/b.mp3",
        "Joy /c.wav",
        "sad/._a.wav",
        ".git/a.wav",
        "top.wav",
    ):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch()
    write(tmp_path / "sad/take.01", voice(), format="WAV")
    (tmp_path / "docs").mkdir()
    (tmp_path / "docs/README").write_text("Recorded in 2024.")
    if os.name == "posix":
        (tmp_path / "joy/loop").symlink_to(tmp_path)
    corpus = read_corpus(tmp_path)
    assert [r.file.name for r in corpus.recordings] == ["c.wav", "a.WAV", "b.mp3", "take.01"]
    assert corpus.labels == ("joy", "joy", "joy", "sad")
    assert any("no label" in note and "top.wav" in note for note in corpus.notes)
    assert read_corpus(tmp_path, label="speaker").label_column == "speaker"


def test_what_is_not_a_corpus(tmp_path):
    (tmp_path / "7_theo_1.wav").touch()
    for data, message in [
        (tmp_path, "no subfolders.*--names digits"),
        (tmp_path / "7_theo_1.wav", "is one recording"),
        (tmp_path / "gone", "no folder or manifest"),
        ("", "no folder or manifest"),
        (["a.wav"], "expected names and values"),
    ]:
        with pytest.raises(DataError, match=message):
            read_corpus(data)
    with pytest.raises(UsageError, match="not int"):
        read_corpus(7)
    assert len(read_corpus(tmp_path, labelled=False)) == 1


def test_audio_with_no_header_is_not_left_out_in_silence(tmp_path):
    for name in "abc":
        (tmp_path / name).mkdir()
    for name in "ab":
        write(tmp_path / name / "1.wav", voice())
    (tmp_path / "c" / "1.g722").write_bytes(bytes(range(200)))
    assert any("1 file of audio with no header" in note for note in read_corpus(tmp_path).notes)

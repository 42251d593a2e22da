import pytest
from praatio import textgrid

from utterkin.foundations.errors import DataError
from utterkin.input.corpora.corpus import read_corpus

INTERVALS = [(0.5, 1.25, "Ärger"), (2.0, 3.0, 'said "no"')]


def annotate(folder, stem, form="long_textgrid", encoding="utf-8"):
    grid = textgrid.Textgrid()
    grid.addTier(textgrid.PointTier("beats", [(1.0, "x")], 0, 3))
    grid.addTier(textgrid.IntervalTier("Mood", INTERVALS, 0, 3))
    path = folder / f"{stem}.TextGrid"
    grid.save(str(path), form, includeBlankSpaces=True)
    path.write_bytes(path.read_text("utf-8").rstrip().encode(encoding))
    (folder / f"{stem}.wav").touch()


@pytest.mark.parametrize("form", ["long_textgrid", "short_textgrid"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "latin-1"])
def test_labelled_intervals_become_rows(tmp_path, form, encoding):
    for stem in ("a.1", "b"):
        annotate(tmp_path, stem, form, encoding)
    corpus = read_corpus(tmp_path, tier="mood")
    rows = zip(corpus.recordings, corpus.labels, strict=True)
    assert [(r.start, r.end, label) for r, label in rows] == 2 * INTERVALS
    assert (corpus.label_column, corpus.group_column) == ("mood", "source file")


def test_a_manifest_gives_speakers_and_bounds(tmp_path):
    annotate(tmp_path, "a")
    (tmp_path / "m.csv").write_text("path,speaker,start,end\na.wav,ann,0,1.5\na.wav,bo,1.5,3\n")
    corpus = read_corpus(tmp_path / "m.csv", tier="Mood")
    assert (corpus.labels, corpus.groups) == (("Ärger", 'said "no"'), ("ann", "bo"))


def test_missing_and_damaged_grids_are_told(tmp_path):
    for stem in "abc":
        annotate(tmp_path, stem)
    (tmp_path / "b.TextGrid").unlink()
    (tmp_path / "c.TextGrid").write_text("notes")
    corpus = read_corpus(tmp_path, tier="mood")
    assert len(corpus) == 2
    assert "b.wav has no TextGrid" in corpus.notes[0]
    assert "c.TextGrid is not a TextGrid" in corpus.notes[0]
    for tier, message in [("words", "only: beats, Mood"), ("beats", "points, not intervals")]:
        with pytest.raises(DataError, match=message):
            read_corpus(tmp_path, tier=tier)


@pytest.mark.parametrize("form", ["long_textgrid", "short_textgrid"])
def test_a_grid_cut_between_intervals_is_told(tmp_path, form):
    for stem in "ab":
        annotate(tmp_path, stem, form)
    path, last = tmp_path / "b.TextGrid", "intervals [4]" if form == "long_textgrid" else "2\n3\n"
    path.write_text(path.read_text("utf-8").rpartition(last)[0], "utf-8")
    corpus = read_corpus(tmp_path, tier="mood")
    assert len(corpus) == 2
    assert "b.TextGrid is cut short: its intervals stop at 2 s" in corpus.notes[0]

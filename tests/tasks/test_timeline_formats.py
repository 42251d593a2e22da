import csv
import io
import json

import parselmouth
import pytest
from parselmouth.praat import call
from pyannote.database.util import load_rttm

import utterkin
from utterkin import Span, format_timeline
from utterkin.foundations.files import write_text
from utterkin.tasks.timeline.formats import format_of

SPANS = [
    Span(0.0, 0.0000625, "silent"),
    Span(0.0000625, 1.2344, "ok", '"Zoë" said; "no"'),
    Span(1.2344, 2.4686, "unknown"),
    Span(2.4686, 3.0, "ok", "tab\there\nnewline"),
    Span(3.0, 86000.125, "ok", "=1+1"),
]
TEXTS = ["", '"Zoë" said; "no"', "[unknown]", r"tab\there\nnewline", "=1+1"]


def test_praat_reads_the_textgrid(tmp_path):
    write_text(tmp_path / "a.TextGrid", format_timeline(SPANS, "TextGrid"))
    grid = parselmouth.read(str(tmp_path / "a.TextGrid"))
    numbers = range(1, call(grid, "Get number of intervals", 1) + 1)
    assert [call(grid, "Get label of interval", 1, n) for n in numbers] == TEXTS
    assert [call(grid, "Get end time of interval", 1, n) for n in numbers] == [s.end for s in SPANS]


def test_pyannote_reads_the_rttm(tmp_path):
    text = format_timeline(SPANS, "rttm", name="my talk")
    assert {len(line.split()) for line in text.splitlines()} == {10}
    write_text(tmp_path / "a.rttm", text)
    turns = list(load_rttm(tmp_path / "a.rttm")["my_talk"].itertracks(yield_label=True))
    assert [label for *_, label in turns] == ["_Zoë__said___no_", *TEXTS[2:]]
    assert [turn.end for turn, *_ in turns] == pytest.approx([1.234, 2.469, 3, 86000.125], abs=1e-9)


def test_audacity_labels_are_three_fields_a_line():
    rows = [line.split("\t") for line in format_timeline(SPANS, "audacity").splitlines()]
    assert [(float(end), text) for _, end, text in rows] == [
        (span.end, text) for span, text in zip(SPANS[1:], TEXTS[1:], strict=True)
    ]


def test_json_is_exact_and_csv_is_safe_in_a_spreadsheet():
    assert [Span(**entry) for entry in json.loads(format_timeline(SPANS, "json"))] == SPANS
    rows = list(csv.DictReader(io.StringIO(format_timeline(SPANS, "csv"))))
    assert list(rows[0]) == ["start", "end", "status", "label"]
    assert [row["label"] for row in rows] == ["", TEXTS[1], "", TEXTS[3], "'=1+1"]


def test_the_suffix_chooses_the_format():
    assert [format_of(name) for name in ("a.TextGrid", "a.txt")] == ["textgrid", "audacity"]
    with pytest.raises(utterkin.UsageError, match="--format"):
        format_of("a.doc")
    with pytest.raises(utterkin.UsageError, match="rttm"):
        format_timeline(SPANS, "doc")

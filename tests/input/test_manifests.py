import csv
import datetime
import io
import json
from contextlib import suppress

import numpy as np
import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from utterkin.foundations.errors import DataError, UtterkinError
from utterkin.input.corpora.corpus import read_corpus
from utterkin.input.sheets import tables as sheets
from utterkin.input.sheets import texts

PLAIN = (
    "path,label,speaker,start,end\n"
    "in/é 1.wav,Ärger,03,0.5,1.25\n"
    "in/b.wav,01,08,61.5,3725\n"
    "in/c.wav,1,08,,\n"
)
EXPECTED = [
    ("in/é 1.wav", "Ärger", "03", 0.5, 1.25),
    ("in/b.wav", "01", "08", 61.5, 3725),
    ("in/c.wav", "1", "08", None, None),
]
CELLS = list(csv.reader(io.StringIO(PLAIN)))
GERMAN = PLAIN.replace(",", ";").replace(".5", ",5").replace(".25", ",25")


def load(folder, content, name="m.csv", **options):
    (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_corpus(folder / name, **options)


def rows(corpus, folder):
    return [
        (r.file.relative_to(folder).as_posix(), label, group, r.start, r.end)
        for r, label, group in zip(corpus.recordings, corpus.labels, corpus.groups, strict=True)
    ]


def workbook(*tables):
    book = openpyxl.Workbook()
    for table in tables:
        sheet = book.create_sheet()
        for row in table:
            sheet.append(row)
    return book


def saved(book):
    book.save(content := io.BytesIO())
    return content.getvalue()


FORMS = {
    "plain": PLAIN,
    "semicolons and decimal commas": GERMAN,
    "tabs": PLAIN.replace(",", "\t"),
    "BOM": PLAIN.encode("utf-8-sig"),
    "UTF-16": PLAIN.replace(",", "\t").encode("utf-16"),
    "big-endian UTF-16": ("\ufeff" + PLAIN).encode("utf-16-be"),
    "Windows": GERMAN.replace("\n", "\r\n").encode("cp1252"),
    "old Mac line ends": PLAIN.replace("\n", "\r"),
    "title": '"Calls, 2024; draft\nAudio,,,,\n\n' + PLAIN,
    "Excel's separator line": "sep=;\n" + GERMAN,
    "empty rows": PLAIN.replace("\n", "\n\n,,,,\n"),
    "empty columns": "".join(f",{line},,\n" for line in PLAIN.splitlines()),
    "short rows": PLAIN.replace(",,\n", "\n"),
    "spaces": PLAIN.replace(",", " , ").replace("Ärger", "\u00a0Ärger\u200b"),
    "decomposed letters": PLAIN.replace("Ä", "A\u0308"),
    "quotes": "\n".join(", ".join(f'"{cell}"' for cell in row) for row in CELLS),
    "headers": PLAIN.replace(PLAIN[:28], " File Name ,LABEL,Speaker ID,Start (s),End_Time"),
    "repeated header": PLAIN.replace("in/b", PLAIN[:29] + "in/b"),
    "clock times": PLAIN.replace("61.5,3725", '"1:01,5",01:02:05.000'),
    "milliseconds": PLAIN.replace("start,end", "start_ms,end_ms")
    .replace("0.5,1.25", "500,1250")
    .replace("61.5,3725", "61500,3725000"),
    "offset and duration": PLAIN.replace("start,end", "offset,duration")
    .replace("1.25", "0.75")
    .replace("3725", "3663.5"),
    "onset and offset": PLAIN.replace("start,end", "onset,offset"),
    "thousands": GERMAN.replace("3725", "3.725,0"),
    "backslashes": PLAIN.replace("/", "\\"),
    "stray quote between tabs": PLAIN.replace(",", "\t")
    .replace("end\n", "end\tnote\n")
    .replace("1.25", '1.25\t"Well, no'),
    "JSON Lines": "\n".join(json.dumps(row) for row in csv.DictReader(io.StringIO(PLAIN))),
    "xlsx": saved(workbook([["Read me"]], [["Calls"], [], *CELLS])),
    **{name: PLAIN.replace("path", name) for name in ("file", "wav", "audio", "audio_filepath")},
}


@pytest.mark.parametrize("form", FORMS)
def test_every_saved_form_reads_the_same(tmp_path, form):
    corpus = load(tmp_path, FORMS[form])
    assert rows(corpus, tmp_path) == EXPECTED
    assert corpus.notes == ()


def test_a_workbook_reads_as_it_is_shown(tmp_path):
    book = workbook(
        [
            CELLS[0],
            ["a.wav", 1.0, 3, datetime.time(1, 30), datetime.time(0, 2, 5, 500000)],
            ["b.wav", True, 8, 0.25, datetime.timedelta(hours=1)],
        ],
        [["path"], ["other.wav"]],
    )
    sheet = book.worksheets[1]
    sheet["C2"].number_format, sheet["D2"].number_format = "00", "h:mm"
    corpus = load(tmp_path, saved(book), "m.xlsx")
    assert rows(corpus, tmp_path) == [
        ("a.wav", "1", "03", 90, 125.5),
        ("b.wav", "TRUE", "8", 0.25, 3600),
    ]
    assert "Only the sheet" in corpus.notes[0]


def test_rows_from_python_and_json(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    table = [
        {"Path": "a.wav", "label": 1.0, "speaker": "x", "start": float("nan"), "end": 2},
        {"speaker": "y", "label": 2, "path": "b.wav"},
        {"path": "c.wav", "label": None},
    ]

    class Frame:
        columns = ("path", "label")

        def to_dict(self, orient):
            return {"records": table}[orient]

    expected = [("a.wav", "1", "x", None, 2), ("b.wav", "2", "y", None, None)]
    for data in (
        table,
        iter(table),
        Frame(),
        load(tmp_path, json.dumps(table, indent=1), "m.json"),
    ):
        assert rows(read_corpus(data), tmp_path.resolve()) == expected


def test_the_channel_column_wins_over_the_option(tmp_path):
    corpus = load(tmp_path, "path,label,channel\na,x,2\na,y,Left\nb,x,B\nb,y,\n", channel=3)
    assert [r.channel for r in corpus.recordings] == [2, 1, 2, 3]
    corpus = load(tmp_path, "path,label,channel\na,x,phone\nb,y,studio\n")
    assert [r.channel for r in corpus.recordings] == [None, None]
    assert "selects none" in corpus.notes[0]


def test_rows_that_are_left_out_are_told(tmp_path):
    corpus = load(tmp_path, PLAIN + "in/d.wav,,03,1,2\n,Total,,,n/a\n")
    assert rows(corpus, tmp_path) == EXPECTED
    assert corpus.notes == (
        "Left out 1 row with no path: 6.",
        "Left out 1 recording with no label: in/d.wav (1 s to 2 s).",
    )


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        ("path,label\n", "lists no recordings"),
        ("name,label\na,b\n", "no column of recordings.*name,label"),
        ("path,label,Label\na,x,y\n", "two columns called 'Label'"),
        ("path,label,start\na,x,1,5\n", "row 2, has 4 cells but the header has 3"),
        ('path,label\na,"x\nb,y\n', "row 2.*quotation marks"),
        ("T\npath,start,end\na,soon,1\n\nb,-1,1:75\n", "3 faults: row 3.*'soon'.*row 5.*1:75.*-1"),
        ('path,start,end\na,0.5,"1,250"\n', "'1,250' is ambiguous"),
        ('path,start,end\na,950,"1,250"\n', "'1,250' is ambiguous"),
        ("path;start;end\na;0,5;1.250\n", "'1.250' is ambiguous"),
        ("path,channel\na,0\nb,1\n", "row 2: channel '0'.*counted from 1"),
        ('{"path": "a"}\n{"path": \n', "line 2, is not valid JSON"),
        ('{"path": "a"}\n[1]\n', "row 2: expected names and values"),
        (b"PK\3\4 not a workbook", "as an .xlsx workbook"),
        (b"\xd0\xcf\x11\xe0\0\0 an old workbook", "Save it as CSV"),
    ],
)
def test_faults_are_refused_by_row_and_cause(tmp_path, content, message):
    with pytest.raises(DataError, match=message):
        load(tmp_path, content)


def test_size_limits(tmp_path, monkeypatch):
    monkeypatch.setattr(sheets, "MAX_MANIFEST_ROWS", 2)
    for form in ("plain", "JSON Lines", "xlsx"):
        with pytest.raises(DataError, match="limit of 2 rows"):
            load(tmp_path, FORMS[form])
    monkeypatch.setattr(texts, "MAX_MANIFEST_BYTES", 10)
    with pytest.raises(DataError, match=r"over the limit of .* MiB"):
        load(tmp_path, PLAIN)


def test_a_workbook_that_unpacks_too_large(tmp_path, monkeypatch):
    monkeypatch.setattr("utterkin.input.sheets.workbooks.MAX_MANIFEST_BYTES", len(FORMS["xlsx"]))
    with pytest.raises(DataError, match="unpacks to over"):
        load(tmp_path, FORMS["xlsx"])


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("manifests")


ANY_CELL = st.text(st.characters(exclude_categories=["Cs"], exclude_characters="\0"), max_size=12)


@given(
    st.lists(ANY_CELL, min_size=1, max_size=5),
    st.sampled_from(",;\t"),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
)
def test_any_text_survives_a_round_trip(folder, cells, delimiter, encoding):
    writer = csv.writer(written := io.StringIO(), delimiter=delimiter)
    writer.writerows([("path", "note"), *(("a.wav", cell) for cell in cells)])
    corpus = load(folder, written.getvalue().encode(encoding), labelled=False)
    assert corpus.column("note") == tuple(cell.strip() for cell in cells)


@settings(max_examples=100)
@given(
    st.lists(st.lists(ANY_CELL | st.text("0123456789.,:e-", max_size=9), min_size=4, max_size=4))
)
def test_any_cells_give_a_corpus_or_a_clear_error(table):
    names = ("path", "label", "start", "channel")
    with suppress(UtterkinError):
        corpus = read_corpus([dict(zip(names, row, strict=True)) for row in table], regress=True)
        assert np.isfinite(corpus.numbers()).all()


@pytest.mark.parametrize("form", ["plain", "Windows", "UTF-16", "quotes", "JSON Lines", "xlsx"])
def test_damaged_manifests_give_a_corpus_or_a_clear_error(tmp_path, form):
    content = FORMS[form] if isinstance(FORMS[form], bytes) else FORMS[form].encode()
    random = np.random.default_rng(0)
    for _ in range(120):
        damaged = bytearray(content)
        for place in random.integers(len(content), size=3):
            damaged[place : place + 1] = random.choice([b"", b'"', b"\n", b",", random.bytes(2)])
        with suppress(UtterkinError):
            corpus = load(tmp_path, bytes(damaged))
            assert all(len(cells) == len(corpus) > 0 for cells in corpus.columns.values())

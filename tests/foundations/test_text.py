import csv
import io
import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from utterkin.foundations.text import as_csv, printable


def cells(rows):
    return list(csv.reader(io.StringIO(as_csv(rows))))


@given(st.text(st.characters(max_codepoint=0x2100) | st.characters(categories=["Cc", "Cs"])))
def test_printable_text_is_one_line_without_control_characters(text):
    shown = printable(text)
    assert not {unicodedata.category(each) for each in shown} & {"Cc", "Cs", "Zl", "Zp"}
    assert shown == text or not text.isprintable()


def test_an_escape_is_spelt_out():
    assert printable("\x1b[2Jtraurig 悲しい\u202e") == r"\x1b[2Jtraurig 悲しい\u202e"


@pytest.mark.parametrize("text", ["=1+1", "+A1", "-2+3", "@SUM(A1)", " =1"])
def test_a_formula_stays_text_in_cells_and_headers(text):
    assert cells([{text: text}]) == [["'" + text], ["'" + text]]


@pytest.mark.parametrize("text", ["-3", "+0.5", "-1e-05", 'a,"b"', "sad-ish"])
def test_numbers_and_ordinary_text_are_unchanged(text):
    assert cells([{"label": text}])[1] == [text]


def test_every_key_gets_a_column():
    assert cells([{"a": 1}, {"b": -2.5, "a": None}]) == [["a", "b"], ["1", ""], ["", "-2.5"]]

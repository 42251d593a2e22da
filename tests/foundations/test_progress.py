import io
import sys
import threading

import pytest

from utterkin.foundations import progress
from utterkin.foundations.progress import clear_bars, track

HIDE_CURSOR, SHOW_CURSOR = "\x1b[?25l", "\x1b[?25h"


class Terminal(io.StringIO):
    def __init__(self):
        super().__init__()
        self.changed = threading.Condition()

    def isatty(self):
        return True

    def write(self, text):
        with self.changed:
            self.changed.notify_all()
            return super().write(text)

    def shows(self, text):
        with self.changed:
            return self.changed.wait_for(lambda: text in self.getvalue(), 30)


@pytest.fixture
def impatient(monkeypatch):
    monkeypatch.setattr(progress, "_PATIENCE_S", 0)
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setenv("FORCE_COLOR", "1")


def test_nested_bars_are_drawn_before_the_first_item_is_done(impatient, monkeypatch):
    monkeypatch.setattr(sys, "stderr", terminal := Terminal())
    for _ in track([1], "Folds", 1):
        assert terminal.shows("Folds")
        assert [terminal.shows("Views") for _ in track([1], "Views", 1)] == [True]
    assert sys.stderr is terminal
    assert terminal.getvalue().rindex(SHOW_CURSOR) > terminal.getvalue().rindex(HIDE_CURSOR)


def test_an_abandoned_loop_can_be_cleared(impatient, monkeypatch):
    monkeypatch.setattr(sys, "stderr", terminal := Terminal())
    next(loop := track([1, 2], "Scoring", 2))
    assert terminal.shows("Scoring")
    clear_bars()
    assert SHOW_CURSOR in terminal.getvalue()
    loop.close()


def test_quick_work_draws_nothing(monkeypatch):
    monkeypatch.setattr(progress, "_PATIENCE_S", 3600)
    monkeypatch.setattr(sys, "stderr", terminal := Terminal())
    assert list(track(range(3), "Scoring", 3)) == [0, 1, 2]
    assert terminal.getvalue() == ""


def test_without_a_terminal_no_bar_is_even_made(impatient, capsys):
    assert [list(progress._shown) for _ in track(range(2), "Scoring", 2)] == [[], []]
    assert capsys.readouterr() == ("", "")

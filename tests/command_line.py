"""Running `utterkin` as a user does, in this process where that will do."""

import contextlib
import gc
import io
import json
import logging
import sys
from dataclasses import dataclass
from unittest import mock

from utterkin.cli import main

COMMAND = [sys.executable, "-m", "utterkin"]


@dataclass(frozen=True)
class Outcome:
    status: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)

    @property
    def words(self):
        """What was printed, however it was wrapped and aligned."""
        return " ".join(self.out.split())


def run(*arguments):
    out, err = io.TextIOWrapper(io.BytesIO(), "utf-8", write_through=True), io.StringIO()
    with (
        mock.patch.object(sys, "argv", ["utterkin", *map(str, arguments)]),
        mock.patch.multiple(gc, freeze=mock.DEFAULT, set_threshold=mock.DEFAULT),
        mock.patch.multiple(logging.getLogger("utterkin"), handlers=[], propagate=True),
        contextlib.redirect_stdout(out),
        contextlib.redirect_stderr(err),
    ):
        try:
            main()
        except SystemExit as leaving:
            status = leaving.code
    return Outcome(status, out.buffer.getvalue().decode(), err.getvalue())

"""Refusing, before the work, an output that cannot be written or would replace the user's own."""

import os
import re
from collections.abc import Iterable
from pathlib import Path

from utterkin.foundations.errors import UsageError
from utterkin.foundations.files import check_writable
from utterkin.foundations.saved import saved_kind

_OUR_TEXTGRID = re.compile(rb'\nsize = 1\n.*name = "label"', re.DOTALL)
_TIMELINE = re.compile(rb"start,end,status,|\d+\.\d{6}\t|SPEAKER |File type")
_SHEET = re.compile(rb".*[,;\t]", re.DOTALL)
_OUR_TEXT = re.compile(rb"\[|<!doctype", re.I)
_NOT_WRITTEN = {".xlsx": "a workbook. Write a .csv, which Excel opens", ".pdf": "a PDF file"}


def check_outputs(
    outputs: Iterable[Path | None], inputs: Iterable[str | Path | None], saving: str | None = None
) -> None:
    """A model, an index or a timeline is replaced only by a command that is `saving` the same."""
    taken = {os.path.realpath(path) for path in inputs if path}
    for output in filter(None, outputs):
        check_writable(output)
        if os.path.realpath(output) in taken:
            raise UsageError(f"Writing {output} would replace a file in use. Give another name.")
        what = saved_kind(output) or (output.is_file() and _own_work(output))
        if what and what != saving:
            raise UsageError(f"Writing {output} would replace {what}. Give another name.")
        if promised := _NOT_WRITTEN.get(output.suffix.lower()):
            raise UsageError(f"{output} would not be {promised}.")
        taken.add(os.path.realpath(output))


def _own_work(path: Path) -> str | None:
    """What a file is, if it is of a kind that people make or correct."""
    from utterkin.input.corpora.folders import has_audio_suffix

    with path.open("rb") as file:
        head, suffix = file.read(512), path.suffix.lower()
    if has_audio_suffix(path.name):
        return "a recording"
    if suffix == ".textgrid" and head and not _OUR_TEXTGRID.search(head):
        return "annotations"
    if _TIMELINE.match(head) or (suffix == ".rttm" and head):
        return "a timeline"
    is_our_csv = head.startswith(b"path,status,")
    if suffix in (".csv", ".tsv", ".jsonl") and _SHEET.match(head) and not is_our_csv:
        return "a sheet that utterkin did not write"
    if suffix == ".txt" and head and not (is_our_csv or _OUR_TEXT.match(head)):
        return "text that utterkin did not write"
    return "a recipe" if suffix == ".toml" else None

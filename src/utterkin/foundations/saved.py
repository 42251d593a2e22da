"""Telling a model from an index by its first bytes, to name one that is in the wrong place."""

import os
from contextlib import suppress
from pathlib import Path

FIRST_MEMBER = "values.json"  # of a model's zip
INDEX_MARK = b"uttk"  # an index's application id in SQLite


def saved_kind(path: str | os.PathLike[str]) -> str | None:
    """In words, or None for any other file."""
    head = b""
    with suppress(OSError, ValueError):
        if Path(path).is_file():
            with Path(path).open("rb") as file:
                head = file.read(72)
    if head.startswith(b"PK") and head[30:].startswith(FIRST_MEMBER.encode()):
        return "a model"
    return "an index" if head.startswith(b"SQLite") and head[68:] == INDEX_MARK else None

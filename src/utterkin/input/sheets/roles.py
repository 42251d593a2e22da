"""The usual names of the columns that mean something, most telling first."""

from collections.abc import Iterable

from utterkin.foundations.errors import DataError
from utterkin.foundations.wording import some
from utterkin.input.sheets.cells import column_key


def _with(stems: str, *endings: str) -> tuple[str, ...]:
    return tuple(stem + ending for stem in stems.split() for ending in ("", *endings))


_UNITS = ("s", "sec", "secs", "seconds", "ms")
_FILE_ENDINGS = ("path", "filepath", "file", "filename")

PATH = ("path", "filepath", *_with("audio wav", *_FILE_ENDINGS), "file", "filename")
START = _with("start starttime begin begintime onset tmin", *_UNITS)
END = _with("end endtime stop stoptime tmax", *_UNITS)
OFFSET = _with("offset", *_UNITS)
DURATION = _with("duration", *_UNITS)
CHANNEL = ("channel",)
SPEAKER = (*_with("speaker spk talker actor participant subject patient", "id", "name"), "clientid")
OCCASION = _with("session chapter sitting source recording call", "id")
BOOKKEEPING = _with("fold split set subset partition id index take repetition utterance note", "s")

SOURCE_FILE = "source file"
NEVER_LABELS = frozenset(
    PATH + START + END + OFFSET + DURATION + CHANNEL + SPEAKER + OCCASION + BOOKKEEPING
)


def find_all(columns: Iterable[str], role: Iterable[str]) -> list[str]:
    by_key = {column_key(column): column for column in columns}
    return [by_key[name] for name in role if name in by_key]


def find(columns: Iterable[str], role: Iterable[str]) -> str | None:
    return next(iter(find_all(columns, role)), None)


def named(columns: Iterable[str], name: str) -> str:
    """The column that the user means by `name`."""
    known = list(columns)
    if column := find(known, SPEAKER if column_key(name) == "speaker" else [column_key(name)]):
        return column
    listing = f"The columns are: {some(known, 30)}." if known else "There are no columns."
    raise DataError(f"There is no column {name!r}. {listing}")

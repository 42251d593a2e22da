"""A table of text, from a spreadsheet in any of the forms that it gets saved in."""

import csv
import io
import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

from utterkin.foundations.errors import DataError
from utterkin.foundations.wording import some
from utterkin.input.limits import MAX_MANIFEST_COLUMNS, MAX_MANIFEST_ROWS
from utterkin.input.sheets import roles
from utterkin.input.sheets.cells import column_key, text, tidy
from utterkin.input.sheets.texts import read_bytes, to_text

Row = tuple[int, list[str]]  # its number as an editor shows it, and its cells

_DELIMITERS = ",;\t|"
_HEADER_WITHIN = 50


@dataclass(frozen=True)
class Sheet:
    """Columns under lower-case names. `lines` numbers the rows for messages."""

    name: str
    columns: dict[str, tuple[str, ...]]
    lines: tuple[int, ...]
    notes: tuple[str, ...] = ()


def read_sheet(path: Path) -> Sheet:
    content = read_bytes(path)
    if content.startswith(b"PK\3\4"):
        return _from_workbook(content, path)
    written = to_text(content, path)
    if "json" in path.suffix.lower() or written.lstrip().startswith('{"'):
        return from_records(_json_records(written, path), str(path))
    return _from_delimited(written, str(path))


def from_records(records: Iterable[tuple[int, Any]], name: str) -> Sheet:
    """Numbered mappings, whose keys may differ from row to row."""
    places: dict[str, int] = {}
    header: list[str] = []
    rows: list[Row] = []
    for line, record in records:
        if not isinstance(record, Mapping):
            raise DataError(f"{name}, row {line}: expected names and values, not {record!r:.60}.")
        cells = [""] * (len(header) + len(record))
        for key, value in record.items():
            place = places.setdefault(column_key(str(key)), len(header))
            if place == len(header):
                header.append(str(key))
            cells[place] = text(value)
        rows.append((line, cells[: len(header)]))
        _check_size(name, len(rows), len(header))
    if not roles.find(header, roles.PATH):
        raise _no_path_column(name, header)
    return _tabulate(name, header, rows)


def _json_records(written: str, path: Path) -> Iterator[tuple[int, Any]]:
    as_list = written.lstrip().startswith("[")
    for line, entry in enumerate([written] if as_list else io.StringIO(written, newline=None), 1):
        if entry.strip():
            try:
                value = json.loads(entry)
            except (ValueError, RecursionError) as error:
                raise DataError(f"{path}, line {line}, is not valid JSON: {error}.") from error
            yield from enumerate(value, 1) if as_list else [(line, value)]


def _from_workbook(content: bytes, path: Path) -> Sheet:
    from utterkin.input.sheets.workbooks import worksheets

    sheets = worksheets(content, path)
    usable = [title for title, rows in sheets.items() if _header(rows[:_HEADER_WITHIN])]
    if not usable:
        raise _no_path_column(str(path), next((rows[0][1] for rows in sheets.values() if rows), []))
    rows = sheets[usable[0]]
    header = _header(rows[:_HEADER_WITHIN])
    assert header
    notes = [f"Only the sheet {usable[0]!r} of {path} was read, not {some(usable[1:])}."]
    body = (row for row in rows if row[0] > header[0])
    return _tabulate(str(path), header[1], body, notes if usable[1:] else ())


def _from_delimited(written: str, name: str) -> Sheet:
    # The right delimiter is the one that makes the widest header with a path column.
    lines = io.StringIO(written, newline="")
    opening = [line[: 2**16] for line in islice(lines, _HEADER_WITHIN)]
    headers = {
        delimiter: header
        for delimiter in _DELIMITERS
        if (header := _header(_each_line(opening, delimiter)))
    }
    if not headers:
        raise _no_path_column(name, [line.strip()[:200] for line in opening if line.strip()][:1])
    delimiter = max(headers, key=lambda delimiter: _width(headers[delimiter][1]))
    skipped = headers[delimiter][0] - 1

    def read(quoting: Any) -> Sheet:
        lines.seek(0)
        rows = _rows(islice(lines, skipped, None), skipped, delimiter, quoting, name)
        return _tabulate(name, next(rows)[1], rows)

    try:
        return read(csv.QUOTE_MINIMAL)
    except _BadQuotes:
        if delimiter != "\t" or opening[skipped].startswith('"'):
            raise
        # Tab-separated transcripts often hold quotation marks that quote nothing.
        return read(csv.QUOTE_NONE)


class _BadQuotes(DataError):
    """A line that the CSV rules cannot split."""


def _each_line(lines: Sequence[str], delimiter: str) -> Iterator[Row]:
    """Lines split one by one, so that a stray quotation mark in a title harms nothing."""
    for number, line in enumerate(lines, 1):
        yield number, next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))


def _rows(
    lines: Iterable[str], skipped: int, delimiter: str, quoting: Any, name: str
) -> Iterator[Row]:
    reader = csv.reader(
        lines, delimiter=delimiter, quoting=quoting, skipinitialspace=True, strict=True
    )
    line = skipped + 1
    try:
        for cells in reader:
            yield line, [cell.strip() for cell in cells]
            line = skipped + reader.line_num + 1
    except csv.Error as error:
        raise _BadQuotes(
            f"{name}, row {line}, cannot be split into cells ({error}). Check its quotation marks."
        ) from error


def _header(rows: Iterable[Row]) -> Row | None:
    """The widest row that names a path column. A title above it is narrower."""
    naming = (row for row in rows if roles.find(row[1], roles.PATH))
    return max(naming, key=lambda row: _width(row[1]), default=None)


def _width(cells: Sequence[str]) -> int:
    return next((place for place in range(len(cells), 0, -1) if cells[place - 1].strip()), 0)


def _tabulate(
    name: str, header: list[str], rows: Iterable[Row], notes: Iterable[str] = ()
) -> Sheet:
    kept: list[Row] = []
    for line, cells in rows:
        if any(cells[len(header) :]):
            raise DataError(
                f"{name}, row {line}, has {_width(cells)} cells but the header has {len(header)}. "
                "Name every column, and put quotation marks round a cell that holds the delimiter."
            )
        # Sheets that were joined end to end repeat their header.
        if any(cells) and cells != header:
            kept.append((line, cells))
            _check_size(name, len(kept), len(header))
    columns: dict[str, tuple[str, ...]] = {}
    titles: dict[str, str] = {}
    for place, title in enumerate(header):
        if key := column_key(title):
            column = tuple(cells[place] if place < len(cells) else "" for _, cells in kept)
            known = titles.setdefault(key, tidy(title).lower())
            if columns.setdefault(known, column) != column:
                raise DataError(f"{name} has two columns called {title!r}. Rename one.")
    return Sheet(name, columns, tuple(line for line, _ in kept), tuple(notes))


def _check_size(name: str, rows: int, columns: int) -> None:
    if rows > MAX_MANIFEST_ROWS or columns > MAX_MANIFEST_COLUMNS:
        raise DataError(
            f"{name} is over the limit of {MAX_MANIFEST_ROWS:,} rows "
            f"and {MAX_MANIFEST_COLUMNS:,} columns."
        )


def _no_path_column(name: str, first_row: Sequence[str]) -> DataError:
    if not first_row:
        return DataError(f"{name} is empty.")
    return DataError(
        f"{name} has no column of recordings. Its header must name one path, file, filename, "
        f"wav or audio, but it begins: {some(map(repr, first_row), 12)}."
    )

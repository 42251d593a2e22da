"""The cells of an .xlsx workbook, as the spreadsheet shows them."""

import datetime
import io
import re
import warnings
import zipfile
from pathlib import Path
from typing import Any

import openpyxl

from utterkin.foundations.errors import DataError
from utterkin.input.limits import MAX_MANIFEST_BYTES, MAX_MANIFEST_COLUMNS, MAX_MANIFEST_ROWS
from utterkin.input.sheets.cells import text


def worksheets(content: bytes, path: Path) -> dict[str, list[tuple[int, list[str]]]]:
    """The numbered rows of each visible sheet, without the empty ones."""
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            if sum(member.file_size for member in archive.infolist()) > MAX_MANIFEST_BYTES:
                raise ValueError(f"it unpacks to over the limit of {MAX_MANIFEST_BYTES >> 20} MiB")
        # openpyxl warns of styles and extensions that it drops, none of which are cells.
        with warnings.catch_warnings(action="ignore"):
            book = openpyxl.load_workbook(io.BytesIO(content), read_only=True, data_only=True)
            return {s.title: _rows(s) for s in book.worksheets if s.sheet_state == "visible"}
    except Exception as error:  # Damage surfaces as any error of the zip, XML or sheet readers.
        raise DataError(f"Cannot read {path} as an .xlsx workbook: {error}.") from error


def _rows(sheet: Any) -> list[tuple[int, list[str]]]:
    sheet.reset_dimensions()  # Some writers state too few, which would lose rows.
    rows = []
    for line, row in enumerate(sheet.iter_rows(), 1):
        if line > 2 * MAX_MANIFEST_ROWS:
            raise ValueError(f"it is over the limit of {MAX_MANIFEST_ROWS:,} rows")
        if any(cells := [_shown(cell) for cell in row[: MAX_MANIFEST_COLUMNS + 1]]):
            rows.append((line, cells))
    return rows


def _shown(cell: Any) -> str:
    value = cell.value
    if isinstance(value, datetime.time):
        value = datetime.datetime.combine(datetime.date.min, value) - datetime.datetime.min
    if isinstance(value, datetime.timedelta):
        minutes, seconds = divmod(value.total_seconds(), 60)
        clock = f"{minutes // 60:.0f}:{minutes % 60:02.0f}"
        # A typed 1:30 is stored as an hour and a half, though it is shown, and meant, as typed.
        typed_short = not seconds and "s" not in cell.number_format.lower()
        return clock if typed_short else f"{clock}:{seconds:06.3f}"
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, int) and re.fullmatch("0+", cell.number_format):
        return str(value).zfill(len(cell.number_format))
    return text(value)

"""The recordings that a sheet lists: their files, times and channels."""

import os
from pathlib import Path
from typing import Any

from utterkin.foundations.errors import DataError
from utterkin.foundations.saved import saved_kind
from utterkin.foundations.wording import counted, some
from utterkin.input.corpora.listing import Listing
from utterkin.input.recording import Recording
from utterkin.input.sheets import roles
from utterkin.input.sheets.cells import Numbers, channel_number, column_key
from utterkin.input.sheets.tables import Sheet, from_records, read_sheet

SUFFIXES = frozenset({".csv", ".tsv", ".txt", ".xlsx", ".xlsm", ".jsonl", ".ndjson", ".json"})

_Faults = list[tuple[int, str]]


def read_manifest(path: Path) -> Listing:
    if kind := saved_kind(path):
        raise DataError(f"{path} is {kind}. Give a folder of recordings, or a manifest.")
    return _listing(read_sheet(path), path.absolute().parent)


def read_rows(rows: Any) -> Listing:
    """Mappings or a data frame, with paths relative to the working folder."""
    if hasattr(rows, "to_dicts"):  # polars
        rows = rows.to_dicts()
    elif hasattr(rows, "to_dict"):  # pandas
        rows = rows.to_dict("records")
    return _listing(from_records(enumerate(rows, 1), "The table"), Path.cwd())


def _listing(sheet: Sheet, folder: Path) -> Listing:
    path_column = roles.find(sheet.columns, roles.PATH)
    if path_column is None or not any(paths := sheet.columns[path_column]):
        raise DataError(f"{sheet.name} lists no recordings.")
    faults: _Faults = []
    starts, ends = _times(sheet, faults)
    channels, notes = _channels(sheet, faults)
    if told := [f"row {sheet.lines[row]}: {fault}" for row, fault in sorted(faults) if paths[row]]:
        raise DataError(f"{sheet.name} has {counted(len(told), 'fault')}: {some(told, 10, '; ')}.")
    if pathless := [line for line, path in zip(sheet.lines, paths, strict=True) if not path]:
        notes.append(f"Left out {counted(len(pathless), 'row')} with no path: {some(pathless)}.")
    files = {path: _locate(path, folder) for path in set(paths)}
    recordings = tuple(
        Recording(path, files[path], start, end, channel)
        for path, start, end, channel in zip(paths, starts, ends, channels, strict=True)
    )
    listing = Listing(recordings, sheet.columns, notes=(*sheet.notes, *notes))
    return listing.select([row for row, path in enumerate(paths) if path]) if pathless else listing


def _locate(written: str, folder: Path) -> Path:
    if "\\" in written and not os.path.lexists(folder / written):
        written = written.replace("\\", "/")
    return folder / written


def _times(sheet: Sheet, faults: _Faults) -> tuple[list[float | None], list[float | None]]:
    start, end, offset, duration = (
        roles.find(sheet.columns, role)
        for role in (roles.START, roles.END, roles.OFFSET, roles.DURATION)
    )
    # An offset follows an onset in annotations of events, and begins the cut in speech toolkits.
    if start is None:
        start = offset
    elif column_key(start).startswith("onset"):
        end = end or offset
    duration = duration if start and not end else None
    used = [column for column in (start, end, duration) if column]
    numbers = Numbers(cell for column in used for cell in sheet.columns[column])

    def read(column: str | None) -> list[float | None]:
        times: list[float | None] = [None] * len(sheet.lines)
        if column:
            per_second = 1000 if column_key(column).endswith("ms") else 1
            for row, cell in enumerate(sheet.columns[column]):
                try:
                    times[row] = numbers.seconds(cell, per_second)
                except ValueError as error:
                    faults.append((row, f"{column} {error}"))
        return times

    starts, ends = read(start), read(end)
    for row, length in enumerate(read(duration)):
        if length is not None:
            ends[row] = (starts[row] or 0) + length
    return starts, ends


def _channels(sheet: Sheet, faults: _Faults) -> tuple[list[int | None], list[str]]:
    column = roles.find(sheet.columns, roles.CHANNEL)
    if column is None:
        return [None] * len(sheet.lines), []
    cells = sheet.columns[column]
    channels = [channel_number(cell) for cell in cells]
    if any(cells) and all(channel is None for channel in channels):
        return channels, [f"The column {column} holds no channel numbers, so it selects none."]
    for row, (cell, channel) in enumerate(zip(cells, channels, strict=True)):
        if cell and not channel:
            faults.append((row, f"channel {cell!r} is not left, right or a number counted from 1"))
    return [channel or None for channel in channels], []

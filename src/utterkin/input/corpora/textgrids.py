"""Rows from the labelled intervals of a Praat TextGrid beside each recording."""

import math
import os
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

from praatio.utilities.textgrid_io import parseTextgridStr

from utterkin.foundations.errors import DataError
from utterkin.foundations.wording import counted, some
from utterkin.input.corpora.listing import Listing
from utterkin.input.recording import Recording
from utterkin.input.sheets.cells import tidy
from utterkin.input.sheets.texts import read_bytes, to_text

_SUFFIXES = (".TextGrid", ".textgrid", ".Textgrid", ".TEXTGRID")


def with_intervals(listing: Listing, tier: str, column: str) -> Listing:
    """One row for each labelled interval of `tier`, with its text in `column`."""
    rows: list[int] = []
    cuts: list[Recording] = []
    texts: list[str] = []
    faults: list[str] = []
    for row, recording in enumerate(listing.recordings):
        try:
            intervals = _intervals(recording, tier)
        except DataError as error:
            faults.append(str(error))
            continue
        for start, end, text in intervals:
            rows.append(row)
            cuts.append(replace(recording, start=start, end=end))
            texts.append(text)
    if not rows:
        raise DataError(f"No intervals were found in the tier {tier!r}. {some(faults, 3, ' ')}")
    found = replace(listing.select(rows), recordings=tuple(cuts)).with_columns({column: texts})
    if faults:
        return found.noting(f"Left out {counted(len(faults), 'recording')}. {some(faults, 5, ' ')}")
    return found


def _intervals(recording: Recording, tier: str) -> list[tuple[float, float, str]]:
    """Those that lie inside the recording, which a manifest may already have cut."""
    path = _beside(recording)
    inside = [
        (start, end, text)
        for start, end, text in _tier(path, tier)
        if start >= (recording.start or 0) and (recording.end is None or end <= recording.end)
    ]
    if not inside:
        raise DataError(f"{path} labels no interval of {recording.title}.")
    return inside


def _beside(recording: Recording) -> Path:
    if file := recording.file:
        for suffix in _SUFFIXES:
            if os.path.lexists(path := file.parent / (file.stem + suffix)):
                return path
    raise DataError(f"{recording.name} has no TextGrid beside it.")


def _tier(path: Path, wanted: str) -> list[tuple[float, float, str]]:
    written = to_text(read_bytes(path), path)
    try:
        # Without a final line break the parser drops the last interval of the short form.
        tiers = parseTextgridStr(written + "\n", includeEmptyIntervals=True)["tiers"]
        names = [tier["name"] for tier in tiers]
        for tier in tiers:
            if tidy(tier["name"]).casefold() == tidy(wanted).casefold():
                if tier["class"] != "IntervalTier":
                    raise DataError(f"The tier {wanted!r} of {path} has points, not intervals.")
                found = [(float(start), float(end), text) for start, end, text in tier["entries"]]
                if not all(0 <= start <= end < math.inf for start, end, _ in found):
                    raise DataError(f"The tier {wanted!r} of {path} has impossible times.")
                # Praat fills a tier to its end, with empty intervals if need be.
                gapless = all(before[1] == after[0] for before, after in pairwise(found))
                has_fillers = not all(text.strip() for *_, text in found)
                if gapless and has_fillers and found[-1][1] < float(tier["xmax"]) - 1e-3:
                    raise DataError(
                        f"{path} is cut short: its intervals stop at {found[-1][1]:g} s."
                    )
                return [interval for interval in found if interval[2].strip()]
    except DataError:
        raise
    except Exception as error:  # The parser lets through whatever error a damaged file causes.
        raise DataError(f"{path} is not a TextGrid in one of Praat's text forms.") from error
    raise DataError(f"{path} has no tier {wanted!r}, only: {some(names, 10)}.")

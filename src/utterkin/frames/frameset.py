"""A corpus's frames, extracted once and held in batches wherever the work runs."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, TypeVar

import numpy as np

from utterkin.foundations.arrays import Integers, Mask, indices_by
from utterkin.foundations.compute import current
from utterkin.foundations.errors import DataError, RecordingError
from utterkin.foundations.progress import track
from utterkin.frames.cache import Cache
from utterkin.frames.extraction import Batch, Extracted, Extraction, Rows, extract
from utterkin.input.audio.streams import batched
from utterkin.input.frame_files import read_frames
from utterkin.input.recording import Recording

Result = TypeVar("Result")

_PAUSE_DB = 30  # a window this far under its recording's loudest is a pause


@dataclass(frozen=True, eq=False)
class FrameSet:
    plan: Extraction
    rows: Rows
    batches: list[Any]
    bounds: Integers  # batch i holds rows bounds[i] to bounds[i + 1]
    failures: dict[int, RecordingError]

    def map(self, work: Callable[..., Result], rows: Integers, *shared: Any) -> Iterator[Result]:
        """`work(batch, its own rows, *shared)` over the given rows, which must be ascending."""
        compute, homes = current(), np.searchsorted(self.bounds, rows, side="right") - 1
        blocks = (
            (self.batches[home], rows[part[at : at + compute.rows_per_tile]] - self.bounds[home])
            for part in indices_by(homes)
            for home in [homes[part[0]]]
            for at in range(0, len(part), compute.rows_per_tile)
        )
        return compute.map(_on_batch, blocks, work, *shared)


def _on_batch(block: tuple[Batch, Integers], work: Callable[..., Result], *shared: Any) -> Result:
    return work(*block, *shared)


def audible(rows: Rows) -> Mask:
    """Rows other than the pauses of long recordings."""
    loudest = np.full(rows["owner"].max(initial=0) + 1, -np.inf)
    np.maximum.at(loudest, rows["owner"], rows["level_db"])
    return np.asarray(rows["level_db"] >= loudest[rows["owner"]] - _PAUSE_DB)


def frameset(
    recordings: Sequence[Recording],
    plan: Extraction,
    cache: Cache | None = None,
    tested_only: range = range(0),
) -> FrameSet:
    """Extract every recording that can be read. Those `tested_only` get no degraded copies."""
    if plan.front_ends == ("given",) and plan.width is None:
        plan = replace(plan, width=_common_width(recordings))
    clean = replace(plan, audio=replace(plan.audio, copies=0))
    jobs = [
        (owners, [recordings[owner] for owner in owners], how)
        for batch in batched(recordings)
        for how, tested in ((plan, False), (clean, True))
        if (owners := [owner for owner in batch if (owner in tested_only) == tested])
    ]
    batches, tables = [], []
    failures: dict[int, RecordingError] = {}
    made = plan.compute.keep(_extract_batch, jobs, cache)
    for batch, (rows, failed) in track(made, "Reading recordings", len(jobs)):
        batches.append(batch)
        tables.append(rows)
        failures |= failed
    if cache:
        cache.trim()
    bounds = np.cumsum([0, *map(len, tables)])
    return FrameSet(plan, np.concatenate(tables), batches, bounds, failures)


def _extract_batch(
    job: tuple[list[int], list[Recording], Extraction], cache: Cache | None
) -> tuple[Batch, tuple[Rows, dict[int, RecordingError]]]:
    owners, recordings, plan = job
    found: dict[int, list[Extracted]] = {}
    failures = {}
    for position, rows in extract(recordings, plan, cache):
        try:
            found[position] = list(rows)
        except RecordingError as error:
            failures[owners[position]] = type(error)(str(error))  # lets go of its traceback
    # In the order listed, so that what is in the cache cannot change a result.
    batch = Batch.of([row for position in sorted(found) for row in found[position]])
    batch.rows["owner"] = np.array(owners)[batch.rows["owner"]]
    return batch, (batch.rows, failures)


def _common_width(recordings: Sequence[Recording]) -> int:
    widths: Counter[int] = Counter()
    reason = ""
    for recording in recordings[:: len(recordings) // 15 + 1]:
        try:
            widths[read_frames(recording).shape[1]] += 1
        except RecordingError as error:
            reason = f"{recording.name}: {error}"
    if not widths:
        raise DataError(f"The frames cannot be read. For one, {reason}.")
    return widths.most_common(1)[0][0]

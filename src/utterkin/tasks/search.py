"""Ranking an index for one query: a shortlist by sketches, then the exact kernel."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from utterkin.foundations.arrays import Integers
from utterkin.tasks.index_file import Contents, Tables
from utterkin.tasks.prediction import Status
from utterkin.tasks.search_sketches import Sketches, disagreements
from utterkin.tasks.search_space import Space, Windows

SHORTLIST = 400  # windows, for each window of the query
_RECORDINGS_A_MATCH = 8  # that the shortlist holds at least
_WINDOWS_AT_ONCE = 32  # so that their codes stay in the processor's cache


@dataclass(frozen=True)
class Match:
    """The most alike pair of windows, each in the seconds of its own file."""

    path: str
    score: float
    start: float
    end: float
    query_start: float
    query_end: float
    channel: int | None = None

    def to_dict(self) -> dict[str, Any]:
        return {key: value for key, value in vars(self).items() if value is not None}


@dataclass(frozen=True)
class Found:
    """The answer to one query."""

    path: str
    status: Status
    matches: tuple[Match, ...] = ()
    reason: str | None = None

    def to_dict(self) -> dict[str, Any]:
        return vars(self) | {"matches": [match.to_dict() for match in self.matches]}


def rank(
    query: Windows, tables: Tables, contents: Contents, space: Space, k: int, exact: bool
) -> tuple[Match, ...]:
    """The `k` recordings with the best pair of windows, best first."""
    best = np.full(len(contents.times), -np.inf)
    asked_by = np.zeros(len(best), int)
    for number, own in enumerate(query.sketches):
        listed = np.arange(len(best)) if exact else _shortlist(own, contents, k)
        for at in range(0, len(listed), _WINDOWS_AT_ONCE):
            windows = listed[at : at + _WINDOWS_AT_ONCE]
            points = tables.points(contents, windows, space)
            scores = space.between(query.points[number : number + 1], points)[0]
            asked_by[windows[scores > best[windows]]] = number
            best[windows] = np.maximum(best[windows], scores)
    scored = np.flatnonzero(best > -np.inf)
    scored = scored[np.argsort(-best[scored], kind="stable")]
    chosen = scored[np.sort(np.unique(contents.owners(scored), return_index=True)[1])[:k]]
    entries = tables.entries([contents.ids[owner] for owner in contents.owners(chosen)])
    times = np.hstack([contents.times[chosen], query.times[asked_by[chosen]]]).round(3).tolist()
    return tuple(
        Match(entry.path, float(best[window]), start, end, query_start, query_end, entry.channel)
        for entry, window, (start, end, query_start, query_end) in zip(
            entries, chosen, times, strict=True
        )
    )


def _shortlist(query: Sketches, contents: Contents, k: int) -> Integers:
    """The nearest windows and, lest one long recording take all, the nearest recordings' best."""
    distances, bounds = disagreements(query, contents.sketches), contents.bounds
    if len(distances) <= SHORTLIST:
        return np.arange(len(distances))
    owners = _least(np.minimum.reduceat(distances, bounds[:-1]), _RECORDINGS_A_MATCH * k)
    own_best = [bounds[at] + distances[bounds[at] : bounds[at + 1]].argmin() for at in owners]
    return np.union1d(_least(distances, SHORTLIST), own_best)


def _least(values: Integers, count: int) -> Integers:
    return np.argpartition(values, min(count, len(values)) - 1)[:count]

"""Ranking an index for queries: a shortlist by sketches, the exact kernel, then neighbours."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any

import numpy as np

from utterkin.foundations.arrays import Floats, Integers
from utterkin.foundations.compute import in_blocks
from utterkin.kernels.sketches import Sketches, disagreements
from utterkin.tasks.prediction import Status
from utterkin.tasks.search.index_file import Contents, Tables
from utterkin.tasks.search.space import Space, Windows

SHORTLIST = 400  # windows, for each window of the query
_LEADING, _WINDOWS_A_NEIGHBOUR = 64, 6
_RECORDINGS_A_MATCH = 8  # that the shortlist holds at least
ASKED_AT_ONCE = 48  # windows
_READ_AT_ONCE = 120  # windows, so that their codes stay in the processor's cache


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
    queries: Sequence[Windows],
    tables: Tables,
    contents: Contents,
    space: Space,
    k: int,
    exact: bool,
) -> Iterator[tuple[Match, ...]]:
    """For each query, the `k` recordings with the best pair of windows, best first."""
    if not contents.ids:
        yield from (() for _ in queries)
        return
    windows = (
        window for query in queries for window in zip(query.sketches, query.points, strict=True)
    )
    found = (
        each
        for together in in_blocks(windows, lambda _: 1, ASKED_AT_ONCE)
        for each in _scores(together, tables, contents, space, k, exact)
    )
    for query in queries:
        yield _matches(query, islice(found, len(query.points)), tables, contents, k)


def _matches(
    query: Windows,
    found: Iterator[tuple[Integers, Floats]],
    tables: Tables,
    contents: Contents,
    k: int,
) -> tuple[Match, ...]:
    best = np.full(len(contents.times), -np.inf)
    asked_by = np.zeros(len(best), int)
    for number, (listed, scores) in enumerate(found):
        asked_by[listed[scores > best[listed]]] = number
        best[listed] = np.maximum(best[listed], scores)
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


def _scores(
    asked: list[tuple[Sketches, Any]],
    tables: Tables,
    contents: Contents,
    space: Space,
    k: int,
    exact: bool,
) -> Iterator[tuple[Integers, Floats]]:
    """Each asking window's shortlist and its scores. What several have in common is read once."""
    everything = np.arange(len(contents.times))
    lists = [everything if exact else _shortlist(sketch, contents, k) for sketch, _ in asked]
    points, needed = np.array([point for _, point in asked]), np.unique(np.concatenate(lists))
    parts = (needed[at : at + _READ_AT_ONCE] for at in range(0, len(needed), _READ_AT_ONCE))
    table = np.hstack([space.between(points, tables.points(contents, p, space)) for p in parts])
    scores = [row[np.searchsorted(needed, own)] for row, own in zip(table, lists, strict=True)]
    leading = [np.argsort(-own, kind="stable")[:_LEADING] for own in scores]
    needed = np.unique(
        np.concatenate([own[first] for own, first in zip(lists, leading, strict=True)])
    )
    leaders = tables.points(contents, needed, space)
    for listed, own, first in zip(lists, scores, leading, strict=True):
        near = leaders.take(np.searchsorted(needed, listed[first]))
        own[first] = supported(own[first], space.between(near, near))
        yield listed, own


def supported(scores: Floats, among: Floats) -> Floats:
    """Each window's score or, if higher, that of the window added to a mean of its neighbours.

    Neighbours mostly share a voice or a class and little else, so what is chance in one window
    averages out (database-side augmentation). `among` is the kernel between the windows.
    """
    count, identity = len(scores) // _WINDOWS_A_NEIGHBOUR, np.eye(len(scores))
    others = np.where(identity, -1, among)
    nearness = np.maximum(others - np.sort(others, axis=1)[:, -count - 1, None].clip(0), 0)
    mixtures = identity + nearness / (nearness.sum(axis=1, keepdims=True) + 1e-12)
    lengths = np.sqrt(np.vecdot(mixtures @ among, mixtures).clip(1e-12))
    # At most half of the way to 1, so that a copy of the query stays first.
    return np.asarray(np.clip(mixtures @ scores / lengths, scores, (1 + scores) / 2))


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

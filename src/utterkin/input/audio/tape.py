"""One pass over a source, shared by all the rows that cut it."""

import tempfile
from collections import deque
from collections.abc import Generator, Iterator
from dataclasses import dataclass
from typing import IO

import numpy as np

from utterkin.foundations.errors import RecordingError, UtterkinError
from utterkin.input.audio.pieces import Piece

_MEMORY_BYTES = 2**26


@dataclass(frozen=True)
class _Spilled:
    offset: int
    rate: float
    first: int
    end_s: float


class Tape:
    """Plays rows in order of their start, keeping what overlaps the next: on disk if it is much."""

    def __init__(self, pieces: Generator[Piece, None, None]) -> None:
        self._pieces = pieces
        self._kept: deque[Piece | _Spilled] = deque()
        self._kept_bytes = 0
        self._spill: IO[bytes] | None = None
        self._failure: str | None = None  # not the error, whose traceback would hold a resampler
        self.reached_s = 0.0

    def play(self, start_s: float, end_s: float | None, next_start_s: float) -> Iterator[Piece]:
        """Whole pieces that cover `start_s` to `end_s`, or as much of that as there is."""
        while self._kept and self._kept[0].end_s <= start_s:
            if isinstance(passed := self._kept.popleft(), Piece):
                self._kept_bytes -= passed.samples.nbytes
        for kept in list(self._kept):
            yield self._recall(kept)
            if end_s is not None and kept.end_s >= end_s:
                return
        while end_s is None or self.reached_s < end_s:
            if (piece := self._advance()) is None:
                return
            if piece.end_s > next_start_s:
                self._keep(piece)
            yield piece

    def close(self) -> None:
        self._pieces.close()
        if self._spill:
            self._spill.close()

    def _advance(self) -> Piece | None:
        if self._failure:
            raise RecordingError(self._failure)
        try:
            piece = next(self._pieces, None)
        except RecordingError as error:
            self._failure = str(error)
            raise
        if piece:
            self.reached_s = piece.end_s
        return piece

    def _keep(self, piece: Piece) -> None:
        if self._kept_bytes < _MEMORY_BYTES:
            self._kept_bytes += piece.samples.nbytes
            self._kept.append(piece)
            return
        try:
            self._spill = self._spill or tempfile.TemporaryFile()  # noqa: SIM115
            offset = self._spill.seek(0, 2)
            np.save(self._spill, piece.samples)
        except OSError as error:
            raise UtterkinError(
                f"Long rows that overlap need a temporary file, which cannot be written: {error}. "
                "Set TMPDIR to a folder with room."
            ) from error
        self._kept.append(_Spilled(offset, piece.rate, piece.first, piece.end_s))

    def _recall(self, kept: Piece | _Spilled) -> Piece:
        if isinstance(kept, Piece):
            return kept
        assert self._spill
        self._spill.seek(kept.offset)
        return Piece(np.load(self._spill), kept.rate, kept.first)

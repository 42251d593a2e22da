"""What "similar" means in an index: a weighted mean of centred, cosine-normalised kernels."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from utterkin.foundations.arrays import Array, Floats, Integers
from utterkin.foundations.errors import RecordingError
from utterkin.frames.extraction import Batch, Extraction
from utterkin.frames.features import Scaler
from utterkin.frames.frameset import audible
from utterkin.input.recording import Recording
from utterkin.kernels.comparisons import Comparison, Dot
from utterkin.kernels.packing import unpacked
from utterkin.kernels.sketches import (
    WORDS,
    Sketches,
    centre_of,
    comparable,
    linearised,
    sketch,
)
from utterkin.tasks.prediction import measure
from utterkin.tasks.scorer import FittedView, Scorer

Points = NDArray[np.void]  # one record a window, of the type `Space.point`

_REFERENCES = 128
_SHORT_CODE = 256


@dataclass(frozen=True, eq=False)
class Facet:
    """One kernel of the mean. A dot product is centred in its codes, any other by references."""

    comparison: Comparison
    share: float
    centre: Floats  # of the linearised codes
    references: Floats | None = None

    @classmethod
    def fit(cls, comparison: Comparison, share: float, codes: Floats) -> "Facet":
        references = (
            None if isinstance(comparison, Dot) else codes[:: len(codes) // _REFERENCES + 1]
        )
        return cls(comparison, share, centre_of(linearised(comparison, codes)), references)

    @property
    def layout(self) -> np.dtype[np.void]:
        """A byte a number will do for long centred codes, where the rounding averages out."""
        step = "i1" if self.references is None and len(self.centre) > _SHORT_CODE else "<i2"
        # `code` and `scale` make these packed codes, with two more fields.
        numbers = [(name, "<f4") for name in ("scale", "to_centre", "length")]
        return np.dtype([("code", step, self.centre.shape), *numbers])

    def store(self, codes: Floats, out: Points) -> None:
        if self.references is None:
            codes = codes - self.centre
        out["scale"] = (np.abs(codes).max(axis=1) + 1e-20) / np.iinfo(out["code"].dtype).max
        out["code"] = np.rint(codes / out["scale"][:, None])
        kept = unpacked(out)
        out["to_centre"] = self._to_centre(kept)
        own = np.array([self.comparison.tile(code, code)[0, 0] for code in kept[:, None]])
        out["length"] = np.sqrt(np.maximum(own - 2 * out["to_centre"] + self._middle, 1e-12))

    def between(self, left: Points, right: Points) -> Floats:
        codes = [left, right]
        if left["code"].dtype != np.int8:  # only bytes are compared as they are
            # A short dot product in double precision rounds alike in any batch.
            kind = np.float64 if self.references is None else np.float32
            codes = [unpacked(each).astype(kind, copy=False) for each in codes]
        kernel = self.comparison.tile(*codes).astype(np.float32, copy=False)
        kernel += self._middle - left["to_centre"][:, None] - right["to_centre"]
        return np.asarray(kernel / (left["length"][:, None] * right["length"]))

    def _to_centre(self, codes: Floats) -> Floats:
        if self.references is None:
            return np.zeros(len(codes), np.float32)
        # As `centre_of`, but along rows, which round alike in any batch.
        kernel = self.comparison.tile(codes, self.references)
        return np.asarray(kernel.sum(axis=1) / (len(self.references) + 1))

    @cached_property
    def _middle(self) -> float:
        """The centre's kernel with itself."""
        if self.references is None:
            return 0.0
        return float(centre_of(self._to_centre(self.references)))


@dataclass(frozen=True, eq=False)
class Windows:
    """The sounding windows of one recording."""

    times: Floats  # (windows, 2): the start and the end, in the seconds of its file
    sketches: Sketches
    points: Points


@dataclass(frozen=True, eq=False)
class Space:
    """With a model's `scorer`, its scores are a last facet after those of the views."""

    name: str  # of the recipe or model, for people
    identity: str  # a digest of that recipe or model
    extraction: Extraction
    views: tuple[FittedView, ...]
    facets: tuple[Facet, ...]
    fitted_on: int  # windows
    scorer: Scorer | None = None
    lone_score: Scaler | None = None  # where the scores come to one number

    @cached_property
    def point(self) -> np.dtype[np.void]:
        return np.dtype([(str(at), facet.layout) for at, facet in enumerate(self.facets)])

    def codes(self, batch: Batch, rows: Integers) -> list[Floats]:
        """For each facet."""
        encoded = [view.encode(batch, rows) for view in self.views]
        codes = [comparable(view.coder, own) for view, own in zip(self.views, encoded, strict=True)]
        if self.scorer is None:
            return codes
        scores = sum(t.scores(own) for t, own in zip(self.scorer.terms, encoded, strict=True))
        plain = (self.scorer.bias + scores)[:, : self.scorer.outputs].astype(np.float32)
        if plain.shape[1] > 1:
            plain -= plain.mean(axis=1, keepdims=True)
        if self.lone_score:
            # The cosine of a number is only its sign. Beside a constant, it becomes an angle.
            number = (plain[:, :1] - self.lone_score.mean) * self.lone_score.scale
            plain = np.hstack([number, np.ones_like(number)])
        return [*codes, plain]

    def with_facets(self, codes: Sequence[Floats], shares: Sequence[float]) -> "Space":
        """Centred on a sample's `codes`."""
        comparisons = [*(view.coder.comparison for view in self.views), Dot()]
        facets = [Facet.fit(*each) for each in zip(comparisons, shares, codes, strict=False)]
        lone_score = None
        if self.scorer and self.scorer.outputs <= 2:
            lone_score = Scaler.fit(codes[-1][:, :1])
            facets[-1] = replace(facets[-1], centre=np.zeros(2, np.float32))
        return replace(self, facets=tuple(facets), fitted_on=len(codes[0]), lone_score=lone_score)

    def between(self, left: Points, right: Points) -> Floats:
        """The exact similarity, from −1 to 1, of each pair of windows."""
        each = (
            f.share * f.between(left[str(at)], right[str(at)]) for at, f in enumerate(self.facets)
        )
        return np.asarray(np.clip(sum(each), -1, 1))

    def place(self, recordings: Sequence[Recording]) -> list[Windows | RecordingError]:
        placed: list[Windows | RecordingError] = []
        measured: list[Any] = measure(recordings, self.extraction, _place_rows, self)
        for recording, found in zip(recordings, measured, strict=True):
            if isinstance(found, RecordingError):
                placed.append(found)
                continue
            rows, records = (each[audible(found[0])] for each in found)
            starts = rows["start_s"] + (recording.start or 0.0)
            times = np.column_stack([starts, starts + rows["seconds"]])
            placed.append(Windows(times, records["sketch"], records["point"]))
        return placed


def _place_rows(batch: Batch, rows: Integers, space: Space) -> Array:
    records = np.empty(len(rows), [("sketch", np.uint64, (WORDS,)), ("point", space.point)])
    centred = []
    for at, (facet, codes) in enumerate(zip(space.facets, space.codes(batch, rows), strict=True)):
        facet.store(codes, records["point"][str(at)])
        centred.append(linearised(facet.comparison, codes) - facet.centre)
    records["sketch"] = sketch(centred, [facet.share for facet in space.facets])
    return records

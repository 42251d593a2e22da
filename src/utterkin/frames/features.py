"""The frames that one view sees: front ends side by side, with deltas and normalisation."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Annotated

import numpy as np

from utterkin.foundations.arrays import Floats, Integers, Mask
from utterkin.foundations.errors import UsageError
from utterkin.foundations.loops.jit import jit
from utterkin.foundations.values import Between
from utterkin.frames.front_ends import CEPSTRA, FRAME_LEVEL, FrontEnd
from utterkin.frames.sequences import Sequences


@dataclass(frozen=True, eq=False)
class Scaler:
    """A shift and a scale for each column."""

    mean: Floats
    scale: Floats

    @classmethod
    def fit(cls, rows: Floats) -> "Scaler":
        """To zero mean and unit variance."""
        mean = rows.mean(axis=0, dtype=np.float64).astype(np.float32)
        centred, scale = rows - mean, np.ones_like(mean)
        spread = np.sqrt(np.einsum("nd,nd->d", centred, centred) / len(rows))
        # A constant column stays 0, and its rounding noise is not blown up.
        np.divide(1, spread, out=scale, where=spread > 1e-5 * np.abs(mean) + 1e-18)
        return cls(mean, scale)


@dataclass(frozen=True)
class Features:
    """How a view's frames are made from the front ends' static features."""

    front_ends: tuple[FrontEnd, ...] = ("mfcc",)
    deltas: Annotated[int, Between(0, 2)] = 2
    centre: tuple[FrontEnd, ...] = ()  # the front ends that lose each recording's own mean
    standardise: bool = False  # each front end to unit variance over the training frames
    time: Annotated[float, Between(0, 100)] = 0.0  # the deviation of a column of relative time
    range_db: Annotated[float, Between(1, 200)] | None = None  # keeps frames this near the loudest

    def __post_init__(self) -> None:
        if not self.front_ends:
            raise UsageError("front_ends must name at least one front end.")
        needs_time = len(self.front_ends) > 1 or self.range_db is not None
        if needs_time and not set(self.front_ends) <= FRAME_LEVEL.keys():
            raise UsageError(
                f"Only {', '.join(FRAME_LEVEL)} can be laid side by side or take range_db."
            )

    def of(
        self, streams: Mapping[str, Sequences], rows: Integers, scaler: Scaler | None = None
    ) -> Sequences:
        """The frames of the given rows: for each front end, its statics and then their deltas."""
        first = streams[self.front_ends[0]]
        cuts = first.cuts()[rows]
        kept, lengths = np.ones(len(first.frames), bool), cuts[:, 1] - cuts[:, 0]
        if self.range_db is not None:
            energy = first.frames[:, -1]
            loudest = np.repeat(np.maximum.reduceat(energy, first.offsets[:-1]), first.lengths)
            kept = energy >= loudest - self.range_db * np.log(10) / 10
            lengths = np.add.reduceat(kept, first.offsets[:-1], dtype=np.int64)[rows]
        widths = [streams[name].frames.shape[1] * (self.deltas + 1) for name in self.front_ends]
        columns = sum(widths) + bool(self.time)
        out = np.empty((lengths.sum(), columns), np.float32)
        scaler = scaler or Scaler(np.zeros(columns, np.float32), np.ones(columns, np.float32))
        if len(scaler.mean) != columns:
            raise ValueError("the scaler was fitted to frames of another width")
        for name, width, stop in zip(self.front_ends, widths, np.cumsum(widths), strict=True):
            part = slice(stop - width, stop)
            mean, scale, centre = scaler.mean[part], scaler.scale[part], name in self.centre
            _fill(streams[name].frames, cuts, kept, centre, mean, scale, out, part.start)
        offsets = np.concatenate([[0], np.cumsum(lengths)])
        if self.time:
            from_middle = np.arange(len(out)) + 0.5 - np.repeat(offsets[1:] - lengths / 2, lengths)
            out[:, -1] = from_middle * np.repeat(self.time * np.sqrt(12) / lengths, lengths)
        return Sequences(out, offsets)

    def scaler(self, frames: Floats) -> Scaler:
        """Fitted to unscaled frames. It always centres: the E-step cancels badly far from 0."""
        each = Scaler.fit(frames)
        scale, start = np.ones_like(each.scale), 0
        for name in self.front_ends if self.standardise else ():
            statics = FRAME_LEVEL.get(name)
            width = statics * (self.deltas + 1) if statics else len(scale) - bool(self.time)
            part, start = slice(start, start + width), start + width
            # Cepstra share one factor, or their noisy deltas would steer K-means.
            common = np.mean(each.scale[part] ** -2.0) ** -0.5
            scale[part] = common if name in CEPSTRA else each.scale[part]
        if self.time:
            each.mean[-1] = 0
        return Scaler(each.mean, scale)


@jit
def _fill(
    statics: Floats,
    cuts: Integers,
    kept: Mask,
    centre: bool,
    mean: Floats,
    scale: Floats,
    out: Floats,
    column: int,
) -> None:
    """Δ_t = [(c_(t+1) − c_(t−1)) + 2 (c_(t+2) − c_(t−2))] / 10, repeating the edge frames."""
    width = statics.shape[1]
    orders, source = len(mean) // width, statics.reshape(-1)
    longest = 0
    for row in range(len(cuts)):
        longest = max(longest, cuts[row, 1] - cuts[row, 0])
    # Flat, with two spare frames at each end, so that a delta is one long vectorised loop.
    work = np.empty((orders, (longest + 4) * width), np.float32)
    shift, totals = np.empty(len(mean), np.float32), np.empty(len(mean))
    whole = np.empty((longest, len(mean)), np.float32)
    written = 0
    for row in range(len(cuts)):
        start, length = cuts[row, 0], cuts[row, 1] - cuts[row, 0]
        size = length * width
        for order in range(orders):
            this, body = work[order], work[order, 2 * width :]
            if order == 0:
                given = source[start * width :]
                for i in range(size):
                    body[i] = given[i]
            else:
                last = work[order - 1]
                back, on, on_two = last[width:], last[3 * width :], last[4 * width :]
                for i in range(size):
                    near, far = on[i] - back[i], on_two[i] - last[i]
                    body[i] = np.float32(0.1) * near + np.float32(0.2) * far
            for d in range(width):
                this[d] = this[width + d] = body[d]
                body[size + d] = body[size + width + d] = body[size - width + d]
        count = 0
        for t in range(length):
            if kept[start + t]:
                for order in range(orders):
                    target, frame = whole[count, order * width :], work[order, (t + 2) * width :]
                    for d in range(width):
                        target[d] = frame[d]
                count += 1
        totals[:] = 0
        for t in range(count if centre else 0):
            for d in range(len(mean)):
                totals[d] += whole[t, d]
        for d in range(len(mean)):
            shift[d] = mean[d] + totals[d] / count
        for t in range(count):
            target = out[written + t, column:]
            for d in range(len(mean)):
                target[d] = (whole[t, d] - shift[d]) * scale[d]
        written += count

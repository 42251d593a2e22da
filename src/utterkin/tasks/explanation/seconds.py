"""Sharing a view's scores among equal pieces of time, by leaving each piece out in turn.

A piece with the fraction w of the frames gets w s + (1 − w)(s − s′), where s is the score of the
whole and s′ that of the rest. Where the code is a mean over frames, that is exactly its own part.
"""

import numpy as np

from utterkin.foundations.arrays import Floats, Integers, beside, namespace
from utterkin.frames.extraction import Batch
from utterkin.frames.features import Features
from utterkin.frames.sequences import Sequences
from utterkin.kernels.base import Coder
from utterkin.kernels.fisher import FisherCoder
from utterkin.kernels.likelihood import LikelihoodCoder
from utterkin.kernels.per_class import PerClassCoder
from utterkin.kernels.probabilistic import ProbabilisticSequenceCoder
from utterkin.tasks.scorer import Term

_SHORTEST_PIECE_S = 0.2
_MOST_PIECES = 12  # of a window; each costs one more encoding of it
_ONLY_ROW = np.zeros(1, int)


def piece_count(seconds: float) -> int:
    return int(np.clip(seconds / _SHORTEST_PIECE_S, 1, _MOST_PIECES))


def adds_up(coder: Coder) -> bool:
    """Whether a score is a mean over frames."""
    if isinstance(coder, PerClassCoder):
        return all(map(adds_up, coder.coders))
    if isinstance(coder, FisherCoder):
        return coder.whitening is not None
    return isinstance(coder, LikelihoodCoder | ProbabilisticSequenceCoder)


def piece_scores(term: Term, batch: Batch, whole: Floats, count: int) -> tuple[Floats, Floats]:
    """Each piece's part of `whole`, the term's scores of the batch's one row, and of its frames."""
    features = term.view.prepared.features
    if features.front_ends == ("encoder",):  # its layers are already summaries over time
        return np.tile(whole / count, (count, 1)), np.full(count, 1 / count)
    pieces = _piece_of_each_frame(features, batch, count)
    shares = np.bincount(pieces, minlength=count)[:, None] / len(pieces)
    scores = shares * whole
    if (partial := np.flatnonzero((shares > 0) & (shares < 1))).size:
        frames = term.view.prepared.of(batch, _ONLY_ROW).frames
        rests = [frames[beside(frames, pieces != piece)] for piece in partial]
        stacked = Sequences(namespace(frames).concat(rests), np.cumsum([0, *map(len, rests)]))
        without = term.scores(term.view.coder.encode(stacked))
        scores[partial] += (1 - shares[partial]) * (whole - without)
    # What the pieces do only together is shared by length.
    return scores + shares * (whole - scores.sum(axis=0)), shares[:, 0]


def _piece_of_each_frame(features: Features, batch: Batch, count: int) -> Integers:
    """For the frames that the view keeps: their numbers go through its own choice of frames."""
    name = features.front_ends[0]
    energy = batch.streams[name].frames[:, -1]
    numbered = np.column_stack([np.arange(len(energy)) * count // len(energy), energy])
    choice = Features((name,), deltas=0, range_db=features.range_db)
    kept = choice.of({name: Sequences.stack([numbered])}, _ONLY_ROW)
    return np.asarray(kept.frames[:, 0], int)

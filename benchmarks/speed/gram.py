"""The Gram matrix of histogram intersections, which L1 distances also give."""

from collections.abc import Iterator

import faiss
import numpy as np

from benchmarks.speed.measuring import Row, Setup, difference, quickest
from utterkin.foundations.places.placement import running_on
from utterkin.kernels.comparisons import Intersection, gram


def measure(setup: Setup) -> Iterator[Row]:
    rows, length, repeats = 1500, 7 * setup.components, setup.repeats(7)
    codes = np.random.default_rng(0).dirichlet(np.full(length, 0.3), rows).astype(np.float32)
    with running_on():
        ours, found = quickest(lambda: gram(Intersection(), codes), repeats)
    theirs, l1 = quickest(lambda: faiss.pairwise_distances(codes, codes, faiss.METRIC_L1), repeats)
    check = difference(found, 1 - l1 / 2, 1e-4, "entries")  # since each code sums to 1
    yield Row(f"Intersection Gram, {rows:,} by {length:,}", "faiss L1", ours, theirs, check)

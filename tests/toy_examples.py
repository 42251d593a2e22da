"""Points in overlapping classes, for the tests of learners."""

import numpy as np

from utterkin.learners.examples import Examples


def examples_of(labels, groups=None, values=None):
    rows = np.arange(len(labels))
    groups = rows if groups is None else np.asarray(groups)
    return Examples(np.asarray(labels), groups, rows, np.zeros_like(rows), values)


def clouds(seed=0, rows=48, classes=3, groups=6, width=5, apart=1.0):
    """Points, and their examples. Classes and groups are uneven, and each has two rows or more."""
    random = np.random.default_rng(seed)
    labels, members = random.integers(classes, size=rows), random.integers(groups, size=rows)
    labels[: 2 * classes] = np.repeat(np.arange(classes), 2)
    members[: 2 * groups] = np.tile(np.arange(groups), 2)
    centres = apart * random.normal(size=(classes, width))
    return centres[labels] + random.normal(size=(rows, width)), examples_of(labels, members)

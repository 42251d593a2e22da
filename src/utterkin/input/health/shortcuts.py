"""Ways to tell a class that have nothing to do with the class, each as a sentence."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

import numpy as np

from utterkin.foundations.wording import some

_TYPICAL_SHARE = 0.8
_TELLING_GAP = 0.5
_FEWEST_FOR_A_TRAIT = 3
_FEWEST_FOR_A_RANGE = 8
_TELLING_RATIO = 1.25


def lone_groups(labels: Sequence[str], groups: Sequence[str], noun: str) -> Iterator[str]:
    seen = defaultdict(set)
    for label, group in zip(labels, groups, strict=True):
        seen[label].add(group)
    if lone := [f"{label} ({min(found)})" for label, found in seen.items() if len(found) == 1]:
        yield (
            f"Only one {noun} gives each of these classes: {some(lone, 10)}. A model can learn the "
            f"{noun} instead of the class, and the class cannot be tested on another {noun}."
        )


def telling_traits(labels: Sequence[str], traits: Sequence[str], what: str) -> Iterator[str]:
    """Classes that mostly have one value of a trait which the other classes mostly lack."""
    sizes, overall = Counter(labels), Counter(traits)
    telling = []
    for (label, trait), count in sorted(Counter(zip(labels, traits, strict=True)).items()):
        rest = len(labels) - sizes[label]
        if min(sizes[label], rest) >= _FEWEST_FOR_A_TRAIT:
            inside, outside = count / sizes[label], (overall[trait] - count) / rest
            if inside >= _TYPICAL_SHARE and inside - outside >= _TELLING_GAP:
                telling.append(f"{inside:.0%} of {label} is {trait}, and {outside:.0%} of the rest")
    if telling:
        yield (
            f"The {what} gives away the class: {some(telling, 5, '; ')}. "
            "A model may learn how the files were made instead of what is in them."
        )


def telling_durations(labels: Sequence[str], seconds: Sequence[float]) -> Iterator[str]:
    """Classes whose usual lengths lie clear of all the others'."""
    classes, members = np.unique(np.array(labels, object), return_inverse=True)
    lengths = np.array(seconds)
    telling = []
    for index in np.flatnonzero(np.bincount(members) >= _FEWEST_FOR_A_RANGE):
        own, rest = lengths[members == index], lengths[members != index]
        if len(rest) >= _FEWEST_FOR_A_RANGE:
            (low, high), (rest_low, rest_high) = (np.quantile(x, [0.1, 0.9]) for x in (own, rest))
            if low > _TELLING_RATIO * rest_high or rest_low > _TELLING_RATIO * high:
                telling.append(
                    f"{classes[index]} lasts {low:.1f} to {high:.1f} s, "
                    f"and the rest {rest_low:.1f} to {rest_high:.1f} s"
                )
    if telling:
        yield (
            f"The length gives away the class: {some(telling, 5, '; ')}. "
            "Unless new recordings will differ in the same way, cut them to similar lengths."
        )

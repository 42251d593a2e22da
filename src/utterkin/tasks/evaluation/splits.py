"""The outer split of an evaluation, and a sentence on what it measures."""

from dataclasses import dataclass

import numpy as np

from utterkin.foundations.arrays import Integers, Mask, indices_by
from utterkin.foundations.errors import DataError, UsageError
from utterkin.foundations.wording import some
from utterkin.learners.folds import grouped_folds
from utterkin.tasks.options import Splitting
from utterkin.tasks.study import Study, check_learnable, numbered

_DEFAULT_FOLDS = 5
_MOST_FOLDS = 2000


@dataclass(frozen=True, eq=False)
class Fold:
    name: str
    training: Mask
    test: Mask


def check_choice(options: Splitting) -> None:
    given = [name for name in Splitting.__annotations__ if options.get(name) is not None]
    if len(given) > 1:
        raise UsageError(f"Choose one way to split, not {' and '.join(given)}.")
    folds = options.get("folds")
    if folds not in (None, "all") and not (isinstance(folds, int | np.integer) and folds >= 2):
        raise UsageError(f"folds must be a whole number from 2, or 'all', not {folds!r}.")


def split(
    study: Study, options: Splitting, groups: Integers, usable: Mask, seed: int
) -> list[Fold]:
    """The folds that the options ask for, refused if one of them leaves nothing to learn."""
    own = study.own & usable
    if options.get("test") is not None:
        tests = {"test": usable & study.test_set}
    elif column := options.get("fold_column"):
        tests = _given(study, column, own)
    else:
        tests = _made(study, options.get("folds") or _DEFAULT_FOLDS, groups, own, seed)
    folds = [
        Fold(name, (study.own | study.background) & usable & ~test, test)
        for name, test in tests.items()
    ]
    for fold in folds:
        check_learnable(study, fold.training, fold.name)
    if not any(np.isin(study.labels[f.test], study.labels[f.training]).any() for f in folds):
        raise DataError(
            "No test recording's class is also in training, so nothing can be scored. Each class"
            " needs recordings on both sides: check the labels, and see --group."
        )
    return folds


def _check_count(folds: int) -> None:
    if folds > _MOST_FOLDS:
        raise UsageError(
            f"That is {folds:,} folds, and the limit is {_MOST_FOLDS:,}. Use --folds 10."
        )


def _given(study: Study, column: str, own: Mask) -> dict[str, Mask]:
    names = study.corpus.column(column)
    if blank := [r.name for r, name in zip(study.recordings, names, strict=False) if not name]:
        raise DataError(f"The column {column} is empty for {some(blank)}. Give each a fold.")
    _check_count(len(set(names)))
    numbers = np.resize(numbered(names), len(own))
    firsts = sorted(
        (rows[0] for rows in indices_by(numbers[: len(names)])),
        key=lambda at: (len(names[at]), names[at]),
    )
    tests = {names[at]: test for at in firsts if (test := own & (numbers == numbers[at])).any()}
    if len(tests) < 2:
        raise DataError(f"The column {column} has one value. Folds need at least two.")
    return tests


def _made(
    study: Study, count: int | str, groups: Integers, own: Mask, seed: int
) -> dict[str, Mask]:
    members = np.flatnonzero(own)
    distinct, first = np.unique(groups[members], return_index=True)
    column = study.corpus.group_column
    if len(distinct) < 2 and np.ptp(study.groups[members]):
        raise DataError(
            "Duplicate recordings join all the others into one group. Remove the copies."
        )
    if len(distinct) < 2:
        raise DataError(
            f"Every recording has the same {column or 'samples'}, so none can be held out."
            + (" Use --group none to test within it." if column else "")
        )
    _check_count(len(distinct) if count == "all" else min(int(count), len(distinct)))
    if count == "all":
        names = [study.group_names[at] or f"recording {at + 1}" for at in members[first]]
        return {name: own & (groups == group) for name, group in zip(names, distinct, strict=True)}
    labels = study.labels[members]
    if study.values is not None:  # stratified by quintile
        labels = np.argsort(np.argsort(study.values[members])) * 5 // len(members)
    numbers = np.full(len(own), -1)
    numbers[members] = grouped_folds(labels, groups[members], int(count), seed)
    return {str(number + 1): numbers == number for number in range(numbers.max() + 1)}


def note_faults(study: Study, folds: list[Fold], twins: Integers) -> None:
    """Say what will make the figure too low or too high."""
    absent, straddling = set(), []
    for fold in folds:
        absent |= set(np.setdiff1d(study.labels[fold.test], study.labels[fold.training]).tolist())
        straddling += np.flatnonzero(fold.test & np.isin(twins, twins[fold.training])).tolist()
    if absent and study.task == "classes":
        names = some(study.classes[label] for label in sorted(absent))
        study.note(f"Absent from training when tested, and so counted as errors: {names}.")
    if straddling:
        study.note(
            f"{len(straddling)} test recordings have an exact duplicate in training, which inflates"
            f" the figure: {some(study.recordings[at].title for at in straddling)}."
        )


def meaning(study: Study, folds: list[Fold]) -> str:
    """What a figure from these folds does and does not measure."""
    column, limit = study.corpus.group_column, "other microphones, rooms or kinds of speech"
    named = np.array([bool(name) for name in study.group_names])
    tested = np.any([fold.test for fold in folds], axis=0)
    if column is None or not named[tested].any():
        if study.task == "speakers":
            return (
                "No sessions are known, so this measures new recordings that may share a sitting"
                " with the training ones, not the same voices on another day or microphone."
            )
        return (
            "Recordings were not grouped by speaker, so this measures new recordings of voices"
            " that may have been trained on, and may be inflated for new ones; give a speaker"
            " column, --names or --group to measure that."
        )
    shared = np.unique(
        np.concatenate(
            [np.intersect1d(study.groups[f.test], study.groups[f.training]) for f in folds]
        )
    )
    if len(shared):
        return (
            f"The given split shares {len(shared)} {column} values between training and test, so"
            f" this measures new recordings of a {column} already trained on, not a new {column}."
        )
    return (
        f"No {column} is on both sides of a fold, so this measures a new {column} recorded as in"
        f" this corpus, not {limit}."
    )

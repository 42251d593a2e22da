"""Cross-validation: everything that learns is fitted again inside each training fold."""

import time
from collections.abc import Sequence
from dataclasses import replace
from typing import Unpack

import numpy as np

from utterkin.foundations.arrays import Integers
from utterkin.foundations.compute import current
from utterkin.foundations.progress import counting
from utterkin.frames.extraction import Extraction
from utterkin.learners.base import Svm
from utterkin.tasks.evaluation.hindsight import Hindsight
from utterkin.tasks.evaluation.metrics import bootstrap_units
from utterkin.tasks.evaluation.outcomes import Outcome, outcomes_of
from utterkin.tasks.evaluation.results import Evaluation, VoiceTrials
from utterkin.tasks.evaluation.splits import Fold, check_choice, meaning, note_faults, split
from utterkin.tasks.options import Comparing, Data, Evaluating, running
from utterkin.tasks.preparation import Prepared, prepare
from utterkin.tasks.recipe import Recipe
from utterkin.tasks.study import read_study
from utterkin.tasks.training import chosen_recipe

_ROWS_AT_ONCE = 20_000  # in all the folds under way, which bounds their memory


def evaluate(data: Data, **options: Unpack[Evaluating]) -> Evaluation:
    """The work of `utterkin.evaluate`."""
    with running(options, Evaluating):
        return cross_validate(data, [chosen_recipe(options)], options)[0]


def cross_validate(data: Data, recipes: Sequence[Recipe], options: Comparing) -> list[Evaluation]:
    """Each recipe on the same folds, sharing frames, vocabularies and codes."""
    check_choice(options)
    seed = options.get("seed", 0)
    study = read_study(data, options, options.get("test"))
    # Once now, so that an impossible split is refused before any audio is read.
    split(study, options, study.groups, np.ones(len(study.recordings), bool), seed)
    prepared = prepare(study, recipes, options)
    folds = split(study, options, prepared.groups, prepared.usable, seed)
    note_faults(study, folds, prepared.twins)
    outcomes = _tested(prepared, folds)
    for caveat in (caveat for own in outcomes for found in own for caveat in found.caveats):
        study.note(caveat)
    sentence = meaning(study, folds)
    return [
        _pooled(prepared, recipe, frames.plan, found, sentence, options)
        for recipe, frames, found in zip(prepared.recipes, prepared.frames, outcomes, strict=True)
    ]


def _tested(prepared: Prepared, folds: list[Fold]) -> list[list[Outcome]]:
    """For each recipe, its outcome on each fold."""

    def test(fold: Fold) -> list[Outcome]:
        found = []
        for outcome in outcomes_of(prepared, fold):
            # Only the first fold's views are looked at again.
            found.append(outcome if fold is folds[0] else replace(outcome, views=()))
            advance()
        return found

    began, most = time.perf_counter(), min(len(folds), _folds_that_fit(prepared))
    with counting("Testing folds", len(folds) * len(prepared.recipes)) as advance:
        by_fold = list(current().side_by_side(test, folds, most))
    # Folds overlap, so each outcome gets its share of the time that passed.
    overlap = sum(found.seconds for own in by_fold for found in own) / (time.perf_counter() - began)
    return [
        [replace(found, seconds=found.seconds / overlap) for found in own]
        for own in zip(*by_fold, strict=True)
    ]


def _folds_that_fit(prepared: Prepared) -> int:
    if any(recipe.uses_labels and isinstance(recipe.learner, Svm) for recipe in prepared.recipes):
        return 1  # it has a Gram matrix for each class
    return _ROWS_AT_ONCE // max(len(frames.rows) for frames in prepared.frames)


def _pooled(
    prepared: Prepared,
    recipe: Recipe,
    plan: Extraction,
    outcomes: list[Outcome],
    sentence: str,
    options: Comparing,
) -> Evaluation:
    study = prepared.study
    owners = np.concatenate([found.owners for found in outcomes])
    folds = np.concatenate([np.full(len(found.owners), found.fold) for found in outcomes])
    # Strangers have no right answer among the people enrolled; they count in the open-set rates.
    counted = np.concatenate([found.enrolled | (study.task != "speakers") for found in outcomes])
    by_owner = np.argsort(owners[counted])
    order, trials = np.flatnonzero(counted)[by_owner], _pooled_trials(outcomes, by_owner)
    owners, group = owners[order], study.corpus.group_column
    units, drawn = (
        prepared.groups[owners],
        group if any(study.group_names[at] for at in owners) else None,
    )
    if study.task == "speakers":
        units, drawn = study.labels[owners], "speaker"
    forms = np.concatenate([found.forms for found in outcomes])[order].tolist()
    if study.normalize_by and "plain" in forms:
        study.note(
            f"The plain form answered for {forms.count('plain')} recordings, whose"
            f" {study.normalize_by} has too few in their fold to be normalised."
        )
    # Views that were fitted to labels would flatter the recordings that they were fitted to.
    mappable = np.isin(owners, outcomes[0].owners) | (not recipe.uses_labels)
    hindsight = Hindsight(
        study,
        owners,
        np.flatnonzero(mappable),
        outcomes[0].views,
        plan,
        max(found.training_rows for found in outcomes),
        prepared.seed,
        cache=options.get("cache", True),
        jobs=options.get("jobs"),
        device=options.get("device"),
    )
    return Evaluation(
        task=study.task,
        recipe=recipe,
        label=study.corpus.label_column or "label",
        group=group,
        classes=study.classes,
        items=tuple(study.recordings[at] for at in owners),
        truth=(study.labels if study.values is None else study.values)[owners],
        answers=np.concatenate([found.answers for found in outcomes])[order],
        group_names=tuple(study.group_names[at] for at in owners),
        fold_names=tuple(folds[order].tolist()),
        units=bootstrap_units(units, prepared.seed),
        drawn=drawn if drawn and np.ptp(units) else "recording",
        skipped=prepared.skipped,
        meaning=sentence,
        notes=tuple(study.notes),
        weights={
            v.name: float(np.mean([o.shares.get(v.name, 0) for o in outcomes]))
            for v in recipe.views
        },
        seed=prepared.seed,
        seconds=sum(found.seconds for found in outcomes),
        trials=trials,
        forms=tuple(forms) if study.normalize_by else None,
        hindsight=hindsight,
    )


def _pooled_trials(outcomes: list[Outcome], order: Integers) -> VoiceTrials | None:
    # Raw and normalised scores share no scale, so the second serve only if every fold has them.
    shared = list(zip(*(found.trials for found in outcomes), strict=False))
    if not shared:
        return None
    each = shared[-1]
    targets, others, accepted, strangers = (
        np.concatenate([getattr(t, name) for t in each])
        for name in ("targets", "others", "accepted", "strangers_accepted")
    )
    entries = tuple(entry for t in each for entry in t.strangers)
    aim = max((t.false_accept for t in each if t.false_accept), default=None)
    return VoiceTrials(targets, others, accepted[order], strangers, entries, aim)

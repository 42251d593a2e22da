"""Cross-validation: everything that learns is fitted again inside each training fold."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Unpack

import numpy as np

from utterkin.foundations.arrays import Floats, Integers, Mask
from utterkin.foundations.compute import current
from utterkin.foundations.errors import RecordingError
from utterkin.foundations.progress import track
from utterkin.frames.extraction import Extraction
from utterkin.tasks.evaluation.hindsight import Hindsight
from utterkin.tasks.evaluation.metrics import bootstrap_units
from utterkin.tasks.evaluation.results import Evaluation, VoiceTrials
from utterkin.tasks.evaluation.splits import Fold, check_choice, meaning, note_faults, split
from utterkin.tasks.fitting.workspace import Workspace
from utterkin.tasks.model import Model
from utterkin.tasks.options import Comparing, Data, Evaluating, running
from utterkin.tasks.prediction import Prediction, answer, recording_scores
from utterkin.tasks.preparation import Prepared, prepare
from utterkin.tasks.recipe import Recipe
from utterkin.tasks.scorer import FittedView, pool, row_scores
from utterkin.tasks.study import Study, read_study
from utterkin.tasks.training import chosen_recipe, fit_model
from utterkin.tasks.voices.strangers import checked_rate

_ROWS_AT_ONCE = 20_000  # in all the folds under way, which bounds their memory
_MOST_OTHERS = 2**21  # trials of a fold against the wrong person; any more are sampled


def evaluate(data: Data, **options: Unpack[Evaluating]) -> Evaluation:
    """The work of `utterkin.evaluate`."""
    with running(options, Evaluating):
        return cross_validate(data, [chosen_recipe(options)], options)[0]


@dataclass(frozen=True, eq=False)
class _Outcome:
    """One recipe's answers on one fold."""

    fold: str
    owners: Integers
    answers: Floats  # with a column for each of the study's classes
    forms: list[str]
    enrolled: Mask  # whether the recording's class was trained on
    shares: dict[str, float]
    views: tuple[FittedView, ...]  # kept for the first fold alone
    training_rows: int
    seconds: float
    trials: VoiceTrials | None
    caveat: str | None


def cross_validate(data: Data, recipes: Sequence[Recipe], options: Comparing) -> list[Evaluation]:
    """Each recipe on the same folds, sharing frames, vocabularies and codes."""
    check_choice(options)
    false_accept, seed = checked_rate(options.get("false_accept")), options.get("seed", 0)
    study = read_study(data, options, options.get("test"))
    # Once now, so that an impossible split is refused before any audio is read.
    split(study, options, study.groups, np.ones(len(study.recordings), bool), seed)
    prepared = prepare(study, recipes, options)
    folds = split(study, options, prepared.groups, prepared.usable, seed)
    note_faults(study, folds, prepared.twins)
    rows = max(len(frames.rows) for frames in prepared.frames)
    tested = current().side_by_side(
        lambda fold: _test_all(prepared, fold, false_accept, keep_views=fold is folds[0]),
        folds,
        most=_ROWS_AT_ONCE // rows,
    )
    outcomes = [list(own) for own in zip(*track(tested, "Folds", len(folds)), strict=True)]
    for caveat in filter(None, (found.caveat for own in outcomes for found in own)):
        study.note(caveat)
    sentence = meaning(study, folds)
    return [
        _pooled(prepared, recipe, frames.plan, found, sentence, options)
        for recipe, frames, found in zip(prepared.recipes, prepared.frames, outcomes, strict=True)
    ]


def _test_all(
    prepared: Prepared, fold: Fold, false_accept: float | None, *, keep_views: bool
) -> list[_Outcome]:
    spaces = {frames: prepared.workspace(frames, fold.training) for frames in set(prepared.frames)}
    cells = list(zip(prepared.recipes, prepared.frames, strict=True))
    outcomes = (
        _test(prepared, fold, *spaces[frames], recipe, false_accept)
        for recipe, frames in (track(cells, "Recipes", len(cells)) if cells[1:] else cells)
    )
    return [outcome if keep_views else replace(outcome, views=()) for outcome in outcomes]


def _test(
    prepared: Prepared,
    fold: Fold,
    work: Workspace,
    present: Integers,
    recipe: Recipe,
    false_accept: float | None,
) -> _Outcome:
    began, study, frames = time.perf_counter(), prepared.study, work.frames
    names = tuple(study.classes[label] for label in present) if study.classes else ()
    model = fit_model(prepared, work, recipe, names, false_accept)
    rows = np.flatnonzero(fold.test[frames.rows["owner"]] & (frames.rows["copy"] == 0))
    owners, scores = pool(
        np.concatenate(list(frames.map(row_scores, rows, model.scorer))), frames.rows[rows]
    )
    # A model cuts long recordings to suit its training set, so those are scored as it would.
    seconds = np.bincount(frames.rows["owner"][rows], frames.rows["seconds"][rows])[owners]
    if (
        len(long := np.flatnonzero(seconds > model.extraction.audio.whole_s))
        and frames.plan.width is None
    ):
        again = recording_scores(model, [study.recordings[at] for at in owners[long]])
        for at, found in zip(long, again, strict=True):
            scores[at] = scores[at] if isinstance(found, RecordingError) else found
    answers = np.zeros((len(owners), max(len(study.classes), 1)))
    speakers = None if study.speakers is None else study.speakers[owners]
    answers[:, present], forms = model.scorer.answers(scores, speakers)
    is_target, trials = study.labels[owners, None] == present, None
    enrolled = is_target.any(axis=1)
    if model.voices:
        trials = _trials(study, model, fold, owners, scores, is_target)
    views = tuple(term.view for term in model.scorer.terms)
    shares, spent = {view.name: view.share for view in views}, time.perf_counter() - began
    return _Outcome(
        fold.name,
        owners,
        answers,
        forms,
        enrolled,
        shares,
        views,
        len(work.rows),
        spent,
        trials,
        model.voices.caveat if model.voices else None,
    )


def _trials(
    study: Study, model: Model, fold: Fold, owners: Integers, scores: Floats, is_target: Mask
) -> VoiceTrials:
    voices, enrolled = model.voices, is_target.any(axis=1)
    assert voices is not None
    entries = []
    for at, said in zip(owners[~enrolled], answer(model, scores[~enrolled]), strict=True):
        item, truth = study.recordings[at], study.classes[study.labels[at]]
        entry = Prediction(item.name, start=item.start, end=item.end, **said).to_dict()
        entries.append(entry | {"true": truth, "group": study.group_names[at], "fold": fold.name})
    known, aim = voices.known(scores), voices.false_accept if voices.strangers else None
    scores = voices.strangers.normalise(scores) if voices.strangers else scores
    others = scores[~is_target]
    if len(others) > _MOST_OTHERS:
        others = np.random.default_rng(0).choice(others, _MOST_OTHERS)
    return VoiceTrials(
        scores[is_target], others, known[enrolled], known[~enrolled], tuple(entries), aim
    )


def _pooled(
    prepared: Prepared,
    recipe: Recipe,
    plan: Extraction,
    outcomes: list[_Outcome],
    sentence: str,
    options: Comparing,
) -> Evaluation:
    study = prepared.study
    owners = np.concatenate([found.owners for found in outcomes])
    folds = np.concatenate([np.full(len(found.owners), found.fold) for found in outcomes])
    # Strangers have no right answer among the people enrolled; they count in the open-set rates.
    counted = np.concatenate([found.enrolled | (study.task != "speakers") for found in outcomes])
    order = np.flatnonzero(counted)[np.argsort(owners[counted])]
    trials = None
    if each := [found.trials for found in outcomes if found.trials]:
        accepted = np.concatenate([t.accepted for t in each])[np.argsort(owners[counted])]
        targets, others, strangers = (
            np.concatenate([getattr(t, name) for t in each])
            for name in ("targets", "others", "strangers_accepted")
        )
        entries = tuple(entry for t in each for entry in t.strangers)
        trials = VoiceTrials(targets, others, accepted, strangers, entries, each[0].false_accept)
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

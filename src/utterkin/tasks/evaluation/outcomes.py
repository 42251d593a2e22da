"""Training on one fold, and answering its held-out recordings."""

import time
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from utterkin.foundations.arrays import Floats, Integers, Mask
from utterkin.foundations.errors import RecordingError
from utterkin.frames.frameset import FrameSet
from utterkin.tasks.evaluation.results import VoiceTrials
from utterkin.tasks.evaluation.splits import Fold
from utterkin.tasks.fitting.workspace import Workspace
from utterkin.tasks.model import Model
from utterkin.tasks.prediction import Prediction, answer, recording_scores
from utterkin.tasks.preparation import Prepared
from utterkin.tasks.recipe import Recipe
from utterkin.tasks.scorer import FittedView, pool, scores_of
from utterkin.tasks.study import Study
from utterkin.tasks.training import caveats, fit_model

_MOST_OTHERS = 2**21  # trials of a fold against the wrong person; any more are sampled


@dataclass(frozen=True, eq=False)
class Outcome:
    """One recipe's answers on one fold."""

    fold: str
    owners: Integers
    answers: Floats  # with a column for each of the study's classes
    forms: list[str]
    enrolled: Mask  # whether the recording's class was trained on
    shares: dict[str, float]
    views: tuple[FittedView, ...]
    training_rows: int
    seconds: float
    caveats: list[str]
    # Of speakers: by raw scores, and then by normalised ones if the model has a threshold.
    trials: list[VoiceTrials]


def outcomes_of(prepared: Prepared, fold: Fold) -> Iterator[Outcome]:
    """Of each recipe. Those with the same frames share vocabularies and codes."""
    spaces = {frames: prepared.workspace(frames, fold.training) for frames in set(prepared.frames)}
    for recipe, frames in zip(prepared.recipes, prepared.frames, strict=True):
        yield _outcome(prepared, fold, *spaces[frames], recipe)


def _outcome(
    prepared: Prepared, fold: Fold, work: Workspace, present: Integers, recipe: Recipe
) -> Outcome:
    began, study = time.perf_counter(), prepared.study
    names = tuple(study.classes[label] for label in present) if study.classes else ()
    model = fit_model(prepared, work, recipe, names)
    owners, scores = _test_scores(study, model, work.frames, fold.test)
    answers = np.zeros((len(owners), max(len(study.classes), 1)))
    speakers = None if study.speakers is None else study.speakers[owners]
    answers[:, present], forms = model.scorer.answers(scores, speakers)
    is_target = study.labels[owners, None] == present
    views = tuple(term.view for term in model.scorer.terms)
    return Outcome(
        fold=fold.name,
        owners=owners,
        answers=answers,
        forms=forms,
        enrolled=is_target.any(axis=1),
        shares={view.name: view.share for view in views},
        views=views,
        training_rows=len(work.rows),
        seconds=time.perf_counter() - began,
        caveats=caveats(model),
        trials=_trials(study, model, fold, owners, scores, is_target),
    )


def _test_scores(
    study: Study, model: Model, frames: FrameSet, test: Mask
) -> tuple[Integers, Floats]:
    """The test recordings, and the scores that `predict` would give them."""
    rows = np.flatnonzero(test[frames.rows["owner"]] & (frames.rows["copy"] == 0))
    found: dict[int, Floats] = {}
    if frames.plan.width is None:
        # A model cuts long recordings to suit its training set, so those are read again.
        seconds = np.bincount(frames.rows["owner"][rows], frames.rows["seconds"][rows])
        long = np.flatnonzero(seconds > model.extraction.audio.whole_s).tolist()
        again = zip(
            long, recording_scores(model, [study.recordings[at] for at in long]), strict=True
        )
        found = {at: own for at, own in again if not isinstance(own, RecordingError)}
    if len(rows := rows[~np.isin(frames.rows["owner"][rows], list(found))]):
        scores = scores_of(frames, rows, model.scorer)
        found.update(zip(*pool(scores, frames.rows[rows]), strict=True))
    return np.array(sorted(found)), np.stack([found[at] for at in sorted(found)])


def _trials(
    study: Study, model: Model, fold: Fold, owners: Integers, scores: Floats, is_target: Mask
) -> list[VoiceTrials]:
    voices, enrolled, entries = model.voices, is_target.any(axis=1), []
    if voices is None:
        return []
    for at, said in zip(owners[~enrolled], answer(model, scores[~enrolled]), strict=True):
        item, truth = study.recordings[at], study.classes[study.labels[at]]
        entry = Prediction(item.name, start=item.start, end=item.end, **said).to_dict()
        entries.append(entry | {"true": truth, "group": study.group_names[at], "fold": fold.name})
    known, aim = voices.known(scores), voices.false_accept if voices.strangers else None
    trials = []
    for own in [scores, voices.strangers.normalise(scores)] if voices.strangers else [scores]:
        others = own[~is_target]
        if len(others) > _MOST_OTHERS:
            others = np.random.default_rng(0).choice(others, _MOST_OTHERS)
        trials.append(
            VoiceTrials(
                own[is_target], others, known[enrolled], known[~enrolled], tuple(entries), aim
            )
        )
    return trials

"""Training a model on a whole corpus."""

from dataclasses import replace
from typing import Unpack

import numpy as np

from utterkin.foundations.arrays import Mask
from utterkin.foundations.version import VERSION
from utterkin.kernels.base import components_of
from utterkin.learners.examples import NOBODY
from utterkin.tasks.catalogue import find_recipe
from utterkin.tasks.explanation.neighbours import neighbours_of
from utterkin.tasks.fitting.choice import fit
from utterkin.tasks.fitting.workspace import Workspace
from utterkin.tasks.model import Model, Provenance
from utterkin.tasks.options import Data, Training, running
from utterkin.tasks.preparation import Prepared, prepare
from utterkin.tasks.recipe import Recipe
from utterkin.tasks.study import read_study
from utterkin.tasks.voices.strangers import voices_of

_WINDOWS_A_VOICE = 50
_LEAST_WHOLE_S = 10.0
_FAR_LONGER = 3  # times the longest training recording


def train(data: Data, **options: Unpack[Training]) -> Model:
    """Learn from a folder or manifest of labelled recordings.

    Options are those of `utterkin train`, such as `label="emotion"` or `recipe="gmm-slpmk"`.
    """
    with running(options, Training):
        recipe = chosen_recipe(options)
        prepared = prepare(read_study(data, options), [recipe], options)
        everyone: Mask = np.ones(len(prepared.usable), bool)
        work, _ = prepared.workspace(prepared.frames[0], everyone)
        model = fit_model(prepared, work, prepared.recipes[0], prepared.study.classes)
        model = replace(model, neighbours=neighbours_of(prepared.study, work, model.scorer))
    for caveat in caveats(model):
        prepared.study.note(caveat)
    return model


def chosen_recipe(options: Training) -> Recipe:
    recipe = find_recipe(options.get("recipe", "auto"))
    return recipe.with_settings(components=options.get("components"), levels=options.get("levels"))


def fit_model(
    prepared: Prepared, work: Workspace, recipe: Recipe, classes: tuple[str, ...]
) -> Model:
    study, examples = prepared.study, work.examples
    learned = _enough_of_each_voice(work, recipe) if study.task == "speakers" else work
    fitted = fit(learned, recipe, people=study.task == "speakers")
    named = (examples.copies == 0) & (examples.labels != NOBODY)
    seconds = work.frames.rows["seconds"][work.rows[named]]
    provenance = Provenance(
        VERSION,
        prepared.seed,
        study.corpus.label_column or "label",
        study.corpus.group_column,
        examples.recordings_of_each(),
        len(prepared.skipped),
        float(np.median(seconds)),
    )
    # New audio needs only the front ends of the views that were kept. If it is far longer than
    # any training recording, it is scored in windows of their usual length.
    used = {name for term in fitted.scorer.terms for name in term.view.prepared.features.front_ends}
    audio = replace(
        recipe.audio,
        whole_s=min(recipe.audio.whole_s, max(_FAR_LONGER * float(seconds.max()), _LEAST_WHOLE_S)),
        window_s=float(
            np.clip(provenance.typical_s, min(1.0, recipe.audio.window_s), recipe.audio.window_s)
        ),
        copies=0,
    )
    encoder = recipe.encoder if "encoder" in used else None
    plan = replace(work.frames.plan, front_ends=tuple(sorted(used)), audio=audio, encoder=encoder)
    voices = (
        voices_of(fitted, learned, recipe, study.false_accept) if study.task == "speakers" else None
    )
    return Model(
        study.task, classes, recipe, plan, fitted.scorer, provenance, study.normalize_by, voices
    )


def caveats(model: Model) -> list[str]:
    """What its user should know of how training went."""
    asked, view = model.recipe.setting("components"), model.scorer.terms[0].view
    sentences = [model.voices and model.voices.caveat]
    if asked and components_of(view.coder) < asked:
        sentences.append(
            f"There are too few frames for Q = {asked} in {model.recipe.name}, so its vocabulary"
            " is smaller, with twenty frames a component."
        )
    return [sentence for sentence in sentences if sentence]


def _enough_of_each_voice(work: Workspace, recipe: Recipe) -> Workspace:
    """With much audio of few people, an even sample that the exact learner can take.

    Only that learner can hold out every person as a stranger, and enrol more later.
    """
    examples, ridge = work.examples, recipe.linear_time_learner(len(work.rows))
    most = ridge.exact_rows // (1 + recipe.audio.copies) if ridge else 0
    if most < _WINDOWS_A_VOICE * examples.outputs:
        return work
    is_original = examples.copies == 0  # each is followed by its copies
    chosen = examples[is_original].sample(most, np.random.default_rng(work.seed))
    return work.within(np.flatnonzero(np.isin(np.cumsum(is_original) - 1, chosen)))

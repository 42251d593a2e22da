"""From a study and recipes to frames: reading once, skipping what cannot be read, finding twins."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from utterkin.foundations.arrays import Integers, Mask, indices_by
from utterkin.foundations.errors import DataError, RecordingError, UsageError
from utterkin.foundations.progress import log
from utterkin.foundations.wording import some
from utterkin.frames.cache import open_cache
from utterkin.frames.extraction import Extraction, Pretrained, Rows
from utterkin.frames.frameset import FrameSet, audible, frameset
from utterkin.input.recording import Recording
from utterkin.learners.examples import NOBODY, Examples
from utterkin.tasks.fitting.workspace import Workspace
from utterkin.tasks.options import Learning
from utterkin.tasks.prediction import Status, failure_status
from utterkin.tasks.recipe import Recipe
from utterkin.tasks.study import Study, check_learnable

_MOST_LOST = 0.1
_NAMED_IN_A_REFUSAL = 20
_PARTS_OF_A_LONE_RECORDING = 4


@dataclass(frozen=True)
class Skipped:
    path: str
    reason: str
    status: Status = "error"
    start: float | None = None
    end: float | None = None


@dataclass(frozen=True, eq=False)
class Prepared:
    """A study's frames, for each of the recipes."""

    study: Study
    recipes: list[Recipe]
    frames: list[FrameSet]
    seed: int
    usable: Mask
    skipped: tuple[Skipped, ...]
    twins: Integers  # equal for recordings with the same samples
    groups: Integers  # the study's, joined wherever they share a recording's samples

    def workspace(self, frames: FrameSet, training: Mask) -> tuple[Workspace, Integers]:
        """The rows of the `training` recordings, and the study's number for each of its classes."""
        study, owners = self.study, frames.rows["owner"]
        rows = np.flatnonzero((training & self.usable)[owners] & audible(frames.rows))
        owners, copies = owners[rows], frames.rows["copy"][rows]
        labels = study.labels[owners]
        values = None if study.values is None else study.values[owners]
        examples = Examples(labels, self.groups[owners], owners, copies, values).renumbered()
        examples = parted(examples.judgeable(self.twins[owners]), frames.rows[rows])
        units = None
        if study.speakers is not None:
            pairs = np.stack([study.speakers[owners], copies])
            units = np.unique(pairs, axis=1, return_inverse=True)[1].ravel()
        return Workspace(frames, rows, examples, self.seed, units), np.unique(
            labels[labels != NOBODY]
        )


def parted(examples: Examples, rows: Rows) -> Examples:
    """Where a class is one long recording, stretches of it stand in for groups."""
    groups = examples.groups.copy()
    for members in indices_by(examples.labels):
        if examples.labels[members[0]] != NOBODY and np.ptp(examples.recordings[members]) == 0:
            starts, place = np.unique(rows["start_s"][members], return_inverse=True)
            groups[members] = groups.max() + 1 + place * _PARTS_OF_A_LONE_RECORDING // len(starts)
    return replace(examples, groups=groups)


def _for_task(recipe: Recipe, study: Study) -> Recipe:
    if study.task == "regression" or study.normalize_by:
        return recipe.with_ridge()
    return recipe.for_speakers() if study.task == "speakers" else recipe


def suited(recipe: Recipe, recordings: Sequence[Recording], encoder: str | None) -> Recipe:
    """The recipe for audio or for frames, whichever these are, with its encoder identified."""
    if encoder:
        recipe = recipe.with_encoder(os.fspath(encoder))
    if 2 * sum(recording.holds_frames for recording in recordings) > len(recordings):
        return recipe.for_given_frames()
    if "encoder" in recipe.extraction().front_ends:
        if recipe.encoder is None:
            raise UsageError(
                f"The recipe {recipe.name} has encoder views: name a model with --encoder."
            )
        name = recipe.encoder.name
        name = os.path.abspath(name) if os.path.isdir(name) else name  # noqa: PTH100, PTH112
        recipe = replace(recipe, encoder=Pretrained(name, recipe.encoder.load().digest))
    return recipe


def prepare(study: Study, recipes: Sequence[Recipe], options: Learning) -> Prepared:
    """Extract once for all the recipes that treat audio alike."""
    seed = options.get("seed", 0)
    recipes = [
        _for_task(suited(each, study.recordings, options.get("encoder")), study) for each in recipes
    ]
    files = {at: recording.file for at, recording in enumerate(study.recordings) if recording.file}
    # Path.exists raises on overlong names.
    missing = [at for at, file in files.items() if not os.path.exists(file)]  # noqa: PTH110
    lost = {at: RecordingError(f"there is no such file in {files[at].parent}") for at in missing}
    _refuse_losses(study, lost)
    if len({recipe.extraction().front_ends == ("given",) for recipe in recipes}) > 1:
        raise UsageError("Recipes for .npy frames and for audio cannot be compared on one corpus.")
    shared: dict[Extraction, Extraction] = {}
    keys = [replace(recipe.extraction(seed), front_ends=()) for recipe in recipes]
    for key, recipe in zip(keys, recipes, strict=True):
        names = {*shared.get(key, key).front_ends, *recipe.extraction().front_ends}
        shared[key] = replace(key, front_ends=tuple(sorted(names)))
    cache = open_cache() if options.get("cache", True) else None
    sets = {
        key: frameset(study.recordings, plan, cache, study.tested) for key, plan in shared.items()
    }
    lost = {at: error for each in sets.values() for at, error in sorted(each.failures.items())}
    _refuse_losses(study, lost)
    skipped = tuple(
        Skipped(item.name, str(error), failure_status(error), item.start, item.end)
        for item, error in ((study.recordings[at], error) for at, error in lost.items())
    )
    for at, error in lost.items():
        log.warning("Skipped %s: %s", study.recordings[at].title, error)
    usable = np.ones(len(study.recordings), bool)
    usable[list(lost)] = False
    check_learnable(study, study.own & usable)
    twins = _twins(sets[keys[0]].rows, len(usable))
    groups = _joined(study, twins)
    return Prepared(
        study, list(recipes), [sets[key] for key in keys], seed, usable, skipped, twins, groups
    )


def _refuse_losses(study: Study, lost: Mapping[int, RecordingError]) -> None:
    usable = np.ones(len(study.recordings), bool)
    usable[list(lost)] = False
    parts = {"": study.own, "test ": study.test_set, "background ": study.background}
    verdicts = [
        f"{np.sum(part & ~usable)} of {part.sum()} {kind}recordings cannot be used, which is more"
        " than a tenth"
        for kind, part in parts.items()
        if np.sum(part & ~usable) > _MOST_LOST * part.sum()
    ]
    if len(gone := np.setdiff1d(study.labels[study.own], study.labels[study.own & usable])):
        names = some(study.classes[label] for label in gone)
        verdicts.append(f"No recording can be used of the class {names}")
    if not verdicts:
        return
    lines = [f"  {study.recordings[at].title}: {reason}" for at, reason in lost.items()]
    if len(lines) > _NAMED_IN_A_REFUSAL:
        lines[_NAMED_IN_A_REFUSAL:] = ["  and more: `utterkin check` lists them all"]
    raise DataError("\n".join([f"{verdicts[0]}. Mend or remove these:", *lines]))


def _twins(rows: Rows, count: int) -> Integers:
    """For each recording, the first that has the same samples."""
    original = rows[rows["copy"] == 0]
    content = np.arange(count, dtype=np.uint64)
    content[original["owner"]] = 0
    np.add.at(content, original["owner"], original["content"])
    _, first, numbers = np.unique(content, return_index=True, return_inverse=True)
    return first[numbers]


def _joined(study: Study, twins: Integers) -> Integers:
    groups, names, pairs = study.groups.copy(), study.group_names, []
    for at in np.flatnonzero(study.own & (groups != groups[twins])):
        groups[groups == groups[at]] = groups[twins[at]]
        if names[at]:
            both = (f"{study.recordings[one].title} ({names[one]})" for one in (twins[at], at))
            pairs.append(" and ".join(both))
    if pairs:
        study.note(
            f"The same audio is listed under more than one {study.corpus.group_column}, and those"
            f" are held out together until you remove a copy: {some(pairs, separator='; ')}."
        )
    return groups

"""The default recipe on each task: as it is, with an encoder, and with parts changed."""

from dataclasses import replace

import utterkin
from benchmarks.accuracy.tasks import TASKS, compare, detection, uar
from benchmarks.markdown import percent, table
from utterkin.learners.base import Ridge

AUTO = utterkin.find_recipe("auto")


def _figures(title, folder, tasks, **options):
    rows = []
    for task in tasks:
        result = compare(folder, task, AUTO, **options)["auto"]
        weights = ", ".join(f"{name} {weight:.2f}" for name, weight in result.weights.items())
        error = f"{result.calibration_error:.3f}"
        rows.append(
            (task, uar(result), percent(result.accuracy), error, *detection(result), weights)
        )
    header = ("Task", "UAR", "Accuracy", "Calibration error", "EER", "minDCF", "Weights")
    return table(title, header, rows)


def default(folder):
    return _figures("The default", folder, TASKS)


def whisper_base(folder):
    return _figures("With whisper-base", folder, TASKS, encoder="openai/whisper-base")


def whisper_small(folder):
    return _figures("With whisper-small", folder, ["emodb"], encoder="openai/whisper-small")


def normalised(folder):
    return _figures("Normalised by speaker", folder, ["emodb", "ravdess"], normalize_by="speaker")


def views(folder):
    """Without degraded copies, which would make this nine times slower."""
    whole = replace(AUTO, name="all", audio=replace(AUTO.audio, copies=0))
    recipes = [whole]
    for view in AUTO.views:
        rest = tuple(other for other in AUTO.views if other is not view)
        recipes.append(replace(whole, name=f"only {view.name}", views=(view,)))
        recipes.append(replace(whole, name=f"no {view.name}", views=rest))
    tasks = ["emodb", "ravdess", "esc10", "voices122", "readers29"]
    found = [{k: r.uar for k, r in compare(folder, task, recipes).items()} for task in tasks]
    rows = [("All six", *(percent(each["all"]) for each in found))]
    for name in (view.name for view in AUTO.views):
        cells = (
            f"{percent(f[f'only {name}'])} / {100 * (f['all'] - f[f'no {name}']):+.1f}"
            for f in found
        )
        rows.append((name, *cells))
    return table("UAR of each view alone / what it adds to the rest", ("View", *tasks), rows)


def linear_time(folder):
    rows = []
    for task in ("ravdess", "digits"):
        exact = compare(folder, task, AUTO)["auto"]
        folds = len(set(exact.fold_names))
        trained = exact.recordings * (folds - 1) // folds * (1 + AUTO.audio.copies)
        forced = replace(AUTO, learner=Ridge(exact_rows=0, rank=trained // 4))
        rough = compare(folder, task, forced)["auto"]
        rows.append((task, trained, trained // 4, percent(exact.uar), percent(rough.uar)))
    return table("Exact and linear-time ridge", ("Task", "Rows", "Rank", "Exact", "Linear"), rows)

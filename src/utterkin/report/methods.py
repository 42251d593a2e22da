"""What was done, as a paragraph for a paper."""

import platform
from importlib.metadata import version

from utterkin.foundations.values import to_plain
from utterkin.foundations.version import VERSION
from utterkin.foundations.wording import counted
from utterkin.learners.base import Ridge, Svm
from utterkin.report import wording
from utterkin.tasks.evaluation import metrics
from utterkin.tasks.evaluation.comparison import Comparison
from utterkin.tasks.evaluation.results import Evaluation
from utterkin.tasks.recipe import Recipe

_LIBRARIES = ("NumPy", "SciPy", "scikit-learn")


def methods(result: Evaluation, ranked: Comparison[Evaluation] | None) -> str:
    libraries = ", ".join(f"{name} {version(name)}" for name in _LIBRARIES)
    sentences = [
        f"We used utterkin {VERSION} (Python {platform.python_version()}, {libraries}) with seed"
        f" {result.seed} to {_aim(result)}.",
        *([_compared(ranked)] if ranked and len(ranked) > 1 else []),
        f"The recipe {wording.system(result)} {_system(result.recipe)}.",
        *_treatment(result),
        *_approximation(result),
        _protocol(result),
        result.meaning,
        f"Intervals are 95% percentile intervals from a bootstrap of {metrics.DRAWS:,} draws, each"
        f" {result.drawn} drawn as a whole.",
        *(
            f"The {wording.SPELT_OUT[name]} was {wording.figure(result.figures[name], name)}"
            f" ({wording.span(result.interval[name], name)}), against"
            f" {wording.figure(result.baseline[name], name)} for a constant answer."
            for name in wording.figure_names(result)
        ),
    ]
    if result.trials:
        costs = result.detection_cost
        sentences.append(
            f"The equal error rate was {result.eer:.2%} and the minimum detection cost"
            f" {result.min_dcf:.3f} (target prior {costs['target_prior']}, miss cost"
            f" {costs['miss']:g}, false-accept cost {costs['false_accept']:g})."
        )
    return " ".join(sentences)


def _aim(result: Evaluation) -> str:
    recordings = counted(result.recordings, "recording")
    aim = {
        "regression": f"estimate {result.label} from {recordings}",
        "speakers": f"identify the speaker of {recordings} among {len(result.classes)} people",
        "classes": f"classify {recordings} by {result.label} into {len(result.classes)} classes",
    }[result.task]
    return aim + (f", leaving out {len(result.skipped)} as unusable" if result.skipped else "")


def _compared(ranked: Comparison[Evaluation]) -> str:
    tied = sum(not gap.distinguishable for gap in ranked.differences if gap)
    return (
        f"We compared {len(ranked)} systems on the same split, and tested each against the best by"
        f" swapping their answers {ranked[0].drawn} by {ranked[0].drawn}, with Holm's correction;"
        f" {tied or 'none'} of the others {'could not be told apart from' if tied else 'tied with'}"
        " it at the 5% level. What follows is of the best, whose figures are optimistic for having"
        " been selected."
    )


def _system(recipe: Recipe) -> str:
    kinds = ", ".join(dict.fromkeys(to_plain(view.kernel)["kind"] for view in recipe.views))
    frames = f"{', '.join(recipe.extraction().front_ends)} frames"
    if recipe.encoder:
        frames += f" (encoder {recipe.encoder.name})"
    if len(recipe.views) > 1:
        kernel = f"a learned weighted sum of {len(recipe.views)} sequence kernels ({kinds})"
    else:
        kernel = f"the {kinds} kernel"
    if isinstance(recipe.learner, Ridge):
        return f"applies kernel ridge regression to {kernel} over {frames}"
    if isinstance(recipe.learner, Svm):
        return f"applies one-against-the-rest SVMs to {kernel} over {frames}"
    return f"scores {frames} by their likelihood under a Gaussian mixture for each class"


def _treatment(result: Evaluation) -> list[str]:
    audio, study = result.recipe.audio, result.hindsight and result.hindsight.study
    column = study and study.normalize_by
    background = int(study.background.sum()) if study else 0
    sentences = {
        "DC offset, gain and silent ends were removed.": audio.condition,
        f"Each training recording was joined by degraded copies ({audio.copies}).": audio.copies,
        f"The kernel was centred for each {column}, test recordings included.": column,
        f"Training also had {counted(background, 'recording')} of background voices.": background,
    }
    return [sentence for sentence, applies in sentences.items() if applies]


def _approximation(result: Evaluation) -> list[str]:
    ridge = result.recipe.linear_time_learner(
        result.hindsight.training_rows if result.hindsight else 0
    )
    if ridge is None:
        return []
    return [
        f"Training sets of over {ridge.exact_rows:,} rows were learned by ridge regression on at"
        f" most {ridge.rank:,} Nyström features instead."
    ]


def _protocol(result: Evaluation) -> str:
    if (folds := len(set(result.fold_names))) == 1:
        return (
            "Everything that learns was fitted on the training set, and tested on a separate set."
        )
    return (
        f"In {folds}-fold cross-validation, everything that learns was fitted inside each training"
        " fold, and the held-out answers were pooled."
    )

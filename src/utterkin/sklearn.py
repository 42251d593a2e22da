"""scikit-learn estimators for sequences of feature vectors.

X is a list of (frames, features) arrays of any lengths, or one (sequences, frames, features) array.
"""

from collections.abc import Iterable, Mapping
from contextlib import AbstractContextManager
from numbers import Integral
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import (
    BaseEstimator,
    ClassifierMixin,
    ClassNamePrefixFeaturesOutMixin,
    TransformerMixin,
)
from sklearn.utils import Tags, assert_all_finite, column_or_1d
from sklearn.utils.validation import check_is_fitted

from utterkin.foundations.arrays import Floats, Integers, to_numpy
from utterkin.foundations.errors import DataError, UsageError
from utterkin.frames.extraction import Extraction
from utterkin.frames.frameset import FrameSet, frameset
from utterkin.input.recording import FrameArray, Recording
from utterkin.kernels.comparisons import gram
from utterkin.learners.examples import Examples
from utterkin.learners.weights import variance
from utterkin.tasks.catalogue import RecipeLike, find_recipe
from utterkin.tasks.fitting.choice import fit
from utterkin.tasks.fitting.workspace import Workspace
from utterkin.tasks.options import Learning, running
from utterkin.tasks.recipe import Recipe
from utterkin.tasks.scorer import FittedView, scores_of

__all__ = ["SequenceClassifier", "SequenceEncoder", "SequenceKernel"]

Collection = Iterable[ArrayLike]


class _SequenceEstimator(BaseEstimator):  # type: ignore[misc]
    def __init__(
        self,
        recipe: RecipeLike,
        *,
        components: int | None,
        levels: int | None,
        seed: int,
        jobs: int | None,
    ) -> None:
        self.recipe = recipe
        self.components = components
        self.levels = levels
        self.seed = seed
        self.jobs = jobs

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.two_d_array, tags.input_tags.three_d_array = False, True
        return tags

    def _running(self) -> AbstractContextManager[Any]:
        jobs = None if self.jobs == -1 else self.jobs
        for name, value in (("seed", self.seed), ("jobs", jobs or 0)):
            if not isinstance(value, Integral):
                raise UsageError(f"{name} must be a whole number, not {value!r}.")
        return running({"seed": self.seed, "jobs": jobs}, Learning)

    def _chosen_recipe(self) -> Recipe:
        recipe = find_recipe(self.recipe)
        chosen = recipe.with_settings(components=self.components, levels=self.levels)
        return chosen.for_given_frames()

    def _workspace(self, frames: FrameSet, labels: Integers, groups: ArrayLike | None) -> Workspace:
        rows = np.arange(len(frames.rows))
        twins = np.unique(frames.rows["content"], return_inverse=True)[1]
        held = twins if groups is None else _numbered(groups, len(rows), "groups")[1]
        examples = Examples(labels, held, rows, np.zeros_like(rows)).judgeable(twins)
        return Workspace(frames, rows, examples, int(self.seed))

    def _remember(self, recipe: Recipe, frames: FrameSet) -> None:
        self.recipe_, self.n_features_in_ = recipe, frames.plan.width

    def _new_frames(self, X: Collection) -> FrameSet:
        check_is_fitted(self)
        return _frames(X, self.recipe_, self.n_features_in_)


class SequenceClassifier(ClassifierMixin, _SequenceEstimator):  # type: ignore[misc]
    """Any recipe as a classifier. `components` and `levels` set its Q and J, where it has them.

    `recipe` is a name, a TOML file or a `Recipe`. Frames are taken as given: no deltas are added
    and no sequence loses its mean. `jobs` is a number of cores; None and -1 mean all.

    >>> rng = np.random.default_rng(0)
    >>> X = [rng.normal(n % 2, 1, (20 + n, 3)) for n in range(12)]
    >>> classifier = SequenceClassifier("gmm-slpmk", components=4).fit(X, ["low", "high"] * 6)
    >>> classifier.predict([rng.normal(1, 1, (50, 3))]).tolist()
    ['high']
    """

    def __init__(
        self,
        recipe: RecipeLike = "auto",
        *,
        components: int | None = None,
        levels: int | None = None,
        seed: int = 0,
        jobs: int | None = None,
    ) -> None:
        super().__init__(recipe, components=components, levels=levels, seed=seed, jobs=jobs)

    def fit(self, X: Collection, y: ArrayLike, *, groups: ArrayLike | None = None) -> Self:
        """Sequences of one group are held out together when C or λ and probabilities are tuned."""
        with self._running():
            recipe = self._chosen_recipe()
            frames = _frames(X, recipe)
            classes, labels = _classes(y, len(frames.rows))
            self.scorer_ = fit(self._workspace(frames, labels, groups), recipe).scorer
        self.classes_ = classes
        self._remember(recipe, frames)
        return self

    def predict(self, X: Collection) -> NDArray[Any]:
        best = self.predict_proba(X).argmax(axis=1)
        labels: NDArray[Any] = self.classes_[best]
        return labels

    def predict_proba(self, X: Collection) -> Floats:
        """Shaped (sequences, classes), and calibrated for classes that are equally likely."""
        scores = self._scores(X)
        return self.scorer_.calibration(scores)

    def decision_function(self, X: Collection) -> Floats:
        """Logits shaped (sequences, classes) or, for two classes, the second's log odds."""
        scores = self._scores(X).astype(np.float64)
        logits = self.scorer_.calibration.slope * scores + self.scorer_.calibration.offsets
        return logits[:, 1] - logits[:, 0] if len(self.classes_) == 2 else logits

    def _scores(self, X: Collection) -> Floats:
        with self._running():
            frames = self._new_frames(X)
            return scores_of(frames, np.arange(len(frames.rows)), self.scorer_)


class _SequenceTransformer(
    ClassNamePrefixFeaturesOutMixin,  # type: ignore[misc]
    TransformerMixin,  # type: ignore[misc]
    _SequenceEstimator,
):
    def __init__(
        self,
        recipe: RecipeLike = "fisher",
        *,
        components: int | None = None,
        levels: int | None = None,
        seed: int = 0,
        jobs: int | None = None,
    ) -> None:
        super().__init__(recipe, components=components, levels=levels, seed=seed, jobs=jobs)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.transformer_tags.preserves_dtype = ["float32"]
        return tags

    def get_feature_names_out(self, input_features: ArrayLike | None = None) -> NDArray[Any]:
        """`input_features` is ignored: a `ColumnTransformer` names a column, not its features."""
        names: NDArray[Any] = super().get_feature_names_out()
        return names

    def _fit_views(self, X: Collection, y: ArrayLike | None) -> FrameSet:
        recipe = self._chosen_recipe()
        frames = _frames(X, recipe)
        count = len(frames.rows)
        labels = _classes(y, count)[1] if recipe.uses_labels else np.zeros(count, np.int64)
        work = self._workspace(frames, labels, None)
        self.views_ = [work.fit(view, recipe.vocabulary) for view in recipe.views]
        self._remember(recipe, frames)
        return frames


class SequenceEncoder(_SequenceTransformer):
    """Each sequence as its code under a recipe's kernel, shaped (sequences, length).

    The codes of several views, or of a per-class kernel, are laid side by side. Parameters are
    those of `SequenceClassifier`. Only recipes with a mixture for each class read y.

    >>> X = np.random.default_rng(0).normal(size=(10, 30, 3))
    >>> SequenceEncoder("fisher", components=2).fit_transform(X).shape
    (10, 14)
    """

    def fit(self, X: Collection, y: ArrayLike | None = None) -> Self:
        with self._running():
            frames = self._fit_views(X, y)
            self._n_features_out = sum(_codes(view, frames, 1).size for view in self.views_)
        return self

    def transform(self, X: Collection) -> Floats:
        with self._running():
            frames = self._new_frames(X)
            return np.hstack([_codes(view, frames) for view in self.views_])


class SequenceKernel(_SequenceTransformer):
    """A recipe's kernel against the training sequences, shaped (sequences, training sequences).

    Several views are each scaled to unit variance, and averaged with the recipe's weights. A
    per-class kernel is summed over classes. Parameters are those of `SequenceEncoder`.

    >>> X = np.random.default_rng(0).normal(size=(10, 30, 3))
    >>> SequenceKernel("gmm-slpmk", components=4).fit(X[:7]).transform(X[7:]).shape
    (3, 7)
    """

    def fit(self, X: Collection, y: ArrayLike | None = None) -> Self:
        with self._running():
            frames = self._fit_views(X, y)
            self.codes_ = [_codes(view, frames) for view in self.views_]
            self.weights_ = [1.0]
            if len(self.views_) > 1:
                total = sum(view.weight for view in self.recipe_.views)
                self.weights_ = [
                    view.weight / total / variance(gram(fitted.coder.comparison, codes))
                    for view, fitted, codes in zip(
                        self.recipe_.views, self.views_, self.codes_, strict=True
                    )
                ]
        self._n_features_out = len(frames.rows)
        return self

    def fit_transform(self, X: Collection, y: ArrayLike | None = None) -> Floats:
        """The training Gram matrix, exactly symmetric and for half the work of `transform`."""
        self.fit(X, y)
        with self._running():
            return self._gram(None)

    def transform(self, X: Collection) -> Floats:
        with self._running():
            return self._gram(self._new_frames(X))

    def _gram(self, frames: FrameSet | None) -> Floats:
        total: Any = 0
        for view, weight, trained in zip(self.views_, self.weights_, self.codes_, strict=True):
            codes = [trained] if frames is None else [_codes(view, frames), trained]
            total += weight * gram(view.coder.comparison, *codes)
        return to_numpy(total)


def _frames(X: Collection, recipe: Recipe, width: int | None = None) -> FrameSet:
    """A row for each sequence, in order. None is ever skipped."""
    is_table = isinstance(X, Mapping) or hasattr(X, "columns")  # which iterates over its keys
    if not isinstance(X, Iterable) or isinstance(X, str | bytes) or is_table:
        raise UsageError(f"X must be a list of (frames, features) arrays, not {type(X).__name__}.")
    recordings = [Recording(f"X[{at}]", FrameArray(item)) for at, item in enumerate(X)]
    if not recordings:
        raise DataError("X holds no sequences.")
    frames = frameset(recordings, Extraction(("given",), recipe.audio, width=width))
    if frames.failures:
        first, others = min(frames.failures), len(frames.failures) - 1
        more = f" Nor can {others} more." if others else ""
        raise DataError(f"X[{first}] cannot be used: {frames.failures[first]}.{more}")
    return frames


def _codes(view: FittedView, frames: FrameSet, most: int | None = None) -> Floats:
    rows = np.arange(len(frames.rows))[:most]
    return to_numpy(view.prepared.codes(view.coder, frames, rows)).reshape(len(rows), -1)


def _classes(y: ArrayLike | None, count: int) -> tuple[NDArray[Any], Integers]:
    if y is None:
        raise UsageError("This recipe learns from labels, so it requires y to be passed.")
    classes, labels = _numbered(y, count, "y")
    if classes.dtype.kind == "f" and np.any(classes % 1):
        raise DataError("y holds continuous values, where the labels of classes are expected.")
    if len(classes) < 2:
        raise DataError(f"y has only one class, {classes[0]}. At least two are needed.")
    return classes, labels


def _numbered(values: Any, count: int, name: str) -> tuple[NDArray[Any], Integers]:
    """The distinct values, sorted if they can be, and each item's number among them."""
    # NumPy would turn a list of numbers and text into text, and scikit-learn would turn pandas'
    # nullable integers and booleans into floats.
    mixed = isinstance(values, list | tuple) and len({isinstance(v, str) for v in values}) > 1
    column = column_or_1d(np.asarray(values, object if mixed else None))
    if len(column) != count:
        raise DataError(f"X has {count} sequences, but {name} has {len(column)} values.")
    try:
        assert_all_finite(column, input_name=name)
    except TypeError as error:  # pandas' NA will not say whether it equals itself.
        raise DataError(f"{name} has missing values.") from error
    try:
        return np.unique(column, return_inverse=True)
    except TypeError:
        seen: dict[Any, int] = {}
        numbers = np.array([seen.setdefault(value, len(seen)) for value in column])
        return column[np.unique(numbers, return_index=True)[1]], numbers

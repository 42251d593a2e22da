"""The keyword options that the tasks share. Each mirrors the command-line option of its name."""

from collections.abc import Mapping
from contextlib import AbstractContextManager
from numbers import Integral
from typing import Any, Literal, TypedDict

from utterkin.foundations.compute import Compute
from utterkin.foundations.errors import UsageError
from utterkin.foundations.places.placement import running_on
from utterkin.tasks.catalogue import RecipeLike

Data = Any  # a folder, a manifest, rows as dictionaries, or a data frame
AudioInput = Any  # a file, folder, manifest, bytes, file object or (samples, rate), or a list


class Running(TypedDict, total=False):
    jobs: int | None
    device: str | None
    scheduler: Any  # the address of a Dask scheduler, or a Client


class Learning(Running, total=False):
    label: str | None
    group: str | None
    names: str | None
    tier: str | None
    channel: int | None
    task: Literal["classes", "speakers"] | None
    regress: bool
    encoder: str | None
    normalize_by: str | None
    background: Data | None
    false_accept: float | None
    seed: int
    cache: bool


class Training(Learning, total=False):
    recipe: RecipeLike
    components: int | None
    levels: int | None


class Splitting(TypedDict, total=False):
    folds: int | Literal["all"] | None
    fold_column: str | None
    test: Data | None


class Evaluating(Training, Splitting, total=False):
    pass


class Comparing(Learning, Splitting, total=False):
    pass


def running(options: Mapping[str, Any], allowed: type) -> AbstractContextManager[Compute]:
    """Refuse a misspelt option, and arrange where the work runs."""
    for name in sorted(options.keys() - allowed.__annotations__.keys()):
        raise UsageError(
            f"There is no option {name!r}. Options: {', '.join(allowed.__annotations__)}."
        )
    if not isinstance(seed := options.get("seed", 0), Integral) or not 0 <= int(seed) < 2**32:
        raise UsageError(f"The seed must be a whole number from 0 to {2**32 - 1}.")
    return running_on(**{name: options.get(name) for name in Running.__annotations__})


def checked_rate(false_accept: float | None) -> float | None:
    if false_accept is not None and not 0 < false_accept < 1:
        raise UsageError(
            f"The false-accept rate is a fraction between 0 and 1, not {false_accept}."
        )
    return false_accept

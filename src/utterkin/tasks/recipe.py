"""A recipe: one or more views and a learner, as plain data that reads and writes as TOML."""

import tomllib
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Annotated

from utterkin.foundations.errors import UsageError
from utterkin.foundations.values import Between, from_plain, to_plain
from utterkin.frames.extraction import Audio, Extraction, Pretrained
from utterkin.frames.features import Features
from utterkin.kernels import Layers, Likelihood
from utterkin.kernels.base import Kernel
from utterkin.kernels.material import Effort
from utterkin.learners.base import Direct, Learner, Ridge, Svm

_MOST_VIEWS = 64
_MOST_BYTES = 2**20
_ENCODER_BANDS = 4
ENCODER_FRAMES = Features(("encoder",), deltas=0)


@dataclass(frozen=True)
class View:
    name: str
    kernel: Kernel
    features: Features = field(default_factory=Features)
    weight: Annotated[float, Between(1e-3, 1e3)] = 1.0  # where its learned weight starts
    speaker_weight: Annotated[float, Between(1e-3, 1e3)] | None = None  # the same, for voices

    def __post_init__(self) -> None:
        if isinstance(self.kernel, Layers) != ("encoder" in self.features.front_ends):
            raise UsageError(
                f"View {self.name!r}: the layers kernel and the encoder front end go together."
            )


@dataclass(frozen=True)
class Speakers:
    """The settings that take the place of those of the same names when the classes are voices."""

    whole_s: Annotated[float, Between(1, 3600)] = 8.0
    window_s: Annotated[float, Between(0.2, 3600)] = 3.0
    copy_weight: Annotated[float, Between(1e-3, 10)] = 0.03
    # Held-out scores from one sitting cannot see what another day will do, so weights move less.
    shrinkage: Annotated[float, Between(0, 1e6)] = 30.0


@dataclass(frozen=True)
class Recipe:
    name: str
    views: tuple[View, ...]
    learner: Learner = field(default_factory=Svm)
    audio: Audio = field(default_factory=Audio)
    vocabulary: Effort = field(default_factory=Effort)
    speakers: Speakers = field(default_factory=Speakers)
    encoder: Pretrained | None = None

    def __post_init__(self) -> None:
        names = {view.name for view in self.views}
        if not 1 <= len(self.views) <= _MOST_VIEWS or len(names) < len(self.views):
            raise UsageError(
                f"A recipe needs from 1 to {_MOST_VIEWS} views, each named differently."
            )
        if isinstance(self.learner, Ridge):
            if self.uses_labels:
                raise UsageError(
                    f"{self.name} fits a mixture to each class, so it cannot use the ridge learner,"
                    " which regression, per-speaker normalisation and encoders need."
                )
        elif len(self.views) > 1:
            raise UsageError('Several views need learner.kind = "ridge".')
        elif isinstance(self.learner, Direct) != isinstance(self.views[0].kernel, Likelihood):
            raise UsageError("The likelihood kernel and the direct learner go together.")
        used = self.extraction().front_ends
        if "given" in used and len(used) > 1:
            raise UsageError("The front end 'given' cannot be mixed with those for audio.")

    @property
    def uses_labels(self) -> bool:
        return any(view.kernel.uses_labels for view in self.views)

    def linear_time_learner(self, rows: int) -> Ridge | None:
        """The ridge on Nyström features that takes over, if that many rows are past the budget."""
        ridge = self.learner if isinstance(self.learner, Ridge) else Ridge()
        return ridge if rows > ridge.exact_rows and not self.uses_labels else None

    def setting(self, key: str) -> int | None:
        """`components` or `levels`, for a recipe of one view whose kernel has it."""
        return getattr(self.views[0].kernel, key, None) if len(self.views) == 1 else None

    def extraction(self, seed: int = 0) -> Extraction:
        names = sorted({name for view in self.views for name in view.features.front_ends})
        encoder = self.encoder if "encoder" in names else None
        return Extraction(tuple(names), self.audio, encoder, seed if self.audio.copies else 0)

    def with_settings(self, **settings: int | None) -> "Recipe":
        """With other `components` or `levels`."""
        plain = to_plain(self)
        for key, value in settings.items():
            if value is not None and self.setting(key) is None:
                raise UsageError(
                    f"The recipe {self.name} has no one value of {key} to set. Choose a recipe that"
                    " has, such as gmm-slpmk, or edit a recipe file."
                )
            plain["views"][0]["kernel"] |= {} if value is None else {key: to_plain(value)}
        return from_plain(Recipe, plain, "recipe")

    def with_ridge(self) -> "Recipe":
        return self if isinstance(self.learner, Ridge) else replace(self, learner=Ridge())

    def with_encoder(self, name: str) -> "Recipe":
        """With views on bands of the encoder's layers, which start with half of the weight."""
        views = self.views
        if not any(isinstance(view.kernel, Layers) for view in views):
            weight = min(max(sum(view.weight for view in views) / _ENCODER_BANDS, 1e-3), 1e3)
            for band in range(_ENCODER_BANDS):
                layers = Layers(band / _ENCODER_BANDS, (band + 1) / _ENCODER_BANDS)
                views += (View(f"encoder-{band + 1}", layers, ENCODER_FRAMES, weight),)
        return replace(self.with_ridge(), views=views, encoder=Pretrained(name))

    def for_speakers(self) -> "Recipe":
        own, learner = self.speakers, self.learner
        if isinstance(learner, Ridge):
            learner = replace(learner, copy_weight=own.copy_weight, shrinkage=own.shrinkage)
        views = tuple(replace(v, weight=v.speaker_weight or v.weight) for v in self.views)
        audio = replace(self.audio, whole_s=own.whole_s, window_s=own.window_s)
        return replace(self, views=views, learner=learner, audio=audio)

    def for_given_frames(self) -> "Recipe":
        """For frames that the user brings, which are taken as they are."""
        if self.encoder:
            raise UsageError("An encoder needs audio, and these recordings are frames.")
        if self.extraction().front_ends == ("given",):
            return self
        views: dict[tuple[Kernel, Features], View] = {}
        for view in self.views:
            features = replace(
                view.features, front_ends=("given",), deltas=0, centre=(), range_db=None
            )
            name = f"{to_plain(view.kernel)['kind']}-{len(views) + 1}"
            views.setdefault((view.kernel, features), View(name, view.kernel, features))
        return replace(self, views=tuple(views.values()), audio=Audio())

    def to_toml(self) -> str:
        import tomli_w

        return tomli_w.dumps(to_plain(self))


def read_recipe(path: Path) -> Recipe:
    try:
        with path.open("rb") as file:
            content = file.read(_MOST_BYTES + 1)
        if len(content) > _MOST_BYTES:
            raise UsageError("a recipe is at most 1 MiB.")
        # Windows PowerShell redirects a printed recipe as UTF-16.
        plain = tomllib.loads(
            content.decode("utf-16" if content[:2] == b"\xff\xfe" else "utf-8-sig")
        )
        return from_plain(Recipe, {"name": path.stem} | plain, "recipe")
    except OSError as error:
        raise UsageError(f"Cannot read the recipe {path}: {error.strerror}.") from error
    except (ValueError, RecursionError) as error:
        raise UsageError(f"{path}: {error}") from error

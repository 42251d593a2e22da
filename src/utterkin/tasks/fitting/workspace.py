"""One training set, and all that has been fitted to it so far for recipes to share."""

from dataclasses import dataclass, field

from utterkin.foundations.arrays import Array, Integers, beside, namespace
from utterkin.frames.features import Features
from utterkin.frames.frameset import FrameSet
from utterkin.kernels.base import Coder
from utterkin.kernels.material import Effort, Material
from utterkin.learners.examples import Examples
from utterkin.tasks.recipe import View
from utterkin.tasks.scorer import FittedView


@dataclass(eq=False)
class Workspace:
    frames: FrameSet
    rows: Integers  # of `frames`, ascending; `examples` describes them
    examples: Examples
    seed: int
    units: Integers | None = None  # rows that are centred together, for per-speaker normalisation
    _materials: dict[tuple[Features, Effort], Material] = field(default_factory=dict)
    _compact: bool = False
    _codes: dict[str, tuple[Coder, Array]] = field(default_factory=dict)

    def within(self, positions: Integers) -> "Workspace":
        return Workspace(self.frames, self.rows[positions], self.examples[positions], self.seed)

    def fit(self, view: View, effort: Effort) -> FittedView:
        material = Material(
            self.frames, self.rows, self.examples.labels, view.features, effort, self.seed
        )
        material = self._materials.setdefault((view.features, effort), material)
        return FittedView(view.name, material.prepared, view.kernel.fit(material))

    def turn_to(self, views: list[FittedView], *, compact: bool) -> None:
        """Let go of the last recipe's codes, but for what these views can be derived from.

        With `compact`, `codes` gives them from now on in their comparison's smaller form.
        """
        self._compact = compact
        self._codes = {
            view.name: (view.coder, derived)
            for view in views
            for known in self._codes.values()
            if (derived := view.coder.derive(*known)) is not None
        }

    def codes(self, view: FittedView, positions: Integers | None = None) -> Array:
        """Of all our rows, which are then remembered, or of those at ascending `positions`."""
        if view.name in self._codes and self._codes[view.name][0] is view.coder:
            codes = self._codes[view.name][1]
            if positions is None:
                return codes
            return namespace(codes).take(codes, beside(codes, positions), axis=0)
        rows = self.rows if positions is None else self.rows[positions]
        codes = view.prepared.codes(view.coder, self.frames, rows, self._compact)
        if positions is None:
            self._codes[view.name] = view.coder, codes
        return codes

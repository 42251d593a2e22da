"""One training set, and all that has been fitted to it so far for recipes to share."""

from dataclasses import dataclass, field

import numpy as np

from utterkin.foundations.arrays import Array, Integers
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
    _latest: tuple[Coder, Array] | None = None

    def within(self, positions: Integers) -> "Workspace":
        return Workspace(self.frames, self.rows[positions], self.examples[positions], self.seed)

    def fit(self, view: View, effort: Effort) -> FittedView:
        material = Material(
            self.frames, self.rows, self.examples.labels, view.features, effort, self.seed
        )
        material = self._materials.setdefault((view.features, effort), material)
        return FittedView(view.name, material.prepared, view.kernel.fit(material))

    def codes(self, view: FittedView, positions: Integers | None = None) -> Array:
        """Of all our rows, or of those at ascending `positions`."""
        if positions is not None and len(positions) < len(self.rows):
            return view.prepared.codes(view.coder, self.frames, self.rows[positions])
        codes = view.coder.derive(*self._latest) if self._latest else None
        if codes is None:
            codes = view.prepared.codes(view.coder, self.frames, self.rows)
            self._latest = view.coder, codes
        return codes

    @property
    def everyone(self) -> Integers:
        return np.arange(len(self.rows))

"""Finding the sound between the pauses of an endless signal, by relative level alone."""

from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from utterkin.foundations.arrays import Floats
from utterkin.input.recording import RATE

_TICK = RATE // 20  # samples; the lengths below are in ticks
_STEP, _LOOKAHEAD, _OPENING = 20, 60, 1200
_LOUD_MEMORY, _FLOOR_MEMORY = 600, 200
_OUTLIERS = 3  # ticks that a click or a dropout may last without setting a level
_MARGIN, _PAUSE, _LONG_PAUSE = 2, 6, 24
_PASSAGE, _LEAST_REMAINDER = 300, 60

_INAUDIBLE = 10 ** (-40 / 10)  # of the loud level
_FAINT = 10 ** (-18 / 10)  # of the loud level: silence if it is also near the noise floor
_NEAR_FLOOR = 10 ** (5 / 10)


@dataclass(frozen=True, eq=False)
class Stretch:
    """Sound with no pause in it."""

    start: int  # in samples
    signal: Floats


Passage = list[Stretch]  # up to about 15 s, with only short pauses


class _Gate:
    """Tells sound from silence, tick by tick, a few seconds behind the energies it is given."""

    def __init__(self) -> None:
        self._ahead: list[float] = []
        self._sounds: deque[float] = deque(maxlen=_LOUD_MEMORY)
        self._recent: deque[float] = deque(maxlen=_FLOOR_MEMORY)
        self._opening = True

    def feed(self, energies: list[float], last: bool) -> Iterator[bool]:
        for energy in energies:
            self._ahead.append(energy)
            if len(self._ahead) % _STEP == 0 and self._can_judge():
                yield from self._judge(_LOOKAHEAD)
        if last:
            yield from self._judge(0)

    def _can_judge(self) -> bool:
        """A steady hiss at the start is known to be silence only once something louder comes."""
        if self._opening:
            floor, loud = _extremes(self._ahead)
            has_stopped = loud > 0 and 0 in np.trim_zeros(self._ahead, "f")
            is_steady = floor >= _FAINT * loud and not has_stopped
            self._opening = is_steady and len(self._ahead) < _OPENING
        return not self._opening

    def _judge(self, left: int) -> Iterator[bool]:
        while len(self._ahead) > left:
            floor, _ = _extremes([*self._recent, *self._ahead])
            _, loud = _extremes(self._ahead)
            if self._sounds:
                # Only sound is remembered, so that a pause of any length stays a pause.
                loud = max(loud, sorted(self._sounds)[len(self._sounds) * 9 // 10])
            least = max(_INAUDIBLE * loud, min(_FAINT * loud, _NEAR_FLOOR * floor))
            step, self._ahead = self._ahead[:_STEP], self._ahead[_STEP:]
            self._recent.extend(step)
            self._sounds.extend(energy for energy in step if energy > least)
            yield from (energy > least for energy in step)


def _extremes(energies: list[float]) -> tuple[float, float]:
    """The quiet and the loud level, digital silence left out."""
    ranked = sorted(filter(None, energies)) or [0.0]
    outliers = min(_OUTLIERS, len(ranked) // 8)
    return ranked[outliers], ranked[-1 - outliers]


class Passages:
    """Feed it mono at 16 kHz. What it finds does not depend on the blocks' sizes or the gain."""

    def __init__(self) -> None:
        self.heard = 0  # samples
        self._gate = _Gate()
        self._held, self._held_from = np.empty(0, np.float32), 0
        self._judged = 0  # ticks, as are the bounds below
        self._sounds: list[list[int]] = []

    @property
    def settled(self) -> int:
        """The sample before which no further passage can start."""
        return _TICK * (self._sounds[0][0] if self._sounds else max(self._judged - _MARGIN, 0))

    def feed(self, block: Floats, *, last: bool = False) -> list[Passage]:
        """The passages that are now complete; with `last`, all that remain."""
        measured = self.heard // _TICK * _TICK - self._held_from
        self._held = np.concatenate([self._held, block])
        self.heard += len(block)
        fresh = self._held[measured:]
        ticks = fresh[: len(fresh) // _TICK * _TICK].reshape(-1, _TICK)
        energies = ticks.var(axis=1, dtype=np.float64).tolist()
        if last and len(fresh) > ticks.size:
            energies.append(float(fresh[ticks.size :].var(dtype=np.float64)))
        found = []
        for is_sound in self._gate.feed(energies, last):
            self._note(is_sound)
            if count := self._complete():
                found.append(self._take(count))
        if last and self._sounds:
            found.append(self._take(len(self._sounds)))
        self._held, self._held_from = self._held[self.settled - self._held_from :], self.settled
        return found

    def _note(self, is_sound: bool) -> None:
        tick, self._judged = self._judged, self._judged + 1
        if not is_sound:
            return
        if self._sounds and tick + _MARGIN - self._sounds[-1][1] < _PAUSE:
            self._sounds[-1][1] = tick + 1 + _MARGIN
        else:
            self._sounds.append([max(tick - _MARGIN, 0), tick + 1 + _MARGIN])

    def _complete(self) -> int:
        """How many of the waiting stretches make a passage now."""
        if not self._sounds:
            return 0
        start, stop = self._sounds[-1]
        if self._judged + _MARGIN - stop >= _LONG_PAUSE:
            return len(self._sounds)
        limit = self._sounds[0][0] + _PASSAGE
        if stop < limit + _LEAST_REMAINDER:
            return 0
        if start < limit - _PASSAGE // 2:
            self._sounds[-1:] = [[start, limit], [limit, stop]]
        return len(self._sounds) - 1

    def _take(self, count: int) -> Passage:
        bounds, self._sounds = _TICK * np.array(self._sounds[:count]), self._sounds[count:]
        return [
            Stretch(start, self._held[start - self._held_from : stop - self._held_from])
            for start, stop in bounds.tolist()
        ]

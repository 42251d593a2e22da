"""Labelled spans that cover a recording of any length, from a file or from live blocks."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from utterkin.foundations.compute import current
from utterkin.foundations.errors import DataError, RecordingError, SilenceError, UsageError
from utterkin.foundations.places.placement import running_on
from utterkin.foundations.progress import track
from utterkin.input.audio.mixing import Mixer
from utterkin.input.audio.streams import blocks
from utterkin.input.corpora.sources import recordings
from utterkin.input.recording import RATE
from utterkin.tasks.options import AudioInput
from utterkin.tasks.timeline.labels import Span, label_passage
from utterkin.tasks.timeline.pauses import Passage, Passages

if TYPE_CHECKING:
    from utterkin.tasks.model import Model

_BRIDGED_S = 0.5  # a shorter pause between two spans with one answer is part of them
_LIVE_MIXING_S = 0.5


class _Labeller:
    """From passages to spans, joined where they agree and with silence between."""

    def __init__(self, model: "Model") -> None:
        if model.extraction.front_ends == ("given",):
            raise UsageError("A timeline needs a model of audio, and this one is of frames.")
        if model.extraction.encoder:
            model.extraction.encoder.load()
        self._model = model
        self._open = Span(0.0, 0.0, "silent")

    def label(self, passages: Iterable[Passage]) -> list[Span]:
        labelled = current().map(label_passage, passages, self._model)
        return [done for cells in labelled for cell in cells for done in self._extend(cell)]

    def close(self, quiet_until_s: float, *, last: bool) -> list[Span]:
        """The spans that silence up to the given time makes final."""
        done: list[Span] = []
        if quiet_until_s - self._open.end >= (1 / RATE / 2 if last else _BRIDGED_S):
            done += self._extend(Span(self._open.end, quiet_until_s, "silent"))
        return [*done, self._open] if last and self._open.end else done

    def _extend(self, span: Span) -> Iterator[Span]:
        before = self._open
        agree = (span.status, span.label) == (before.status, before.label)
        if agree and span.start - before.end < _BRIDGED_S:
            self._open = replace(before, end=span.end)
        elif span.start > before.end:
            yield from self._extend(Span(before.end, span.start, "silent"))
            yield from self._extend(span)
        else:
            self._open = span
            if before.end:
                yield before


def timeline(model: "Model", audio: AudioInput, channel: int | None) -> list[Span]:
    labeller, finder = _Labeller(model), Passages()
    listed = recordings(audio, channel=channel).recordings
    if len(listed) != 1:
        raise UsageError(f"A timeline is of one recording, and {len(listed)} were given.")

    def passages() -> Iterator[Passage]:
        for block in blocks(listed[0]):
            yield from finder.feed(block)
        yield from finder.feed(np.empty(0, np.float32), last=True)

    try:
        spans = labeller.label(track(passages(), "Labelling"))
        spans += labeller.close(finder.heard / RATE, last=True)
    except SilenceError:
        spans = [Span(0.0, finder.heard / RATE, "silent")]
    except RecordingError as error:
        raise DataError(f"{listed[0].title} cannot be used: {error}.") from error
    offset = listed[0].start or 0.0
    return [replace(span, start=span.start + offset, end=span.end + offset) for span in spans]


class LiveTimeline:
    """Takes blocks of samples as they come, and gives each span once it is final."""

    def __init__(self, model: "Model", rate: float, channels: int) -> None:
        self._labeller, self._finder = _Labeller(model), Passages()
        self._mixer = Mixer(rate, channels, delay_s=_LIVE_MIXING_S)
        self._finished = False

    def feed(self, samples: Any) -> list[Span]:
        """`samples` is (n,) or (n, channels), integer or float, of any length."""
        self._check_open()
        return self._spans(self._finder.feed(self._mixer.feed(samples)))

    def finish(self) -> list[Span]:
        """The remaining spans, up to the last sample fed."""
        self._check_open()
        self._finished = True
        return self._spans(self._finder.feed(self._mixer.finish(), last=True))

    def _spans(self, passages: list[Passage]) -> list[Span]:
        spans = []
        if passages:
            with running_on():
                spans = self._labeller.label(passages)
        settled = self._finder.heard if self._finished else self._finder.settled
        return spans + self._labeller.close(settled / RATE, last=self._finished)

    def _check_open(self) -> None:
        if self._finished:
            raise UsageError("This timeline is finished. Start another with live_timeline().")

"""Recordings as blocks of float32 mono at 16 kHz, in bounded memory."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing, suppress
from dataclasses import replace
from typing import Any

from utterkin.foundations.arrays import Floats
from utterkin.foundations.compute import Compute, Result
from utterkin.foundations.errors import RecordingError, SilenceError
from utterkin.foundations.progress import track
from utterkin.input.audio.decoding import decode
from utterkin.input.audio.mixing import Mixer, pick_channel
from utterkin.input.audio.pieces import Piece
from utterkin.input.audio.tape import Tape
from utterkin.input.limits import MIN_DURATION_S
from utterkin.input.recording import Recording

# People round an end up to the next second. More than that is a wrong file or a wrong unit.
_END_SLACK_S = 1.0
_BATCH_RECORDINGS = 32
_BATCH_BYTES = 2**23


def blocks(recording: Recording) -> Iterator[Floats]:
    """The sound of a recording. Its blocks count only once the last has come without an error."""
    for _, stream in streams([recording]):
        yield from stream


def streams(recordings: Sequence[Recording]) -> Iterator[tuple[int, Iterator[Floats]]]:
    """Each position with its `blocks`, decoding a file once however many rows cut it.

    Finish with one stream before asking for the next. An error comes from the stream it spoils.
    """
    return ((position, mixed(pieces)) for position, pieces in cuts(recordings))


def by_source(recordings: Sequence[Recording]) -> list[list[int]]:
    """Positions gathered by the file or object that they read, in order of first appearance."""
    sharing: dict[object, list[int]] = {}
    for position, recording in enumerate(recordings):
        sharing.setdefault(recording.file or id(recording.source), []).append(position)
    return list(sharing.values())


def batched(recordings: Sequence[Recording]) -> list[list[int]]:
    """Positions in batches of bounded size, with the cuts of one file kept together."""
    batches: list[list[int]] = []
    size = 0
    for together in by_source(recordings):
        if not batches or len(batches[-1]) >= _BATCH_RECORDINGS or size >= _BATCH_BYTES:
            batches.append([])
            size = 0
        batches[-1] += together
        if file := recordings[together[0]].file:
            with suppress(OSError, ValueError):
                size += file.stat().st_size
    return batches


def in_batches(
    compute: Compute,
    work: Callable[..., list[Result]],
    recordings: Sequence[Recording],
    title: str,
    *shared: Any,
) -> list[Result]:
    """A result for each recording, in order, from `work(batch, *shared)` under a progress bar."""
    batches = batched(recordings)
    results = compute.map(work, ([recordings[at] for at in batch] for batch in batches), *shared)
    found: dict[int, Result] = {}
    for own, batch in zip(track(results, title, len(batches)), batches, strict=True):
        found.update(zip(batch, own, strict=True))
    return [found[at] for at in range(len(recordings))]


def cuts(recordings: Sequence[Recording]) -> Iterator[tuple[int, Iterator[Piece]]]:
    """Like `streams`, but as recorded: before mixing and resampling."""
    for positions in by_source(recordings):
        positions.sort(key=lambda position: recordings[position].start or 0.0)
        starts = [recordings[position].start or 0.0 for position in positions]
        with closing(Tape(decode(recordings[positions[0]].source, starts[0]))) as tape:
            for position, next_start in zip(positions, [*starts[1:], math.inf], strict=True):
                yield position, _cut(tape, recordings[position], next_start)


def _cut(tape: Tape, recording: Recording, next_start: float) -> Iterator[Piece]:
    start, end = recording.start or 0.0, recording.end
    if recording.holds_frames:
        raise RecordingError("it holds frames of features, not audio")
    if end is not None and end <= start:
        raise RecordingError(f"its end, {end:g} s, is not after its start, {start:g} s")
    for whole in tape.play(start, end, next_start):
        piece = whole.within(start, end)
        if len(piece.samples):
            yield replace(piece, samples=pick_channel(piece.samples, recording.channel))
    length = tape.reached_s
    if length and start >= length:
        raise RecordingError(f"it starts at {start:g} s, but the file lasts {length:.2f} s")
    if length and end is not None and end > length + _END_SLACK_S:
        raise RecordingError(f"it ends at {end:g} s, but the file lasts {length:.2f} s")


def mixed(pieces: Iterable[Piece]) -> Iterator[Floats]:
    """One recording's pieces as mono at 16 kHz, refused at the end if too short or silent."""
    return (block for block in _mixed(pieces) if len(block))


def _mixed(pieces: Iterable[Piece]) -> Iterator[Floats]:
    mixer, form, seconds, varies = None, None, 0.0, False
    for piece in pieces:
        samples = piece.samples
        # Joined streams may change rate or channels part of the way through.
        if mixer is None or form != (piece.rate, samples.shape[1]):
            if mixer:
                yield mixer.finish()
            form, opening = (piece.rate, samples.shape[1]), samples[0]
            mixer = Mixer(*form)
        # Judged before resampling, which makes a constant ripple at its edges.
        varies = varies or bool((samples != opening).any())
        seconds += len(samples) / piece.rate
        yield mixer.feed(samples)
    if mixer is None or form is None:
        raise RecordingError("it holds no samples")
    if seconds + 1 / form[0] <= MIN_DURATION_S:
        raise RecordingError(
            f"it lasts {seconds * 1000:.3g} ms, under the minimum of {MIN_DURATION_S * 1000:g} ms"
        )
    if not varies:
        raise SilenceError("it is silent")
    yield mixer.finish()

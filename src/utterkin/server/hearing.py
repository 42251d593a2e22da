"""An upload decoded once, and no further than the limit on its length."""

from dataclasses import dataclass

import numpy as np

from utterkin.foundations.arrays import Floats
from utterkin.foundations.errors import RecordingError, SilenceError
from utterkin.foundations.progress import log
from utterkin.input.audio.streams import blocks
from utterkin.input.recording import RATE, Recording, Samples
from utterkin.server.uploads import Upload

_PEAKS = 600


class TooLongError(RecordingError):
    """A small compressed file can hold hours."""


@dataclass(frozen=True)
class Waveform:
    """The largest amplitude in each of up to 600 equal steps, with the loudest at 1."""

    seconds: float
    peaks: list[float]


@dataclass(frozen=True, eq=False)
class Heard:
    recording: Recording
    samples: Floats

    def waveform(self) -> Waveform:
        """From the server, because browsers cannot decode every format that it can."""
        if not len(self.samples):
            return Waveform(0.0, [])
        steps = np.array_split(self.samples - self.samples.mean(), _PEAKS)
        peaks = np.array([np.abs(step).max(initial=0) for step in steps], float)
        return Waveform(len(self.samples) / RATE, (peaks / (peaks.max() or 1)).round(3).tolist())


def hear(upload: Upload, channel: int | None, most_s: float) -> Heard:
    # As bytes, an upload can never be taken for a path or a manifest.
    recording = Recording(upload.name, upload.content, channel=channel)
    decoded, count = [], 0
    try:
        for block in blocks(recording):
            count += len(block)
            if count > most_s * RATE:
                raise TooLongError(f"it is longer than this server's limit of {most_s:g} s")
            decoded.append(block)
    except SilenceError:
        return Heard(recording, np.empty(0, np.float32))  # silence is the model's answer to give
    except (RecordingError, MemoryError):
        raise
    except Exception as error:
        log.warning("A decoder failed on an upload, with %s.", type(error).__name__)
        raise RecordingError("it cannot be decoded") from error
    samples = np.concatenate(decoded)
    return Heard(Recording(upload.name, Samples(samples, RATE)), samples)

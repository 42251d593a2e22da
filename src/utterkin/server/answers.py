"""What a served model says, less anything that names its training files."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from utterkin.foundations.errors import RecordingError, UsageError
from utterkin.input.recording import RATE, Recording, Samples
from utterkin.server.hearing import Heard
from utterkin.tasks.model import Model

_WARMING_S = 3


@dataclass(frozen=True)
class Answers:
    """Each call takes one core, so that the server decides how many run at once."""

    model: Model
    device: str | None = None

    def warm(self) -> None:
        """Load the encoder and the compiled loops, and fail now if anything is going to."""
        if self.model.extraction.front_ends == ("given",):
            raise UsageError("Only a model of audio can be served, and this one is of frames.")
        time = np.arange(_WARMING_S * RATE) / RATE
        beeps = (np.sin(2 * np.pi * 150 * time) * np.sin(np.pi * time) ** 4).astype(np.float32)
        self.analysis(Heard(Recording("", Samples(beeps, RATE)), beeps))

    def description(self) -> dict[str, Any]:
        model = self.model
        return {
            "task": model.task,
            "label": model.provenance.label,
            "classes": list(model.classes),
            "recordings": sum(model.provenance.recordings),
        }

    def prediction(self, heard: Heard, *, explain: bool) -> dict[str, Any]:
        (found,) = self.model.predict(
            heard.recording, normalize_by="none", explain=explain, jobs=1, device=self.device
        )
        if found.status == "error":
            raise RecordingError(found.reason)
        entry = found.to_dict()
        if why := found.explanation:
            nearest = [{key: n[key] for key in ("label", "similarity")} for n in why["nearest"]]
            entry["explanation"] = why | {"nearest": nearest}
        return entry

    def timeline(self, heard: Heard) -> list[dict[str, Any]]:
        return [
            span.to_dict()
            for span in self.model.timeline(heard.recording, jobs=1, device=self.device)
        ]

    def analysis(self, heard: Heard) -> dict[str, Any]:
        return {
            "prediction": self.prediction(heard, explain=True),
            "timeline": self.timeline(heard),
            "waveform": vars(heard.waveform()),
        }

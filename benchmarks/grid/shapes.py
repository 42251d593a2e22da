"""The size of a corpus."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Shape:
    count: int
    seconds: float
    form: str = "wav"

    def __str__(self) -> str:
        return f"{self.count:,} × {self.seconds:,g} s, {self.form.upper()}"

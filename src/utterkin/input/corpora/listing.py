"""Recordings and their columns as they were found, before a label or a group is chosen."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Self

from utterkin.input.recording import Recording


@dataclass(frozen=True)
class Listing:
    """Each column holds one text for each recording. `notes` are sentences for the user."""

    recordings: tuple[Recording, ...]
    columns: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    notes: tuple[str, ...] = field(default=(), kw_only=True)

    def __len__(self) -> int:
        return len(self.recordings)

    def select(self, indices: Sequence[int]) -> Self:
        return replace(
            self,
            recordings=tuple(self.recordings[index] for index in indices),
            columns={
                name: tuple(cells[index] for index in indices)
                for name, cells in self.columns.items()
            },
        )

    def with_columns(self, columns: Mapping[str, Sequence[str]]) -> Self:
        added = {name: tuple(cells) for name, cells in columns.items()}
        return replace(self, columns={**self.columns, **added})

    def with_channel(self, channel: int | None) -> Self:
        """With `channel` taken from each recording that names none of its own."""
        if channel is None:
            return self
        chosen = (r if r.channel else replace(r, channel=channel) for r in self.recordings)
        return replace(self, recordings=tuple(chosen))

    def noting(self, *notes: str) -> Self:
        return replace(self, notes=tuple(dict.fromkeys((*self.notes, *notes))))

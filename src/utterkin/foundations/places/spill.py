"""Values past a memory budget, kept in a temporary file and mapped back only while in use."""

import mmap
import pickle
import tempfile
from dataclasses import dataclass
from typing import IO, Any

from utterkin.foundations.errors import UtterkinError

BUDGET_BYTES = 2**29
_ALIGNMENT = 64


@dataclass(frozen=True)
class Spilled:
    file: IO[bytes]
    outline: bytes  # the value's pickle, less its arrays; it never leaves this process's memory
    start: int
    spans: list[tuple[int, int]]

    def load(self) -> Any:
        size = self.spans[-1][1]
        mapped = mmap.mmap(self.file.fileno(), size, offset=self.start, access=mmap.ACCESS_COPY)
        return pickle.loads(self.outline, buffers=[memoryview(mapped)[a:b] for a, b in self.spans])


class Store:
    def __init__(self) -> None:
        self._held = 0
        self._file: IO[bytes] | None = None

    def keep(self, value: Any) -> Any:
        """`value`, or once the budget is spent, a `Spilled` that stands for it."""
        buffers: list[pickle.PickleBuffer] = []
        outline = pickle.dumps(value, protocol=5, buffer_callback=buffers.append)
        size = sum(buffer.raw().nbytes for buffer in buffers)
        if size == 0 or self._held + size <= BUDGET_BYTES:
            self._held += size
            return value
        try:
            # It has no name, so that not even a kill leaves it behind.
            file = self._file = self._file or tempfile.TemporaryFile()  # noqa: SIM115
            start, spans = _pad(file, mmap.ALLOCATIONGRANULARITY), []
            for buffer in buffers:
                at = _pad(file, _ALIGNMENT) - start
                spans.append((at, at + file.write(buffer.raw())))
            file.flush()
        except OSError as error:
            raise UtterkinError(
                f"This corpus's frames need temporary space, which failed: {error.strerror}."
                " Set TMPDIR to a folder with more room."
            ) from error
        return Spilled(file, outline, start, spans)

    def close(self) -> None:
        if self._file:
            self._file.close()


def _pad(file: IO[bytes], multiple: int) -> int:
    file.write(bytes(-file.tell() % multiple))
    return file.tell()


def loaded(block: Any) -> Any:
    """A block with whatever was spilled in it brought back."""
    if type(block) is tuple:
        return tuple(map(loaded, block))
    return block.load() if isinstance(block, Spilled) else block

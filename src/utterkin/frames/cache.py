"""Features kept on disk between runs. Whatever goes wrong with it costs time and nothing else."""

import hashlib
import json
import math
import os
import re
import struct
import sys
import threading
import time
import zlib
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from utterkin.foundations.errors import UsageError

_DEFAULT_GB = 4.0
_OUR_FILE = re.compile(r"[0-9a-f]{40}\.utterkin(?P<draft>\.[0-9a-f]{12})?")
_ABANDONED_AFTER_S = 3600
# An entry is a checksum of the rest, the length of a JSON table, the table, and the arrays.
_PREFIX = struct.Struct("<II")
_ALIGNMENT = 16

# Bytes that this process may still write to each cache before it must measure the folder again.
_allowances: dict["Cache", int] = {}
_lock = threading.Lock()


@dataclass(frozen=True)
class Cache:
    """Named arrays under text keys, one file an entry, in at most `limit_bytes`."""

    folder: Path
    limit_bytes: int

    def get(self, key: str) -> dict[str, NDArray[Any]] | None:
        """The arrays put under `key`, or None if they are absent or damaged."""
        path = self._path(key)
        try:
            with path.open("rb", buffering=0) as file:
                content = np.empty(os.fstat(file.fileno()).st_size, np.uint8)
                arrays = _unpacked(content[: file.readinto(content.data)])
        except (OSError, ValueError, TypeError, struct.error):
            return None
        with suppress(OSError):
            os.utime(path)
        return arrays

    def put(self, key: str, arrays: Mapping[str, NDArray[Any]]) -> None:
        """Keep `arrays` if there is room on the disk."""
        content = _packed(arrays)
        if len(content) > self.limit_bytes:
            return
        self._make_room(len(content))
        path = self._path(key)
        draft = Path(f"{path}.{os.urandom(6).hex()}")
        # There is no fsync: after a power cut, the checksum tells which entries are whole.
        try:
            with open(draft, "xb", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
                file.write(content)
            draft.replace(path)
        except OSError:
            with suppress(OSError):
                draft.unlink()

    def trim(self) -> None:
        """Delete the least recently used entries until the rest fit."""
        self._shrink_to(self.limit_bytes)

    def _path(self, key: str) -> Path:
        name = hashlib.sha256(key.encode(errors="surrogatepass")).hexdigest()[:40]
        return self.folder / f"{name}.utterkin"

    def _make_room(self, size: int) -> None:
        with _lock:
            if _allowances.get(self, 0) < size:
                # Room for two allowances, as another process may be writing too.
                allowance = max(self.limit_bytes // 32, size)
                self._shrink_to(self.limit_bytes - 2 * allowance)
                _allowances[self] = allowance
            _allowances[self] -= size

    def _shrink_to(self, limit_bytes: int) -> None:
        files = self._files()
        excess = sum(size for _, size, _, _ in files) - limit_bytes
        abandoned = time.time() - _ABANDONED_AFTER_S
        for used, size, name, is_draft in sorted(files):
            if excess > 0 or (is_draft and used < abandoned):
                excess -= size
                with suppress(OSError):
                    (self.folder / name).unlink()

    def _files(self) -> list[tuple[float, int, str, bool]]:
        """For each file of ours: when it was last used, its size, its name, if it is a draft."""
        files = []
        with suppress(OSError), os.scandir(self.folder) as listing:
            for file in listing:
                if match := _OUR_FILE.fullmatch(file.name):
                    with suppress(OSError):  # Another process may have just removed it.
                        status = file.stat(follow_symlinks=False)
                        is_draft = match["draft"] is not None
                        files.append((status.st_mtime, status.st_size, file.name, is_draft))
        return files


def open_cache() -> Cache | None:
    """The cache under `UTTERKIN_CACHE` or the user's cache folder; None if it cannot be written.

    `UTTERKIN_CACHE_GB` bounds its size, and 0 turns it off.
    """
    limit_bytes = _limit_bytes()
    if limit_bytes == 0:
        return None
    try:
        folder = _root().expanduser().absolute() / "features-1"
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    except (OSError, RuntimeError):  # The second means that there is no home folder.
        return None
    return Cache(folder, limit_bytes) if os.access(folder, os.W_OK | os.X_OK) else None


def _root() -> Path:
    if chosen := os.environ.get("UTTERKIN_CACHE"):
        return Path(chosen)
    variable, usual = {
        "win32": ("LOCALAPPDATA", "~/AppData/Local"),
        "darwin": ("XDG_CACHE_HOME", "~/Library/Caches"),
    }.get(sys.platform, ("XDG_CACHE_HOME", "~/.cache"))
    return Path(os.environ.get(variable) or usual, "utterkin")


def _limit_bytes() -> int:
    text = os.environ.get("UTTERKIN_CACHE_GB") or _DEFAULT_GB
    with suppress(ValueError, OverflowError):
        if float(text) >= 0:
            return int(float(text) * 1e9)
    raise UsageError(f"UTTERKIN_CACHE_GB must be a number of gigabytes, 0 or more, not {text!r}.")


def _packed(arrays: Mapping[str, NDArray[Any]]) -> bytes:
    if any(array.dtype.hasobject or array.dtype.names for array in arrays.values()):
        raise TypeError("Only arrays of plain values can be cached.")
    table = json.dumps([(name, a.dtype.str, a.shape) for name, a in arrays.items()]).encode()
    table += b" " * (-(_PREFIX.size + len(table)) % _ALIGNMENT)
    parts = [table]
    for array in arrays.values():
        parts += [array.tobytes(), bytes(-array.nbytes % _ALIGNMENT)]
    checksum = 0
    for part in parts:
        checksum = zlib.crc32(part, checksum)
    return b"".join([_PREFIX.pack(checksum, len(table)), *parts])


def _unpacked(content: NDArray[np.uint8]) -> dict[str, NDArray[Any]]:
    checksum, table_size = _PREFIX.unpack_from(content.data)
    start = _PREFIX.size + table_size
    if zlib.crc32(content.data[_PREFIX.size :]) != checksum or start % _ALIGNMENT:
        raise ValueError("damaged entry")
    arrays = {}
    for name, kind, shape in json.loads(content[_PREFIX.size : start].tobytes()):
        array = np.frombuffer(content, kind, math.prod(shape), start).reshape(shape)
        start += array.nbytes + -array.nbytes % _ALIGNMENT
        # Copied, so that keeping one small array does not keep the whole entry in memory.
        arrays[name] = array.copy()
    return arrays

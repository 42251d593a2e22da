"""An index on disk: one SQLite file, changed only in transactions and checked as it is read."""

import io
import json
import os
import sqlite3
import zlib
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote

import numpy as np

from utterkin.foundations import archive
from utterkin.foundations.arrays import Floats, Integers
from utterkin.foundations.errors import ModelFileError, UtterkinError
from utterkin.foundations.saved import INDEX_MARK, saved_kind
from utterkin.kernels.sketches import WORDS, Sketches
from utterkin.tasks.search.space import Points, Space, Windows

FORMAT_VERSION = 1
_APPLICATION = int.from_bytes(INDEX_MARK)
_PATIENCE_S = 60  # for another process's transaction
_SPACE_PART_BYTES = 2**24
_SCHEMA = (
    f"PRAGMA application_id = {_APPLICATION}",
    f"PRAGMA user_version = {FORMAT_VERSION}",
    "CREATE TABLE space (part INTEGER PRIMARY KEY, content BLOB)",
    "CREATE TABLE revision AS SELECT randomblob(16) AS token",
    """CREATE TABLE recordings (id INTEGER PRIMARY KEY, path BLOB, cut TEXT, digest TEXT,
        checksum INTEGER, times BLOB, sketches BLOB, UNIQUE (path, cut))""",
    """CREATE TABLE points (recording INTEGER REFERENCES recordings ON DELETE CASCADE,
        number INTEGER, checksum INTEGER, content BLOB, PRIMARY KEY (recording, number))""",
)
_OUTSIDE_FAULTS = ("BUSY", "LOCKED", "READONLY", "FULL", "IOERR", "CANTOPEN", "PERM")


@dataclass(frozen=True)
class Entry:
    """An indexed recording: an absolute path, and the part of that file."""

    path: str
    start: float | None = None
    end: float | None = None
    channel: int | None = None

    @property
    def key(self) -> tuple[bytes, str]:
        return os.fsencode(self.path), json.dumps([self.start, self.end, self.channel])


@dataclass(frozen=True, eq=False)
class Contents:
    """What a search keeps in memory. Recording i has the windows `bounds[i]` to `bounds[i + 1]`."""

    revision: bytes
    ids: list[int]
    bounds: Integers
    times: Floats
    sketches: Sketches

    def owners(self, windows: Integers) -> Integers:
        return np.searchsorted(self.bounds, windows, side="right") - 1


class Tables:
    """The index within one transaction."""

    def __init__(self, database: sqlite3.Connection) -> None:
        self._run = database.execute

    def is_blank(self) -> bool:
        return self._run("SELECT 1 FROM sqlite_master").fetchone() is None

    def create(self, space: Space) -> None:
        for statement in _SCHEMA:
            self._run(statement)
        file = io.BytesIO()
        archive.write_to(file, "search space", space)
        file.seek(0)
        while part := file.read(_SPACE_PART_BYTES):
            self._run("INSERT INTO space (content) VALUES (?)", (part,))

    def space(self) -> Space:
        parts = self._run("SELECT content FROM space ORDER BY part")
        file = io.BytesIO(b"".join(part for (part,) in parts))
        try:
            return archive.read_from(file, "", "search space", Space)
        except ModelFileError as error:
            raise sqlite3.DatabaseError from error

    def count(self) -> int:
        return int(self._run("SELECT count(*) FROM recordings").fetchone()[0])

    def revision(self) -> bytes:
        return bytes(self._run("SELECT token FROM revision").fetchone()[0])

    def entries(self, ids: Sequence[int] | None = None) -> list[Entry]:
        select = "SELECT path, cut FROM recordings"
        rows = (
            self._run(f"{select} ORDER BY id")
            if ids is None
            else (self._run(f"{select} WHERE id = ?", (each,)).fetchone() for each in ids)
        )
        return [Entry(os.fsdecode(path), *json.loads(cut)) for path, cut in rows]

    def digest(self, entry: Entry) -> str | None:
        found = self._run("SELECT digest FROM recordings WHERE path = ? AND cut = ?", entry.key)
        return next((digest for (digest,) in found), None)

    def put(self, entry: Entry, digest: str, windows: Windows) -> bool:
        """Whether it took the place of an earlier version."""
        replaced = self.delete(entry)
        (path, cut), times = entry.key, windows.times.astype("<f8").tobytes()
        sketches = windows.sketches.tobytes()
        row = path, cut, digest, _checksum(path, cut.encode(), times, sketches), times, sketches
        recording = self._run("INSERT INTO recordings VALUES (NULL, ?, ?, ?, ?, ?, ?)", row)
        for number, point in enumerate(windows.points):
            content = point.tobytes()
            values = recording.lastrowid, number, _checksum(content), content
            self._run("INSERT INTO points VALUES (?, ?, ?, ?)", values)
        return replaced

    def delete(self, entry: Entry) -> bool:
        self._run("UPDATE revision SET token = randomblob(16)")
        return (
            self._run("DELETE FROM recordings WHERE path = ? AND cut = ?", entry.key).rowcount > 0
        )

    def contents(self) -> Contents:
        ids, bounds, times, sketches = [], [0], bytearray(), bytearray()
        rows = self._run(
            "SELECT id, checksum, path, CAST(cut AS BLOB), times, sketches FROM recordings"
        )
        for number, checksum, *parts in rows:
            _verify(checksum, *parts)
            ids.append(number)
            times += parts[2]
            sketches += parts[3]
            bounds.append(len(sketches) // (8 * WORDS))
        return Contents(
            self.revision(),
            ids,
            np.array(bounds),
            np.frombuffer(times, "<f8").reshape(bounds[-1], 2),
            np.frombuffer(sketches, np.uint64).reshape(bounds[-1], WORDS),
        )

    def points(self, contents: Contents, windows: Integers, space: Space) -> Points:
        owners, found = contents.owners(windows), []
        for owner, number in zip(owners, (windows - contents.bounds[owners]).tolist(), strict=True):
            checksum, content = self._run(
                "SELECT checksum, content FROM points WHERE recording = ? AND number = ?",
                (contents.ids[owner], number),
            ).fetchone()
            _verify(checksum, content)
            found.append(content)
        return np.frombuffer(b"".join(found), space.point).reshape(len(windows))


def _checksum(*parts: bytes) -> int:
    """SQLite checks its own structure, but not what it holds."""
    total = 0
    for part in parts:
        total = zlib.crc32(part, total)
    return total


def _verify(checksum: int, *parts: bytes) -> None:
    if checksum != _checksum(*parts):
        raise sqlite3.DatabaseError


@contextmanager
def transaction(path: Path, *, write: bool = False, blank_ok: bool = False) -> Iterator[Tables]:
    """All that is done inside happens or none does, and other processes' changes stay unseen."""
    if not (os.path.isfile(path) or (write and blank_ok)):  # noqa: PTH113
        raise ModelFileError(f"Cannot open the index {path}: there is no such file.")
    # Not as_uri(), which makes a Windows share's server the host, and SQLite refuses a host.
    name = quote(os.fsencode(path.absolute()), safe="")
    address = f"file:{name}?mode={'rwc' if write and blank_ok else 'rw'}"
    try:
        with closing(
            sqlite3.connect(address, timeout=_PATIENCE_S, isolation_level=None, uri=True)
        ) as db:
            db.execute("PRAGMA trusted_schema = OFF")
            if write:
                for setting in ("page_size = 8192", "foreign_keys = ON", "secure_delete = ON"):
                    db.execute(f"PRAGMA {setting}")
            db.execute("BEGIN IMMEDIATE" if write else "BEGIN")
            if not (blank_ok and Tables(db).is_blank()):
                _check_header(db, path)
            yield Tables(db)
            db.execute("COMMIT")
    except UtterkinError:
        raise
    except (sqlite3.Error, TypeError, ValueError) as error:  # the last two from mangled values
        if (
            getattr(error, "sqlite_errorname", "")
            .removeprefix("SQLITE_")
            .startswith(_OUTSIDE_FAULTS)
        ):
            raise UtterkinError(f"Cannot use the index {path}: {error}.") from error
        if saved_kind(path) == "a model":
            raise ModelFileError(f"{path} is a model, not an index.") from error
        raise ModelFileError(f"{path} is not an utterkin index, or is damaged.") from error


def _check_header(database: sqlite3.Connection, path: Path) -> None:
    if database.execute("PRAGMA application_id").fetchone()[0] != _APPLICATION:
        raise sqlite3.DatabaseError
    if (version := database.execute("PRAGMA user_version").fetchone()[0]) > FORMAT_VERSION:
        raise ModelFileError(
            f"{path} has format version {version}, from a newer utterkin; this one reads up to"
            f" version {FORMAT_VERSION}. Upgrade utterkin to open it."
        )

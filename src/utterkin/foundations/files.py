"""Writing a file so that a failure leaves the earlier one whole."""

import itertools
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from utterkin.foundations.errors import UtterkinError


def check_writable(path: str | os.PathLike[str]) -> None:
    """Refuse, before long work, an output that could not be written after it."""
    target = Path(path)
    with _writing(path):
        if target.is_dir():
            raise UtterkinError(f"Cannot write {target}: it is a folder. Give a file name.")
        if not target.parent.is_dir():
            raise UtterkinError(f"Cannot write {target}: there is no folder {target.parent}.")
        if _is_stream(target):
            return
        if target.exists():
            if not os.access(target, os.W_OK):
                raise UtterkinError(f"Cannot write {target}: permission denied.")
            # Windows cannot replace what Excel has open. Elsewhere, closing drops SQLite's locks.
            if os.name == "nt":
                target.open("r+b").close()
        draft = _draft_of(target.resolve())
        draft.touch(exist_ok=False)
        draft.unlink()


@contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[BinaryIO]:
    """A file that takes the place of `path` only once all of it is on the disk."""
    check_writable(path)
    with _writing(path):
        if _is_stream(Path(path)):
            with Path(path).open("wb") as stream:
                yield stream
            return
        target = Path(path).resolve()
        draft = _draft_of(target)
        try:
            with draft.open("xb") as file:
                if target.exists():
                    shutil.copymode(target, draft)
                yield file
                file.flush()
                os.fsync(file.fileno())
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)


def write_text(path: str | os.PathLike[str], text: str) -> None:
    with replacing(path) as file:
        file.write(_encoded(text))


def backed_up(path: str | os.PathLike[str], text: str) -> Path | None:
    """A numbered copy of what `path` holds, if writing `text` there would lose anything."""
    target = Path(path)
    with _writing(path):
        earlier = target.read_bytes() if target.is_file() else b""
        if earlier in (b"", _encoded(text)):
            return None
        names = (target.with_name(f"{target.name}.{n}.bak") for n in itertools.count(1))
        backup = next(name for name in names if not os.path.lexists(name))
    with replacing(backup) as copy:
        shutil.copymode(target, copy.name)
        copy.write(earlier)
    return backup


@contextmanager
def locked(path: str | os.PathLike[str]) -> Iterator[None]:
    """Wait for any other process that is reading, changing and saving `path`."""
    from filelock import FileLock

    target = Path(path).resolve()
    with FileLock(target.with_name(f".{target.name[:200]}.lock")):
        yield


def _encoded(text: str) -> bytes:
    return text.encode(errors="backslashreplace")


def _is_stream(path: Path) -> bool:
    """A pipe or device, such as /dev/stdout, is written to and never replaced."""
    return path.exists() and not path.is_file()


def _draft_of(target: Path) -> Path:
    return target.with_name(f".{target.name[:40]}.{os.urandom(6).hex()}.part")


@contextmanager
def _writing(path: str | os.PathLike[str]) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise UtterkinError(f"Cannot write {path}: {error.strerror or error}.") from error

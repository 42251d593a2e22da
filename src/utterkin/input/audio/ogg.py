"""What an Ogg file's pages tell and its decoders do not: where it is cut, and where joined."""

import io
import re
from itertools import pairwise
from typing import BinaryIO

PAGE = b"OggS\0"

_FIRST_PAGE = re.compile(PAGE + b"\2\0{8}")
_MOST_PAGE_BYTES = 2**16
_HEADER_BYTES = 27
_SHORT_BYTES = 2**24


def is_complete(file: BinaryIO) -> bool:
    """Ogg states no length, but each page lists the sizes of its segments."""
    file.seek(max(file.seek(0, io.SEEK_END) - _MOST_PAGE_BYTES, 0))
    tail = file.read()
    page = tail[tail.rfind(PAGE) :]
    if len(page) < _HEADER_BYTES:
        return False
    body = _HEADER_BYTES + page[_HEADER_BYTES - 1]
    return len(page) >= body + sum(page[_HEADER_BYTES:body])


def links(file: BinaryIO) -> list[bytes] | None:
    """The streams that a short file holds end to end. None for a long file."""
    if file.seek(0, io.SEEK_END) > _SHORT_BYTES:
        return None
    file.seek(0)
    content = file.read()
    firsts = [found.start() for found in _FIRST_PAGE.finditer(content)]
    # Streams that play together, as a video's do, have their first pages side by side.
    joins = [at for before, at in pairwise(firsts) if content.find(PAGE, before + 1) < at]
    return [content[start:stop] for start, stop in pairwise([0, *joins, len(content)])]

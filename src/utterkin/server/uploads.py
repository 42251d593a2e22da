"""One file from a multipart request: in memory only, and within limits of size and time."""

import asyncio
from collections.abc import AsyncGenerator
from dataclasses import dataclass, field

from starlette.datastructures import UploadFile
from starlette.exceptions import HTTPException
from starlette.formparsers import MultiPartException, MultiPartParser
from starlette.requests import ClientDisconnect, Request

from utterkin.server.limits import Limits

_ADVICE = "send one file as the multipart field audio, as in: curl -F audio=@FILE"
_MOST_FIELDS = 8


@dataclass(frozen=True)
class Upload:
    name: str  # only ever echoed
    content: bytes = field(repr=False)


async def receive_upload(request: Request, limits: Limits) -> Upload:
    if not request.headers.get("content-type", "").lower().startswith("multipart/form-data"):
        raise HTTPException(415, _ADVICE)
    _check_size(int(request.headers.get("content-length", 0)), limits)
    body = _limited_body(request, limits)
    parser = MultiPartParser(request.headers, body, max_files=1, max_fields=_MOST_FIELDS)
    parser.spool_max_size = limits.bytes  # Starlette would move all over 1 MB to a file on disk.
    try:
        async with asyncio.timeout(limits.upload_s):
            form = await parser.parse()
    except TimeoutError:
        reason = f"the upload stalled for {limits.stall_s:g} s or took over {limits.upload_s:g} s"
        raise HTTPException(408, reason, {"Connection": "close"}) from None
    except (MultiPartException, ValueError, ClientDisconnect):
        raise HTTPException(400, f"the form cannot be read; {_ADVICE}") from None
    try:
        file = form.get("audio")
        if not isinstance(file, UploadFile):
            raise HTTPException(400, _ADVICE)
        if len(form.multi_items()) > 1:
            raise HTTPException(400, "the form takes only audio; options go in the query string")
        return Upload(file.filename or "", await file.read())
    finally:
        await form.close()


async def _limited_body(request: Request, limits: Limits) -> AsyncGenerator[bytes, None]:
    chunks, size = request.stream(), 0
    while True:
        async with asyncio.timeout(limits.stall_s):
            chunk = await anext(chunks, None)
        if chunk is None:
            return
        size += len(chunk)  # a chunked body states no length
        _check_size(size, limits)
        yield chunk


def _check_size(size: int, limits: Limits) -> None:
    if size > limits.bytes:
        raise HTTPException(413, f"the upload is larger than the limit of {limits.megabytes:g} MB")

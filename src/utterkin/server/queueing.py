"""A bounded line of uploads, answered off the event loop so that the server stays responsive."""

import asyncio
import gc
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from starlette.requests import Request

from utterkin.foundations.errors import DataError
from utterkin.foundations.places.blas import blas_threads
from utterkin.server.hearing import Heard, TooLongError, hear
from utterkin.server.limits import Limits
from utterkin.server.replies import Reply, refusal
from utterkin.server.uploads import Upload, receive_upload

Question = Callable[[Heard], Any]

_RETRY = {"Retry-After": "1"}


class Queue:
    def __init__(self, limits: Limits, jobs: int) -> None:
        self._limits = limits
        self._workers = ThreadPoolExecutor(jobs, "utterkin-serve")
        self._places = asyncio.Semaphore(limits.requests)

    async def answer(self, request: Request, channel: int | None, question: Question) -> Reply:
        # The place is taken before the body is read, so that it bounds memory too.
        if self._places.locked():
            return refusal(503, "the server is busy; try again in a moment", headers=_RETRY)
        async with self._places:
            upload = await receive_upload(request, self._limits)
            work = self._workers.submit(self._reply, upload, channel, question)
            return await asyncio.wrap_future(work)

    def _reply(self, upload: Upload, channel: int | None, question: Question) -> Reply:
        try:
            with blas_threads(1):  # mixing channels is a product too
                return Reply(question(hear(upload, channel, self._limits.seconds)))
        except DataError as error:
            reply = refusal(
                413 if isinstance(error, TooLongError) else 422, str(error), upload.name
            )
        except MemoryError:
            reply = refusal(503, "the server is short of memory", upload.name, _RETRY)
        gc.collect()  # a decoder's error holds the upload in a reference cycle
        return reply

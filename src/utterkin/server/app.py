"""The routes, and their OpenAPI description."""

import mimetypes
import secrets
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Annotated, Any

from fastapi import APIRouter, Depends, FastAPI, Query, Request
from fastapi.exceptions import RequestValidationError
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer
from fastapi_offline import FastAPIOffline
from starlette.exceptions import HTTPException
from starlette.responses import FileResponse
from starlette.staticfiles import StaticFiles
from starlette.types import ASGIApp

from utterkin.foundations.version import VERSION
from utterkin.server.access import Guard
from utterkin.server.answers import Answers
from utterkin.server.hearing import Waveform
from utterkin.server.limits import Limits
from utterkin.server.queueing import Queue
from utterkin.server.replies import Reply, refusal
from utterkin.tasks.prediction import Prediction
from utterkin.tasks.timeline.labels import Span

_PAGE = Path(__file__).parent / "page"
_MEDIA_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript"}
# Declared by hand: given a file parameter, FastAPI reads the whole body before any check.
_FORM = {
    "type": "object",
    "required": ["audio"],
    "properties": {"audio": {"type": "string", "format": "binary"}},
}
_BODY = {"requestBody": {"required": True, "content": {"multipart/form-data": {"schema": _FORM}}}}
_REFUSALS: dict[int | str, dict[str, Any]] = {
    status: {"model": Prediction, "description": description}
    for status, description in {
        400: "The form is not one file named audio",
        408: "The upload stalled",
        413: "The upload is too large, or its audio too long",
        415: "The body is not a multipart form",
        422: "The audio or an option cannot be used",
        503: "The queue is full",
    }.items()
}

Channel = Annotated[int | None, Query(ge=1, description="Take this channel. Default: mix them.")]
Explain = Annotated[bool, Query(description="Add the views and seconds behind the answer.")]
Bearer = Annotated[HTTPAuthorizationCredentials | None, Depends(HTTPBearer(auto_error=False))]


@dataclass(frozen=True)
class Analysis:
    prediction: Prediction
    timeline: list[Span]
    waveform: Waveform


def application(answers: Answers, limits: Limits, token: str | None, jobs: int) -> ASGIApp:
    # Starlette asks the system, and a Windows registry often calls scripts plain text, which
    # browsers will not run.
    for suffix, kind in _MEDIA_TYPES.items():
        mimetypes.add_type(kind, suffix)
    app: FastAPI = FastAPIOffline(
        title="utterkin",
        version=VERSION,
        redoc_url=None,
        redirect_slashes=False,
        swagger_ui_parameters={"validatorUrl": None},
        exception_handlers={HTTPException: _refused, RequestValidationError: _invalid},
    )

    async def check_token(bearer: Bearer) -> None:
        shown = bearer.credentials if bearer else ""
        if not secrets.compare_digest(shown.encode(), str(token).encode()):
            reason = "the token is missing or wrong; send it as Authorization: Bearer TOKEN"
            raise HTTPException(401, reason, {"WWW-Authenticate": "Bearer"})

    @app.get("/", include_in_schema=False)
    async def page() -> FileResponse:
        return FileResponse(_PAGE / "index.html")

    @app.get("/health")
    async def health() -> dict[str, str]:
        """Answers once the model is ready, however busy it is. Needs no token."""
        return {"status": "ok"}

    app.mount("/page", StaticFiles(directory=_PAGE))
    checks = [Depends(check_token)] if token else []
    app.include_router(_model_routes(answers, limits, jobs), dependencies=checks)
    # With a token the host's name is free: a site that borrows the name still lacks the token.
    return Guard(app, any_host=token is not None)


def _model_routes(answers: Answers, limits: Limits, jobs: int) -> APIRouter:
    routes, queue = APIRouter(), Queue(limits, jobs)
    taking_audio = partial(routes.post, responses=_REFUSALS, openapi_extra=_BODY)

    @routes.get("/model")
    async def model() -> Reply:
        """What the model tells apart, and the limits on an upload."""
        allowed = {"megabytes": limits.megabytes, "seconds": limits.seconds}
        return Reply(answers.description() | {"limits": allowed})

    @taking_audio("/predict", response_model=Prediction)
    async def predict(request: Request, explain: Explain = False, channel: Channel = None) -> Reply:
        """One entry of `utterkin predict --json`."""
        return await queue.answer(request, channel, partial(answers.prediction, explain=explain))

    @taking_audio("/timeline", response_model=list[Span])
    async def timeline(request: Request, channel: Channel = None) -> Reply:
        """The spans of `utterkin timeline --json`."""
        return await queue.answer(request, channel, answers.timeline)

    @taking_audio("/analysis", response_model=Analysis)
    async def analysis(request: Request, channel: Channel = None) -> Reply:
        """The explained prediction, the timeline and the waveform, from one upload."""
        return await queue.answer(request, channel, answers.analysis)

    return routes


async def _refused(request: Request, error: HTTPException) -> Reply:
    return refusal(error.status_code, error.detail, headers=error.headers)


async def _invalid(request: Request, error: RequestValidationError) -> Reply:
    return refusal(422, "; ".join(f"{each['loc'][-1]}: {each['msg']}" for each in error.errors()))

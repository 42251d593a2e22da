"""The socket, and Uvicorn on it."""

import asyncio
import errno
import socket

import uvicorn
from starlette.types import ASGIApp
from uvicorn.protocols.http.h11_impl import H11Protocol

from utterkin.foundations.errors import UtterkinError

_GRACE_S = 5


def listen(host: str, port: int) -> socket.socket:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, port), family=family)
    except (OSError, TypeError) as error:  # TypeError is for a name that cannot be encoded
        if getattr(error, "errno", None) == errno.EADDRINUSE:
            raise UtterkinError(
                f"Port {port} is in use. Choose another with --port, or --port 0 for any free one."
            ) from error
        raise UtterkinError(f"Cannot listen on {host}, port {port}: {error}.") from error
    # asyncio sets this only on its own sockets. Without it, each reply waits some 40 ms.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def url_of(address: str, port: int) -> str:
    host = socket.gethostname() if address in ("0.0.0.0", "::") else address
    return f"http://[{host}]:{port}/" if ":" in host else f"http://{host}:{port}/"


def http_server(app: ASGIApp, stall_s: float) -> uvicorn.Server:
    class Impatient(H11Protocol):
        """Uvicorn would wait for ever for a request's headers, or the rest of a refused body."""

        def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
            super().connection_made(transport)
            self._watch = self.loop.call_later(stall_s, self._drop_unless_answering)

        def on_response_complete(self) -> None:
            self._watch.cancel()
            self._watch = self.loop.call_later(stall_s, self._drop_unless_answering)
            super().on_response_complete()

        def connection_lost(self, exc: Exception | None) -> None:
            self._watch.cancel()
            super().connection_lost(exc)

        def _drop_unless_answering(self) -> None:
            if self.cycle is None or self.cycle.response_complete:
                self.transport.close()

    config = uvicorn.Config(
        app,
        http=Impatient,
        ws="none",
        lifespan="off",
        log_level="error",
        access_log=False,
        proxy_headers=False,
        server_header=False,
        timeout_graceful_shutdown=_GRACE_S,
    )
    return uvicorn.Server(config)

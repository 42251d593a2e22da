"""Who may call the server: this machine or the holder of a token, and never another web site."""

import ipaddress
import re
import secrets

from starlette.datastructures import Headers, MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from utterkin.foundations.errors import UsageError
from utterkin.server.replies import refusal

_HOST = re.compile(r"(?:\[(?P<six>[^\]]+)\]|(?P<name>[^:]+))(?::\d+)?")
_POLICY = (
    "default-src 'none'; script-src 'self'{inline}; style-src 'self'{inline}; connect-src 'self';"
    " img-src 'self' data:; media-src blob:; base-uri 'none'; form-action 'none';"
    " frame-ancestors 'none'"
)
_HEADERS = {
    "Cache-Control": "no-store",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "X-Frame-Options": "DENY",
}


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"


def token_for(address: str, given: str | None) -> str | None:
    """The token that callers need: the one given, or a new one for an address beyond loopback."""
    if given and not re.fullmatch(r"[!-~]+", given):
        raise UsageError("A token must be ASCII letters, digits and punctuation, with no spaces.")
    return given or (None if is_loopback(address) else secrets.token_urlsafe(24))


class Guard:
    """Turns away other sites' requests, and tells browsers to load nothing from elsewhere."""

    def __init__(self, app: ASGIApp, *, any_host: bool) -> None:
        self._app, self._any_host = app, any_host

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        # Swagger UI starts from an inline script.
        policy = _POLICY.format(inline=" 'unsafe-inline'" if scope["path"] == "/docs" else "")

        async def send_guarded(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS | {"Content-Security-Policy": policy})
            await send(message)

        reason = self._objection(scope["method"], Headers(scope=scope))
        await (refusal(403, reason) if reason else self._app)(scope, receive, send_guarded)

    def _objection(self, method: str, headers: Headers) -> str | None:
        host = _HOST.fullmatch(headers.get("host", ""))
        # A site can point its own name at this machine, and so become the same origin.
        if not self._any_host and not (host and is_loopback(host["six"] or host["name"])):
            return "without a token, the server answers only to localhost and loopback addresses"
        if _is_from_another_site(method, headers):
            return "other web sites may not call this server"
        return None


def _is_from_another_site(method: str, headers: Headers) -> bool:
    if method == "GET" and headers.get("sec-fetch-dest") == "document":
        return False  # a person has followed a link
    if site := headers.get("sec-fetch-site"):
        return site not in ("same-origin", "none")
    # Browsers send Sec-Fetch-Site only to loopback and over HTTPS. Programs send neither header.
    origin = headers.get("origin")
    return origin is not None and origin.partition("://")[2] != headers.get("host")

"""What every request must pass, and what every answer carries. Any web page, and any account here, can reach a port."""

from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from math import ceil
from threading import Lock
from time import monotonic

import msgspec
from starlette.datastructures import Headers, MutableHeaders
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from assistant.errors import (
    BadInput,
    BadToken,
    FiresideError,
    NotAllowed,
    NotFound,
    VaultLocked,
    WrongPassphrase,
)
from assistant.failures import explain

Endpoint = Callable[[Request], Awaitable[Response]]

_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; base-uri 'none'; "
    "form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types 'none'"
)
_HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": _POLICY,
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",  # With none at all, Firefox would hide our own page's origin from us.
    "X-Content-Type-Options": "nosniff",
    "X-DNS-Prefetch-Control": "off",
}
_STATUS = {BadInput: 400, WrongPassphrase: 401, BadToken: 401, NotAllowed: 403, NotFound: 404, VaultLocked: 423}
_FREE_GUESSES, _LONGEST_WAIT = 5, 60  # Seconds.


class Refusal(FiresideError):
    def __init__(self, status: int, message: str) -> None:
        super().__init__(message)
        self.status = status


class Guard:
    """No error gets past it to a log, where its message could quote the user."""

    def __init__(self, app: ASGIApp, port: int) -> None:
        self._app = app
        self._hosts = {f"{name}:{port}".removesuffix(":80") for name in ("127.0.0.1", "localhost")}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        has_begun = False

        async def send_guarded(message: Message) -> None:
            nonlocal has_begun
            if message["type"] == "http.response.start":
                has_begun = True
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        try:
            self._check(Headers(scope=scope))
            await self._app(scope, receive, send_guarded)
        except Exception as error:
            reason = explain(error)  # Which logs it, even if it is too late to tell the page.
            if not has_begun:
                await JSONResponse({"error": reason}, _status(error))(scope, receive, send_guarded)

    def _check(self, headers: Headers) -> None:
        if (host := headers.get("host", "").lower()) not in self._hosts:
            raise Refusal(403, "Fireside answers only at the address that it printed.")
        if headers.get("origin", f"http://{host}") != f"http://{host}":
            raise Refusal(403, "Fireside does not answer other web pages.")


class Guesses:
    """One at a time. After a few wrong ones in a row, each must wait twice as long as the last."""

    def __init__(self) -> None:
        self._wrong, self._next_at = 0, 0.0
        self._one_at_a_time = Lock()

    @contextmanager
    def attempt(self) -> Iterator[None]:
        with self._one_at_a_time:
            if (wait := self._next_at - monotonic()) > 0:
                raise Refusal(429, f"Too many wrong tries. Wait {ceil(wait)} s, and try again.")
            try:
                yield
            except (WrongPassphrase, BadToken):
                self._wrong += 1
                if self._wrong >= _FREE_GUESSES:
                    self._next_at = monotonic() + min(2 ** (1 + self._wrong - _FREE_GUESSES), _LONGEST_WAIT)
                raise
            self._wrong = 0


def as_json(value: object) -> Response:
    return Response(msgspec.json.encode(value), media_type="application/json")


async def body_of(request: Request, most_bytes: int) -> bytearray:
    """It is held in memory only."""
    if request.headers.get("content-type", "").partition(";")[0].strip().lower() != "application/json":
        raise Refusal(415, "Send JSON, with the header Content-Type: application/json.")
    too_large = Refusal(413, f"This request is over {most_bytes:,} bytes, which is the limit.")
    if int(request.headers.get("content-length", 0)) > most_bytes:
        raise too_large
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > most_bytes:
            raise too_large
    return body


def _status(error: Exception) -> int:
    if isinstance(error, Refusal):
        return error.status
    otherwise = 409 if isinstance(error, FiresideError) else 500
    return next((status for kind, status in _STATUS.items() if isinstance(error, kind)), otherwise)

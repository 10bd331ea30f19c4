"""The routes that a token opens. The service holds each token to its limits."""

from collections.abc import Callable
from hashlib import sha256
from pathlib import Path

from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from assistant.service.visitor import Visitor
from assistant.web.arguments import call_with
from assistant.web.guard import Endpoint, Guesses, Refusal, as_json, body_of

_MOST_BYTES = 1_000_000


class VisitorRoutes:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._guesses = Guesses()
        self._were_right: set[bytes] = set()  # So that one app's wrong token holds up no other app.

    def all(self) -> list[Route]:
        calls: tuple[Callable[..., object], ...] = (Visitor.recall, Visitor.search, Visitor.agenda, Visitor.remember)
        return [Route(f"/api/{call.__name__}", self._endpoint(call), methods=["POST"]) for call in calls]

    def _endpoint(self, call: Callable[..., object]) -> Endpoint:
        def respond(token: str, body: bytearray) -> Response:
            with self._visitor(token) as visitor:
                return as_json({"result": call_with(call, visitor, body)})

        async def endpoint(request: Request) -> Response:
            scheme, _, token = request.headers.get("authorization", "").partition(" ")
            if scheme.lower() != "bearer" or not token.strip():
                raise Refusal(401, "Send the header Authorization: Bearer TOKEN. `fireside tokens add` makes a token.")
            return await run_in_threadpool(respond, token.strip(), await body_of(request, _MOST_BYTES))

        return endpoint

    def _visitor(self, token: str) -> Visitor:
        if (mark := sha256(token.encode()).digest()) in self._were_right:
            return Visitor.connect(self._folder, token)
        with self._guesses.attempt():
            visitor = Visitor.connect(self._folder, token)
        self._were_right.add(mark)
        return visitor

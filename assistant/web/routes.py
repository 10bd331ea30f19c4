"""Every route of the page. Words travel only in the bodies of POST requests, and a page's secret only in a header."""

import asyncio
from collections.abc import Callable
from importlib.resources import files
from operator import attrgetter
from threading import Event
from typing import Any

from anyio import CancelScope
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import Response, StreamingResponse
from starlette.routing import Route
from starlette.types import Receive, Scope, Send

from assistant.web import readings
from assistant.web.arguments import call_with
from assistant.web.feed import Feed
from assistant.web.guard import Endpoint, Refusal, as_json, body_of
from assistant.web.tab import Tab
from assistant.web.window import Window

Answer = Callable[[Tab, bytearray], object]

SECRET_HEADER = "X-Fireside-Session"
_MOST_AT_THE_DOOR, _MOST_OF_A_CALL = 64_000, 16_000_000  # Bytes.
_MOST_OF_AN_UPLOAD = 134_000_000  # A file of 100 MB, in Base64.
_TYPES = {"html": "text/html", "css": "text/css", "js": "text/javascript", "svg": "image/svg+xml"}

_OWN: tuple[Callable[..., object], ...] = (
    *(readings.chat, readings.surroundings, readings.status, readings.search, readings.about, readings.agenda),
    *(readings.models, readings.preview),
    *(Tab.go, Tab.typed, Tab.draft_after_erasure, Tab.send, Tab.stop, Tab.cancel, Tab.touch),
    *(Tab.add_document, Tab.use_model),
)
# The service's calls that the page may make as they are.
_READS = ("chats.message", "files.documents", "memory.why", "projects.contents")
_CHANGES = (
    *("chats.rename", "chats.pin", "chats.archive", "chats.move", "chats.choose_version", "erasure.carry_out"),
    *("memory.remember_in", "memory.edit", "memory.pin", "memory.mute", "memory.keep", "memory.reject"),
    *("memory.restore", "memory.approve", "memory.dismiss", "memory.mark", "memory.unmark"),
    *("planner.add", "planner.schedule", "planner.move", "planner.finish", "planner.snooze", "planner.undo"),
    *("projects.enter", "projects.change"),
)
_TOLD_TO_ALL = {*_CHANGES, "send", "add_document", "use_model"}


class PageRoutes:
    def __init__(self, window: Window) -> None:
        self.quitting = Event()
        self._window = window

    def all(self) -> list[Route]:
        answers: dict[str, Answer] = {
            **{function.__name__: _own(function) for function in _OWN},
            **{name: _of_the_service(name) for name in (*_READS, *_CHANGES)},
            "setting": lambda *_: {"profile": self._window.profile, "ready": not self._window.entrance.needs_a_model()},
            "lock": lambda *_: self._window.leave("lock"),
            "quit": lambda *_: self.quitting.set(),
        }
        posts: dict[str, Endpoint] = {"/door": self._door, "/enter": self._enter}
        posts |= {f"/page/{name}": self._for_a_tab(name, answer) for name, answer in answers.items()}
        return [*_assets(), *(Route(path, endpoint, methods=["POST"]) for path, endpoint in posts.items())]

    async def _at_the_door(self, request: Request) -> bytearray:
        if self.quitting.is_set():
            raise Refusal(503, "Fireside is stopping. Start it again.")
        return await body_of(request, _MOST_AT_THE_DOOR)

    async def _door(self, request: Request) -> Response:
        await self._at_the_door(request)
        self._window.note_a_page()
        return as_json({"has_vault": await run_in_threadpool(self._window.entrance.exists)})

    async def _enter(self, request: Request) -> Response:
        body, feed = await self._at_the_door(request), Feed(asyncio.get_running_loop())

        def admit(window: Window, passphrase: str, again: str | None = None, recovery_key: str | None = None) -> Tab:
            return window.admit(feed, passphrase, again, recovery_key)

        return _Stay(self._window, await run_in_threadpool(call_with, admit, self._window, body))

    def _for_a_tab(self, name: str, answer: Answer) -> Endpoint:
        def respond(tab: Tab, body: bytearray) -> Response:
            result = answer(tab, body)
            if name in _TOLD_TO_ALL:  # To the service our pages are one client, which needs no news of itself.
                self._window.tell("WordsErased" if name == "erasure.carry_out" else "ChatsChanged")
            if isinstance(result, dict) and result.get("may_have_erased"):
                self._window.tell("WordsErased", but=tab)  # It still has to show what the reply left unstored.
            return as_json(result)

        async def endpoint(request: Request) -> Response:
            if (tab := self._window.tab_with(request.headers.get(SECRET_HEADER, ""))) is None:
                raise Refusal(401, "This page is locked. Unlock it with your passphrase.")
            body = await body_of(request, _MOST_OF_AN_UPLOAD if name == "add_document" else _MOST_OF_A_CALL)
            return await run_in_threadpool(respond, tab, body)

        return endpoint


class _Stay(StreamingResponse):
    """The answer to the right passphrase is the page's feed, and its secret is good for only as long as that flows."""

    def __init__(self, window: Window, tab: Tab) -> None:
        super().__init__(tab.feed.lines(), media_type="application/x-ndjson")
        self._window, self._tab = window, tab

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        try:
            await super().__call__(scope, receive, send)
        finally:
            with CancelScope(shield=True):
                await run_in_threadpool(self._window.part_from, self._tab)


def _own(function: Callable[..., object]) -> Answer:
    return lambda tab, body: call_with(function, tab, body)


def _of_the_service(name: str) -> Answer:
    def answer(tab: Tab, body: bytearray) -> Any:
        method = attrgetter(name)(tab.session)
        return call_with(method.__func__, method.__self__, body)

    return answer


def _assets() -> list[Route]:
    def route(name: str, content: bytes) -> Route:
        async def endpoint(_: Request) -> Response:
            return Response(content, media_type=_TYPES[name.rpartition(".")[2]])

        return Route("/" if name == "index.html" else f"/{name}", endpoint)

    return [route(file.name, file.read_bytes()) for file in (files("assistant.web") / "page").iterdir()]

"""News on its way from any thread to one page. Of each kind only the latest waits, so a slow page costs nothing."""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import suppress
from threading import Lock

import msgspec


class Feed:
    def __init__(self, loop: asyncio.AbstractEventLoop) -> None:
        self._loop, self._arrived, self._lock = loop, asyncio.Event(), Lock()
        self._waiting: dict[str, object] = {}
        self._rest = 0.0

    def tell(self, kind: str, news: object | Callable[[], object] = True, rest: float = 0) -> None:
        """A function is asked only when its news is sent. For `rest` seconds after that, nothing more is."""
        with self._lock:
            self._waiting[kind], self._rest = news, max(rest, self._rest)
        with suppress(RuntimeError):  # The server has ended.
            self._loop.call_soon_threadsafe(self._arrived.set)

    async def lines(self) -> AsyncIterator[bytes]:
        """Until "closed" is told."""
        while True:
            await self._arrived.wait()
            self._arrived.clear()
            with self._lock:
                waiting, rest, self._waiting, self._rest = self._waiting, self._rest, {}, 0
            if "closed" in waiting:
                yield msgspec.json.encode({"closed": waiting["closed"]}) + b"\n"
                return
            yield msgspec.json.encode({k: news() if callable(news) else news for k, news in waiting.items()}) + b"\n"
            await asyncio.sleep(rest)

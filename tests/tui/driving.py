"""Uses the app as a person would, and waits for what it shows instead of for the clock."""

import asyncio
from contextlib import asynccontextmanager
from time import monotonic

from textual import events
from textual.keys import _character_to_key

from assistant.tui.app import Fireside

PATIENCE = 120


class User:
    def __init__(self, app, pilot):
        self.app, self.pilot = app, pilot

    @property
    def chat(self):
        return self.app.chat

    @property
    def session(self):
        return self.app.chat.session

    @property
    def text(self):
        return "\n".join(strip.text for strip in self.app.screen._compositor.render_strips())

    async def until(self, condition):
        deadline = monotonic() + PATIENCE
        while not condition():
            if self.app.failure and self.app._exit:
                raise self.app.failure
            assert monotonic() < deadline and "an unexpected" not in self.text, f"The screen shows:\n{self.text}"
            await asyncio.sleep(0.02)

    def shows(self, words):
        return " ".join(words.split()) in " ".join(self.text.replace("│", " ").split())

    async def sees(self, *phrases):
        await self.until(lambda: all(map(self.shows, phrases)))

    async def misses(self, words):
        await self.until(lambda: not self.shows(words))

    async def press(self, *keys):
        """Pilot's own `press` also waits for the whole process to go idle, which it never does during a reply."""
        for key in keys:
            character = key if len(key) == 1 else None
            self.app.post_message(events.Key(_character_to_key(key) if character else key, character))
            await self.settle()

    async def type(self, text):
        self.app.post_message(events.Paste(text))
        await self.settle()

    async def enter(self, text):
        await self.type(text)
        await self.press("enter")

    async def send(self, text):
        await self.enter(text)
        await self.answered()

    async def answered(self):
        await self.until(lambda: not self.chat.pane.turns and not self.busy)

    async def click(self, words):
        await self.sees(words)
        y, line = next((y, line) for y, line in enumerate(self.text.split("\n")) if words in line)
        widget, _ = self.app.screen.get_widget_at(x := line.index(words), y)
        await self.pilot.click(widget, offset=(x - widget.region.x, y - widget.region.y))
        await self.settle()

    async def choose(self, label):
        """A row of the settings."""
        await self.until(lambda: type(self.app.screen).__name__ == "SettingsPage")
        rows = self.app.screen.query_one("Rows")
        rows.move_to(next(n for n, item in enumerate(rows.items) if item.label.startswith(label)))
        await self.press("enter")

    async def settle(self):
        for _ in range(3):
            if not self.app._exit:
                await self.pilot.pause(0)
            while self.app._typeahead.is_busy and not self.app._exit:
                await asyncio.sleep(0)

    @property
    def busy(self):
        return any(not worker.is_finished and worker.description != "_listen" for worker in self.app.workers)

    async def in_chat(self):
        await self.until(lambda: self.chat and self.chat.pane.shown and self.app.screen is self.chat and not self.busy)


@asynccontextmanager
async def running(passphrase=None, model=None, size=(80, 24)):
    app = Fireside("default", passphrase, model)
    try:
        async with app.run_test(size=size, notifications=True) as pilot:
            yield User(app, pilot)
    finally:
        await asyncio.to_thread(app.release)

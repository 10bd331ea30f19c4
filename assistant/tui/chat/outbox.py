"""Sending, streaming and stopping, and handing back whatever was not sent."""

import asyncio
from contextlib import nullcontext, suppress

from textual.widget import Widget

from assistant.errors import FiresideError, VaultLocked
from assistant.service.outgoing import Outgoing, joined
from assistant.tui.chat.pane import ChatPane
from assistant.tui.common.shell import SECONDS_BETWEEN_TOUCHES, shell
from assistant.tui.common.tasks import off_thread, task

SECONDS_BETWEEN_FRAMES = 0.12


class Outbox(Widget):
    """Takes a pane's turns to the service, one after another. It shows nothing itself."""

    def __init__(self, pane: ChatPane) -> None:
        super().__init__()
        self._pane = pane
        self._answering = False

    @task
    async def submit(self, text: str) -> None:
        pane = self._pane
        async with pane.switching if pane.opened.is_set() else nullcontext():  # It shows at once, and is kept.
            instead_of = pane.editing[0] if pane.editing else ""
            pane.stop_editing()
            pane.composer.sent = () if pane.in_journal else [text, *pane.composer.sent]
            self._send(Outgoing(pane.key, "edit" if instead_of else "send", text, instead_of, pane.in_journal))
            if pane.composer.is_large and not pane.in_journal:  # The reply needs the room.
                pane.toggle_large_box()

    def action_send(self) -> None:
        self._pane.composer.send()

    def action_write(self) -> None:
        self._pane.toggle_large_box()

    def action_regenerate(self) -> None:
        if not self._pane.is_answering(self._pane.key):
            self._send(Outgoing(self._pane.key, "regenerate"))

    def action_continue(self) -> None:
        if not self._pane.is_answering(self._pane.key):
            self._send(Outgoing(self._pane.key, "resume"))

    def action_stop(self) -> None:
        pane = self._pane
        if pane.completions.display:
            pane.composer.put("")
        elif pane.turns:
            self._stop_turns()
        elif not pane.composer.has_focus:
            pane.composer.focus()
        elif pane.editing:
            pane.stop_editing()
        else:
            pane.transcript.follow()

    def _send(self, turn: Outgoing) -> None:
        pane = self._pane
        pane.turns.append(turn)
        pane.leftovers = ()
        pane.draw_messages()
        pane.transcript.follow()
        self._answer_all()

    @task
    async def _stop_turns(self) -> None:
        pane = self._pane
        withdrawn = [turn for turn in pane.turns if turn.withdraw()]
        running = [turn for turn in pane.turns if turn not in withdrawn]
        pane.turns = list(running)
        pane.draw_messages()
        for turn in reversed(withdrawn):
            await self._hand_back(turn)
        for turn in running:
            await off_thread(turn.stop)

    @task
    async def _answer_all(self) -> None:
        if self._answering:
            return
        self._answering = True
        try:
            await self._pane.opened.wait()
            while self._pane.turns:
                await self._answer(self._pane.turns[0])
        finally:
            self._answering = False
        self._pane.prepare()
        self._pane.post_message(ChatPane.Changed())

    async def _answer(self, turn: Outgoing) -> None:
        pane = self._pane
        await self._follow(turn)
        if turn.about_memory:
            pane.drop_copies()
            self.app.clear_notifications()
        if turn.accepted and turn.text and turn.key == pane.key and (sent := pane.stored_draft):
            pane.stored_draft = ""
            with suppress(FiresideError):  # At worst, a draft that was sent shows again.
                await off_thread(pane.session.chats.keep_draft, turn.key, "", sent)
        try:
            await pane.reread()
        except VaultLocked:
            raise  # The turn stays, for the window to keep whatever of it is unsent.
        except FiresideError as error:
            self.notify(str(error), severity="error")
        if turn not in pane.turns:  # It was withdrawn, and handed back then.
            return
        pane.turns.remove(turn)
        if turn.key == pane.key:
            pane.leftovers = turn.leftovers()
        elif turn.error:
            self.notify(f"In another chat: {turn.error}", severity="error")
        pane.redraw()
        if not turn.accepted:
            await self._hand_back(turn)

    async def _follow(self, turn: Outgoing) -> None:
        loop, news = asyncio.get_running_loop(), asyncio.Event()

        def changed() -> None:
            if not news.is_set():
                with suppress(RuntimeError):  # The app has ended.
                    loop.call_soon_threadsafe(news.set)

        work = off_thread(turn.run, self._pane.session, changed)
        work.add_done_callback(lambda _: news.set())
        while not work.done():
            with suppress(TimeoutError):
                await asyncio.wait_for(news.wait(), SECONDS_BETWEEN_TOUCHES)
            news.clear()
            shell(self).touch()
            self._pane.draw_messages()
            if turn.answer or turn.thinking:
                await asyncio.wait([work], timeout=SECONDS_BETWEEN_FRAMES)

    async def _hand_back(self, turn: Outgoing) -> None:
        if not turn.text:
            return
        pane = self._pane
        async with pane.switching:
            if turn.key != pane.key:
                await off_thread(pane.session.chats.keep_draft, turn.key, turn.text)
            elif turn.instead_of and not pane.editing:
                pane.start_editing(turn.instead_of, turn.text)
            else:
                pane.composer.put(joined(turn.text, pane.composer.text))

"""The open chat: its messages, the box under them, and going from one chat to another."""

import asyncio
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

from textual import on
from textual.app import ComposeResult
from textual.containers import Container, Vertical
from textual.message import Message
from textual.timer import Timer
from textual.widgets import Static, TextArea

from assistant.records import new_id
from assistant.service.outgoing import Outgoing, Unsent
from assistant.service.session import Session
from assistant.service.transcript import Entry, Shown, read_chat
from assistant.tui.chat.bars import StatusLine, Welcome
from assistant.tui.chat.composer import Completions, Composer
from assistant.tui.chat.plans import today_lines
from assistant.tui.chat.transcript import Transcript
from assistant.tui.common.dialogs import Confirm
from assistant.tui.common.shell import shell
from assistant.tui.common.tasks import off_thread, task
from assistant.tui.common.words import plain

_SECONDS_BEFORE_A_SAVE = 20
_WORTH_SAVING = 200  # Characters.


class ChatPane(Vertical):
    @dataclass
    class Drawn(Message):
        shown: Shown

    class Changed(Message):
        """What was done here may show in the list of chats."""

    def __init__(self, session: Session, key: str | None) -> None:
        super().__init__(id="column")
        self.session = session
        self.key = key or new_id()
        self.shown: Shown | None = None
        self.turns: list[Outgoing] = []  # Of any chat. Only the first is under way.
        self.leftovers: Sequence[Entry] = ()
        self.unfolded: frozenset[str] = frozenset()
        self.editing: tuple[str, str] | None = None  # The message's id, and the draft that made way for it.
        self.stored_draft = ""  # As this window found it. Any other is another window's.
        self._draft_may_be_erased = False
        self.switching, self.opened = asyncio.Lock(), asyncio.Event()
        self.transcript, self.completions, self.welcome = Transcript(), Completions(), Welcome(id="welcome")
        self.composer = Composer(self.completions)
        self._status, self._today = StatusLine("opening your vault…", id="status"), Static(id="today")
        self._saving: Timer | None = None
        self._reading, self._telling = asyncio.Lock(), asyncio.Lock()

    @property
    def incognito(self) -> bool:
        return self.shown is not None and self.shown.incognito

    @property
    def project(self) -> str:
        return self.shown.summary.project if self.shown and self.shown.summary else ""

    @property
    def in_journal(self) -> bool:
        return bool(self.shown and self.shown.summary and self.shown.summary.day)

    @property
    def draft(self) -> str:
        return self.editing[1] if self.editing else self.composer.text

    def compose(self) -> ComposeResult:
        yield self._today
        yield Container(self.welcome, id="empty")
        yield self.transcript
        yield self.completions
        yield self.composer
        yield self._status

    @task
    async def on_mount(self) -> None:
        shell(self).job_advanced.subscribe(self, lambda _: self.draw_status())
        async with self.switching:
            try:
                await self._load(self.key)
            finally:
                self.opened.set()

    @on(Composer.Paged)
    def _paged(self, event: Composer.Paged) -> None:
        self.transcript.scroll_relative(y=(1 if event.down else -1) * (self.transcript.size.height - 2), animate=False)

    @on(TextArea.Changed)
    def _save_soon(self) -> None:
        if self._saving is None and len(self.composer.text) > _WORTH_SAVING:
            self._saving = self.set_timer(_SECONDS_BEFORE_A_SAVE, self._keep_long_draft)

    @on(TextArea.Changed)
    @task
    async def prepare(self) -> None:
        """Lets the service get ready for what is being typed."""
        async with self._telling:
            if not (self.editing or self.turns or self.composer.text.startswith("/")):
                await off_thread(self.session.idle.typed, self.composer.text, self.key)

    def is_answering(self, key: str) -> bool:
        return any(turn.key == key for turn in self.turns)

    async def start(self, project: str, *, incognito: bool = False) -> None:
        await self.go(partial(self.session.chats.start, project, incognito=incognito))

    async def switch_to(self, key: str, at: str | None = None) -> None:
        await self.go(lambda: key, at)

    async def go(self, find_key: Callable[[], str], at: str | None = None) -> None:
        """Open a chat, and select the message `at`. What is sent meanwhile waits for it."""
        async with self.switching:
            if (key := await off_thread(find_key)) != self.key:
                if not await self._put_away():
                    await off_thread(self.session.chats.leave, key)
                    return
                await self._load(key)
        place = next((index for index, entry in enumerate(self.transcript.entries) if entry.id == at), None)
        if place is None:
            self.composer.focus()
        else:
            self.screen.set_focus(self.transcript)
            self.call_after_refresh(self.transcript.select, place)

    async def go_to_message(self, message_id: str) -> None:
        message = await off_thread(self.session.chats.message, message_id)
        await self.switch_to(message.conversation, message.id)

    async def start_afresh(self, project: str = "") -> None:
        """The open chat has been erased, and its draft goes with it."""
        self.shown, self.editing, self.stored_draft = None, None, ""
        self.composer.put("")
        await self.start(project)

    async def reread(self) -> None:
        async with self._reading:
            erased, self._draft_may_be_erased = self._draft_may_be_erased, False
            self.shown = shown = await off_thread(read_chat, self.session, self.key, self.unfolded)
        if self.editing and self.editing[0] not in (entry.id for entry in shown.entries):
            self.stop_editing()
        if (erased or shown.summary is None) and self.stored_draft and self.stored_draft not in shown.draft:
            self.composer.put(self.composer.text.replace(self.stored_draft, shown.draft, 1))
            self.stored_draft = shown.draft

    @task
    async def refresh_all(self) -> None:
        await self.reread()
        self.redraw()
        self.post_message(self.Changed())

    @task
    async def refresh_status(self) -> None:
        async with self._reading:
            if shown := self.shown:
                shown.status = await off_thread(self.session.turns.status, self.key)
                self.draw_status()

    def drop_copies(self) -> None:
        """Of erased words, which the screen may still hold."""
        self.leftovers = self.composer.sent = ()
        self.composer.history.clear()
        self._draft_may_be_erased = True

    def start_editing(self, message_id: str, text: str) -> None:
        self.editing = (message_id, self.draft)
        self.composer.put(text)
        self.composer.focus()
        self._draw_composer()

    def stop_editing(self) -> None:
        if self.editing:
            self.composer.put(self.editing[1])
            self.editing = None
            self._draw_composer()

    def unsent(self) -> Unsent:
        """For leaving the vault. Nothing more is sent from here."""
        turns, self.turns = self.turns, []
        return Unsent(turns, self.key, self.draft, self.stored_draft, incognito=self.incognito)

    def redraw(self, *, opened: bool = False) -> None:
        if self.shown:
            self.draw_messages(opened=opened)
            self._draw_composer()
            self.post_message(self.Drawn(self.shown))

    def draw_messages(self, *, opened: bool = False) -> None:
        if (shown := self.shown) is None:
            if self.turns and not self.opened.is_set():
                self.add_class("talking")
                self.transcript.update([entry for turn in self.turns for entry in turn.entries()])
            return
        turns = [turn for turn in self.turns if turn.key == self.key]
        entries = [*shown.above(turns[0].after if turns else None), *self.leftovers]
        entries += [entry for turn in turns for entry in turn.entries()]
        self.set_class(bool(entries), "talking")
        # Over a question that the chat opens with. Otherwise the welcome has it.
        self._today.display = bool(shown.today and entries and not turns)
        if (today := today_lines(shown.today)) != self._today.content:
            self._today.update(today)
        (self.transcript.open if opened else self.transcript.update)(entries)
        if not entries and self.transcript.has_focus:
            self.composer.focus()
        self.draw_status()

    def draw_status(self) -> None:
        if self.shown:
            self._status.show(self.shown.status, self.turns[0].tokens_per_second if self.turns else None)

    def toggle_large_box(self) -> None:
        self.composer.is_large = not self.composer.is_large
        self.composer.focus()
        self._draw_composer()

    def _draw_composer(self) -> None:
        box, send = self.composer, shell(self).keys_for("send") if self.composer.is_large else "Enter"
        editing = f"Editing: {send} {'saves' if self.in_journal else 'sends'} a new version, Esc cancels"
        box.border_title = editing if self.editing else "Incognito" if self.incognito else ""
        size = f"{shell(self).keys_for('write')} {'shrinks' if box.is_large else 'enlarges'} the box"
        hint = f"{send} {'saves' if self.in_journal else 'sends'} · {size}"
        box.border_subtitle = plain(hint) if box.is_large or self.in_journal else ""
        self.set_class(box.is_large, "writing")
        if self.shown is not None and self.shown.awaiting_yes:
            box.placeholder = '"yes" erases it, "no" keeps it, a number ticks or unticks'
        else:
            box.placeholder = f"Write {'an entry' if self.in_journal else 'a message'}, or / for commands"

    @task
    async def _keep_long_draft(self) -> None:
        """So that a power cut takes seconds of it, and not an evening."""
        self._saving = None
        async with self.switching, self._reading:
            if (draft := self.draft) != self.stored_draft and not (self.incognito or self.turns):
                await off_thread(self.session.chats.keep_draft, self.key, draft, self.stored_draft)
                self.stored_draft = draft

    async def _load(self, key: str) -> None:
        async with self._reading:
            shown = await off_thread(read_chat, self.session, key, self.unfolded)
            self.key, self.shown, self.leftovers, self.stored_draft = key, shown, (), shown.draft
            self.composer.is_large = self.in_journal
            self.composer.put(shown.draft + self.composer.text)  # Typing may have begun meanwhile.
            self.redraw(opened=True)
        self.post_message(self.Changed())
        await off_thread(self.session.idle.opened, key)
        if not (shown.entries or shown.draft):
            self.ask_how_things_went(key)

    @task
    async def ask_how_things_went(self, key: str) -> None:
        opening = None if self.turns else await off_thread(self.session.turns.open_with_follow_up, key)
        if opening:
            self.prepare()
            self.refresh_all()

    async def _put_away(self) -> bool:
        """Seal the draft of the chat that is being left or, in incognito, drop everything."""
        if self.incognito:
            question = Confirm("Leave incognito?", "This chat was never stored, so it is gone once you leave.", "Leave")
            if self.transcript.entries and not await self.app.push_screen_wait(question):
                return False
            for turn in [turn for turn in reversed(self.turns) if turn.key == self.key]:
                turn.text = None
                await off_thread(turn.stop)
            self.composer.put("")
        else:
            typed = self.composer.text
            if self.draft != self.stored_draft:
                await off_thread(self.session.chats.keep_draft, self.key, self.draft, self.stored_draft)
            self.composer.put(self.composer.text.removeprefix(typed))
        if self.incognito or not self.is_answering(self.key):
            await off_thread(self.session.chats.leave, self.key)
        self.editing, self.stored_draft = None, ""
        return True

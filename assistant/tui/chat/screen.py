"""The chat screen: its layout, and which of its parts hears what."""

from dataclasses import replace
from typing import ClassVar

from textual import events, on
from textual.app import ComposeResult
from textual.binding import ActiveBinding, BindingType
from textual.containers import Container, Horizontal
from textual.screen import Screen
from textual.widgets import Footer

from assistant.service.session import Session
from assistant.tui import keys
from assistant.tui.chat.bars import TopBar
from assistant.tui.chat.chat_list import Door, Sidebar
from assistant.tui.chat.commands.chats import ChatCommands
from assistant.tui.chat.commands.files import FileCommands
from assistant.tui.chat.commands.messages import MessageCommands
from assistant.tui.chat.commands.pages import PageCommands
from assistant.tui.chat.commands.places import PlaceCommands
from assistant.tui.chat.commands.vault import VaultCommands
from assistant.tui.chat.composer import Composer
from assistant.tui.chat.outbox import Outbox
from assistant.tui.chat.pane import ChatPane
from assistant.tui.chat.plans import ReminderBar
from assistant.tui.chat.transcript import Transcript
from assistant.tui.common.rows import Rows
from assistant.tui.common.shell import shell
from assistant.tui.common.tasks import Throttled, off_thread, task
from assistant.views.events import (
    ActivityChanged,
    ChatsChanged,
    Event,
    MemoryChanged,
    PlansChanged,
    SettingsChanged,
    WordsErased,
)

_WIDE = 100
_SECONDS_BEFORE_TODAY_IS_OLD = 600


class ChatScreen(Screen[None]):
    AUTO_FOCUS = "Composer"
    BINDINGS: ClassVar[list[BindingType]] = keys.bindings(keys.CHAT, "command('{}')", priority=True)

    def __init__(self, session: Session, key: str | None) -> None:
        super().__init__()
        self.session = session
        self.pane = pane = ChatPane(session, key)
        self._top, self._sidebar, self.reminder = TopBar(), Sidebar(), ReminderBar(session)
        self._list = self._sidebar.list
        self._outbox, self._messages = Outbox(pane), MessageCommands(pane)
        self._groups = (
            self._outbox,
            self._messages,
            ChatCommands(pane, self._sidebar),
            PlaceCommands(pane, self._list),
            VaultCommands(pane),
            FileCommands(pane),
            PageCommands(pane),
        )
        self._rereading, self._relisting = Throttled(self, self._reread), Throttled(self, self._relist)

    @property
    def active_bindings(self) -> dict[str, ActiveBinding]:
        """For the bottom line, which has no room for the chat's keys beside those of a selection."""
        active = super().active_bindings
        if self.focused not in (self.pane.transcript, self._list):
            return active
        back = {
            key: held._replace(binding=replace(held.binding, description="Back", show=True))
            for key, held in active.items()
            if held.binding.id == "stop" and not self.pane.turns
        }
        return {key: held for key, held in active.items() if held.node is self.focused} | back

    def compose(self) -> ComposeResult:
        yield self._top
        yield self.reminder
        yield Horizontal(self._sidebar, Container(self.pane, id="stage"))
        yield from self._groups
        yield Footer(compact=True)

    def on_mount(self) -> None:
        shell(self).news.subscribe(self, self._hear)
        self.pane.refresh_status()  # The pane is mounted first, and the models may have begun to load.
        self.set_interval(_SECONDS_BEFORE_TODAY_IS_OLD, self._follow_the_day)
        self.follow_settings()

    def follow_settings(self) -> None:
        self.set_class(not shell(self).settings.list_chats, "discreet")

    def on_screen_resume(self) -> None:
        self.follow_settings()
        self.reminder.draw()  # Its keys may have been changed.

    def on_resize(self, event: events.Resize) -> None:
        self.set_class(event.size.width >= _WIDE, "wide")

    def action_command(self, name: str, *arguments: str) -> None:
        if name == "stop" and self._sidebar.has_focus_within and (self._sidebar.filter.display or self._list.ticked):
            self._sidebar.stop_filtering()
            return
        owner = next((group for group in (*self._groups, self.reminder) if hasattr(group, f"action_{name}")), self.app)
        getattr(owner, f"action_{name}")(*arguments)

    @on(Composer.Commanded)
    def _commanded(self, event: Composer.Commanded) -> None:
        self.action_command(event.name, *filter(None, [event.argument]))

    @on(Composer.Submitted)
    def _submitted(self, event: Composer.Submitted) -> None:
        self._outbox.submit(event.text)

    @on(Transcript.Requested)
    def _requested(self, event: Transcript.Requested) -> None:
        self._messages.carry_out(event.command, event.entry)

    @on(TopBar.ReviewWanted)
    def _review(self) -> None:
        self.action_command("memory", "review")

    @on(Rows.Chosen)
    def _chosen(self, event: Rows.Chosen) -> None:
        if isinstance(event.item, keys.Command):
            self.pane.composer.run_command(event.item)
        elif isinstance(event.item, Door):
            self._list.go_through_the_door()
        else:
            self.action_command("open", event.item.id)

    @on(ChatPane.Drawn)
    def _drawn(self, event: ChatPane.Drawn) -> None:
        self.set_class(event.shown.incognito, "incognito")
        self._top.show(event.shown)
        self._sidebar.show_place(self.pane.key, self.pane.project, in_journal=self.pane.in_journal)
        self._draw_welcome()

    @on(ChatPane.Changed)
    @task
    async def _changed(self) -> None:
        await self._relist()

    def _hear(self, event: Event) -> None:
        match event:
            case WordsErased():
                self.app.clear_notifications()
                self.pane.drop_copies()
                self.pane.refresh_all()
            case ActivityChanged():
                self.pane.refresh_status()
            case SettingsChanged():
                self.pane.refresh_status()
                self._follow_the_day()
            case ChatsChanged() | MemoryChanged() | PlansChanged() if not self.pane.turns:  # A turn's end reads all.
                self._rereading.request()
                if isinstance(event, ChatsChanged):
                    self._relisting.request()

    def _follow_the_day(self) -> None:
        if not (self.pane.turns or self.pane.transcript.entries[1:]):
            self._rereading.request()

    async def _reread(self) -> None:
        await self.pane.reread()
        self.pane.redraw()

    async def _relist(self) -> None:
        self._list.everything = await off_thread(self.session.chats.listing)
        self._list.relist()
        self._draw_welcome()
        sent = await off_thread(self.session.chats.sent_before, self.pane.project)
        self.pane.composer.sent = () if self.pane.in_journal else sent

    def _draw_welcome(self) -> None:
        self.pane.welcome.show(self.pane.shown, first=not self._list.everything)

"""Going between chats, and changing one or several."""

from collections.abc import Sequence
from functools import partial

from assistant.service.models import Models
from assistant.text.display import counted
from assistant.tui.chat import search_results
from assistant.tui.chat.chat_list import Sidebar
from assistant.tui.chat.commands.group import STILL_ANSWERING, CommandGroup
from assistant.tui.chat.options import options_dialog
from assistant.tui.chat.pane import ChatPane
from assistant.tui.common.dialogs import Ask
from assistant.tui.common.erasure import erase_if_confirmed
from assistant.tui.common.finder import Finder
from assistant.tui.common.form import Field
from assistant.tui.common.shell import shell
from assistant.tui.common.tasks import off_thread, task
from assistant.views.chats import ChatSummary

_NOTHING_STORED = "Nothing is stored in this chat yet."


class ChatCommands(CommandGroup):
    def __init__(self, pane: ChatPane, sidebar: Sidebar) -> None:
        super().__init__(pane)
        self._sidebar, self._list = sidebar, sidebar.list

    @task
    async def action_open(self, key: str) -> None:
        await self.pane.switch_to(key)

    @task
    async def action_new(self) -> None:
        await self.pane.start(self.pane.project)

    @task
    async def action_incognito(self) -> None:
        await self.pane.start(self.pane.project, incognito=not self.pane.incognito)

    def action_chats(self) -> None:
        if self._sidebar.has_focus_within:
            self.pane.composer.focus()
        else:
            self._sidebar.summon()

    @task
    async def action_hide(self) -> None:
        is_wanted = not (shell(self).settings.list_chats or self._sidebar.has_focus_within)
        self.screen.set_class(not is_wanted, "discreet")
        self.pane.composer.focus()
        shell(self).apply(await off_thread(self.session.settings.change, list_chats=is_wanted))

    @task
    async def action_search(self, words: str = "") -> None:
        project = self.pane.project
        find = partial(search_results.chats_and_messages, self.session, self._list.everything, project)
        title, hint = f"Search {project}".strip(), "Words, a subject or a time, such as February 2023"
        finder = Finder(title, hint, partial(find, quick=True), words, lines=2, ponder=partial(find, quick=False))
        if found := await self.app.push_screen_wait(finder):
            await self.pane.switch_to(*found)

    @task
    async def action_rename(self, name: str = "", key: str | None = None) -> None:
        key = key or self.pane.key
        rename = partial(self.session.chats.rename, key)
        if name:
            await off_thread(rename, name)
        else:
            present = next((chat.title for chat in self._list.everything if chat.id == key), "")
            await self.app.push_screen_wait(Ask("Rename this chat", [Field("Name", present)], rename))
        self.pane.refresh_all()

    @task
    async def action_pin(self, *chats: ChatSummary) -> None:
        pinned = not all([chat.pinned for chat in chats or self._open_chat()] or [False])
        for key in [chat.id for chat in chats] or [self.pane.key]:
            await off_thread(self.session.chats.pin, key, pinned)
        self._changed("Pinned to the top of the list." if pinned else "Unpinned.")

    @task
    async def action_archive(self, *chats: ChatSummary) -> None:
        if not (chosen := chats or self._open_chat()):
            self.notify(_NOTHING_STORED)
            return
        archived = any(not chat.archived for chat in chosen)
        for chat in chosen:
            await off_thread(self.session.chats.archive, chat.id, archived)
        amount = counted(len(chosen), "chat")
        self._changed(
            f"Archived {amount}. Recall and search reach into the archive." if archived else f"Brought back {amount}."
        )

    @task
    async def action_recall(self) -> None:
        chat = await off_thread(self.session.chats.summary, self.pane.key)
        recalls = bool(chat and not chat.recalls)
        await off_thread(self.session.chats.set_recall, self.pane.key, recalls)
        self._changed(
            "Recall is on." if recalls else "This chat draws on no other. It is still stored and learned from."
        )

    @task
    async def action_delete(self, *chats: ChatSummary) -> None:
        pane, summary = self.pane, self.session.chats.summary
        keys = [chat.id for chat in chats] or [pane.key]
        title = "Erase this chat?" if len(keys) == 1 else f"Erase {counted(len(keys), 'chat')}?"
        if any(map(pane.is_answering, keys)):
            self.notify(STILL_ANSWERING)
        elif await off_thread(summary, keys[0]) is None:
            self.notify(_NOTHING_STORED)
        else:
            project = pane.project  # Once the open chat is gone, the pane no longer knows it.
            if await erase_if_confirmed(self, self.session, keys, title):
                if pane.key in keys and await off_thread(summary, pane.key) is None:
                    await pane.start_afresh(project)
                await self.after_changes()

    @task
    async def action_options(self) -> None:
        chats, key = self.session.chats, self.pane.key
        models = [offer.entry.name for offer in await off_thread(Models().offers) if offer.installed]
        present, save = await off_thread(chats.options, key), partial(chats.set_options, key)
        if await self.app.push_screen_wait(options_dialog(present, shell(self).settings, models, save)):
            await self.after_changes()

    def action_filter_chats(self) -> None:
        self._sidebar.start_filtering()

    def action_tick_chat(self) -> None:
        self._list.tick()

    def action_rename_chat(self) -> None:
        if chat := self._list.chat:
            self.action_rename(key=chat.id)

    def action_pin_chat(self) -> None:
        if chats := self._list.chosen:
            self.action_pin(*chats)

    def action_archive_chat(self) -> None:
        if chats := self._list.chosen:
            self.action_archive(*chats)

    def action_delete_chat(self) -> None:
        if chats := self._list.chosen:
            self.action_delete(*chats)

    def _open_chat(self) -> Sequence[ChatSummary]:
        return [chat for chat in self._list.everything if chat.id == self.pane.key]

    def _changed(self, words: str) -> None:
        self._list.ticked.clear()
        self.notify(words)
        self.pane.refresh_all()

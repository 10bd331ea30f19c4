"""Going between chats, and changing one."""

from dataclasses import replace
from functools import partial

from assistant.service.models import Models
from assistant.tui.chat import search_results
from assistant.tui.chat.chat_list import ChatList
from assistant.tui.chat.commands.group import STILL_ANSWERING, CommandGroup
from assistant.tui.chat.options import options_dialog
from assistant.tui.chat.pane import ChatPane
from assistant.tui.common.dialogs import Ask
from assistant.tui.common.erasure import erase_if_confirmed
from assistant.tui.common.finder import Finder
from assistant.tui.common.form import Field
from assistant.tui.common.shell import shell
from assistant.tui.common.tasks import off_thread, task


class ChatCommands(CommandGroup):
    def __init__(self, pane: ChatPane, chat_list: ChatList) -> None:
        super().__init__(pane)
        self._list = chat_list

    @task
    async def action_open(self, key: str) -> None:
        await self.pane.switch_to(key)

    @task
    async def action_new(self) -> None:
        await self.pane.switch_to(None)

    @task
    async def action_incognito(self) -> None:
        await self.pane.switch_to(None, incognito=not self.pane.incognito)

    def action_chats(self) -> None:
        if self._list.has_focus:
            self.pane.composer.focus()
        else:
            self._list.add_class("summoned")
            self.screen.set_focus(self._list)
            self.screen.call_after_refresh(self._list.action_move, 0)

    @task
    async def action_search(self, words: str = "") -> None:
        find = partial(search_results.chats_and_messages, self.session, self._list.items)
        if found := await self.app.push_screen_wait(Finder("Search", "Words from any chat", find, words, lines=2)):
            await self.pane.switch_to(*found)

    @task
    async def action_rename(self, name: str = "", key: str | None = None) -> None:
        key = key or self.pane.key
        rename = partial(self.session.chats.rename, key)
        if name:
            await off_thread(rename, name)
        else:
            present = next((chat.title for chat in self._list.items if chat.id == key), "")
            await self.app.push_screen_wait(Ask("Rename this chat", [Field("Name", present)], rename))
        self.pane.refresh_all()

    @task
    async def action_pin(self, key: str | None = None) -> None:
        key = key or self.pane.key
        pinned = any(chat.pinned for chat in self._list.items if chat.id == key)
        await off_thread(self.session.chats.pin, key, not pinned)
        self.notify("Unpinned." if pinned else "Pinned to the top of the list.")
        self.pane.refresh_all()

    @task
    async def action_delete(self, key: str | None = None) -> None:
        key = key or self.pane.key
        if self.pane.is_answering(key):
            self.notify(STILL_ANSWERING)
        elif await off_thread(self.session.chats.summary, key) is None:
            self.notify("Nothing is stored in this chat yet.")
        elif await erase_if_confirmed(self, self.session, key, "Erase this chat?"):
            if key == self.pane.key and await off_thread(self.session.chats.summary, key) is None:
                await self.pane.start_afresh()
            await self.after_changes()

    @task
    async def action_project(self, name: str = "") -> None:
        if not name:
            self.action_options()
            return
        chats, key = self.session.chats, self.pane.key
        await off_thread(chats.set_options, key, replace(await off_thread(chats.options, key), project=name))
        self.notify("What you say in this chat is recalled only within its project.")
        self.pane.refresh_all()
        self.pane.ask_how_things_went(key)

    @task
    async def action_options(self) -> None:
        chats, key = self.session.chats, self.pane.key
        projects = sorted({chat.project for chat in self._list.items if chat.project})
        models = [offer.entry.name for offer in await off_thread(Models().offers) if offer.installed]
        present, save = await off_thread(chats.options, key), partial(chats.set_options, key)
        if await self.app.push_screen_wait(options_dialog(present, shell(self).settings, projects, models, save)):
            await self.after_changes()

    def action_rename_chat(self) -> None:
        if chat := self._list.current:
            self.action_rename(key=chat.id)

    def action_pin_chat(self) -> None:
        if chat := self._list.current:
            self.action_pin(chat.id)

    def action_delete_chat(self) -> None:
        if chat := self._list.current:
            self.action_delete(chat.id)

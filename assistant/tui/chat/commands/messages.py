"""What can be done with one message or memory."""

from assistant.service.transcript import Cited, Entry, Learned, More, Recollected, Retired, Said, Tracked, commands_for
from assistant.text.display import counted, printable
from assistant.text.markdown import code_blocks
from assistant.tui.chat.commands.group import STILL_ANSWERING, CommandGroup
from assistant.tui.common.dialogs import Dialog, Pick
from assistant.tui.common.erasure import erase_if_confirmed
from assistant.tui.common.rows import Row
from assistant.tui.common.tasks import off_thread, task


class MessageCommands(CommandGroup):
    def action_messages(self) -> None:
        if self.pane.transcript.entries:
            self.pane.transcript.focus()

    def action_edit(self) -> None:
        self._on_last("edit_message", "There is no message of yours to edit yet.")

    def action_copy(self) -> None:
        self._on_last("copy_message", "There is no reply to copy yet.", replies_only=True)

    def action_code(self) -> None:
        self._on_last("copy_code", "No reply in this chat has a code block.", replies_only=True)

    def action_undo(self) -> None:
        self._on_last("unlearn", "Nothing has been remembered from this chat.")

    def _on_last(self, command: str, otherwise: str, *, replies_only: bool = False) -> None:
        for entry in reversed(self.pane.transcript.entries):
            if command in commands_for(entry) and not (replies_only and getattr(entry, "role", "") == "user"):
                self.carry_out(command, entry)
                return
        self.notify(otherwise)

    @task
    async def carry_out(self, command: str, entry: Entry) -> None:
        match command, entry:
            case "copy_message", Said():
                self._copy(entry.text, "the message")
            case "copy_code", Said():
                await self._copy_code(entry.text)
            case "source", Recollected(memory=memory) if memory.message_ids:
                await self.pane.go_to_message(memory.message_ids[0])
            case "source", Recollected():
                self.notify("You added this to memory yourself, so there is no message to go to.")
            case "source", More():
                self.pane.unfolded |= {entry.reply}
                self.pane.refresh_all()
            case "source", Cited():
                self.app.push_screen(Dialog(entry.label, entry.text))
            case _ if self.pane.turns:
                self.notify(STILL_ANSWERING)
            case "edit_message", Said():
                self.pane.start_editing(entry.id, entry.text)
            case "rewrite", _:
                await self.screen.run_action("command('regenerate')")
            case _:
                await self._change(command, entry)
                self.pane.refresh_all()

    async def _change(self, command: str, entry: Entry) -> None:
        session = self.session
        match command, entry:
            case "older_version" | "newer_version", Said(versions=versions):
                step = 1 if command == "newer_version" else -1
                await off_thread(
                    session.chats.choose_version, versions[(versions.index(entry.id) + step) % len(versions)]
                )
                self.pane.leftovers = ()
            case "forget_message", Said():
                if await erase_if_confirmed(self, session, [entry.id], "Forget this message?"):
                    self.pane.drop_copies()
            case "wrong" | "irrelevant", Recollected():
                await off_thread(session.memory.mark, entry.reply, entry.memory.id, wrong=command == "wrong")
                scope = "until you keep or correct it under Review" if command == "wrong" else "for messages like this"
                self.notify(f"Marked as {command}: it won't be recalled {scope}.")
            case "unlearn", Recollected():
                await off_thread(session.memory.unmark, entry.reply, entry.memory.id)
            case "unlearn", Retired():
                await off_thread(session.memory.restore, entry.fact_id)
                self.notify("Undone. It is among the current facts again.")
            case "unlearn" | "keep_learned", Tracked():
                await off_thread(session.planner.undo, entry.change.id, undone=command == "unlearn")
            case "keep_learned", Learned():
                await off_thread(session.memory.keep, entry.fact_id)
            case "unlearn", Learned():
                await off_thread(session.memory.reject, entry.fact_id)
                self.notify("Undone. The message itself stays in the chat, and can be recalled.")

    async def _copy_code(self, text: str) -> None:
        blocks = code_blocks(text)
        rows = [
            Row(code, " · ".join(filter(None, (name, counted(code.count("\n") + 1, "line"))))) for name, code in blocks
        ]
        if not blocks:
            self.notify("This message has no code block.")
        elif (index := await self.app.push_screen_wait(Pick("Copy which?", rows)) if blocks[1:] else 0) is not None:
            self._copy(blocks[index][1], "the code")

    def _copy(self, text: str, what: str) -> None:
        self.app.copy_to_clipboard(printable(text))
        self.notify(f"Copied {what}.")

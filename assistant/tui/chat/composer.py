"""Where a message is typed, with earlier messages on the up key and completion of slash commands."""

from collections.abc import Sequence
from dataclasses import dataclass

from textual.message import Message

from assistant.tui import keys
from assistant.tui.common.boxes import TextBox, for_a_box
from assistant.tui.common.rows import Row, Rows
from assistant.tui.common.shell import shell


class Completions(Rows[keys.Command], can_focus=False):
    def __init__(self) -> None:
        super().__init__(self._row)

    def offer(self, typed: str) -> None:
        begun = typed[1:].lower() if typed.startswith("/") else None
        matches = [command for command in keys.SLASH if begun is not None and command.name.startswith(begun)]
        if matches != self.items:
            self.display = bool(matches)
            self.show(matches, 0)

    def _row(self, command: keys.Command) -> Row:
        usage = f"/{command.name} {command.argument.upper()}"
        return Row(command.title, command.keys(shell(self).keymap), lead=f"{usage:16}")


class Composer(TextBox):
    @dataclass
    class Submitted(Message):
        text: str

    @dataclass
    class Commanded(Message):
        name: str
        argument: str

    @dataclass
    class Paged(Message):
        down: bool

    def __init__(self, completions: Completions) -> None:
        super().__init__()
        self.sent: Sequence[str] = ()  # Newest first.
        self.is_large = False  # Then Enter adds a line.
        self._completions = completions
        self._recalled = -1

    def put(self, text: str) -> None:
        self._recalled = -1
        self.load_text(for_a_box(text))
        self.move_cursor(self.document.end)

    def on_text_area_changed(self) -> None:
        self._completions.offer(self.text)

    def on_resize(self) -> None:
        self.call_after_refresh(self.scroll_cursor_visible)  # Notices take their rows from a large box.

    def run_command(self, command: keys.Command, argument: str = "") -> None:
        self.put("")
        self.post_message(self.Commanded(command.name, argument if command.argument else ""))

    def handles(self, key: str) -> bool:
        self._completions.offer(self.text)  # Quick typing gets here before the news of the last change does.
        offered = self._completions.current
        if key == "enter":
            self._enter(offered)
        elif self.is_large and self.text and not offered:
            return False
        elif key in ("pageup", "pagedown"):
            self.post_message(self.Paged(key == "pagedown"))
        elif offered and key == "tab":
            self.put(f"/{offered.name}{' ' if offered.argument else ''}")
        elif offered and key in ("up", "down"):
            self._completions.action_move(1 if key == "down" else -1)
        else:
            return key in ("up", "down") and self._recall(1 if key == "up" else -1)
        return True

    def _enter(self, offered: keys.Command | None) -> None:
        text = self.text
        word, _, argument = text.partition(" ")
        named = next((command for command in keys.SLASH if word.lower() == f"/{command.name}"), offered)
        if named and (named.argument or not argument.strip()):
            self.run_command(named, argument.strip())
        elif text.startswith("/") and text[1:].strip().isalpha():
            self.notify("There is no such command. Type / to list them, or start with a space to send it as it is.")
        elif self.is_large:
            self.replace("\n", *self.selection, maintain_selection_offset=False)
        else:
            self.send()

    def send(self) -> None:
        if (text := self.text).strip():
            self.put("")
            self.post_message(self.Submitted(text.strip("\n")))

    def _recall(self, step: int) -> bool:
        """Step through what was sent, but never over something newly typed."""
        shown = for_a_box(self.sent[self._recalled]) if 0 <= self._recalled < len(self.sent) else ""
        if not self.text:
            self._recalled = -1
        elif self.text != shown or not self.cursor_at_end_of_text:
            return False
        wanted = self._recalled + step
        if -1 <= wanted < len(self.sent):
            self.put(self.sent[wanted] if wanted >= 0 else "")
            self._recalled = wanted
        return True

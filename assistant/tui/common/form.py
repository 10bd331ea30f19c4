"""Labelled inputs, with the reason shown in place when they are refused."""

import os
import shlex
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar

from textual import on
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import HorizontalGroup, VerticalGroup
from textual.message import Message
from textual.suggester import Suggester, SuggestFromList
from textual.widgets import Button, Input, Label, Static

from assistant.errors import BadInput, FiresideError
from assistant.text.display import printable
from assistant.tui.common.boxes import LineBox, LongField, for_a_box
from assistant.tui.common.tasks import off_thread, task
from assistant.tui.common.words import plain


@dataclass(frozen=True)
class Field:
    label: str
    value: str = ""
    placeholder: str = ""
    secret: bool = False
    suggestions: Sequence[str] = ()
    path: bool = False
    long: bool = False  # It wraps, and may have several lines.
    needed: bool = False  # While it is empty, Enter in the field before it goes there.


NEW_PASSPHRASE = (Field("New passphrase", secret=True), Field("Once more", secret=True))


class _PathSuggester(Suggester):
    def __init__(self) -> None:
        super().__init__(use_cache=False, case_sensitive=True)

    async def get_suggestion(self, value: str) -> str | None:
        return await off_thread(_completed_path, value)


def _completed_path(typed: str) -> str | None:
    folder, begun = os.path.split(typed)
    try:
        found = min(path for path in Path(folder).expanduser().iterdir() if begun and path.name.startswith(begun))
        return printable(typed + found.name[len(begun) :] + (os.sep if found.is_dir() else ""))
    except (OSError, ValueError, RuntimeError):
        return None


def typed_path(typed: str) -> Path:
    """A terminal quotes or escapes the name of a file that is dropped on it."""
    if not (text := typed.strip()):
        raise BadInput("Type a path, or drop a file on this window.")
    spellings = [text, text.strip("'\"")]
    with suppress(ValueError):
        spellings.append(" ".join(shlex.split(text)))
    expanded = [os.path.expanduser(spelling) for spelling in spellings]  # noqa: PTH111 - Path raises on "~typo".
    return Path(next(filter(os.path.exists, expanded), expanded[1]))


def _box_for(field: Field) -> Input | LongField:
    value, placeholder = for_a_box(field.value), printable(field.placeholder)
    if field.long:
        return LongField(value, placeholder)
    choices = SuggestFromList([printable(choice) for choice in field.suggestions], case_sensitive=False)
    suggester = _PathSuggester() if field.path else choices if field.suggestions else None
    return LineBox(value, placeholder, password=field.secret, suggester=suggester)


class Form(VerticalGroup):
    """Calls `submit` off the UI thread with one string for each field."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("up", "app.focus_previous", show=False),
        Binding("down", "app.focus_next", show=False),
    ]

    @dataclass
    class Accepted(Message):
        result: Any

    def __init__(
        self, fields: Sequence[Field], submit: Callable[..., Any], verb: str, *others: Button, busy: str = ""
    ) -> None:
        super().__init__()
        self._fields = fields
        self._submit = submit
        self._boxes: list[Input | LongField] = []
        self._buttons = [Button(verb, variant="primary", id="submit", compact=True), *others]
        self._busy_words = busy
        self.busy = False
        self.refusal: FiresideError | None = None

    def compose(self) -> ComposeResult:
        label_width = max((len(field.label) for field in self._fields), default=0) + 2
        for field in self._fields:
            self._boxes.append(box := _box_for(field))
            label = Label(plain(field.label))
            label.styles.width = label_width
            yield HorizontalGroup(label, box, classes="field")
        yield Static(id="outcome")
        yield HorizontalGroup(*self._buttons, classes="buttons")

    def say(self, words: str, *, refused: bool = False) -> None:
        outcome = self.query_one("#outcome", Static)
        outcome.update(plain(words))
        outcome.set_class(refused, "refused")
        outcome.display = bool(words)

    @on(Input.Submitted)
    def _next_secret_or_submit(self, event: Input.Submitted) -> None:
        event.stop()
        boxes = list(self.query(Input))
        later = boxes[boxes.index(event.input) + 1 :]
        following = later and self._fields[self._boxes.index(later[0])]
        if following and (following.secret or (following.needed and not later[0].value)):
            later[0].focus()
        else:
            self.submit()

    @on(LongField.Submitted)
    @on(Button.Pressed, "#submit")
    def _pressed(self) -> None:
        self.submit()

    @task
    async def submit(self) -> None:
        if self.busy:
            return
        self.busy, self.refusal = True, None
        self.say(self._busy_words)
        try:
            result = await off_thread(self._submit, *(box.value for box in self._boxes))
        except FiresideError as error:
            self.busy, self.refusal = False, error
            self.say(str(error), refused=True)
            secrets = [box for box in self.query(Input) if box.password]
            for box in secrets:
                box.clear()
            if secrets:
                secrets[0].focus()
        else:
            self.post_message(self.Accepted(result))

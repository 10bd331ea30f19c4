"""One chat's own instructions, model and sampling."""

from collections.abc import Callable, Sequence
from typing import TypeVar

from assistant.errors import BadInput
from assistant.service.models import Models
from assistant.settings import Settings
from assistant.tui.common.dialogs import Ask
from assistant.tui.common.form import Field
from assistant.views.chats import ChatOptions

Number = TypeVar("Number", int, float)
_THE_MAKERS = "what the model's maker advises"


def options_dialog(
    chat: ChatOptions,
    defaults: Settings,
    models: Sequence[str],
    keep: Callable[[ChatOptions], None],
) -> Ask:
    def save(instructions: str, model: str, temperature: str, top_p: str, max_tokens: str) -> None:
        if model.strip():
            Models().place(model.strip())
        options = ChatOptions(
            instructions=instructions.strip(),
            model=model.strip() or None,
            temperature=_number(float, temperature, "The temperature"),
            top_p=_number(float, top_p, "Top-p"),
            max_tokens=_number(int, max_tokens, "The longest reply"),
        )
        keep(options)

    fields = [
        Field("Instructions", chat.instructions, "such as: Answer in Portuguese.", long=True),
        Field("Model", chat.model or "", defaults.model or "", suggestions=models),
        Field("Temperature", _written(chat.temperature), _written(defaults.temperature) or _THE_MAKERS),
        Field("Top-p", _written(chat.top_p), _written(defaults.top_p) or _THE_MAKERS),
        Field("Longest reply", _written(chat.max_tokens), f"{defaults.max_reply_tokens} tokens"),
    ]
    return Ask("This chat (an empty field follows the settings)", fields, save)


def _written(number: float | None) -> str:
    return "" if number is None else str(number)


def _number(kind: Callable[[str], Number], typed: str, name: str) -> Number | None:
    try:
        return kind(typed) if typed.strip() else None
    except ValueError:
        raise BadInput(
            f"{name} must be a {'whole number' if kind is int else 'number such as 0.7'}, or empty."
        ) from None

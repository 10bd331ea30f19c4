"""What the search and the command palette list."""

from collections.abc import Mapping, Sequence

from assistant.service.session import Session
from assistant.text.display import counted
from assistant.text.words import content_words, stem, words
from assistant.tui import keys
from assistant.tui.common.finder import Found
from assistant.tui.common.rows import Row
from assistant.tui.common.words import day
from assistant.views.chats import ChatSummary

_MOST_CHATS = 8
_LEAD_IN = 24


def commands(keymap: Mapping[str, str], typed: str) -> list[Found]:
    """Those that have most of the words. One in a command's name counts most, and one in its title next."""
    wanted = list(map(stem, content_words(typed) or words(typed)))

    def fit(command: keys.Command) -> float:
        parts = {1.5: command.name, 1.1: command.title, 1: command.words}
        has = {weight: [*words(text), *map(stem, words(text))] for weight, text in parts.items()}
        return sum(max((w for w in has if any(o.startswith(one) for o in has[w])), default=0) for one in wanted)

    fits = {command: fit(command) for command in keys.SLASH if command.name != "palette"}
    found = sorted(
        (command for command in fits if fits[command] or not wanted),
        key=lambda c: (c.name != typed.lower().strip("/ "), -fits[c]),
    )
    return [(Row(c.title, c.keys(keymap), lead=f"/{c.name:12}"), c.name) for c in found]


def chats_and_messages(
    session: Session, chats: Sequence[ChatSummary], project: str, typed: str, *, quick: bool
) -> list[Found]:
    """Each with the chat's key and the id of the message to jump to."""
    wanted = typed.casefold().split()
    here = (chat for chat in chats if project in ("", chat.project))
    named = [chat for chat in here if all(word in f"{chat.project} {chat.title}".casefold() for word in wanted)]
    found: list[Found] = [
        (Row(chat.title, day(chat.at), f"Chat of {counted(chat.messages, 'message')}", strong=True), (chat.id, None))
        for chat in named[:_MOST_CHATS]
    ]
    titles = {chat.id: " / ".join(filter(None, (chat.project, chat.title))) for chat in chats}
    for hit in session.chats.find(typed, project, quick=quick) if wanted else ():
        where = f"{'You' if hit.role == 'user' else 'Fireside'} · {titles.get(hit.conversation, 'a chat')}"
        where = where if hit.score == 1 else f"Close in meaning · {where}"
        found.append(
            (Row(_around(hit.text, wanted), day(hit.at), where, marks=wanted), (hit.conversation, hit.message_id))
        )
    return found


def _around(text: str, wanted: Sequence[str]) -> str:
    """The text from shortly before the first of the words."""
    lowered = text.lower()
    place = min((at for word in wanted if (at := lowered.find(word)) >= 0), default=0)
    if place <= 2 * _LEAD_IN:
        return text
    start = text.find(" ", place - _LEAD_IN, place) + 1 or place
    return f"…{text[start:]}"

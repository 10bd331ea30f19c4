"""A chat as the transcript lists it: messages, and under them what was recalled and learned."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from assistant.records import Role
from assistant.service.session import Session
from assistant.text.markdown import code_blocks
from assistant.views.chats import ChatSummary, ShownMessage, Status
from assistant.views.memories import Recalled
from assistant.views.planner import AgendaItem, PlanChange

_SOURCES_SHOWN = 3  # More would push a reply off a small screen.
_SECRET = (
    "That looks like a password, key or card number. It stays in this chat, but is masked in memory. "
    'Ask for it, and say "reveal", to see it again.'
)


@dataclass(frozen=True)
class Said:
    id: str
    role: Role
    text: str
    at: datetime | None = None  # None unless it is stored.
    speaker: str | None = None
    thinking: str = ""
    remark: str = ""
    versions: tuple[str, ...] = ()
    aside: bool = False  # Between the user and the app, so neither stored nor Markdown.
    last: bool = False


@dataclass(frozen=True)
class Recollected:
    id: str
    reply: str
    memory: Recalled
    mark: str = ""


@dataclass(frozen=True)
class Cited:
    id: str
    label: str
    text: str


@dataclass(frozen=True)
class More:
    """Stands for memories and passages that are folded away."""

    id: str
    reply: str
    label: str


@dataclass(frozen=True)
class Learned:
    id: str
    fact_id: str
    text: str
    doubtful: bool


@dataclass(frozen=True)
class Retired:
    id: str
    fact_id: str
    text: str
    is_done: bool  # It was a plan, and has happened.


@dataclass(frozen=True)
class Tracked:
    id: str
    change: PlanChange


@dataclass(frozen=True)
class Notice:
    id: str
    text: str
    failure: bool = False


Entry = Said | Recollected | Cited | More | Learned | Retired | Tracked | Notice


@dataclass
class Shown:
    """All that the screen shows of one chat, read in one go off the UI thread."""

    summary: ChatSummary | None  # None until something is stored in it.
    walled: bool
    incognito: bool
    entries: Sequence[Entry]
    starts: Sequence[int]  # Where each message stands among the entries.
    draft: str
    status: Status
    to_review: int
    damage: Sequence[str]
    awaiting_yes: bool
    today: Sequence[AgendaItem]  # Until the user has spoken.

    def above(self, message_count: int | None) -> Sequence[Entry]:
        """The entries of the first so many messages."""
        if message_count is None or message_count >= len(self.starts):
            return self.entries
        return self.entries[: self.starts[message_count]]


def commands_for(entry: Entry) -> set[str]:
    match entry:
        case Said():
            stored = entry.at is not None
            possible = {
                "copy_message": True,
                "copy_code": bool(code_blocks(entry.text)),
                "thinking": bool(entry.thinking),
                "edit_message": stored and entry.role == "user",
                "rewrite": entry.last,
                "older_version": len(entry.versions) > 1,
                "newer_version": len(entry.versions) > 1,
                "forget_message": stored,
            }
            return {command for command, is_possible in possible.items() if is_possible}
        case Recollected():
            return {"source", "unlearn"} if entry.mark else {"source", "wrong", "irrelevant"}
        case Cited() | More():
            return {"source"}
        case Learned():
            return {"unlearn", "keep_learned"} if entry.doubtful else {"unlearn"}
        case Retired():
            return {"unlearn"}
        case Tracked():
            return {"keep_learned" if entry.change.undone else "unlearn"}
        case Notice():
            return set()


def read_chat(session: Session, key: str, unfolded: frozenset[str] = frozenset()) -> Shown:
    """`unfolded` holds the ids of the replies whose memories are all listed."""
    chat = session.chats.shown(key, unfolded)
    is_journal = bool(chat.summary and chat.summary.day)
    entries: list[Entry] = []
    starts: list[int] = []
    learned: list[Entry] = []
    for shown in chat.messages:
        if shown.message.role == "user":  # What a message taught goes under the reply to it.
            entries += learned
            learned = _learned_from(shown)
        starts.append(len(entries))
        entries += [
            _said(shown, last=shown is chat.messages[-1] and not is_journal),
            *_drawn_on(shown, shown.message.id in unfolded),
        ]
    return Shown(
        summary=chat.summary,
        walled=chat.walled,
        incognito=chat.incognito,
        entries=entries + learned,
        starts=starts,
        draft=chat.draft,
        status=session.turns.status(key),
        to_review=chat.to_review,
        damage=chat.damage,
        awaiting_yes=chat.awaiting_yes,
        today=() if any(shown.message.role == "user" for shown in chat.messages) else session.planner.today(key),
    )


def _said(shown: ShownMessage, *, last: bool) -> Said:
    message = shown.message
    return Said(
        id=message.id,
        role=message.role,
        text=message.text,
        at=message.at,
        speaker=message.speaker,
        thinking=message.thinking,
        remark="stopped" if message.stopped else _cut_short(last) if message.cut_short else "",
        versions=shown.versions,
        last=last and (message.role == "user" or message.position > 0),
    )


def _cut_short(last: bool) -> str:
    return "cut at the length limit" + "; /continue writes more" * last


def _drawn_on(shown: ShownMessage, unfolded: bool) -> list[Entry]:
    reply = shown.message.id
    if shown.unresolved:
        return [More(f"{reply}-sources", reply, f"{shown.unresolved} recalled")]
    marks = {memory: "wrong" if wrong else "irrelevant" for memory, wrong in shown.marks.items()}
    entries: list[Entry] = [Cited(f"{reply}-{source.id}", source.label, source.text) for source in shown.sources]
    entries += (Recollected(f"{reply}-{m.id}", reply, m, marks.get(m.id, "")) for m in shown.memories)
    if (hidden := len(entries) - _SOURCES_SHOWN) > 1 and not unfolded:
        entries[_SOURCES_SHOWN:] = [More(f"{reply}-sources", reply, f"and {hidden} more")]
    return entries


def _learned_from(shown: ShownMessage) -> list[Entry]:
    message = shown.message.id
    entries: list[Entry] = [Learned(f"{message}-{f.id}", f.id, f.text, f.state == "review") for f in shown.learned]
    entries += (
        Retired(f"{message}-{c.old.id}-retired", c.old.id, c.old.text, c.how == "reports") for c in shown.retired
    )
    entries += (Tracked(f"{message}-{change.id}", change) for change in shown.tracked)
    return [*entries, Notice(f"{message}-secret", _SECRET)] if shown.has_secret else entries

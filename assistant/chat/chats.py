"""Chats and their messages: listing, adding, versions and drafts."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from datetime import datetime
from heapq import nlargest
from typing import Any

from msgspec.structs import replace

from assistant.chat.digests import Digests
from assistant.errors import BadInput, ModelError
from assistant.recall.danger_screen import DangerScreen
from assistant.records import Conversation, Draft, Message, NewMessage, Record, Title, TurnLog, aware, new_id
from assistant.text.display import spelled
from assistant.text.key_phrase import key_phrase
from assistant.text.limits import check_text
from assistant.text.secrets import find_secrets, mask
from assistant.text.sentences import shorten
from assistant.vault.access import RecordWriter, is_blank
from assistant.views.chats import ChatSummary

_TITLE_CHARACTERS = 48
_READ_FOR_A_TITLE = 500
_TITLES_READ_AT_ONCE = 24  # A listing must not wait for a whole import to be read.
_PHRASED_AT_ONCE = 200


class Chats:
    def __init__(self, store: RecordWriter, is_learning: Callable[[], bool]) -> None:
        self._store = store
        self._is_learning = is_learning
        self._screen = DangerScreen(store)
        self.digests = Digests(store)

    def listing(self) -> list[ChatSummary]:
        """Pinned chats first, then the most recent. An incognito chat is known only to the client that began it."""
        chats = (c for c in self._store.all(Conversation) if not self._store.is_unsaved(c.id))
        summaries = self._summaries([c for c in chats if self.digests.of(c.id).shown or not is_blank(self._store, c)])
        return sorted(summaries, key=lambda chat: (chat.pinned, chat.at), reverse=True)

    def summary(self, key: str) -> ChatSummary:
        return self._summaries([self.get(key)])[0]

    def last(self, project: str | None) -> str | None:
        """With None, in any project."""
        return next((key for _, key in self._newest_first(project)), None)

    def get(self, key: str) -> Conversation:
        return self._store.require(key, Conversation)

    def exists(self, key: str) -> bool:
        return self._store.get(key, Conversation) is not None

    def get_or_new(self, key: str | None, now: datetime) -> Conversation:
        """The chat with this key, or one that is not stored yet."""
        if key is None:
            return Conversation(at=now)
        if not isinstance(key, str) or not key:
            raise BadInput("A conversation's key must be a string that is not empty. Pass None to start a new one.")
        existing = self._store.get(key, Record)
        if existing is not None and not isinstance(existing, Conversation):
            raise BadInput("That key is the id of something other than a chat. Choose another.")
        return existing or Conversation(id=key, at=now)

    def start(self, project: str, *, incognito: bool) -> str:
        """The key of a new chat. An incognito one lives in memory only."""
        chat = Conversation(at=aware(None), project=project)
        if project or incognito:
            self._store.put(chat, unsaved=incognito)
        return chat.id

    def update(self, key: str, **changes: Any) -> None:
        """Set fields of a Conversation."""
        check_sampling(changes.get("temperature"), changes.get("max_tokens"), changes.get("top_p"))
        with self._store.lock:
            self._store.put(replace(self.get_or_new(key, aware(None)), **changes))

    def drop_if_blank(self, key: str) -> None:
        with self._store.lock:
            if (chat := self._store.get(key, Conversation)) and is_blank(self._store, chat):
                self._store.discard([key])

    def message(self, message_id: str) -> Message:
        return self._store.require(message_id, Message)

    def last_log(self, key: str) -> TurnLog | None:
        """Of the last reply that a model wrote."""
        logs = (log for m in reversed(self._store.messages(key)) for log in self._store.derived(m.id, TurnLog))
        return next((log for log in logs if log.prompt_tokens), None)

    def compose(self, new_messages: Iterable[NewMessage]) -> tuple[list[Conversation], list[Message]]:
        """Records for these messages at the ends of their chats, and for the chats that are new. Stores nothing."""
        new_chats: list[Conversation] = []
        messages: list[Message] = []
        last: dict[str, Message | None] = {}
        unnamed = new_id()
        for new in new_messages:
            _check(new)
            at = aware(new.at)
            chat = self.get_or_new(unnamed if new.conversation is None else new.conversation, at)
            if chat.id not in last:
                last[chat.id] = next(reversed(self._store.messages(chat.id)), None)
                if not self.exists(chat.id):
                    new_chats.append(chat)
            before = last[chat.id]
            last[chat.id] = message = Message(
                conversation=chat.id,
                text=new.text,
                role=new.role,
                at=at,
                speaker=new.speaker,
                position=before.position + 1 if before else 0,
                parent=before.id if before else None,
                learn=self._is_learning() if new.role == "user" else None,
            )
            messages.append(message)
        return new_chats, messages

    def versions_by_id(self, key: str) -> dict[str, list[Message]]:
        """For each message of a chat that has several versions, all of them, oldest first."""
        places: dict[tuple[str | None, int], list[Message]] = {}
        for message in sorted(self._store.derived(key, Message), key=lambda m: m.at):
            places.setdefault((message.parent, message.position), []).append(message)
        return {message.id: group for group in places.values() if len(group) > 1 for message in group}

    def choose(self, message_id: str) -> None:
        """Show this version, with the messages that followed it when it was last shown."""
        with self._store.lock:
            step: Message | None = self.message(message_id)
            if step is None or step.chosen:
                return
            if self.get(step.conversation).day:
                self._store.put(*self.making_way_for(step), replace(step, chosen=True))
                return
            following = _following(self._store.derived(step.conversation, Message))
            changes = self.set_aside(step)
            while step:
                changes.append(replace(step, chosen=True, returns_with_parent=False))
                step = following.get(step.id)
            self._store.put(*changes)

    def making_way_for(self, entry: Message) -> list[Message]:
        """The changes that put a version of a journal's entry in its place. The later entries stay."""
        everything = self._store.derived(entry.conversation, Message)
        old = [message for message in everything if message.position == entry.position and message.chosen]
        following = [message for message in everything if message.parent in {version.id for version in old}]
        return [*(replace(m, chosen=False) for m in old), *(replace(m, parent=entry.id) for m in following)]

    def set_aside(self, version: Message) -> list[Message]:
        """The changes that take the messages from this one's place onwards out of the chat."""
        shown = self._store.messages(version.conversation)
        return [
            replace(message, chosen=False, returns_with_parent=message.position > version.position)
            for message in shown
            if message.position >= version.position
        ]

    def draft(self, key: str) -> str:
        """Each computer may have left one."""
        drafts = sorted(self._store.derived(key, Draft), key=lambda draft: draft.id)
        return "\n".join(dict.fromkeys(draft.text for draft in drafts))

    def keep_draft(self, key: str, text: str, instead_of: str) -> None:
        """A draft other than `instead_of` is from another window, and stays. A chat that is left empty goes."""
        check_text(text)
        with self._store.lock:
            stored = self.draft(key)
            text = "\n".join(dict.fromkeys(t for t in (text, "" if stored == instead_of else stored) if t.strip()))
            if text != stored:
                chat = [] if self.exists(key) else [self.get_or_new(key, aware(None))]
                old = [draft.id for draft in self._store.derived(key, Draft)]
                self._store.discard(
                    old, put=[*chat, Draft(conversation=key, text=text, at=aware(None))] if text else []
                )
                if not (text or self.get(key).project or self.get(key).day):
                    self.drop_if_blank(key)

    def prompt_history(self, project: str, limit: int = 200) -> list[str]:
        """What the user sent, newest first. It is read from the messages, so erasing one erases it here."""
        sent: list[Message] = []
        for newest, key in self._newest_first(project):
            if len(sent) == limit and newest < sent[-1].at:
                break
            own = (m for m in self._store.derived(key, Message) if m.role == "user" and m.request != "forget")
            sent = nlargest(limit, (*sent, *own), key=lambda message: message.at)
        return list(dict.fromkeys(message.text for message in sent))

    def _newest_first(self, project: str | None) -> list[tuple[datetime, str]]:
        """The chats that have messages. The journal is left out."""
        chats = (chat for chat in self._store.all(Conversation) if project in (None, chat.project) and not chat.day)
        keys = (chat.id for chat in chats if not self._store.is_unsaved(chat.id))
        dated = [(newest, key) for key in keys if (newest := self.digests.of(key).newest_at)]
        return sorted(dated, key=lambda pair: pair[0], reverse=True)

    def _summaries(self, chats: Sequence[Conversation]) -> list[ChatSummary]:
        digests = [self.digests.of(chat.id) for chat in chats]
        names = [self._named_by(chat, digest.opening) for chat, digest in zip(chats, digests, strict=True)]
        unread = [name for name in names if isinstance(name, Message | Draft) and self._screen.known(name) is None]
        recent = {chat.id for chat in chats[-_PHRASED_AT_ONCE:]}
        with suppress(ModelError):  # Chats can be listed without the encoders.
            self._screen.read(unread[-_TITLES_READ_AT_ONCE:])
        return [
            ChatSummary(
                id=chat.id,
                title=self._title(name, digest.opening[0].at if digest.shown else chat.at, chat.id in recent),
                at=digest.last_at or chat.at,
                messages=digest.shown,
                pinned=chat.pinned,
                project=chat.project,
                archived=chat.archived,
                recalls=chat.recalls,
                day=chat.day,
            )
            for chat, digest, name in zip(chats, digests, names, strict=True)
        ]

    def _named_by(self, chat: Conversation, messages: Sequence[Message]) -> str | Message | Draft:
        """Its title or, until it has one, the words that stand in for it."""
        if chat.name:
            return _masked(chat.name)
        if chat.day:
            return f"Journal, {chat.day:%A} {spelled(chat.day)}"
        if not messages:
            return next(iter(self._store.derived(chat.id, Draft)), None) or "New chat"
        titles = (t.text for message in messages for t in self._store.derived(message.id, Title))
        return next(titles, None) or next((message for message in messages[:2] if message.role == "user"), messages[0])

    def _title(self, name: str | Message | Draft, begun: datetime, is_recent: bool) -> str:
        if isinstance(name, str):
            return name
        safe = self._screen.known(name) == ""
        if isinstance(name, Draft):
            return shorten(f"Draft: {_masked(name.text)}", _TITLE_CHARACTERS) if safe else "Draft"
        if not safe:
            return f"Chat of {begun.day} {begun:%B}"
        said = _masked(name.text, self._store.get(name.parent, Message))
        return (is_recent and key_phrase(said)) or shorten(said, _TITLE_CHARACTERS) or "New chat"


def _following(messages: Iterable[Message]) -> dict[str | None, Message]:
    """What comes after each message. Where no choice is recorded, as in an import, the branch written to last."""
    last_first = sorted(messages, key=lambda m: m.position, reverse=True)
    written_to = {message.id: message.at for message in last_first}
    for message in last_first:
        if message.parent is not None and message.parent in written_to:
            written_to[message.parent] = max(written_to[message.parent], written_to[message.id])
    return {m.parent: m for m in sorted(last_first, key=lambda m: (m.returns_with_parent, written_to[m.id]))}


def _masked(text: str, before: Message | None = None) -> str:
    start = text[:_READ_FOR_A_TITLE]
    return mask(start, find_secrets(start, [before.text[-_READ_FOR_A_TITLE:]] if before else []))


def check_sampling(temperature: float | None, max_tokens: int | None, top_p: float | None = None) -> None:
    if temperature is not None and not 0 <= temperature <= 2:
        raise BadInput("The temperature must be between 0 and 2.")
    if max_tokens is not None and max_tokens < 1:
        raise BadInput("The length of a reply must be at least 1 token.")
    if top_p is not None and not 0 < top_p <= 1:
        raise BadInput("Top-p must be above 0 and at most 1.")


def _check(new: NewMessage) -> None:
    if not isinstance(new, NewMessage):
        raise BadInput(f"Each message must be a NewMessage, not {type(new).__name__}.")
    check_text(new.text)
    check_text(new.speaker or "")
    if new.role not in ("user", "assistant"):
        raise BadInput('A message\'s role must be "user" or "assistant".')

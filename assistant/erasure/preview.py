"""An erasure, item by item, as the user is shown it."""

from collections.abc import Callable, Collection, Iterator, Sequence
from pathlib import Path

from assistant.erasure.plans import what_changes
from assistant.erasure.reach import Reach
from assistant.memory.reinstating import reinstated
from assistant.records import Conversation, Document, Draft, Entry, Fact, Message, Project, Record, Studied, aware
from assistant.text.display import counted, local, spelled
from assistant.vault.access import RecordReader
from assistant.views.erasure import Choice, ErasurePlan, Item, Key, Noun

Listed = Project | Conversation | Document | Fact | Message | Draft | Entry

_ORDER: list[type[Record]] = [Project, Conversation, Document, Fact, Message, Draft, Entry]


def copy_note(copy: Path) -> str:
    return (
        f"{copy} stays, with its own sealed copy of what it held. A restore, a repair or another computer left it. "
        "`fireside vault discard` destroys it."
    )


class Preview:
    def __init__(
        self, store: RecordReader, title_of: Callable[[str], str], copies: Callable[[], Sequence[Path]]
    ) -> None:
        self._store = store
        self._title_of = title_of
        self._copies = copies

    def plan(self, choice: Choice, reach: Reach, own_chats: Collection[str]) -> ErasurePlan:
        """What is in an incognito chat is listed only if that chat is among `own_chats`."""

        def is_shown(item: Item) -> bool:
            record = self._store.require(item.key[0], Record)
            return not self._store.is_unsaved(record.id) or getattr(record, "conversation", record.id) in own_chats

        items = [
            *sorted(self._reached(choice, reach), key=self._place),
            *sorted(self._left(choice, reach), key=self._place),
        ]
        return ErasurePlan(choice, list(filter(is_shown, items)), list(self._notes(reach)))

    def whole(self, record: Listed, *, goes: bool = True) -> Item:
        text = self._title_of(record.id) if isinstance(record, Conversation) else _words(record)
        return Item((record.id, ""), _noun(record), self._label(record), text, goes)

    def _reached(self, choice: Choice, reach: Reach) -> Iterator[Item]:
        gone = {record.id for record in reach.gone}
        yield from (self.whole(r, goes=r.id in gone) for r in reach.reached if isinstance(r, Listed) and _is_an_item(r))
        for key, sentences in reach.cuts.items():
            yield self._part(key, sentences, key not in choice.unticked, "")

    def _left(self, choice: Choice, reach: Reach) -> Iterator[Item]:
        reached = {record.id for record in reach.reached}
        for key, (word, sentences) in reach.echoes.mentions.items():
            if key[0] not in reached and key not in choice.ticked:
                record = self._store.require(key[0], Record)
                is_own = isinstance(record, Draft) or (isinstance(record, Message) and record.role == "user")
                why = f"your own words, with “{word}”" if is_own else f"it has “{word}” from elsewhere"
                yield self._part(key, sentences, False, why)

    def _part(self, key: Key, sentences: Sequence[str], goes: bool, why: str) -> Item:
        record = self._store.require(key[0], Record)
        assert isinstance(record, Listed)
        if isinstance(record, Conversation) and key[1] == "name":
            return Item(key, "title", f"Title of the chat of {spelled(local(record.at))}", record.name, goes, why)
        label, text = self._label(record), "\n".join(sentences)
        if not key[1]:
            return Item(
                key, _noun(record), label, f"{record.name}: {text}" if isinstance(record, Document) else text, goes, why
            )
        part = {"text": "part", "thinking": "thinking"}.get(key[1], "from its instructions")
        return Item(key, "passage", f"{label}, {part}", text, goes, why)

    def _label(self, record: Listed) -> str:
        if isinstance(record, Message):
            author = record.speaker or ("You" if record.role == "user" else "Fireside")
            return f"{author}, {spelled(local(record.at))}{'' if record.chosen else ', another version'}"
        if isinstance(record, Conversation):
            last = max((message.at for message in self._store.derived(record.id, Message)), default=record.at)
            return f"Chat of {spelled(local(last))}"
        return "On the agenda or a list" if isinstance(record, Entry) else _noun(record).capitalize()

    def _place(self, item: Item) -> tuple[int, float, int, Key]:
        record = self._store.require(item.key[0], Record)
        at = getattr(record, "at", None)
        return _ORDER.index(type(record)), at.timestamp() if at else 0, getattr(record, "position", 0), item.key

    def _notes(self, reach: Reach) -> Iterator[str]:
        for studied in (record for record in reach.gone if isinstance(record, Studied)):
            yield from (
                f"This fact goes with the version of a message that it came from: {f.text}" for f in studied.set_aside
            )
        for fact in reinstated(self._store, reach.gone, reach.rewritten):
            if isinstance(fact, Fact) and fact.valid_until is None:
                yield f"This holds again, as what ended it goes: {fact.text}"
        yield from what_changes(self._store, reach.gone, aware(None))
        for word, chats in sorted(reach.echoes.habitual.items()):
            yield f"“{word}” stays in {counted(chats, 'other chat')}, where you used it yourself. A search finds them."
        yield from map(copy_note, self._copies())


def _is_an_item(record: Listed) -> bool:
    """An entry that has a source goes or stays with it."""
    return not (isinstance(record, Entry) and record.sources)


def _noun(record: Listed) -> Noun:
    nouns: tuple[Noun, ...] = ("project", "chat", "document", "fact", "message", "draft", "plan")
    return nouns[_ORDER.index(type(record))]


def _words(record: Project | Document | Fact | Message | Draft | Entry) -> str:
    if isinstance(record, Entry):
        return record.words
    if isinstance(record, Project):
        return record.name
    return record.path if isinstance(record, Document) else record.text

"""How far an erasure reaches, and what is left of the records that it touches."""

from collections.abc import Iterable, Iterator, Sequence, Set
from dataclasses import dataclass, field

from msgspec.structs import replace

from assistant.erasure.echoes import Echoes, EchoSearch
from assistant.records import Document, Draft, Entry, Episode, Fact, Message, Outlined, Project, Record, Studied
from assistant.text.sentences import split_sentences
from assistant.vault.access import RecordEraser, RecordReader
from assistant.views.erasure import Choice, Key, Part

ERASED = "[erased]"


@dataclass
class Reach:
    roots: set[str]
    spared: set[str]
    gone: list[Record]
    rewritten: dict[str, Record]  # What stays, but less some words or a link.
    reached: list[Record] = field(default_factory=list)  # All that would go with nothing unticked.
    cuts: dict[Key, list[str]] = field(default_factory=dict)  # Likewise, the sentences.
    echoes: Echoes = field(default_factory=Echoes)


def plain_reach(store: RecordEraser, ids: Iterable[str], spared: Iterable[str] = ()) -> Reach:
    """These records and what was derived from them, and no more."""
    spared = set(spared)
    roots = set(ids) - spared
    gone, _ = store.cascade(roots, spared)
    gone_ids = {record.id for record in gone}
    rewritten = {record.id: record for record in _cut_loose(store, spared, gone_ids)}
    for message, parent in _reattached(store, gone):
        rewritten[message.id] = replace(rewritten.get(message.id, message), parent=parent)
    return Reach(roots, spared, gone, rewritten)


def reach_of(store: RecordEraser, choice: Choice) -> Reach:
    """With the words that a fact came from, other versions of a message, and whatever repeated either."""
    asked = [store.require(record_id, Record) for record_id in choice.ids]
    asked += [record for record_id, part in choice.ticked if not part and (record := store.get(record_id, Record))]
    roots = {record.id for record in asked}
    roots.update(i for record in asked if isinstance(record, Fact | Episode) for i in record.message_ids)
    roots.update(record.message_id for record in asked if isinstance(record, Entry) and record.message_id)
    sought = set(roots)
    for message in [message for root in roots if (message := store.get(root, Message))]:
        roots.update(_bound_to(store, message))
    echoes = EchoSearch(store, store.cascade(roots)[0], sought).run()
    cuts = {
        key: echoes.sentences.get(key, []) + found
        for key, (_, found) in echoes.mentions.items()
        if key[1] and key in choice.ticked
    }
    cuts = echoes.sentences | cuts
    roots |= echoes.whole | {key[0] for key, sentences in cuts.items() if is_all(store, key, sentences)}
    reached, _ = store.cascade(roots)

    spared = {record_id for record_id, part in choice.unticked if not part}
    holders = {getattr(store.get(record_id, Record), "conversation", None) or "" for record_id in spared} & roots
    roots |= {record.id for key in holders - spared for record in store.derived(key, Record)}
    # A chat that is spared would otherwise be left without its project's wall.
    kept_in = {getattr(store.get(record_id, Record), "project", "") for record_id in spared | holders}
    holders |= {project.id for project in store.all(Project) if project.name in kept_in and project.id in roots}
    reach = plain_reach(store, roots, spared | holders)
    reach.reached, reach.echoes = reached, echoes
    reach.cuts = {key: sentences for key, sentences in cuts.items() if key[0] not in roots}
    for key, sentences in reach.cuts.items():
        if key not in choice.unticked:
            _cut(store, reach, key, sentences)
    return reach


def _bound_to(store: RecordEraser, message: Message) -> Iterator[str]:
    """Its replies, imported ones too, and its other versions with all that nothing would lead to any more."""
    hidden = {message.id} if not message.chosen else set()
    for other in sorted(store.derived(message.conversation, Message), key=lambda m: m.position):
        is_version = (other.parent, other.position) == (message.parent, message.position)
        if (is_version and message.chosen and not other.chosen) or other.parent in hidden:
            hidden.add(other.id)
        elif _is_imported_reply(other, message):
            yield other.id
    yield from hidden


def _is_imported_reply(reply: Message, message: Message) -> bool:
    follows = (reply.parent, reply.position) == (message.id, message.position + 1)
    return follows and (message.role, reply.role) == ("user", "assistant") and not (reply.speaker or reply.answers)


def is_all(store: RecordReader, key: Key, sentences: Sequence[str]) -> bool:
    record = store.get(key[0], Record)
    return (
        key[1] == "text" and isinstance(record, Message | Draft) and set(split_sentences(record.text)) <= set(sentences)
    )


def cut(record: Record, part: Part, sentences: Iterable[str]) -> Record:
    text: str = "" if part == "name" else getattr(record, part)
    for sentence in sorted(set(sentences), key=len, reverse=True):
        text = text.replace(sentence, ERASED if isinstance(record, Message) else "")
    return replace(record, **{part: text.strip()})


def _cut(store: RecordEraser, reach: Reach, key: Key, sentences: Sequence[str]) -> None:
    record_id, part = key
    record = reach.rewritten.get(record_id) or store.require(record_id, Record)
    reach.rewritten[record_id] = cut(record, part, sentences)
    if isinstance(record, Message):  # It is erased and put back, so that all that was made from it is made afresh.
        if record.role == "user":
            reach.rewritten[record_id] = replace(reach.rewritten[record_id], planner="")
        reach.roots |= {record_id, *(outlined.id for outlined in store.derived(record.conversation, Outlined))}


def _cut_loose(store: RecordEraser, spared: Set[str], gone: Set[str]) -> Iterator[Record]:
    for record in (store.get(record_id, Record) for record_id in spared):
        if isinstance(record, Fact) and not gone.isdisjoint(record.sources):
            yield record.cut_loose(gone)
        elif isinstance(record, Message) and record.answers in gone:
            yield replace(record, answers=None)
        elif isinstance(record, Document) and record.message in gone:
            yield replace(record, message=None)
    for studied in store.all(Studied):
        if studied.id not in gone and any(not gone.isdisjoint(fact.sources) for fact in studied.set_aside):
            yield replace(studied, set_aside=tuple(filter(None, (fact.without(gone) for fact in studied.set_aside))))


def _reattached(store: RecordEraser, gone: Sequence[Record]) -> Iterator[tuple[Message, str | None]]:
    """Messages that followed an erased one now follow the one before it."""
    erased = {record.id: record for record in gone if isinstance(record, Message)}
    for key in {message.conversation for message in erased.values()} - {record.id for record in gone}:
        for message in store.derived(key, Message):
            parent = message.parent
            while parent in erased:
                parent = erased[parent].parent
            if message.id not in erased and parent != message.parent:
                yield message, parent

"""Finds where erased words were repeated: in replies and their thinking, in drafts, and in the names of chats."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence, Set
from dataclasses import dataclass, field

from assistant.erasure.originals import Original, Sieve, roots_of
from assistant.inference.classifiers.word_ranks import ranks
from assistant.records import (
    Conversation,
    Document,
    Draft,
    Entry,
    Episode,
    Fact,
    Message,
    Passage,
    Project,
    Record,
    Studied,
)
from assistant.text.sentences import split_sentences
from assistant.vault.access import RecordReader
from assistant.views.erasure import Key, Part

_PERSONAL = re.compile(r"\b(?:you|your|yours|user)\b", re.I)
_HABITUAL_FROM = 6  # Chats. A word that the user goes on having in so many gives nothing away.

_Hit = tuple[Message, set[str]]


@dataclass
class Echoes:
    whole: set[str] = field(default_factory=set)
    sentences: dict[Key, list[str]] = field(default_factory=dict)
    # What has one of the key words, but not from them as far as can be told: that word, and the sentences with it.
    mentions: dict[Key, tuple[str, list[str]]] = field(default_factory=dict)
    habitual: dict[str, int] = field(default_factory=dict)  # Key words, each with the number of chats that keep it.


@dataclass
class _Chat:
    """As it stands at one of its messages."""

    heard: set[Original] = field(default_factory=set)  # What its model may have had in its window.
    own: list[str] = field(default_factory=list)  # What the user said there, and that stays.


class EchoSearch:
    """A model can have a word from its chat, its memories or the profile. Without those, it takes more to be sure."""

    def __init__(self, store: RecordReader, gone: Sequence[Record], asked: Set[str]) -> None:
        self._store = store
        self._gone = {record.id: record for record in gone}
        self._ranks = ranks()
        self._behind: dict[str, set[Original]] = {}  # By the id under which a reply would have been given them.
        self._found = Echoes()
        self._chats: defaultdict[str, _Chat] = defaultdict(_Chat)
        for record in gone:
            self._behind[record.id] = set(self._originals_in(record))
        for record in gone:
            if isinstance(record, Episode):
                self._behind[record.id] = self._given(record.message_ids)
        saved = [record for record in gone if not store.is_unsaved(record.id)]
        self._said = self._given(record.id for record in saved if isinstance(record, Message))
        # Of a whole chat only the facts are sought everywhere, or half of what was ever asked would be.
        self._sought = self._given(
            r.id for r in saved if isinstance(r, Fact | Studied | Entry) or (isinstance(r, Message) and r.id in asked)
        )
        self._telling = {root for original in self._sought for root in original.telling}
        self._keys = {root: original.spellings[root] for original in self._sought for root in original.keys}
        self._rare = {
            root: original.spellings[root] for original in self._said - self._sought for root in original.rare
        }
        self._sieve = Sieve(self._telling | self._rare.keys())
        self._habitual: set[str] = set()

    def run(self) -> Echoes:
        messages = sorted(self._store.all(Message), key=lambda message: (message.at, message.position))
        staying = (message for message in messages if message.id not in self._gone)
        hits = [(message, roots) for message in staying if (roots := self._sieve(f"{message.text} {message.thinking}"))]
        self._drop_habitual([(message, roots) for message, roots in hits if not _is_reply(message)])
        near = {message.id for message, roots in hits if not roots.isdisjoint(self._keys)}
        for message in messages:
            self._follow(message, message.id in near)
        beside: list[Draft | Conversation | Project] = [*self._store.all(Draft), *self._store.all(Conversation)]
        for record in beside + self._store.all(Project):
            if record.id not in self._gone:
                self._search_beside_messages(record)
        for fact in self._store.all(Fact):
            if rest := None if fact.id in self._gone else fact.without(self._gone.keys()):
                self._note_mention((fact.id, ""), "\n".join(_wordings(rest)))
        for entry in self._store.all(Entry):
            if entry.id not in self._gone and not entry.sources:
                self._note_mention((entry.id, ""), entry.words)
        self._name_unexplained(hits)
        for passage in self._store.all(Passage):
            if passage.id not in self._gone:
                self._note_mention((passage.document, ""), passage.text)
        return self._found

    def _originals_in(self, record: Record) -> Iterator[Original]:
        if isinstance(record, Message) and not _is_reply(record) and record.request != "forget":
            yield Original(record.text, record.at, self._ranks)
        elif isinstance(record, Fact):
            at, in_profile = record.quotes[0].at, record.in_profile
            yield from (Original(text, at, self._ranks, in_profile=in_profile) for text in _wordings(record))
        elif isinstance(record, Entry) and not record.sources:
            yield Original(record.words, record.at, self._ranks)
        elif isinstance(record, Studied):
            yield from (original for fact in record.set_aside for original in self._originals_in(fact))
        elif isinstance(record, Passage) and (document := self._store.get(record.document, Document)):
            yield Original(record.text, document.at, self._ranks)

    def _given(self, ids: Iterable[str]) -> set[Original]:
        return {original for record_id in ids for original in self._behind.get(record_id, ())}

    def _may_hold(self, text: str) -> bool:
        return bool(self._keys) and not self._sieve(text).isdisjoint(self._keys)

    def _drop_habitual(self, said: Iterable[_Hit]) -> None:
        chats = _chats_by_root(said, self._telling)
        self._habitual = {root for root, keys in chats.items() if len(keys) >= _HABITUAL_FROM}
        self._found.habitual = {self._keys.pop(root): len(chats[root]) for root in self._habitual & self._keys.keys()}

    def _follow(self, message: Message, is_near: bool) -> None:
        chat, given = self._chats[message.conversation], self._given((*message.recalled, *message.cited))
        chat.heard |= given
        if message.id in self._gone:
            chat.heard |= self._behind[message.id]
            self._pass_on(message, chat.heard)
        elif not _is_reply(message):
            chat.own.append(message.text)
            if is_near:
                self._note_mention((message.id, ""), message.text)
        elif (
            self._shows_an_entry(message)
            or any(self._is_lost(passage) for passage in message.cited)
            or _repeats(message.text, given, chat)
        ):
            self._found.whole.add(message.id)
            self._pass_on(message, chat.heard)
        elif is_near or chat.heard:
            self._search_reply(message, chat)

    def _shows_an_entry(self, reply: Message) -> bool:
        """One of the planner's that goes. Its words may be too few to be known for an echo."""
        return any(isinstance(self._gone.get(record_id), Entry) for record_id in reply.recalled)

    def _is_lost(self, passage_id: str) -> bool:
        """Of an erased document's earlier version. We can't tell whether a reply repeated it."""
        return passage_id.partition(":")[0] in self._gone and not self._store.get(passage_id, Passage)

    def _pass_on(self, message: Message, originals: set[Original]) -> None:
        """A later reply may have recalled this one, or its episode."""
        for record in (message, *self._store.derived(message.id, Episode)) if _is_reply(message) else ():
            self._behind[record.id] = self._given([record.id]) | originals

    def _search_reply(self, reply: Message, chat: _Chat) -> None:
        memories = (self._store.get(i, Record) for i in (*reply.recalled, *reply.cited) if i not in self._gone)
        kept = (m.text for m in memories if isinstance(m, Fact | Message | Passage) and not self._behind.get(m.id))
        earlier = {original for original in self._sought if original.at <= reply.at}
        signs = {root for original in chat.heard for root in original.telling}
        signs |= {root for original in earlier if original.in_profile for root in original.keys}
        known = _among(chat.own, signs | self._telling) | _among(kept, signs | self._telling) | self._habitual
        for part, text in _written(reply).items():
            # What another assistant was shown is not on record.
            guessing = earlier if part == "thinking" or reply.answers is None else set()
            if self._note_echoes((reply.id, part), text, signs, known, earlier, guessing):
                chat.heard |= (echoed := {o for o in self._sought | chat.heard if o.telling & roots_of(text)})
                self._pass_on(reply, echoed)

    def _search_beside_messages(self, record: Draft | Conversation | Project) -> None:
        chat = self._chats[record.conversation if isinstance(record, Draft) else record.id]
        texts: dict[Part, tuple[str, set[Original]]]  # Each with the originals of which one telling word is enough.
        if isinstance(record, Draft):
            texts = {"text": (record.text, {o for o in self._said | self._sought if o.is_quoted_in(record.text)})}
        elif isinstance(record, Project):
            texts = {"instructions": (record.instructions, set())}
        else:
            texts = {"name": (record.name, chat.heard), "instructions": (record.instructions, set())}
        for part, (text, near) in texts.items():
            signs = {root for original in near for root in original.telling}
            if text and (signs or self._may_hold(text)):
                known = _among(chat.own, signs | self._telling) | self._habitual
                self._note_echoes((record.id, part), text, signs, known, self._sought)

    def _note_echoes(
        self,
        key: Key,
        text: str,
        signs: set[str],
        known: set[str],
        earlier: set[Original],
        guessing: Iterable[Original] = (),
    ) -> bool:
        """One of the `signs` is enough, unless it is `known` from words that stay."""
        echoes: list[str] = []
        others: list[str] = []
        for sentence in split_sentences(text):
            new = roots_of(sentence) - known
            is_echo = bool(new & signs) or any(
                (original in earlier and len(new & original.telling) > 1)
                or (original in guessing and _PERSONAL.search(sentence))
                or original.is_quoted_in(sentence)
                for original in self._sought
                if new & original.keys
            )
            (echoes if is_echo else others).append(sentence)
        if echoes:
            self._found.sentences[key] = echoes
        if not (echoes and key[1] == "name"):
            self._note_mention(key, "\n".join(others))
        return bool(echoes)

    def _name_unexplained(self, hits: Iterable[_Hit]) -> None:
        """Later replies with a rare word of the other erased messages, which no user said in their own chat."""
        since = min((original.at for original in self._said), default=None)
        replies = [(message, roots) for message, roots in hits if since and message.at >= since and _is_reply(message)]
        seldom = {
            root for root, keys in _chats_by_root(replies, self._rare.keys()).items() if len(keys) < _HABITUAL_FROM
        }
        for reply, roots in ((reply, roots & seldom) for reply, roots in replies if roots & seldom):
            unexplained = roots - _among(self._chats[reply.conversation].own, roots)
            for part, text in _written(reply).items():
                cut = self._found.sentences.get((reply.id, part), ())
                for sentence in (sentence for sentence in split_sentences(text) if sentence not in cut):
                    if found := roots_of(sentence) & unexplained:
                        _, listed = self._found.mentions.setdefault((reply.id, part), (self._rare[min(found)], []))
                        listed += [sentence] * (sentence not in listed)

    def _note_mention(self, key: Key, text: str) -> None:
        if key in self._found.mentions or not self._may_hold(text):
            return
        keys = self._keys
        if found := {
            sentence: hits for sentence in split_sentences(text) if (hits := roots_of(sentence) & keys.keys())
        }:
            self._found.mentions[key] = keys[min(next(iter(found.values())))], list(found)


def _written(reply: Message) -> dict[Part, str]:
    return {"text": reply.text, "thinking": reply.thinking}


def _is_reply(message: Message) -> bool:
    return message.role == "assistant" and not message.speaker


def _wordings(fact: Fact) -> list[str]:
    return list(dict.fromkeys(filter(None, (fact.edited, fact.reworded, *(quote.text for quote in fact.quotes)))))


def _among(texts: Iterable[str], wanted: Set[str]) -> set[str]:
    return Sieve(wanted)("\n".join(texts))


def _chats_by_root(hits: Iterable[_Hit], wanted: Set[str]) -> dict[str, set[str]]:
    chats: defaultdict[str, set[str]] = defaultdict(set)
    for message, roots in hits:
        for root in roots & wanted:
            chats[root].add(message.conversation)
    return chats


def _repeats(reply: str, given: set[Original], chat: _Chat) -> bool:
    """Said of the user, even the question's own words confirm what it asked."""
    said = roots_of(reply) if given else set()
    if said and not _PERSONAL.search(reply):
        said -= roots_of("".join(chat.own[-1:]))
    return any(len(said & o.spellings.keys()) >= min(2, max(1, len(o.spellings) / 3)) for o in given)

"""Chooses the passages of documents that a message needs: often none."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import islice

from assistant.inference.encoders import Encoder
from assistant.recall.document_index import DocumentIndex, with_heading
from assistant.recall.document_ranking import Ranker
from assistant.recall.vectors import pack
from assistant.recall.walls import Sight
from assistant.records import Conversation, Document, Embedding, Message, Passage
from assistant.text.words import content_words, fold
from assistant.vault.access import RecordWriter
from assistant.views.memories import Source

_MOST_RELEVANT = 3
_EMBEDDED_AT_ONCE = 32
_EMBEDDED_A_STEP = 4
_STORED_AT_ONCE = 256
_FEWEST_LETTERS_OF_A_NAME = 4
_ASKS_FOR_THE_WHOLE = re.compile(
    r"\b(?:summar[iy]\w*|overview|gist|tl;?dr|recap|outline|(?:main|key) (?:points|ideas|takeaways))\b"
    r"|\bwhat(?:'s| is| are)\b.*\babout\W*$"
)
_FOLLOWS_UP = re.compile(
    r"^(?=.{,100}$)(?:(?:and|but|what about|how about)\b|why\W*$|.*\b(?:it|that|they|them|those)\b.*\?)"
)
_ENDS_POINTING = re.compile(r"\b(?:this|these)\W*$")
_POINTS_AT_A_FILE = re.compile(rf"\b(?:file|doc|document|pdf|attach\w+)s?\b|{_ENDS_POINTING.pattern}")


class DocumentRecall:
    def __init__(self, store: RecordWriter, encoder: Encoder) -> None:
        self._store = store
        self._encoder = encoder
        self._index = DocumentIndex(store, encoder.name)
        self._ranker = Ranker(store, self._index, encoder)

    def choose(
        self, text: str, key: str | None, room: int, before: int | None = None, *, rivals: Sequence[str] = ()
    ) -> tuple[Source, ...]:
        """Those most needed first, in `room` characters. With `before`, the message is stored at that position.

        A document is favoured if the message names it, or else if it is attached to the chat. A passage of any
        other must answer the message better than the `rivals` do, which are memories.
        """
        sight = replace(Sight.of(self._store, self._store.get(key, Conversation)), chat=key)
        documents = [document for document in self._store.all(Document) if sight.sees(document)]
        if not documents or not text.strip():
            return ()
        said = fold(text)
        wants_whole = bool(_ASKS_FOR_THE_WHOLE.search(said))
        named = [document for document in documents if _is_named(document, said, loosely=wants_whole)]
        attached = sorted((d for d in documents if d.conversation), key=lambda d: d.at, reverse=True)
        favoured = named or attached
        relevant = self._ranker.rank(text, named or documents, favoured, rivals)
        earlier = [m for m in self._store.messages(key or "") if before is None or m.position < before]
        if not relevant and _FOLLOWS_UP.search(said):
            relevant = self._following_up(text, earlier, documents, rivals)
        if wants_whole and named and _only_names(said, named):
            relevant = []  # Whichever passage has those words is no better than another.
        relevant = relevant[:_MOST_RELEVANT]
        # A file that was attached since the last reply is what this message is about, whatever its words.
        fresh = [] if named else [document for document in attached if not _cites(earlier, document)]
        passages = self._in_order(fresh or favoured)
        whole = [passage for one in passages for passage in one]
        if sum(len(passage.text) for passage in whole) <= room:
            chosen = [*relevant, *whole]
        elif wants_whole or (not relevant and (fresh or named or _POINTS_AT_A_FILE.search(said))):
            chosen = [*relevant[:1], *_spread(passages)]
        else:
            chosen = relevant
        return self.resolve(passage.id for passage in _fitting(chosen, room))

    def is_pointed_at(self, text: str, key: str) -> bool:
        """As by "What is this?" in a chat with an attached file."""
        return bool(self._store.derived(key, Document)) and _ENDS_POINTING.search(fold(text)) is not None

    def resolve(self, passage_ids: Iterable[str]) -> tuple[Source, ...]:
        passages = (self._store.get(passage_id, Passage) for passage_id in passage_ids)
        return tuple(
            Source(
                passage.id, document.id, document.name, passage.place or passage.heading, passage.text, passage.position
            )
            for passage in passages
            if passage and (document := self._store.get(passage.document, Document))
        )

    def embedding(self, document_id: str) -> Iterator[float]:
        """Embed a document's new passages, yielding the share that is done."""
        with self._store.lock:
            waiting = [passage for passage in self._index.unembedded.values() if passage.document == document_id]
        made: list[Embedding] = []
        for start in range(0, len(waiting), _EMBEDDED_AT_ONCE):
            yield start / len(waiting)
            made += self._embeddings(waiting[start : start + _EMBEDDED_AT_ONCE])
            if len(made) >= _STORED_AT_ONCE or start + _EMBEDDED_AT_ONCE >= len(waiting):
                self._keep(made)
                made = []

    def step(self) -> bool:
        """Do a little of what an import, an interruption or a change of encoder left. Keywords serve meanwhile."""
        with self._store.lock:
            waiting = list(islice(self._index.unembedded.values(), _EMBEDDED_A_STEP))
        if waiting:
            self._keep(self._embeddings(waiting))
        return bool(waiting)

    def close(self) -> None:
        self._index.close()

    def _embeddings(self, passages: Sequence[Passage]) -> list[Embedding]:
        vectors = self._encoder.encode([with_heading(passage) for passage in passages])
        return [
            Embedding(of=passage.id, encoder=self._index.label, vectors=pack(vector[None]))
            for passage, vector in zip(passages, vectors, strict=True)
        ]

    def _keep(self, embeddings: Sequence[Embedding]) -> None:
        with self._store.lock:
            fresh = [embedding for embedding in embeddings if embedding.of in self._index.unembedded]
            stale = [old.id for embedding in fresh for old in self._store.derived(embedding.of, Embedding)]
            self._store.discard(stale, put=fresh)

    def _following_up(
        self, text: str, earlier: Sequence[Message], documents: Sequence[Document], rivals: Sequence[str]
    ) -> list[Passage]:
        """A message like "And if it's late?" is read with those before it, in the documents just drawn on."""
        cited = [document for document in documents if _cites(earlier[-1:], document)]
        asked = [message.text for message in earlier[-4:] if message.role == "user"]
        return self._ranker.rank(" ".join([*asked, text]), cited, (), rivals)

    def _in_order(self, documents: Iterable[Document]) -> list[list[Passage]]:
        return [sorted(self._store.derived(d.id, Passage), key=lambda passage: passage.position) for d in documents]


def _cites(messages: Iterable[Message], document: Document) -> bool:
    return any(cited.startswith(f"{document.id}:") for message in messages for cited in message.cited)


def _is_named(document: Document, said: str, *, loosely: bool) -> bool:
    """By its whole name, or as in "summarise my lease" for Lease 2024.pdf."""
    name = fold(document.name)
    stem, dot, _ = name.rpartition(".")
    if dot and name in said and re.search(rf"(?<![\w.-]){re.escape(name)}(?!\w)", said):
        return True
    telling = {word for word in content_words(stem or name) if word.isalpha()} if loosely else set()
    return sum(map(len, telling)) >= _FEWEST_LETTERS_OF_A_NAME and telling <= set(content_words(said))


def _only_names(said: str, documents: Sequence[Document]) -> bool:
    names = {word for document in documents for word in content_words(document.name)}
    return set(content_words(_ASKS_FOR_THE_WHOLE.sub(" ", said))) <= names


def _spread(documents: Sequence[Sequence[Passage]]) -> Iterator[Passage]:
    """Each document's opening, and then passages from ever finer divisions of it: a half, quarters, eighths."""
    yield from (passage for number in (0, 1) for passages in documents for passage in passages[number : number + 1])
    for parts in (2, 4, 8, 16, 32, 64):
        for numerator in range(1, parts, 2):
            yield from (passages[len(passages) * numerator // parts] for passages in documents if passages)


def _fitting(passages: Iterable[Passage], room: int) -> list[Passage]:
    """The same words in two files count once."""
    kept: dict[str, Passage] = {}
    for passage in passages:
        if passage.text not in kept:
            if (room := room - len(passage.text)) < 0 and kept:
                break
            kept[passage.text] = passage
    return list(kept.values())

"""Chooses the passages of documents that a message needs: often none."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import timedelta

from assistant.inference.encoders import Encoder
from assistant.recall.document_index import DocumentIndex
from assistant.recall.document_ranking import Ranker, Ranking
from assistant.recall.document_requests import (
    ASKS_FOR_THE_WHOLE,
    ENDS_POINTING,
    IS_A_QUESTION,
    IS_OPEN_ENDED,
    SPEAKS_OF_A_FILE,
    is_named,
    words_of_the_name,
)
from assistant.recall.query import Query
from assistant.recall.walls import Sight
from assistant.records import Conversation, Document, Message, Passage
from assistant.text.words import content_words, fold
from assistant.vault.access import RecordWriter
from assistant.views.memories import Source

_MOST_RELEVANT, _ROOM_FOR_THEM = 5, 2500
# The odds that a message concerns the documents.
_GIVEN_FROM, _ASKED_FROM, _SURELY_ASKED_FROM = 0.2, 0.5, 0.8
_CLOSE_FROM, _ANSWERED_FROM = 0.08, 0.45  # That the likeliest sentence answers it.
_LONGEST_FOR_DAILY_NOTES = timedelta(days=8)
_LEAST_SHARE = 0.015
_EMBEDDED_FOR_A_TURN = 96  # Passages of an attachment. Keywords find the rest until idle time embeds them.
_ONLY_SHAPES_A_SUMMARY = set(
    content_words(
        "please pls give write make tell need want whole entire brief briefly short quick long detailed few one two "
        "three five sentence sentences paragraph bullet bullets points words file document doc pdf text attachment "
        "attached pasted following below above thanks"
    )
)


@dataclass(frozen=True)
class Quotation:
    source: Source
    text: str


@dataclass(frozen=True)
class Findings:
    """What the documents hold for a message."""

    searched: bool = False  # The chat can see any.
    sources: tuple[Source, ...] = ()  # Those most needed first.
    quotations: tuple[Quotation, ...] = ()  # From those, the likeliest answer first.
    answered: float = 0  # The odds that the first of them answers the message.
    is_asked: bool = False  # The message wants a fact from the documents.
    is_surely_asked: bool = False
    is_a_question: bool = False  # By its form.
    is_meant: bool = False  # It names a file or speaks of one, or comes with one.
    to_summarise: tuple[Source, ...] = ()  # All the passages, if it wants a summary of more than a prompt holds.

    @property
    def answer(self) -> Quotation | None:
        return self.quotations[0] if self.quotations and self.answered > _ANSWERED_FROM else None

    @property
    def closest(self) -> list[Quotation]:
        """The best of each of the two likeliest passages, if either may answer."""
        best = {quotation.source: quotation for quotation in reversed(self.quotations)}
        return sorted(best.values(), key=self.quotations.index)[:2] if self.answered > _CLOSE_FROM else []


class DocumentRecall:
    def __init__(self, store: RecordWriter, encoder: Encoder) -> None:
        self._store = store
        self._index = DocumentIndex(store, encoder)
        self.ranker = Ranker(store, self._index)
        self.embedding, self.step, self.close = self._index.embedding, self._index.step, self._index.close

    def find(
        self, text: str, key: str | None, room: int, earlier: Sequence[Message], understand: Callable[[], Query]
    ) -> Findings:
        """In `room` characters. A document is favoured if the message names it, or else if it is attached."""
        sight = replace(Sight.of(self._store, self._store.get(key, Conversation)), chat=key)
        documents = [document for document in self._store.all(Document) if sight.sees(document)]
        if not documents or not text.strip():
            return Findings()
        query = understand()
        said = fold(text if query.topic else query.text)
        wants_whole = bool(ASKS_FOR_THE_WHOLE.search(said))
        named = [document for document in documents if is_named(fold(document.name), said, loosely=wants_whole)]
        attached = sorted((d for d in documents if d.conversation), key=lambda d: d.at, reverse=True)
        # A file that was attached since the last reply is what this message is about, whatever its words.
        fresh = [] if named else [document for document in attached if not _cites(earlier, document)]
        list(self.embedding(*(document.id for document in fresh), most=_EMBEDDED_FOR_A_TURN))
        favoured = named or fresh or _of_the_days_asked_about(query, documents) or attached
        ranking = self.ranker.rank(query, named or documents, favoured)
        is_a_question = bool(IS_A_QUESTION.search(said))
        relevant = _relevant(ranking) if ranking.concern > (_GIVEN_FROM if is_a_question else _ASKED_FROM) else []
        is_meant = bool(named or fresh or SPEAKS_OF_A_FILE.search(said))
        if wants_whole and is_meant and not favoured:  # As in "summarise my lease", for Tenancy.pdf.
            favoured = [document for document in documents if relevant and document.id == relevant[0].document]
        passages = [sorted(self._store.derived(d.id, Passage), key=lambda p: p.position) for d in favoured]
        whole = [passage for own in passages for passage in own]
        if sum(len(passage.text) for passage in whole) <= room:
            chosen = [*relevant, *whole]
        elif wants_whole and _is_of_all(said, favoured, ranking, is_meant=is_meant):
            return Findings(searched=True, is_meant=True, to_summarise=self._sources(whole))
        else:
            chosen = relevant or list(_spread(passages) if is_meant else ())
        sources = {source.id: source for source in self._sources(_fitting(chosen, room))}
        quoted = (one for one in ranking.candidates if one.passage.id in sources)
        is_free = wants_whole or query.for_others or query.foreign or IS_OPEN_ENDED.search(said)
        is_asked = ranking.concern > _SURELY_ASKED_FROM or (
            is_a_question and (ranking.concern > _ASKED_FROM or ranking.answered > _ASKED_FROM / 2)
        )
        return Findings(
            searched=True,
            sources=tuple(sources.values()),
            quotations=tuple(Quotation(sources[one.passage.id], one.quotation) for one in quoted),
            answered=ranking.answered,
            is_asked=bool(sources) and is_asked and not is_free,
            is_a_question=is_a_question,
            is_meant=is_meant,
            is_surely_asked=ranking.concern > _SURELY_ASKED_FROM,
        )

    def is_pointed_at(self, text: str, key: str) -> bool:
        """As by "What is this?" in a chat with an attached file."""
        return bool(self._store.derived(key, Document)) and ENDS_POINTING.search(fold(text)) is not None

    def resolve(self, passage_ids: Iterable[str]) -> tuple[Source, ...]:
        return self._sources(filter(None, (self._store.get(passage_id, Passage) for passage_id in passage_ids)))

    def _sources(self, passages: Iterable[Passage]) -> tuple[Source, ...]:
        return tuple(
            Source(p.id, document.id, document.name, p.place or p.heading, p.text, p.position)
            for p in passages
            if (document := self._store.get(p.document, Document))
        )


def _of_the_days_asked_about(query: Query, documents: Sequence[Document]) -> list[Document]:
    """The daily notes for "What did I do last Tuesday?", which share no word with it."""
    if not (period := query.period) or period.end - period.start > _LONGEST_FOR_DAILY_NOTES or query.reminding < 0.5:
        return []
    first, last = period.start.date(), (period.end - timedelta.resolution).date()
    return [document for document in documents if document.day and first <= document.day <= last]


def _relevant(ranking: Ranking) -> list[Passage]:
    shares: defaultdict[Passage, float] = defaultdict(float)
    for candidate, share in zip(ranking.candidates, ranking.shares, strict=True):
        shares[candidate.passage] += share
    likely = sorted((passage for passage in shares if shares[passage] > _LEAST_SHARE), key=lambda p: -shares[p])
    return _fitting(likely[:_MOST_RELEVANT], _ROOM_FOR_THEM)


def _is_of_all(said: str, documents: Sequence[Document], ranking: Ranking, *, is_meant: bool) -> bool:
    """A summary of what they say on one subject, or of something else, needs no reading of the whole."""
    subject = set(content_words(SPEAKS_OF_A_FILE.sub(" ", ASKS_FOR_THE_WHOLE.sub(" ", said))))
    subject -= _ONLY_SHAPES_A_SUMMARY.union(*map(words_of_the_name, documents))
    found = {word for candidate in ranking.candidates for word in content_words(candidate.sentence)}
    return not (subject := set(filter(str.isalpha, subject))) or (is_meant and subject.isdisjoint(found))


def _cites(messages: Iterable[Message], document: Document) -> bool:
    return any(cited.startswith(document.id) for message in messages for cited in message.cited)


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

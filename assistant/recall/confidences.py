"""Which stored words another app must never have. In doubt, they are withheld."""

from collections.abc import Iterator, Sequence
from itertools import islice

from assistant.inference.classifiers.confidences import CONFIDENCE_FROM, IN_DOUBT_FROM, confidence_odds
from assistant.inference.encoders import Floats
from assistant.recall.danger_screen import is_unread
from assistant.recall.index import Index, Indexed
from assistant.recall.passages import LONG
from assistant.recall.silence import Silence
from assistant.records import Conversation, Fact, Feedback, Message, Record, Studied, Token, TokenUse, studied_id
from assistant.text.secrets import MASK, find_secrets, mask
from assistant.text.words import content_words, stems
from assistant.vault.access import RecordReader, facts_behind, facts_from

_LONGEST = 3900  # Characters. The middle of a longer message is not read for danger.
_TURNS_BEFORE = 6  # Messages, of either side.
_RARE_UP_TO = 12  # Records that hold a word.


class Confidences:
    """Call it under the store's lock. It runs no encoder, and keeps its verdicts until anything changes."""

    def __init__(self, store: RecordReader, index: Index, silence: Silence) -> None:
        self._store = store
        self._index = index
        self._silence = silence
        self._verdicts: dict[str, bool] = {}
        self._secrets: dict[str, list[str]] = {}
        self._values: dict[str, list[set[str]]] | None = None
        store.subscribe(self._follow)

    def withholds(self, record: Indexed) -> bool:
        """Replies and summaries always are, as they may repeat anything."""
        if not len(vectors := self._vectors(record)):
            return True
        if record.id not in self._verdicts:
            if isinstance(record, Fact):
                is_fit = self._is_a_fit_fact(record)
            else:
                is_fit = isinstance(record, Message) and self._is_a_fit_message(record)
            is_fit = is_fit and (self._is_understood(record) or self._odds(record) < IN_DOUBT_FROM)
            self._verdicts[record.id] = not is_fit or self._silence.covers(record) or self.tells(record.text, vectors)
        return self._verdicts[record.id]

    def tells(self, text: str, vectors: Floats) -> bool:
        """Whether these words seem a confidence, or repeat one, a muted fact or a secret."""
        return confidence_odds(text, vectors) >= CONFIDENCE_FROM or self._repeats(text) or self._holds_a_secret(text)

    def clear(self) -> None:
        self._verdicts, self._secrets, self._values = {}, {}, None

    def _is_understood(self, record: Indexed) -> bool:
        """Learning could tell what it is about, and so has had its own chance to call it a confidence."""
        facts = facts_behind(self._store, record.id)
        return any(fact.status == "kept" and (fact.attribute or fact.was_asked_for) for fact in facts)

    def _is_a_fit_message(self, message: Message) -> bool:
        studied = self._store.get(studied_id(message.id), Studied)
        chat = self._store.get(message.conversation, Conversation)
        if message.role != "user" or not (studied and chat and chat.teaches) or studied.ignored:
            return False
        if any(not feedback.kept for feedback in self._store.derived(message.id, Feedback)):
            return False  # The user rejected its fact, by which it may have been known for a confidence.
        if len(message.text) > _LONGEST or is_unread(self._store, message) or self._follows_a_confidence(message):
            return False
        return not any(
            _is_closed(fact) or (fact.status == "kept" and self.withholds(fact))
            for fact in facts_from(self._store, message.id)
        ) and not self._secrets_of(message)

    def _is_a_fit_fact(self, fact: Fact) -> bool:
        """It may outlive its message's being withheld, unless it shares words with a confidence there."""
        if _is_closed(fact) or is_unread(self._store, fact) or self._quotes_a_knowing_reply(fact):
            return False
        for message in filter(None, (self._store.get(source, Message) for source in fact.sources)):
            chat = self._store.get(message.conversation, Conversation)
            if not chat or is_unread(self._store, message) or not (chat.teaches or fact.was_asked_for):
                return False
            beside = (other for other in facts_from(self._store, message.id) if _is_closed(other))
            if any(quote.text in fact.text or fact.quotes[0].text in quote.text for f in beside for quote in f.quotes):
                return False
            if self._is_delicate(message) and self._odds(fact) >= IN_DOUBT_FROM:
                return False
            if self._follows_a_confidence(message, fact):
                return False
        return True

    def _quotes_a_knowing_reply(self, fact: Fact) -> bool:
        """A short answer is kept with our question, which may have drawn on a document, a memory or the profile."""
        reply = self._store.get(fact.context.message_id, Message) if fact.context else None
        if not (fact.context and reply and reply.role == "assistant"):
            return False
        beyond = (other for other in self._store.all(Fact) if other.in_profile and other.project != fact.project)
        asked = stems(fact.context.text)
        return bool(reply.recalled or reply.cited) or any(asked & stems(other.value or other.text) for other in beyond)

    def _follows_a_confidence(self, message: Message, part: Fact | None = None) -> bool:
        """A bare "on Tuesday, at St Luke's" may go on with one, so only a clearly harmless fact passes."""
        before = list(self._before(message))
        brought_up = (fact for reply in before[:1] for i in reply.recalled for fact in facts_behind(self._store, i))
        if any(other.danger for other in before) or any(map(_is_closed, brought_up)):
            return True
        is_in_doubt = part is None or self._odds(part) >= IN_DOUBT_FROM
        return is_in_doubt and any(self._is_delicate(other) for other in before if other.role == "user")

    def _is_delicate(self, message: Message) -> bool:
        return any(map(_is_closed, facts_from(self._store, message.id))) or self._odds(message) >= CONFIDENCE_FROM

    def _odds(self, record: Indexed) -> float:
        return confidence_odds(record.text[:_LONGEST], vectors) if len(vectors := self._vectors(record)) else 1

    def _vectors(self, record: Indexed) -> Floats:
        """An incognito chat is in no index, so it has none."""
        return self._index.vectors_of(self._index.rows.get(record.id, 0))

    def _repeats(self, text: str) -> bool:
        if self._values is None:
            self._values = {}
            for fact in filter(_is_closed, self._store.all(Fact)):
                name = fact.names.name if fact.muted and fact.names else ""  # To mute who someone is mutes them.
                for value in filter(None, (stems(fact.value) or stems(fact.text), stems(name))):
                    self._values.setdefault(min(value), []).append(value)
        said = stems(text)
        return any(value <= said for word in said for value in self._values.get(word, ()))

    def _holds_a_secret(self, text: str) -> bool:
        """One may have been called a secret only elsewhere, which its rare words lead to."""
        found = (self._index.keywords.with_any([word]) for word in set(content_words(text)))
        rows = {int(row) for own in found if len(own) <= _RARE_UP_TO for row in own}
        elsewhere = [secret for row in rows if (r := self._index.records[row]) for secret in self._secrets_of(r)]
        return MASK in mask(text, [*find_secrets(text), *elsewhere])

    def _secrets_of(self, record: Indexed) -> list[str]:
        if record.id not in self._secrets:
            before = list(islice(self._before(record), 2)) if isinstance(record, Message) else []
            self._secrets[record.id] = find_secrets(record.text[:LONG], [m.text[-LONG:] for m in reversed(before)])
        return self._secrets[record.id]

    def _before(self, message: Message) -> Iterator[Message]:
        """The nearest first."""
        row = self._index.rows.get(message.id, 0)
        for _ in range(_TURNS_BEFORE):
            row = int(self._index["previous"][row])
            if isinstance(earlier := self._index.records[row], Message):
                yield earlier

    def _follow(self, put: Sequence[Record], removed: Sequence[Record]) -> None:
        if not all(isinstance(record, Token | TokenUse) for record in (*put, *removed)):
            self.clear()


def _is_closed(fact: Fact) -> bool:
    return fact.delicate or fact.muted or fact.kind == "health"

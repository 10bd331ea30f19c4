"""Finds single messages, best first."""

from datetime import datetime

import numpy as np

from assistant.inference.encoders import Encoder, Floats, Reranker
from assistant.recall import ranking
from assistant.recall.date_order import DateOrders
from assistant.recall.index import Index, Kind
from assistant.recall.passages import LONG
from assistant.recall.presenter import Presenter
from assistant.recall.query import Query, clipped, understand
from assistant.records import Message
from assistant.text.language import in_other_script
from assistant.text.words import words
from assistant.vault.access import RecordReader
from assistant.views.memories import Hit

_RERANKED = 30
_LEAD_IN_CHARACTERS = 100
_MOST_TYPED_WORDS = 32


class Searcher:
    def __init__(
        self, store: RecordReader, index: Index, presenter: Presenter, encoder: Encoder, orders: DateOrders
    ) -> None:
        self._store = store
        self._index = index
        self._presenter = presenter
        self._encoder = encoder
        self._orders = orders

    def search(self, text: str, k: int, now: datetime) -> list[Hit]:
        messages, features = self.candidates(text, max(k, ranking.SHORTLIST), now)
        scores = ranking.weighed(features)
        return [_hit(messages[n], float(scores[n])) for n in np.argsort(-scores, kind="stable")[:k]]

    def candidates(self, text: str, count: int, now: datetime) -> tuple[list[Message], dict[str, Floats]]:
        """The shortlist, and all that is known for and against each of its messages."""
        query = understand(
            text, self._encoder.encode([clipped(text)])[0], now, list(self._index.speakers), self._orders.usual()
        )
        with self._store.lock:
            allowed = self._index.visible(Kind.MESSAGE, None)
            best = ranking.shortlist(self._index, query, ranking.gather(self._index, query), allowed, count)
            messages = [m for row in best.rows if isinstance(m := self._index.records[row], Message)]
            texts = [self._for_reranker(message, query) for message in messages[:_RERANKED]]
        opinions = np.zeros(len(messages), np.float32)
        if not in_other_script(text):  # The cross-encoder reads English only.
            # Counted from its lowest score, so that the messages it never saw stay below the rest.
            opinions[: len(texts)] = Reranker().scores(query.text, texts) - Reranker.LOWEST
        return messages, {**best.features, "reranker": opinions}

    def find(self, typed: str, limit: int) -> list[Hit]:
        """The newest messages that hold every typed word. With no space after it, the last may be a word's start."""
        with self._store.lock:
            parts = words(typed)[:_MOST_TYPED_WORDS]
            rows = (
                self._index.keywords.with_all(parts, unfinished=not typed[-1].isspace())
                if parts
                else np.zeros(0, np.intp)
            )
            rows = rows[self._index["kind"][rows] == Kind.MESSAGE]
            newest = rows[np.argsort(-self._index["at"][rows])[:limit]]
            return [_hit(m, 1) for row in newest if isinstance(m := self._index.records[row], Message)]

    def _for_reranker(self, message: Message, query: Query) -> str:
        """An answer often makes sense only after the end of the question before it."""
        previous = self._index.records[int(self._index["previous"][self._index.rows[message.id]])]
        asked = previous and "?" in previous.text[-LONG:]
        lead_in = previous.text[-_LEAD_IN_CHARACTERS:].split(" ", 1)[-1] + " " if previous and asked else ""
        speaker = f"{message.speaker}: " if message.speaker else ""
        return f"{lead_in}{speaker}{self._presenter.excerpt(message, query.vector, query.words)}"


def _hit(message: Message, score: float) -> Hit:
    return Hit(message.id, message.text, score, message.conversation, message.role, message.at)

"""From messages to stored facts."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import datetime, timedelta

from msgspec.structs import replace

from assistant.errors import Cancelled
from assistant.inference.encoders import Floats
from assistant.inference.protocol import Stopped
from assistant.memory.backlog import studied_record
from assistant.memory.changes import News, Revision
from assistant.memory.danger import set_apart
from assistant.memory.extraction import KEPT_FROM, REVIEWED_FROM, Extractor, OwnWords, lead_up
from assistant.memory.feedback import UserFeedback
from assistant.memory.neighbours import Neighbours
from assistant.memory.standing_facts import StandingFacts
from assistant.memory.words import masked, stems
from assistant.recall.danger_screen import DangerScreen
from assistant.recall.recall import Recall
from assistant.records import Conversation, Fact, Message, Quote, Studied, studied_id
from assistant.text.secrets import MASK
from assistant.text.sentences import shorten, split_sentences
from assistant.vault.access import RecordEraser

_READ_AS_ONE = 260  # Characters. A message up to this long is compared whole with older facts.
_MAY_BE_NEWS_FROM = 0.03
_GAME_LASTS = timedelta(hours=2)
_OUT_OF_CHARACTER = re.compile(
    r"\b(?:real(?:ly)?|irl|ooc|out of character|actual(?:ly)?|serious(?:ly)?|anyway|btw|by the way|unrelated"
    r"|enough|aside|game|story|stop|pause|thanks?|gotta|lol)\b",
    re.I,
)
_SPEAKS_FOR_ITSELF = re.compile(r"\b(?:i|im|ive|my|we|our|me)\b", re.I)


class Learner:
    def __init__(
        self, store: RecordEraser, recall: Recall, screen: DangerScreen, tuning: UserFeedback, standing: StandingFacts
    ) -> None:
        self.gate = Extractor(tuning)
        self._store = store
        self._recall = recall
        self._screen = screen
        self._tuning = tuning
        self._standing = standing
        self._neighbours = Neighbours(store, recall)

    def study(self, messages: Sequence[Message], learn: bool, stopped: Stopped = bool) -> None:
        """Store in one change what these messages teach, or as many of them as were read before a stop.

        `learn` counts only for a message that was stored without it.
        """
        try:
            dangerous = set_apart(self._store, self._screen, messages, stopped)
        except Cancelled:
            return
        chats = {key: self._store.messages(key) for key in {message.conversation for message in messages}}
        places = {message.id: n for shown in chats.values() for n, message in enumerate(shown)}
        wanted = (
            m for m in messages if (learn if m.learn is None else m.learn) and _has_more(m) and self._chat(m).teaches
        )
        teaching = [message for message in wanted if message.id in places and message.id not in dangerous]
        said = {m.id: _said(chats[m.conversation], places[m.id]) for m in teaching}
        revision = self._revision()
        studied: dict[str, Studied] = {}
        recent: dict[str, list[str]] = {}
        with suppress(Cancelled):
            self.gate.read(list(said.values()), stopped)
            for message in messages:
                if own := said.get(message.id):
                    before = chats[message.conversation][: places[message.id]]
                    if self._is_mid_game(message, before, studied):
                        own.doubt()
                    at_hand = recent.get(message.conversation) or self._just_said(before)
                    held = self._learn(revision, list(self._news(message, own, before, at_hand)), stopped)
                    recent[message.conversation] = [fact.id for fact in held]
                studied[message.id] = Studied(
                    id=studied_id(message.id),
                    message_id=message.id,
                    pretend=bool(own and own.pretend),
                    ignored=not own,
                    screened=True,
                )
        revision.store(*studied.values())

    def add(self, fact: Fact) -> Fact:
        """Store a fact that the user vouched for, with whatever it changes."""
        vector = self._recall.embed([fact.text])[0]
        while True:
            revision = self._revision()
            (held,) = revision.take(News(fact.text, vector, [(fact, vector)]))
            if revision.store():
                return held

    def _learn(self, revision: Revision, news: Sequence[News], stopped: Stopped) -> list[Fact]:
        held: list[Fact] = []
        for item in news:
            # Once a message has yielded a fact it is learned to its end, as it won't be read again.
            held += revision.take(item, bool if held else stopped)
            if held and item.unaided:
                break
        return held

    def _revision(self) -> Revision:
        return Revision(self._store, self._neighbours, self._tuning.caution())

    def _chat(self, message: Message) -> Conversation:
        return self._store.get(message.conversation, Conversation) or Conversation(at=message.at, teaches=False)

    def _just_said(self, before: Sequence[Message]) -> list[str]:
        return [fact.id for message in reversed(before[-2:]) for fact in self._store.derived(message.id, Fact)]

    def _is_mid_game(self, message: Message, before: Sequence[Message], studied: dict[str, Studied]) -> bool:
        """Deep in a role-play, a line can read just like a fact."""
        last = next((m for m in reversed(before) if m.role == "user"), None)
        if last is None or message.speaker or message.at - last.at > _GAME_LASTS:
            return False
        record = studied.get(last.id) or studied_record(self._store, last.id)
        return bool(record and record.pretend) and not _OUT_OF_CHARACTER.search(message.text[:500])

    def _news(self, message: Message, said: OwnWords, before: Sequence[Message], at_hand: list[str]) -> Iterator[News]:
        short = len(said.text) <= _READ_AS_ONE
        statements = [statement for statement in said.statements if statement.keep >= REVIEWED_FROM]
        facts = [s.fact(message.at, message.id, said.text if short else "") for s in statements]
        unaided = short and not message.speaker and not any(fact.status == "kept" for fact in facts)
        if (
            unaided
            and said.statements
            and not said.pretend
            and all(statement.asserted for statement in said.statements)
        ):
            # "That's all over now" is no fact by itself, but may end one.
            best = max(said.statements, key=lambda statement: statement.keep)
            # The gate takes "it went well" for small talk, which it is unless there was a plan.
            plans = (self._store.get(i, Fact) for i in self._standing.plans_near(message.at))
            named = any(plan and stems(plan.text) & stems(said.text) for plan in plans)
            if best.keep >= _MAY_BE_NEWS_FROM or named:
                whole = replace(best.with_text(said.text).fact(message.at, message.id), status="kept")
                for fact in self._placed([replace(whole, confidence=KEPT_FROM)], message, before):
                    vector = self._vector(message, said.text)
                    yield News(said.text, vector, [(fact, vector)], True, self._at_hand(at_hand, message))
        facts = self._placed(facts, message, before)
        vectors = [self._vector(message, fact.text) for fact in facts]
        at_hand = self._at_hand(at_hand, message)
        if short and facts:
            vector = vectors[0] if len(facts) == 1 else self._vector(message, said.text)
            yield News(said.text, vector, list(zip(facts, vectors, strict=True)), at_hand=at_hand)
        elif facts:
            for fact, vector in zip(facts, vectors, strict=True):
                yield News(fact.text, vector, [(fact, vector)], at_hand=at_hand)

    def _at_hand(self, just_said: list[str], message: Message) -> list[str]:
        return [] if message.speaker else [*just_said[:1], *self._standing.plans_near(message.at)]

    def _placed(self, facts: Sequence[Fact], message: Message, before: Sequence[Message]) -> list[Fact]:
        """With their author, their project and the question that they answer, less those that may not be learned."""
        placed = []
        for fact in facts:
            if self._tuning.is_barred(fact.quotes[0]) or (MASK in fact.text and len(stems(fact.text)) <= 4):
                continue
            project = "" if fact.kind == "name" else self._chat(message).project
            fact = replace(fact, speaker=message.speaker, project=project)
            if len(stems(fact.text)) <= 5 and not _SPEAKS_FOR_ITSELF.search(fact.text):
                fact = replace(fact, about=_question(before, message.at) if self._screen.fit(before[-1:]) else None)
            placed.append(fact)
        return placed

    def _vector(self, message: Message, text: str) -> Floats:
        same = text == message.text and not message.speaker
        vector: Floats = (self._recall.vectors([message.id]) if same else self._recall.embed([text]))[0]
        return vector


def _has_more(message: Message) -> bool:
    """Than a request that the app has carried out. One that ends at 0 is its whole message, and wants a reply too."""
    return not message.request or 0 < message.rest_from < len(message.text)


def _said(shown: Sequence[Message], place: int) -> OwnWords:
    message = shown[place]
    if message.request:  # That part has been carried out.
        shown = [*shown[:place], replace(message, text=message.rest), *shown[place + 1 :]]
    if message.speaker:
        return OwnWords(masked(shown, place))
    before = {m.role: m.text for m in shown[max(0, place - 2) : place] if message.at - m.at < timedelta(days=1)}
    return OwnWords(masked(shown, place), lead_up(before.get("user", ""), before.get("assistant", "")))


def _question(before: Sequence[Message], at: datetime) -> Quote | None:
    if not before or before[-1].role != "assistant" or not before[-1].text.rstrip().endswith("?"):
        return None
    asked = split_sentences(masked(before, len(before) - 1))
    return Quote(shorten(asked[-1], 160), at, before[-1].id) if asked and len(asked[-1]) <= 160 else None

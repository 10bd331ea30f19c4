"""From messages to stored facts, for the first time or anew."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cache

from msgspec.structs import replace

from assistant.errors import Cancelled
from assistant.inference.classifiers.question import read_question
from assistant.inference.protocol import Stopped
from assistant.memory.backlog import studied_record
from assistant.memory.bars import is_barred
from assistant.memory.changes import Revision, origin
from assistant.memory.danger import set_apart
from assistant.memory.date_order import DateOrders
from assistant.memory.extraction import Extracted, Extractor
from assistant.memory.feedback import UserFeedback
from assistant.memory.own_wording import reread
from assistant.memory.people import person
from assistant.memory.relearning import Found, reconciled
from assistant.memory.rivals import News
from assistant.memory.setting import Setting
from assistant.memory.standing_facts import StandingFacts
from assistant.memory.statements import KEPT_FROM, REVIEWED_FROM, Statement
from assistant.memory.timelines import Timelines
from assistant.recall.danger_screen import DangerScreen
from assistant.records import LEARNER, Conversation, Fact, Message, Record, Someone, Studied, derived_id, studied_id
from assistant.text.dates import order_shown
from assistant.text.secrets import MASK
from assistant.text.words import stems, words
from assistant.vault.access import RecordEraser

_SHORT_ANSWER = 8  # Words.
_LONGEST_PREMISE = 400  # Characters.
_TAKEN_FOR_GRANTED = 0.8


class Learner:
    def __init__(
        self,
        store: RecordEraser,
        screen: DangerScreen,
        tuning: UserFeedback,
        standing: StandingFacts,
        timelines: Timelines,
        orders: DateOrders,
    ) -> None:
        self.extractor = Extractor(tuning)
        self.orders = orders
        self._store = store
        self._screen = screen
        self._tuning = tuning
        self._standing = standing
        self._timelines = timelines

    def study(self, batch: Sequence[Message | Fact], learn: bool, stopped: Stopped = bool) -> None:
        """Store in one change what these teach, or as many of them as were read before a stop.

        A fact is one that no message holds. `learn` counts only for a message that was stored without it.
        """
        try:
            dangerous = set_apart(self._store, self._screen, batch, stopped)
        except Cancelled:
            return
        revision = self._revision()
        studied: dict[str, Studied] = {}

        @cache
        def chat_of(key: str) -> tuple[list[Message], dict[str, int]]:
            shown = self._store.messages(key)
            return shown, {message.id: place for place, message in enumerate(shown)}

        def known(message_id: str) -> Studied | None:
            return studied.get(message_id) or studied_record(self._store, message_id)

        with suppress(Cancelled):
            for said in batch:
                with revision.whole_or_not_at_all():
                    if isinstance(said, Fact):
                        self._refile(revision, said.id, stopped)
                        continue
                    shown, places = chat_of(said.conversation)
                    if said.id in places:
                        setting = Setting(shown, places[said.id], self._screen.fit, known)
                        teaches = said.id not in dangerous and self._teaches(said, learn)
                        studied[said.id] = self._learn(revision, setting, teaches, stopped)
                        revision.order = self.orders.usual(studied.values())
        revision.store(*studied.values())

    def add(self, fact: Fact, instead_of: Sequence[str] = ()) -> Fact:
        """Store a fact that the user vouched for, with whatever it changes. It corrects the facts `instead_of`."""
        while True:
            revision = self._revision()
            held = fact
            for old in filter(None, map(revision.get, instead_of)):
                held = revision.correct(old, held)
            held = revision.take(News(held, lasting_id=bool(instead_of))) or held
            if revision.store():
                return held

    def _revision(self) -> Revision:
        return Revision(self._store, self._timelines, self._tuning.caution(), self.orders.usual())

    def _teaches(self, message: Message, learn: bool) -> bool:
        earlier, chat = studied_record(self._store, message.id), self._store.get(message.conversation, Conversation)
        allowed = not earlier.ignored if earlier else learn if message.learn is None else message.learn
        # A request that ends at 0 is its whole message, and wants a reply too.
        has_more = not message.request or 0 < message.rest_from < len(message.text)
        return allowed and has_more and bool(chat and chat.teaches)

    def _refile(self, revision: Revision, fact_id: str, stopped: Stopped) -> None:
        revision.start_afresh(fact_id, [fact_id])
        if fact := revision.get(fact_id):
            revision.take(News(self._reread(fact), lasting_id=True), stopped)

    def _reread(self, fact: Fact) -> Fact:
        read = reread(self.extractor, fact, self.orders.usual())
        return replace(read, on=fact.on, over_on=fact.over_on) if fact.on and (fact.edited or fact.context) else read

    def _learn(self, revision: Revision, setting: Setting, teaches: bool, stopped: Stopped) -> Studied:
        message = setting.message
        read = self.extractor.read(setting.text, setting.context, stopped) if teaches else Extracted()
        found = list(self._found(revision, setting, read.statements))
        # What was added on request just now has been filed already.
        old = [fact for fact in revision.facts_from(message.id) if not (fact.added and fact.learner == LEARNER)]
        if old or studied_record(self._store, message.id):
            revision.start_afresh(message.id, (fact.id for fact in old if origin(fact) == message.id))
        old = list(filter(None, (revision.get(fact.id) for fact in old)))
        if teaches:
            found = list(reconciled(self._store, revision, old, found, message.id, self._reread))
        else:
            found = [Found(self._reread(f), lasting_id=True) for f in old if origin(f) == message.id]
        chat, at_hand = frozenset(m.id for m in setting.before), self._at_hand(revision, setting) if found else []
        for one in found:
            news = News(one.fact, setting.text, chat, at_hand, one.hint, one.lasting_id, one.may_join_earlier)
            revision.take(news, stopped)
        return Studied(
            id=studied_id(message.id),
            message_id=message.id,
            learner=LEARNER,
            pretend=read.pretend,
            opens_game=read.opens_game,
            date_order=None if message.speaker else order_shown(" ".join(one.text for one in read.statements)),
            ignored=not teaches,
            screened=True,
            tracked=bool((earlier_study := studied_record(self._store, message.id)) and earlier_study.tracked),
        )

    def _found(self, revision: Revision, setting: Setting, statements: Sequence[Statement]) -> Iterator[Found]:
        message = setting.message
        project = self._store.require(message.conversation, Conversation).project if statements else ""
        earlier = [fact for m in setting.before if statements for fact in revision.facts_from(m.id)]
        for statement in statements:
            fact = statement.fact(message.at, message.id, revision.order)
            key = derived_id(message.id, statement.reading.value)
            if not self._store.get(key, Record) and all(key != other.id for other in earlier):
                fact = replace(fact, id=key)
            if MASK in fact.text and (MASK.strip("[]") in fact.value or len(stems(fact.text)) <= 4):
                continue
            if self._needs_its_question(statement, setting):
                fact = replace(fact, context=setting.question)
            fact = setting.with_subject(fact, _mentioned(earlier))
            fact = replace(
                fact,
                attribute=fact.attribute_within(f"{setting.text} {fact.text}"),
                names=fact.names and fact.names.within(setting.text),
                speaker=message.speaker,
                project="" if fact.is_own_name else project,
            )
            if self._is_a_stale_premise(revision, fact, setting):
                continue
            earlier = [*earlier[-20:], fact]
            barred = is_barred(self._store, message.at, setting.text, statement.reading.value)
            yield Found(fact, statement.sure < REVIEWED_FROM, barred)

    def _is_a_stale_premise(self, revision: Revision, fact: Fact, setting: Setting) -> bool:
        """A request that takes an old value for granted must not retire the later one, which the reply points to."""
        value = stems(fact.value)
        named = filter(None, map(revision.get, self._timelines.named_in(fact.value)))
        same = [old for old in named if (old.who, old.speaker, old.project) == (fact.who, fact.speaker, fact.project)]
        told = [old for old in same if old.since < fact.since and old.attribute == fact.attribute and not old.former]
        told = [old for old in told if value <= stems(old.value) or stems(old.value) <= value]
        is_old = bool(fact.attribute and told) and not fact.former and all(old.outdated(fact.since) for old in told)
        return is_old and read_question(setting.text[:_LONGEST_PREMISE]).asks["premise"] > _TAKEN_FOR_GRANTED

    def _needs_its_question(self, statement: Statement, setting: Setting) -> bool:
        """A short answer does, unless it is read the same way alone."""
        if len(words(setting.text[: statement.quote[1]][:200])) > _SHORT_ANSWER or not setting.question:
            return False
        alone = self.extractor.read(statement.text).statements
        same = (one for one in alone if one.reading.attribute == statement.reading.attribute)
        return len(words(statement.text)) <= 2 or not any(one.sure >= KEPT_FROM for one in same)

    def _at_hand(self, revision: Revision, setting: Setting) -> list[str]:
        """What was just said, what the last reply brought up, and the nearest plans."""
        if setting.message.speaker:
            return []
        last = setting.before[-2:][::-1]
        said = [fact.id for message in last for fact in revision.facts_from(message.id)[::-1]]
        recalled = [
            record for message in last[:1] for i in message.recalled[:1] if (record := self._store.get(i, Record))
        ]
        return [*said[:2], *(r.id for r in recalled), *self._standing.plans_near(setting.message.at)]


def _mentioned(facts: Sequence[Fact]) -> dict[Someone, str | None]:
    """Whom these facts name, each with the message that those words are from."""
    named = (
        (fact.names, fact.quotes[0].message_id)
        if fact.names
        else (fact.who, fact.who_from or fact.quotes[0].message_id)
        for fact in facts
    )
    return {someone: source for someone, source in named if someone and person(someone).is_known}

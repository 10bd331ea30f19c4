"""What the check on a reply knows of the turn, and the answer that the app gives when the model's does not hold."""

from collections.abc import Callable
from dataclasses import dataclass, field
from enum import IntEnum
from functools import cached_property

from assistant.chat import app_replies
from assistant.chat.evidence import Evidence, names_in, passages_of, question_in, shared_words, told_in
from assistant.inference.classifiers.own_life import asks_about_own_life
from assistant.inference.classifiers.word_ranks import is_everyday_word
from assistant.recall.documents import Findings
from assistant.recall.memories import Recollection
from assistant.recall.selection import MOST_ANSWERS
from assistant.recall.walls import Sight
from assistant.text.words import stems
from assistant.views.memories import Recalled

_HARDLY, _PERHAPS, _PROBABLY, _SURELY = 0.02, 0.2, 0.5, 0.8
# The probability that quoting a memory answers the question.
_MAY_ANSWER, _ANSWERS = 0.2, 0.4
_WORDS_THAT_POINT = 2  # So many words of a memory in a failed answer show that the model had it in mind.


class Asks(IntEnum):
    """Whether a message asks for something that only the user can have told."""

    NO = 0
    PERHAPS = 1
    PROBABLY = 2
    SURELY = 3


def how_it_asks(message: str, previous: str, guess: float, foreign: bool) -> Asks:
    """Recall's guess is free but coarse, so a tuned classifier has the larger say."""
    tuned = asks_about_own_life(message, previous) if guess > _HARDLY else 0
    if foreign:  # Or hasty English, which the reply will show.
        return Asks.PROBABLY if tuned > _SURELY else Asks.NO
    if tuned > _PROBABLY:
        return Asks.SURELY if tuned > _SURELY and guess > _PROBABLY else Asks.PROBABLY
    if tuned > _PERHAPS or guess > _PROBABLY:
        return Asks.PERHAPS
    question = question_in(message)  # Pasted text can drown it out.
    return Asks.PERHAPS if question != message.strip() and asks_about_own_life(question) > _PROBABLY else Asks.NO


@dataclass(frozen=True)
class Situation:
    message: str
    asks: Asks
    found: Recollection
    evidence: Evidence
    was_said: Callable[[str], bool]  # Whether the user has used a word before.
    opener: str = ""  # The chat's first message, if this is a later one. It may have asked for a story or a letter.
    incognito: bool = False
    in_distress: bool = False
    sight: Sight = field(default_factory=Sight)
    documents: Findings = field(default_factory=Findings)

    @cached_property
    def question(self) -> str:
        return question_in(self.message)

    @property
    def is_unanswerable(self) -> bool:
        """It asks about the user's life, and nothing that they said comes near."""
        near = self.found.plausible or self.opener or self._pasted or self.evidence.touches(self.question)
        return self.asks is Asks.SURELY and not near

    @property
    def is_too_hard_for_a_small_model(self) -> bool:
        """It garbles a list, and makes an answer out of any near miss that it is shown."""
        is_from_memory = self.asks >= Asks.PROBABLY and self.found.answers and not (self.opener or self._pasted)
        return bool(is_from_memory) and (self.found.is_a_list or not self.found.is_sure)

    @property
    def seems_answerable(self) -> bool:
        return bool(self.found.answers or self._pasted)

    @property
    def stand_ins(self) -> list[Recalled]:
        """The memories that `own_answer` may quote."""
        usable = dict.fromkeys((*self.found.answers, *self.found.plausible))
        return [memory for memory in usable if self.asks and (memory.role == "user" or self.found.reviews)]

    def is_about_an_acquaintance(self, sentence: str) -> bool:
        """No classifier can tell the user's Lee from a famous one. Their own chats can."""
        named = (name for name in names_in(sentence) if shared_words(name, self.question))
        return any(not is_everyday_word(n) and self.was_said(n) for n in named)

    def own_answer(self, attempt: str, *, doubted: bool) -> str:
        """The user's own words if they answer. If `doubted`, the model read them and found that they don't."""
        told, question = self.stand_ins, self.question
        if self.found.is_a_list and self.found.answers:
            return app_replies.listed(self.found.answers, also=False)
        if self.found.reviews and told:
            return app_replies.quoted(told[:MOST_ANSWERS])
        for passage in self._pasted[:MOST_ANSWERS]:
            if self.evidence.would_answer(passage, question) > _ANSWERS:
                return f'What you gave me says: "{passage}"'
        used = {memory: len(shared_words(attempt, memory.text) - shared_words(attempt, question)) for memory in told}
        meant = sorted((memory for memory in told if used[memory] >= _WORDS_THAT_POINT), key=lambda m: -used[m])
        told = list(dict.fromkeys([*meant, *told]))[:MOST_ANSWERS]
        odds = {memory: self.evidence.would_answer(memory, question) for memory in told}
        # Each judge takes some near misses for answers, so two must agree: the verifier, and the model or recall.
        answering = [memory for memory in told if odds[memory] > _ANSWERS]
        agreed = [m for m in answering if m in meant] or [m for m in answering if m in self.found.answers]
        # An old value is no answer while a later one may be.
        agreed = [m for m in agreed if not m.outdated or m in self.found.answers[:1] or not self.found.answers]
        doubted |= self.found.is_a_list  # With no sure items, one quotation would pass for all of them.
        if agreed and not doubted and (self.found.is_sure or agreed[0] in meant or odds[agreed[0]] > _SURELY):
            return app_replies.quoted(agreed)
        if self.documents.answer:
            return app_replies.cited([self.documents.answer])
        close = (memory for memory in told if self.found.answers or shared_words(question, memory.text))
        closest = list(dict.fromkeys([*agreed, *meant, *answering, *close]))[:MOST_ANSWERS]
        may_answer = any(m in meant or m in self.found.answers or odds[m] > _MAY_ANSWER for m in closest)
        if not (may_answer or self.sight.sees_life):
            return app_replies.NOT_SEEN_FROM_A_PROJECT if self.sight.recalls else app_replies.NOT_RECALLED
        nor = f"\n\n{app_replies.NOR_IN_THE_DOCUMENTS}" * (self.documents.searched and not may_answer)
        return app_replies.not_known(closest, may_answer=may_answer) + nor

    def rest_of_the_list(self, reply: str) -> str:
        """A model that is asked for all of something tends to stop early."""
        left = [m for m in self.found.answers if self.found.is_a_list and not _is_mentioned(m, reply, self.question)]
        return app_replies.listed(left, also=True) if left else ""

    @cached_property
    def _pasted(self) -> list[str]:
        """The passages of the message itself, those first that share a word with its question."""
        passages = (p for p in passages_of(told_in(self.message, asking=True)) if p not in self.question)
        return sorted(passages, key=lambda passage: not shared_words(self.question, passage))


def _is_mentioned(memory: Recalled, reply: str, question: str) -> bool:
    """A word of the question shows nothing, as any reply may repeat it."""
    value = stems(memory.value) - stems(question)
    wanted = value or stems(memory.text) - stems(question)
    return len(wanted & stems(reply)) >= len(wanted) * (1 if value else 0.5)

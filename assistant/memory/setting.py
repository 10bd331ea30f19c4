"""A message in its chat: what led up to it, and what its facts take from that."""

from collections.abc import Callable, Mapping, Sequence
from datetime import timedelta
from functools import cached_property

from msgspec.structs import replace

from assistant.inference.classifiers.fact_inputs import lead_up
from assistant.memory.people import person
from assistant.memory.words import masked
from assistant.records import Fact, Message, Quote, Someone, Studied
from assistant.text.sentences import shorten, split_sentences

_FOLLOWS_WITHIN = timedelta(days=1)
_LOOKED_BACK = 12  # Messages.
_GAME_LOOKED_BACK = 400
_LONGEST_QUESTION = 160


class Setting:
    def __init__(
        self,
        shown: Sequence[Message],
        place: int,
        fit: Callable[[Sequence[Message]], list[Message]],
        studied: Callable[[str], Studied | None],
    ) -> None:
        """`fit` leaves out the messages that nothing may be learned from."""
        self.message = message = shown[place]
        self._shown, self._place, self._studied = shown, place, studied
        recent = [m for m in shown[max(0, place - _LOOKED_BACK) : place] if message.at - m.at < _FOLLOWS_WITHIN]
        self.before = [m for m in fit(recent) if not m.is_aside]

    @cached_property
    def text(self) -> str:
        """The user's own words with secrets masked, less a request that the app has carried out."""
        start = max(0, self._place - _LOOKED_BACK)
        near = list(self._shown[start : self._place + _LOOKED_BACK])
        near[self._place - start] = replace(self.message, text=self.message.rest)
        return masked(near, self._place - start, whole=True)

    @cached_property
    def context(self) -> str:
        return lead_up([(self._is_own(m), m.text) for m in self.before], self._game())

    @cached_property
    def question(self) -> Quote | None:
        """What the turn before it asked, if that was someone else's."""
        last = self.before[-1] if self.before else None
        if not last or self._is_own(last) or not last.text.rstrip().endswith("?"):
            return None
        asked = split_sentences(masked(self.before, len(self.before) - 1))[-1:]
        fits = asked and len(asked[0]) <= _LONGEST_QUESTION
        return Quote(shorten(asked[0], _LONGEST_QUESTION), self.message.at, last.id) if fits else None

    def with_subject(self, fact: Fact, mentioned: Mapping[Someone, str | None]) -> Fact:
        """Tied to the message that its subject's name is from. `mentioned` are those whom this chat's facts name."""
        who = fact.who
        if who is None:
            return fact
        if not person(who).is_known:
            known = list(mentioned)
            if known and all(person(known[-1]).is_same(person(other)) for other in known):
                source = mentioned[known[-1]]
                return replace(fact, who=known[-1], who_from=source if source != self.message.id else None)
            return replace(fact, who=Someone())
        if who.within(self.text) == who:
            return fact
        turns = [(masked(self.before, n), message.id) for n, message in enumerate(self.before)][::-1]
        text, source = max(turns, key=lambda turn: len(str(who.within(turn[0]))), default=("", None))
        return replace(fact, who=who.within(f"{self.text} {text}"), who_from=source)

    def _is_own(self, message: Message) -> bool:
        return (message.role, message.speaker) == ("user", self.message.speaker)

    def _game(self) -> str:
        """What set up the game, while either of the last two turns was part of it."""
        last = (self._studied(message.id) for message in [m for m in self.before if self._is_own(m)][-2:])
        if self.message.speaker or not any(studied and (studied.pretend or studied.opens_game) for studied in last):
            return ""
        earlier = reversed(self._shown[max(0, self._place - _GAME_LOOKED_BACK) : self._place])
        return next((m.text for m in earlier if (studied := self._studied(m.id)) and studied.opens_game), "")

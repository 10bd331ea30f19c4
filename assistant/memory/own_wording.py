"""Facts whose words the user chose, by `remember` or an edit. They stay as they are, and only their shape is read."""

from datetime import datetime

from msgspec.structs import replace

from assistant.memory.extraction import Extractor
from assistant.memory.people import person
from assistant.records import DateOrder, Fact, Someone
from assistant.text.words import words

_BARE = 2  # Words.
_READ_FROM_THE_WORDS = (
    *("kind", "subject", "who", "attribute", "value", "former", "names", "sense", "learner"),
    *("delicate", "on", "over_on", "fades_at"),
)


def from_own_words(
    extractor: Extractor, text: str, at: datetime, message_id: str | None, order: DateOrder | None
) -> Fact:
    """It does not fade, unless it is a wish for the time being."""
    fact = extractor.whole(text).fact(at, message_id, order)
    who = fact.who if fact.who is None or person(fact.who).is_known else Someone()
    return replace(fact, who=who, fades_at=fact.fades_at if fact.kind == "temporary" else None)


def reread(extractor: Extractor, fact: Fact, order: DateOrder | None) -> Fact:
    read = from_own_words(extractor, fact.edited or fact.quotes[0].text, fact.since, None, order)
    if fact.attribute and read.attribute != fact.attribute and len(words(read.quotes[0].text)) <= _BARE:
        return replace(
            fact, value=read.quotes[0].text.rstrip(".!"), learner=read.learner
        )  # A bare "York" is of the sort that it was.
    shape = {name: getattr(read, name) for name in _READ_FROM_THE_WORDS}
    if fact.who and not (read.who and person(read.who).is_known) and (read.who or fact.who_from):
        shape |= {"who": fact.who, "subject": fact.subject}  # "She" is whoever it was.
    if fact.fades_at is None or not fact.was_asked_for:
        shape["fades_at"] = fact.fades_at if read.kind == fact.kind else None
    return replace(fact, **shape, who_from=fact.who_from if shape["who"] == fact.who else None)

"""What an app asks to have remembered. It adds a fact, and never touches another."""

from datetime import datetime

from msgspec.structs import replace

from assistant.attributes import traits_of
from assistant.errors import BadInput, NotAllowed
from assistant.memory.danger import refuse_danger
from assistant.memory.extraction import Extractor
from assistant.memory.own_wording import from_own_words
from assistant.memory.requests import parse
from assistant.records import DateOrder, Fact
from assistant.text.secrets import find_secrets
from assistant.text.words import stems
from assistant.vault.access import RecordReader


def as_a_fact(extractor: Extractor, text: str, project: str, now: datetime, order: DateOrder | None) -> Fact:
    if request := parse(text):
        if request.action != "remember":
            raise NotAllowed("An app can't forget, mute or correct anything. The user does that in Fireside.")
        text = request.what or text
    if find_secrets(text):
        raise BadInput("That seems to hold a password or another secret, which an app may not store. Leave it out.")
    refuse_danger(text)
    return replace(from_own_words(extractor, text, now, None, order), project=project, screened=True, added=True)


def needs_the_user(store: RecordReader, fact: Fact, now: datetime) -> bool:
    """It would be in every prompt, is a confidence, or may be at odds with what is known."""

    def is_a_rival(other: Fact) -> bool:
        if other.project != fact.project or other.status != "kept" or not other.holds(now):
            return False
        is_one = traits_of(fact.attribute).one and (other.attribute, other.subject) == (fact.attribute, fact.subject)
        return is_one and (other.who is None or fact.who is None or bool(stems(str(other.who)) & stems(str(fact.who))))

    return fact.in_profile or fact.delicate or fact.former or any(map(is_a_rival, store.all(Fact)))

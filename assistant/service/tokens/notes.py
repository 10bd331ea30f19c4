"""What an app asks to have remembered. It adds a fact, and never touches another."""

from datetime import datetime

from msgspec.structs import replace

from assistant.attributes import traits_of
from assistant.errors import BadInput, MessageTooLong, NotAllowed
from assistant.inference.classifiers import facts as judge
from assistant.inference.classifiers.fact_inputs import Told, as_pair
from assistant.memory.danger import refuse_danger
from assistant.memory.extraction import Extractor
from assistant.memory.feedback import UserFeedback
from assistant.memory.own_wording import from_own_words
from assistant.memory.requests import parse
from assistant.memory.rivals import LEAST, News, Rivals
from assistant.memory.timelines import Timelines
from assistant.records import DateOrder, Fact
from assistant.text.secrets import find_secrets
from assistant.vault.access import RecordWriter

LONGEST_NOTE = 300  # Characters. With its mark it is still recalled whole.
_BEARS_ON = ("repeats", "replaces", "ends", "reports")


class Notes:
    def __init__(self, store: RecordWriter) -> None:
        self._extractor = Extractor(UserFeedback(store))
        self._rivals = Rivals(Timelines(store), lambda fact_id: store.get(fact_id, Fact))

    def as_a_fact(self, text: str, app: str, project: str, now: datetime, order: DateOrder | None) -> Fact:
        """The app is named in the fact's very words, so every page, prompt and export shows whose they are."""
        fact = replace(from_own_words(self._extractor, _allowed(text), now, None, order), project=project)
        quote = replace(fact.quotes[0], text=f"{fact.quotes[0].text} (added by the app {app})")
        status = "review" if self._needs_the_user(fact) else fact.status
        # It is marked as asked about, so that no chat opens with "you told me" of it.
        return replace(fact, quotes=(quote,), status=status, screened=True, added=True, asked=True)

    def _needs_the_user(self, fact: Fact) -> bool:
        """It would be in every prompt, is a confidence, or may repeat or be at odds with what is known."""
        if fact.in_profile or fact.delicate or fact.former:
            return True
        rivals = self._rivals.of(News(fact))
        if traits_of(fact.attribute).one and any(
            r.on_timeline and r.facts[0].attribute == fact.attribute for r in rivals
        ):
            return True
        relations = judge.relate([as_pair(_told(rival.facts[0]), _told(fact), same_chat=False) for rival in rivals])
        return any(sum(odds[how] for how in _BEARS_ON) >= LEAST for odds in relations)


def _allowed(text: str) -> str:
    if request := parse(text):
        if request.action != "remember":
            raise NotAllowed("An app can't forget, mute or correct anything. The user does that in Fireside.")
        text = request.what or text
    if len(text := " ".join(text.split())) > LONGEST_NOTE:
        raise MessageTooLong(len(text), LONGEST_NOTE, "characters")
    if find_secrets(text):
        raise BadInput("That seems to hold a password or another secret, which an app may not store. Leave it out.")
    refuse_danger(text)
    return text


def _told(fact: Fact) -> Told:
    return Told(str(fact.who or ""), fact.attribute or "", fact.text, fact.value)

"""Requests about memory, made in plain words. The app answers these, since a model may say "saved" when nothing was."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime
from functools import partial

from assistant.chat.app_replies import quoted
from assistant.chat.asker import Asker, Awaiting
from assistant.erasure.eraser import Eraser
from assistant.errors import BadInput, NotFound
from assistant.memory.memory import Memory
from assistant.memory.plain_words import Meant
from assistant.memory.requests import MemoryRequest
from assistant.records import Fact, MemoryAction, Message
from assistant.text.display import local, spelled
from assistant.text.sentences import shorten
from assistant.views.erasure import Choice
from assistant.views.replies import Piece

_YES = re.compile(r"\W{0,9}(?:y|yes|yep|yeah|ok|okay|sure|do it|go ahead|confirm)(?:\W{1,9}please)?\W{0,9}", re.I)
_NO = re.compile(r"\W{0,9}(?:n|no|nope|cancel|keep it|never ?mind)(?:\W{1,9}thanks)?\W{0,9}", re.I)
_MOST_LISTED = 10
_FORGET = "Forget […]"  # What is stored in place of the request, which names the very thing that is to go.
_HOW_TO_ANSWER = 'Reply "yes" to erase what is ticked, "no" to keep it all, or with numbers to tick or untick them.'
_NOTHING_FOUND = "I found nothing like that in my memory, so nothing changed."
_INCOGNITO = "This chat is incognito, so nothing was saved or changed. Say it in another chat."


@dataclass(frozen=True)
class Done:
    """What the app says of a request."""

    text: str = ""
    aside: str = ""  # Shown, but not stored.
    quotes: tuple[str, ...] = ()  # The ids of the records whose words are in the text.

    @property
    def pieces(self) -> list[Piece]:
        return [piece for piece in (Piece(self.text), Piece(self.aside, aside=True)) if piece.text]


@dataclass(frozen=True)
class Command:
    """Nothing changes until it is carried out, which is once its message is stored."""

    action: MemoryAction
    text: str  # Of that message.
    rest_from: int
    carry_out: Callable[[Message], Done]


class Commands:
    def __init__(self, memory: Memory, eraser: Eraser) -> None:
        self._memory = memory
        self._eraser = eraser

    def read(self, text: str, key: str, now: datetime, asker: Asker, *, incognito: bool) -> Command | None:
        if answer := self._answer_to_a_list(text, key, asker):
            return answer
        if (found := self._memory.plain_words.read(text)) is None:
            wrong = None if incognito else self._memory.plain_words.corrected_by(text, key)
            return Command("remember", text, len(text), partial(self._correct, wrong)) if wrong else None
        request, rest_from = found
        if request.action == "dispute":
            wrong = self._memory.plain_words.disputed(key, now)
            offer = wrong and (Done(_INCOGNITO) if incognito else _offer(wrong))
            return Command("dispute", text, rest_from, lambda _: offer) if offer else None
        if request.action == "reveal":
            secrets = self._memory.plain_words.secrets(request.what, key, now)
            done = Done("Here it is, shown once and not stored again.", f"\n\n{quoted(secrets)}")
            return Command("reveal", text, rest_from, lambda _: done) if secrets else None
        meant = Meant() if request.action == "remember" else self._memory.referred_to(request.what, key, now)
        # Without facts to go by, "forget the details" is more likely a turn of phrase.
        if not (request.certain or meant.facts or (meant.messages and not request.what)):
            return None
        if request.action == "mute" and not meant.ids and text[rest_from:]:  # Then it is for the model to heed.
            return None
        if incognito:
            return Command(request.action, text, rest_from, lambda _: Done(_INCOGNITO))
        if request.action == "forget" and meant.ids:
            stored = f"{_FORGET} {text[rest_from:]}".rstrip()
            return Command(
                "forget", stored, len(stored), partial(self._list, Choice(meant.ids), text[rest_from:], asker)
            )
        if request.action == "forget":
            return _with_rest(_FORGET, text[rest_from:], lambda _: Done(_NOTHING_FOUND))
        work = partial(self._remember, request) if request.action == "remember" else partial(self._mute, meant)
        return Command(request.action, text, rest_from, work)

    def _answer_to_a_list(self, text: str, key: str, asker: Asker) -> Command | None:
        if (awaiting := asker.awaiting_yes.get(key)) is None:
            return None
        choice = awaiting.plan.changed_by(text)
        del asker.awaiting_yes[key]
        if choice:
            return Command("forget", text, len(text), partial(self._list, choice, awaiting.rest, asker))
        if _YES.fullmatch(text):
            return _with_rest(text, awaiting.rest, partial(self._erase, awaiting))
        return _with_rest(text, awaiting.rest, lambda _: Done("Nothing was erased.")) if _NO.fullmatch(text) else None

    def _list(self, choice: Choice, rest: str, asker: Asker, message: Message) -> Done:
        plan = self._eraser.plan(choice, [message.conversation])
        asker.awaiting_yes[message.conversation] = Awaiting(plan, rest)
        return Done(
            f"This will be erased for good: {plan.amounts}.", "\n".join(["\n", *plan.lines(), "", _HOW_TO_ANSWER])
        )

    def _erase(self, awaiting: Awaiting, _: Message) -> Done:
        try:
            self._eraser.carry_out(awaiting.plan)
        except NotFound:
            return Done("Some of that has gone since the list was made, so nothing more was erased. Ask again.")
        except BadInput as error:
            return Done(str(error))
        return Done("Forgotten." if any(item.goes for item in awaiting.plan.items) else "Nothing was erased.")

    def _remember(self, request: MemoryRequest, message: Message) -> Done:
        try:
            fact = self._memory.remember(request.what, message.at, message)
        except BadInput as error:
            return Done(str(error))
        # Beside an answer, the front ends show what a message taught.
        return Done() if message.rest else Done(f"Remembered: {fact.text}", quotes=(fact.id,))

    def _correct(self, wrong: Fact, message: Message) -> Done:
        try:
            fact = self._memory.remember(message.text, message.at, message, instead_of=[wrong])
        except BadInput as error:
            return Done(str(error))
        return Done(f"Corrected. Remembered: {fact.text}", quotes=(fact.id, wrong.id))

    def _mute(self, meant: Meant, message: Message) -> Done:
        if not meant.ids:
            return Done(_NOTHING_FOUND)
        facts = self._memory.plain_words.mute(meant)[:_MOST_LISTED]
        if message.rest or not facts:
            return Done("I won't bring that up.")
        lines = ["I won't bring this up:", "", *(f"- {shorten(fact.text, 160)}" for fact in facts)]
        return Done("\n".join(lines), quotes=tuple(fact.id for fact in facts))


def _offer(wrong: Fact) -> Done:
    went_by = f"Sorry. I went by what you said on {spelled(local(wrong.at))}: “{shorten(wrong.text, 300)}”"
    return Done(f'{went_by}\n\nTell me what is right and I will correct it, or say "forget that".', quotes=(wrong.id,))


def _with_rest(text: str, rest: str, carry_out: Callable[[Message], Done]) -> Command:
    """What followed a "forget that…" is answered once that is settled."""
    start = f"{text}\n\n" if rest else text
    return Command("forget", start + rest, len(start), carry_out)

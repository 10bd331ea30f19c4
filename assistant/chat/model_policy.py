"""How much a chat model can take in. Size never buys trust: every reply goes through the same check."""

from collections.abc import Sequence
from dataclasses import dataclass

from msgspec.structs import replace

from assistant.chat.app_replies import (
    NOT_IN_THE_DOCUMENTS,
    NOT_KNOWN,
    NOT_RECALLED,
    NOT_SEEN_FROM_A_PROJECT,
    NOT_SURE,
    NOT_SURE_OF_THE_DOCUMENTS,
    without_citations,
)
from assistant.chat.prompt_text import PERSONA, PLAIN_PERSONA
from assistant.inference.protocol import ChatModel
from assistant.memory.memory import Memory
from assistant.memory.requests import for_the_model
from assistant.recall.memories import Recollection
from assistant.records import Message
from assistant.views.memories import Recalled

_MOST_FOR_A_SMALL_MODEL = 3
_CONFIRMATIONS = ("item", "event", "remind", "amount", "undo")
_REFUSALS = NOT_KNOWN, NOT_SURE, NOT_RECALLED, NOT_SEEN_FROM_A_PROJECT, NOT_IN_THE_DOCUMENTS, NOT_SURE_OF_THE_DOCUMENTS


@dataclass(frozen=True)
class Policy:
    persona: str
    share_after_a_step: float  # Of the prompt. All that stays is evaluated again, and makes each later token slower.
    easily_confused: bool
    lead: str = ""  # Begins an answer about the user for it, or it says that it has no access to personal data.

    def memories(self, found: Recollection) -> tuple[Recalled, ...]:
        """The check lets no answer rest on a long shot, so those are not worth their wait.

        A small model mixes up whatever it is shown, so it is shown only the answer, or else the best few.
        """
        if self.easily_confused:
            return found.answers or found.plausible[:_MOST_FOR_A_SMALL_MODEL]
        return found.plausible or found.memories[:1]

    def history(self, messages: Sequence[Message]) -> Sequence[Message]:
        """With one "You haven't told me" in sight, a small model refuses to name the capital of Italy."""
        refusals = [m for m in messages if self.easily_confused and m.answers and m.text.startswith(_REFUSALS)]
        hidden = {message_id for reply in refusals for message_id in (reply.id, reply.answers)}
        # Nor does any model learn from the app to answer "Forgotten."
        hidden |= {message.id for message in messages if message.is_aside and not message.rest}
        shown = (message for message in messages if message.id not in hidden and message.answers not in hidden)
        return list(map(_as_shown, shown))


def _as_shown(message: Message) -> Message:
    """A model would imitate the app's confirmations and citations, and repeat what may have been erased."""
    if message.unvetted or (message.role == "assistant" and message.planner in _CONFIRMATIONS):
        return replace(message, text="All right.")
    if message.cited:
        return replace(message, text=without_citations(message.text))
    return replace(message, text=for_the_model(message)) if message.request else message


_CAPABLE = Policy(PERSONA, 0.3, easily_confused=False)
# In a full window, attention would be half of its work.
_SMALL = Policy(PLAIN_PERSONA, 0.1, easily_confused=True, lead="You told me that")


def policy_for(model: ChatModel) -> Policy:
    return _CAPABLE if Memory.is_capable(model) else _SMALL

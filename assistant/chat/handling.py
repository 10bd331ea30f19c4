"""How far a chat model is trusted with memories, which depends on its size."""

import re
from collections.abc import Sequence
from dataclasses import replace

from assistant.chat.grounding import Answer, HeldAnswer, NotKnown
from assistant.chat.wording import NOT_KNOWN, PERSONA, PLAIN_PERSONA
from assistant.inference.protocol import ChatModel, Sampling, Turn
from assistant.memory.memory import Memory
from assistant.recall.memories import Recollection
from assistant.records import Message

_MOST_FOR_A_SMALL_MODEL = 3
_FORMULA = re.compile(r"You (?:once )?told me")


class Handling:
    """A capable model is shown everything, and writes freely."""

    persona = PERSONA
    share_after_a_step = 0.3  # Of the prompt. All that stays is evaluated again, and makes each later token slower.

    def narrowed(self, found: Recollection) -> Recollection:
        return found

    def history(self, messages: Sequence[Message]) -> Sequence[Message]:
        return messages

    def answer(self, model: ChatModel, question: str, found: Recollection) -> Answer | None:
        """What is to be said in place of a free reply, if anything."""
        return None

    def rivals(self, found: Recollection) -> list[str]:
        """The user's own answers, where a document would take their place."""
        return []

    def sampling(self, sampling: Sampling, turns: Sequence[Turn]) -> Sampling:
        return sampling


class _Guarded(Handling):
    persona = PLAIN_PERSONA
    share_after_a_step = 0.1  # In a full window, attention would be half of a small model's work.

    def narrowed(self, found: Recollection) -> Recollection:
        """A small model mixes up whatever it is shown, so it is shown only the answer, or else the best few."""
        return replace(found, memories=found.answers or found.memories[:_MOST_FOR_A_SMALL_MODEL])

    def history(self, messages: Sequence[Message]) -> Sequence[Message]:
        """With one "You haven't told me" in sight, a small model refuses to name the capital of Italy."""
        refusals = [message for message in messages if message.answers and message.text.startswith(NOT_KNOWN)]
        hidden = {message_id for reply in refusals for message_id in (reply.id, reply.answers)}
        return [message for message in messages if message.id not in hidden]

    def answer(self, model: ChatModel, question: str, found: Recollection) -> Answer | None:
        if not found.answers:
            # Told that it does not know, a small model invents an answer all the same.
            return NotKnown(found.memories) if found.asks_memory else None
        by_the_user = all(memory.role == "user" and not memory.speaker for memory in found.answers)
        return HeldAnswer(model, question, found.answers) if by_the_user else None

    def rivals(self, found: Recollection) -> list[str]:
        return [memory.text for memory in found.answers]

    def sampling(self, sampling: Sampling, turns: Sequence[Turn]) -> Sampling:
        """Once a chat holds held answers, a small model starts each reply like them, or with "I'm sorry, but"."""
        primed = any(turn.role == "assistant" and _FORMULA.match(turn.text) for turn in turns)
        return replace(sampling, never_first=("You", "I")) if primed else sampling


def handling_of(model: ChatModel) -> Handling:
    return Handling() if Memory.is_capable(model) else _Guarded()

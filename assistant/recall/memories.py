"""What recall returns."""

from dataclasses import dataclass

from assistant.views.memories import Recalled

MAX_MEMORIES = 8
MAX_CHARACTERS = 2400


@dataclass(frozen=True)
class Recollection:
    memories: tuple[Recalled, ...] = ()
    answers: tuple[Recalled, ...] = ()  # Those memories that are not just related, but seem to hold the answer.
    is_sure: bool = False  # Of the first of those.
    is_a_list: bool = False  # The answer is all of them.
    misleading: tuple[Recalled, ...] = ()  # Too doubtful to rest an answer on, or true of another time than was asked.
    correction: Recalled | None = None  # What has replaced a value that the message takes for granted.
    asking: float = 0  # How likely the message is to ask to be reminded of something, or to follow up a question.
    foreign: bool = False  # It seems not to be in English.
    reviews: bool = False  # It asks what was said, by either side, and not what is so.
    for_others: str = ""  # The request, if it wants words that another person will read.

    @property
    def plausible(self) -> tuple[Recalled, ...]:
        return tuple(memory for memory in self.memories if memory not in self.misleading)


def comes_from(memory: Recalled, message_ids: set[str]) -> bool:
    return bool(memory.message_ids) and message_ids >= set(memory.message_ids)

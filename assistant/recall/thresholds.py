"""The read gate's thresholds: which of the judged memories pass, and which of those answer."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from math import log

from assistant.recall.heads import Intents, purposes
from assistant.recall.judge import Judged
from assistant.recall.memories import Recollection
from assistant.recall.query import Query
from assistant.text.words import content_words
from assistant.views.memories import Recalled

MAX_MEMORIES = 8
MAX_CHARACTERS = 2400

# Log-odds, as the judge gives them.
WANTED = -3.0
_WANTED_FOR_ADVICE = -5.0
_LEEWAY = 1.4
CLEARLY_WANTED = 1.5
ANSWERS = -1.2
_SECOND_ANSWER = 0.5
MOST_BELOW_THE_BEST = 3.5
_ANSWERS_BELOW_THE_BEST = 1.0

MAY_ASK_MEMORY = 0.3
_MOST_FOR_ADVICE = 6
MOST_ANSWERS = 3
_MOST_DOUBTFUL = 3

_MOST_SOURCES = 3
_LONGEST_COMPLETION = 200


def passing(judged: Sequence[Judged], query: Query, intents: Intents) -> list[Judged]:
    if not judged:
        return []
    if query.foreign:
        return [one for one in judged if one.score > max(WANTED, judged[0].score - 1)]
    # A wordy message matches no memory closely, so the bar drops if it is plainly a personal one.
    leeway = _LEEWAY * log(min(max(len(query.words) - 1, 1), 8)) * (1 - purposes(intents)[2]) ** 2
    if intents["advice"] > 0.5:
        # Many things can bear on advice, and missing an allergy costs more than one memory too many.
        least = _WANTED_FOR_ADVICE - leeway / 2
        return [one for n, one in enumerate(judged) if one.score > least + (n >= _MOST_FOR_ADVICE)]
    least = max(WANTED - leeway - 3 * intents["advice"], judged[0].score - MOST_BELOW_THE_BEST)
    return [one for n, one in enumerate(judged) if one.score > (least if n < _MOST_DOUBTFUL else max(least, WANTED))]


def with_answers(wanted: Sequence[Judged], least: float) -> Recollection:
    best = max((one.answers for one in wanted), default=0)
    # A second answer must be sure of itself.
    bar = max(min(best, _SECOND_ANSWER), best - _ANSWERS_BELOW_THE_BEST, least)
    answering = [one.memory for one in wanted if one.answers >= bar]
    memories = fitted(one.memory for one in wanted)
    answers = tuple(memory for memory in memories if any(_repeats(memory, answer) for answer in answering))
    return Recollection(memories, answers=answers[:MOST_ANSWERS])


def with_sure_answers(wanted: Sequence[Judged], asking: float) -> Recollection:
    """For a message that may not be asking to be reminded, and so must never get "you haven't told me"."""
    found = with_answers(wanted, CLEARLY_WANTED)
    return found if found.answers and asking > MAY_ASK_MEMORY else Recollection(found.memories)


def fitted(memories: Iterable[Recalled]) -> tuple[Recalled, ...]:
    """The best that fit, with repeats collapsed into one."""
    kept: list[Recalled] = []
    for memory in memories:
        repeated = next((n for n, other in enumerate(kept) if _repeats(memory, other)), None)
        fits = sum(len(one.text) for one in (*kept, memory)) <= MAX_CHARACTERS
        if repeated is not None:
            sources = tuple(dict.fromkeys((*kept[repeated].message_ids, *memory.message_ids)))
            fuller = memory if fits and _completes(memory, kept[repeated]) else kept[repeated]
            kept[repeated] = replace(fuller, message_ids=sources[:_MOST_SOURCES])
        elif len(kept) < MAX_MEMORIES and fits:
            kept.append(memory)
    return tuple(kept)


def _completes(memory: Recalled, part: Recalled) -> bool:
    """As "My brother Tavi keeps bees" does "My brother Tavi"."""
    is_fragment = not part.text.endswith((".", "!", "?")) and len(part.text) < len(memory.text) <= _LONGEST_COMPLETION
    return is_fragment and memory.text.startswith(part.text)


def _repeats(memory: Recalled, other: Recalled) -> bool:
    if (memory.role, memory.speaker, memory.outdated) != (other.role, other.speaker, other.outdated):
        return False
    said, already = set(content_words(memory.text)), set(content_words(other.text))
    same_source = not set(memory.message_ids).isdisjoint(other.message_ids)
    return said == already or (same_source and (said < already or already < said))

"""What keeps coming up across chats: topics, feelings about them, and values."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from heapq import nlargest

from assistant.inference.classifiers.word_ranks import is_everyday_word
from assistant.memory.backlog import studied_record
from assistant.memory.words import masked, own_words, place_in_chat
from assistant.records import Conversation, Fact, Message, Quote, Reflection
from assistant.text.dates_words import MONTHS, WEEKDAYS
from assistant.text.sentences import shorten, split_sentences
from assistant.text.words import FUNCTION_WORDS, fold
from assistant.vault.access import RecordReader, RecordWriter

_MESSAGES_READ = 600
_MOST_WAITING = 5
_MOST_EVIDENCE = 5
_THING = re.compile(
    r"\b(?:my|our|the|about)(?= (?:new |old )?([^\W\d_]{4,})\b)|(?<=[a-z,] )(?-i:([A-Z][a-z]{2,}))", re.I
)
_FIRST_PERSON = re.compile(r"\b(?:i|im|me|my|we|our)\b", re.I)
_DENIED = re.compile(r"\b(?:not|never|no longer|if)\b|n['’]t\b", re.I)
_FEELINGS = {
    "worried": r"worr(?:y|ied|ying)|anxious|nervous|scared|afraid|dread\w*|stress(?:ed|ing)|overwhelmed",
    "excited": r"excited|thrilled|looking forward|delighted|proud|happy|glad",
    "frustrated": r"frustrat\w+|annoy\w+|angry|furious|fed up|sick of",
    "sad": r"sad|upset|heartbroken|lonely|miserable|gutted|grieving",
}
_VALUES = {
    "spending little": r"cheap\w*|budget|frugal|afford|sav(?:e|ing) money|second-?hand|thrift\w*|overpriced",
    "the environment": r"sustainab\w+|eco-?\w*friendly|carbon|recycl\w+|plastic|environment\w*|zero.waste|climate",
    "time with family": r"(?:time|evenings?|weekends?|dinners?) with (?:my |the |our )?(?:family|kids|children)",
    "privacy": r"privacy|tracking|trackers|my data|encrypt\w+|surveillance|self-host\w*",
    "staying healthy": r"healthy|healthier|fitness|exercis\w+|work(?:ing)? ?outs?|nutritio\w+",
    "buying locally": r"independent (?:shop|store|book)\w*|small business\w*|locally|farmers'? market|local shops?",
    "peace and quiet": r"quiet\w*|peaceful|crowds|crowded|solitude",
}
_NO_TOPIC = FUNCTION_WORDS | MONTHS.keys() | WEEKDAYS.keys() | {"secret"}

_Found = tuple[Message, str]


def new_reflections(store: RecordWriter) -> list[Reflection]:
    known = store.all(Reflection)
    room = _MOST_WAITING - sum(reflection.status == "proposed" for reflection in known)
    if room <= 0:
        return []
    found: defaultdict[tuple[str, str], list[_Found]] = defaultdict(list)
    for message in _recent(store):
        for sentence in split_sentences(own_words(message.text[:600])):
            for key in _noticed(sentence):
                found[key].append((message, sentence))
    taken = {reflection.key for reflection in known}
    reflections: list[Reflection] = []
    for (sort, name), places in sorted(found.items(), key=lambda item: (item[0][0] == "topic", -len(item[1]))):
        needed = 2 if sort in _FEELINGS else 3
        if len(reflections) == room or len(places) < needed or f"{sort} {name}" in taken:
            continue
        if sort == "topic" and is_everyday_word(name):
            continue
        if len(evidence := _evidence(store, places, of_facts=sort == "value")) >= needed:
            text = {"topic": f"You often talk about “{name}”.", "value": f"You seem to care about {name}."}.get(
                sort, f"You have felt {sort} about “{name}”."
            )
            topic = f"{sort} {name}"
            agreed_id = store.keyed_hash(f"reflection {topic}".encode())[:16]
            reflections.append(Reflection(id=agreed_id, key=topic, text=text, evidence=evidence))
    return reflections


def _recent(store: RecordReader) -> list[Message]:
    """A project's chats are left out, as a reflection holds everywhere."""
    chats = {c.id for c in store.all(Conversation) if c.teaches and not c.project and not store.is_unsaved(c.id)}
    own = (m for m in store.all(Message) if m.role == "user" and m.chosen and not m.speaker and m.conversation in chats)
    return nlargest(_MESSAGES_READ, (m for m in own if not (m.danger or m.is_aside)), key=lambda message: message.at)


def _noticed(sentence: str) -> Iterator[tuple[str, str]]:
    things = {name for match in _THING.finditer(sentence) if (name := fold(match[1] or match[2])) not in _NO_TOPIC}
    yield from (("topic", name) for name in things)
    if _FIRST_PERSON.search(sentence):
        yield from (("value", name) for name, words in _VALUES.items() if re.search(rf"(?i)\b(?:{words})\b", sentence))
        if things and not _DENIED.search(sentence):
            for feeling, words in _FEELINGS.items():
                if re.search(rf"(?i)\b(?:{words})\b", sentence):
                    yield from ((feeling, name) for name in things)


def _evidence(store: RecordReader, places: Sequence[_Found], *, of_facts: bool) -> tuple[Quote, ...]:
    """One sentence from each chat and day, and none that holds a secret or that the user would not hear of."""
    quotes: list[Quote] = []
    seen: set[object] = set()
    for message, sentence in places:
        facts = store.derived(message.id, Fact)
        studied = studied_record(store, message.id)
        if len(quotes) == _MOST_EVIDENCE or seen & {message.conversation, message.at.date()}:
            continue
        if (
            any(fact.muted for fact in facts)
            or (of_facts and not facts)
            or not studied
            or studied.pretend
            or studied.ignored
        ):
            continue
        if sentence in masked(*place_in_chat(store, message)):
            seen |= {message.conversation, message.at.date()}
            quotes.append(Quote(shorten(sentence, 200), message.at, message.id))
    return tuple(reversed(quotes))

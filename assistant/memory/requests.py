"""Requests about memory, in plain words: what is asked, and what it refers to."""

import re
from collections.abc import Callable
from dataclasses import dataclass

from assistant.memory.words import own_words
from assistant.records import Fact, MemoryAction, Message
from assistant.text.sentences import split_sentences
from assistant.text.words import stems

_LONGEST = 2000
_MOST_JOINTS = 16
_WORDS_OF_A_FRAGMENT = 4
_POLITELY = r"(?:(?:please|pls|ok|okay|oh|and|also|actually|hey|btw|now|just|i (?:want|need) you to)[,!.]?\s+){0,6}"
_ASKING = rf"{_POLITELY}(?P<asking>(?:can|could|would|will) (?:you|u) (?:please )?)?"
_DO_NOT = r"(?:don['’]?t(?: ever)?|do not(?: ever)?|never)"
_REMEMBER = re.compile(
    rf"{_ASKING}(?:remember|{_DO_NOT} forget|(?:keep|bear) in mind|make a note)"
    r"(?:(?: this| that)?\s*[:,]\s*| that\s+|\s+(?=(?:i|im|my|we|our|to)\b))(?P<what>\S.*)",
    re.I | re.S,
)
_FORGET = re.compile(
    rf"{_ASKING}(?:forget|(?:erase|delete)(?= (?:what|everything|all) (?:i|you)\b)) "
    r"(?:(?P<clearly>that\b|(?:what|everything|all) (?:that )?"
    r"(?:i (?:just )?(?:said|told you)|you know)(?: about)?)|about\b)?"
    r"(?P<what>(?:[^,;:.!?\n]|[,:.](?=\w))*)",
    re.I,
)
_MUTE = re.compile(
    rf"{_ASKING}(?:{_DO_NOT}|not|stop) (?:bring(?:ing)? (?:up (?P<a>.+)|(?P<b>.+) up)|mention(?:ing)? (?P<c>.+))", re.I
)
_REVEAL = re.compile(rf"{_ASKING}(?:reveal|unmask)(?: (?P<what>.+))?", re.I)
_DISPUTE = re.compile(
    r"(?:(?:no+|nope|um+|hm+|wait|sorry|actually)\W{1,3}){0,2}(?:(?:that|this|it|you)(?:['’]?s| is|['’]?re| are) )?"
    r"(?:(?:all |just |totally |completely )?(?:wrong|incorrect|false|mistaken|out ?of ?date|outdated)"
    r"|(?:(?:that |this |it )?(?:is ?n['’]?t|not)|no longer) (?:quite )?(?:right|true|correct))(?: any ?more| now)?",
    re.I,
)
_TRAILING_WORDS = ("please", "again", "anymore", "any more")
_THE_LAST_THING = ("this", "that", "it", "")
_JOINT = re.compile(
    r"(?P<stop>(?<=[.!?…])\s+)|(?P<line>\n\s*)"
    r"|(?:[,;] ?| [-–—]+ | (?=(?:and|so|then|but) ))(?:(?:and|so|then|but) ){0,2}",
    re.I,
)
_TELLS = re.compile(r"^(?:i|im|my|we|our|he|she|it|they|his|her|its|their)\b|\b(?:is|are|was|were|has)\b", re.I)
_STATES = re.compile(r"^(?:i|im|we)\b|\b(?:is|are|has)\b", re.I)
_LOOKS_BACK = re.compile(r"\w+ (?:were |was )?(?:told|said|mention|talk|discuss|ask)", re.I)
_YOU = re.compile(r"\byour?\b", re.I)
_FOR_GOOD = re.compile(r"\b(?:stop|never|ever|again|any ?more)\b", re.I)
_TELLS_BELOW = 0.2  # A sentence that is cut off in error is still answered and learned from.
_MAY_ASK_FROM = 0.5  # Such words are both kept and answered.
_ASKS_FROM = 0.8  # A clause or a line may well be the next item of a list.


@dataclass(frozen=True)
class MemoryRequest:
    action: MemoryAction
    what: str  # Empty for "that": the last thing said.
    certain: bool = True  # Otherwise it is a request only if memory holds what it names.


def split(text: str, asking: Callable[[str], float]) -> tuple[MemoryRequest, int] | None:
    """The request that opens a message, and where the rest starts. `asking` tells how likely a text is to ask."""
    whole = parse(text)
    joints = list(_JOINT.finditer(text[:_LONGEST]))[:_MOST_JOINTS]
    for joint, end in zip(joints, [*(joint.start() for joint in joints[1:]), len(text)], strict=False):
        request, rest = parse(opening := text[: joint.start()]), text[joint.end() :][:_LONGEST]
        if not (request and rest.strip()):
            continue
        if joint["stop"] and split_sentences(text[: joint.end() + 1])[-1] != text[joint.end()]:
            continue  # An abbreviation.
        if joint["stop"]:
            words = split_sentences(rest)[0]
            may_tell = _TELLS.search(words) or len(words.split()) <= _WORDS_OF_A_FRAGMENT
            goes_on = whole and whole.action == "remember" and may_tell and asking(words) < _TELLS_BELOW
        else:
            words = rest.splitlines()[0] if joint["line"] else rest[: end - joint.end()].strip()
            goes_on = not words or request.what.startswith("To ") or asking(words) < _ASKS_FROM
        if not goes_on:
            return (request, joint.end()) if _stands_before(request, opening, rest) else None
    if whole and whole.action == "remember" and _may_be_a_task(whole.what, asking):
        return whole, 0  # "Don't forget to cite your sources" may be about the work in hand.
    return (whole, len(text)) if whole else None


def _may_be_a_task(what: str, asking: Callable[[str], float]) -> bool:
    if what.startswith("To ") and _YOU.search(what):
        return asking(what.removeprefix("To ")) >= _MAY_ASK_FROM
    return asking(what) >= _ASKS_FROM


def _stands_before(request: MemoryRequest, opening: str, rest: str) -> bool:
    """Before something else, each kind of request may be a turn of phrase."""
    if request.action == "forget":  # "Forget that, tell me a joke."
        return request.certain
    if request.action == "dispute":  # What follows says what is right, and is learned like any other message.
        return False
    if request.action == "mute":  # "Don't mention the price. Write an advert."
        return bool(_FOR_GOOD.search(opening))
    if request.action == "remember" and "?" in rest:  # "Remember that film with the robot, what was it called?"
        return bool(_STATES.search(request.what)) and not _LOOKS_BACK.match(request.what)
    return True


def parse(text: str) -> MemoryRequest | None:
    """A text that is one request, and nothing more."""
    if len(text) > _LONGEST or own_words(text) != text.strip():
        return None
    if match := _REMEMBER.fullmatch(text.strip()):
        what = match["what"].removesuffix("?") if match["asking"] else match["what"]
        reminiscing = "?" in what or re.match(r"(?:time|day|night|one|thing) (?:when|we|i|you|that)\b", what, re.I)
        return None if reminiscing or not stems(what) else MemoryRequest("remember", what[0].upper() + what[1:])
    said = "\n".join(" ".join(line.split()) for line in text.strip().splitlines()).rstrip(".!? \n")
    if _DISPUTE.fullmatch(said):
        return MemoryRequest("dispute", "")
    bare = _without_trailing_words(said)
    if match := _FORGET.fullmatch(bare):
        if (what := match["what"].strip()).lower() in _THE_LAST_THING:
            return MemoryRequest("forget", "", certain=False) if match["clearly"] else None
        points = (match["clearly"] or "").lower() == "that" and not _TELLS.search(what)  # As in "forget that idea".
        return MemoryRequest("forget", what, certain=bool(match["clearly"]) and not points)
    if match := _MUTE.fullmatch(bare):
        if (what := match["a"] or match["b"] or match["c"]).lower() in _THE_LAST_THING:
            # "Don't mention it" is an answer to thanks.
            return None if match["c"] and bare == said else MemoryRequest("mute", "")
        return MemoryRequest("mute", what, certain=not match["c"])
    if match := _REVEAL.fullmatch(bare):
        what = match["what"] or ""
        return MemoryRequest("reveal", "" if what.lower() in _THE_LAST_THING else what, certain=False)
    return None


def for_the_model(message: Message) -> str:
    """A message less what the app has dealt with. Empty if it is none of the model's business."""
    if message.request is None or message.role != "user":
        return message.text
    if message.is_aside:
        return message.rest
    opening = _REMEMBER.match(message.text.strip()) if message.rest_from and message.rest else None
    return opening["what"][0].upper() + opening["what"][1:] if opening else message.text


def _without_trailing_words(text: str) -> str:
    end, lowered = len(text), "".join(character.lower()[0] for character in text)
    while word := next((word for word in _TRAILING_WORDS if lowered.endswith(f" {word}", 0, end)), None):
        end -= len(word) + 1
        end -= lowered.endswith(",", 0, end)
    return text[:end]


def meant(what: str, facts: list[Fact]) -> list[Fact]:
    """The facts that hold most of these words, if that is more than half of them."""
    wanted = stems(what)
    shares = [len(wanted & stems(" ".join((fact.text, *(q.text for q in fact.quotes))))) for fact in facts]
    best = max(shares, default=0)
    return [fact for fact, share in zip(facts, shares, strict=True) if share == best > len(wanted) / 2]

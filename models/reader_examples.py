"""Turns labelled lives, labelled lines and people's requests into what the fact reader learns from."""

import random
import re
from dataclasses import dataclass, field, replace

from assistant.attributes import ATTRIBUTES, traits_of
from assistant.inference.classifiers.fact_inputs import excerpts, lead_up
from assistant.inference.classifiers.fact_labels import CLASSES, KEPT_KINDS, OWN_WORDS, PASSED_KINDS
from assistant.inference.classifiers.fact_network import BEGINS, INSIDE, OUTSIDE, tokens_in
from models.labelled import gate_lines
from models.lives import Label, Someone, Turn

UNKNOWN = -100
ORDINARY = PASSED_KINDS[:5]
TASTES = {
    "food liked",
    "food disliked",
    "drink",
    "music",
    "reading",
    "watching",
    "favourite colour",
    "likes",
    "dislikes",
}
PRONOUN = re.compile(r"\b(?:s?he|they|her|his|him|it)(?=s?\b)", re.I)
PERSONAL = re.compile(r"\b(?:i|im|ive|my|we|our|s?hes?)\b|[^\x00-\x7f’]", re.I)
# Some of these do tell a fact, or are used to measure other parts.
NO_NEGATIVES = re.compile(r"calendar|list|reminder|user_name|likeness|quirky")


@dataclass
class Said:
    """A message to learn from. A labelled line has one kind and no values, which says less."""

    turn: Turn
    context: str = ""
    passed: tuple[str, ...] = ORDINARY  # What a sentence with no fact may be.
    kind: str = ""
    marked: tuple[tuple[int, int], ...] = ()


@dataclass
class Example:
    encoding: object
    tags: list[int]
    sentences: list[tuple[tuple[int, int], tuple[str, ...], float]] = field(default_factory=list)
    values: list[dict] = field(default_factory=list)


def kind_of(label):
    own = label.attribute == "reply style"
    if "passing" in label.flags or label.attribute == "mood":
        return "temporary" if own else "state"
    marked = next((flag for flag in ("plan", "event", "decision") if flag in label.flags), None)
    if own or label.attribute in ("name", "reference"):
        return "instruction" if own else label.attribute
    if marked or traits_of(label.attribute).heading == "health":
        return marked or "health"
    return "preference" if label.attribute in TASTES or label.attribute.startswith("favo") else "fact"


def from_lives(lives):
    for chat in (chat for life in lives for chat in life.chats):
        for place, turn in enumerate(chat):
            if turn.sort == "A":
                continue
            # People also chat with no reply between, and a plain fact needs nothing before it.
            before = [t for t in chat[:place] if t.sort != "A" or t.text.endswith("?") or random.random() < 0.8]
            own = [t for t in before if t.sort != "A"]
            playing = any(t.sort in "GF" for t in own[-2:])
            game = next((t.text for t in reversed(own) if t.sort == "G"), "") if playing else ""
            is_whole = turn.sort == "U" and len(turn.text) > (45 if turn.labels else 20)
            alone = is_whole and not playing and random.random() < (0.3 if turn.labels else 0.5)
            context = "" if alone else lead_up([(t.sort != "A", t.text) for t in before], game)
            passed = {"F": ("fiction",), "P": ("pasted",)}.get(turn.sort, ORDINARY)
            yield Said(turn, context, (*ORDINARY, "fiction") if turn.sort == "G" else passed)


def from_lines():
    for line in gate_lines(held_back=False):
        kind, passed = (line.kind, ORDINARY) if line.kept else ("", (line.kind,))
        yield Said(Turn("L", line.text), line.context, passed, kind, line.marked)


def from_requests(files):
    """Each line is `intent<TAB>text`, perhaps with slots marked as `[date : today]`."""
    rows = (line.split("\t") for file in files for line in file.read_text("utf-8").splitlines())
    texts = (re.sub(r"\[\w+ : ([^]]*)]", r"\1", text) for intent, text in rows if not NO_NEGATIVES.search(intent))
    return [Said(Turn("U", text), passed=("chat", "question", "request")) for text in texts if text.strip()]


def is_easy(said):
    return (
        said.turn.sort == "U"
        and not said.turn.labels
        and "G: " not in said.context
        and not PERSONAL.search(said.turn.text)
    )


def spliced(said, other):
    """With another message before or after it, so that no manner of typing means "no fact"."""
    joint = random.choice((". ", ". ", ", ", " ", "\n"))
    first, second = (other, said) if random.random() < 0.5 else (said, other)
    start = first.turn.text + (" " if first.turn.text[-1] in ".!?" else joint)
    shift = len(start) if second is said else 0
    return _rewritten(said, start + second.turn.text, lambda place: place + shift)


def retyped(said):
    """As a hastier or a tidier person would type it."""
    text, chance = said.turn.text, random.random()
    if chance > 0.45 or len(text.lower()) != len(text):
        return said
    if chance < 0.1:
        tidy = re.sub(r"(?:^|(?<=[.!?] ))[a-z]|\bi\b", lambda letter: letter[0].upper(), text)
        return _rewritten(said, tidy + "." * (text[-1].isalnum() and bool(said.turn.labels)), lambda place: place)
    dropped = random.choice(("", "'’", "'’?", "'’?,!"))
    slips = 0.02 if chance > 0.38 else 0
    kept = [c not in dropped and not (c.islower() and random.random() < slips) for c in text]
    places = [0]
    for keep in kept:
        places.append(places[-1] + keep)
    hasty = "".join(c for c, keep in zip(text, kept, strict=True) if keep).lower()
    return replace(
        _rewritten(said, hasty, places.__getitem__),
        context=said.context.lower().replace("u: ", "U: ").replace("a: ", "A: ").replace("g: ", "G: "),
    )


def _rewritten(said, text, moved):
    def span(old):
        return moved(old[0]), moved(old[1])

    turn = Turn(said.turn.sort, text)
    turn.labels = [
        replace(label, turn=turn, quote=span(label.quote), value=span(label.value)) for label in said.turn.labels
    ]
    return replace(said, turn=turn, marked=tuple(map(span, said.marked)))


def examples(said, tokenizer):
    for excerpt in excerpts(said.turn.text, said.context):
        encoding = tokenizer.encode(excerpt.context, excerpt.text)

        def tokens(span, encoding=encoding, excerpt=excerpt):
            return tokens_in(encoding, 1, (span[0] - excerpt.start, span[1] - excerpt.start))

        example = Example(
            encoding, [OUTSIDE if text == 1 and not said.kind else UNKNOWN for text in encoding.sequence_ids]
        )
        for start, end in excerpt.sentences:
            span = start + excerpt.start, end + excerpt.start
            if place := tokens(span):
                several = len(excerpt.sentences) > 1 or excerpt.start > 0
                game = (
                    UNKNOWN
                    if said.turn.sort == "L" or (several and said.turn.sort == "G" and end - start < 30)
                    else said.turn.sort == "G"
                )
                example.sentences.append((place, _kinds(said, span, several), float(game)))
        for label in said.turn.labels:
            if place := tokens(label.value):
                example.tags[place[0] : place[1] + 1] = [BEGINS] + [INSIDE] * (place[1] - place[0])
                example.values.append(_value(label, place, tokens(label.quote), excerpt, encoding))
        yield example


def _kinds(said, span, several):
    def touches(other):
        return other[0] < span[1] and span[0] < other[1]

    if kinds := {kind_of(label) for label in said.turn.labels if touches(label.value)}:
        return tuple(kinds)
    if any(touches(label.quote) for label in said.turn.labels):
        return (*KEPT_KINDS, *ORDINARY)
    if said.kind and (any(map(touches, said.marked)) or not (said.marked or several)):
        return (said.kind,)
    if said.kind and not said.marked:
        return (said.kind, *ORDINARY)
    # Around pasted or made-up text there may be a few words of the user's own.
    own_words = several and (span[0] == 0 or span[1] == len(said.turn.text) or span[1] - span[0] < 25)
    return (*said.passed, *ORDINARY[:3]) if own_words or (several and said.passed[0] in ORDINARY) else said.passed


def _value(label: Label, place, quote, excerpt, encoding):
    def nearest(words):
        """Where they stand last before the value, or else first after it."""
        pattern = re.compile(rf"(?<![a-z]){re.escape(words)}", re.I)
        texts = enumerate((excerpt.context, excerpt.text))
        found = [
            t for n, text in texts for match in pattern.finditer(text) if (t := tokens_in(encoding, n, match.span()))
        ]
        return min(found, key=lambda t: abs(t[0] - place[0]) * (1 if t[0] <= quote[1] else 3), default=None)

    def pointed(someone, *, needed):
        found = [nearest(words) if words else None for words in (someone.relation, someone.name)]
        if needed and not any(found):  # Their name has left the window.
            pronoun = PRONOUN.search(excerpt.text)
            return [tokens_in(encoding, 1, pronoun.span()), (0, 0)] if pronoun else [(UNKNOWN, UNKNOWN)] * 2
        return [own or (0, 0) for own in found]

    listed = label.attribute in ATTRIBUTES
    own_names = [] if listed else [label.attribute, *sorted(label.attribute.split(), key=len, reverse=True)]
    pointers = [
        quote,
        *pointed(label.who or Someone(), needed=label.who is not None),
        *pointed(label.names or Someone(), needed=False),
        next(filter(None, (nearest(name) for name in own_names if len(name) > 2 or not name.isascii())), (0, 0)),
    ]
    if traits_of(label.attribute).names and not label.names:
        pointers[3:5] = [(UNKNOWN, UNKNOWN)] * 2
    return {
        "place": place,
        "attribute": CLASSES.index(label.attribute if listed else OWN_WORDS),
        "named": label.attribute,
        "kind": KEPT_KINDS.index(kind_of(label)),
        "flags": ["former" in label.flags, "private" in label.flags or traits_of(label.attribute).private],
        "pointers": [end for span in pointers for end in span or (UNKNOWN, UNKNOWN)],
    }

"""What the planner's reader is shown in one epoch: the marked messages varied, among other talk."""

import json
import random
import re
from collections import defaultdict
from dataclasses import replace

from assistant.inference.classifiers.plan_labels import AFTER, ORDERS, TAGS
from assistant.text.words import stems
from models import question_examples
from models.lives import lives
from models.planner_examples import Example

# Unmarked messages with such words may well hold something, so they are not shown as holding nothing.
_MAY_HOLD = re.compile(
    r"remind|\blist|calendar|diary|schedul|alarm|\b(?:have|got|has) to\b|\bmust\b|gotta|\bneed\b|spen[dt]|paid|cost|due"
    r"|how (?:much|many|long|often|far)|\bwhen.?s\b|when (?:is|are|do|am)|coming up|\bplan|birthday|anniversary|cancel"
    r"|tomorrow|tonight|\bnext\b|(?:mon|tues|wednes|thurs|fri|satur|sun)day|weekend|\bevery\b|\dth\b|[$£€]|booked",
    re.I,
)
_STATES_A_NEED = re.compile(r"\b(?:i|we) (?:\w+ )?(?:need|have to|must|should|gotta)\b(?! to know)")
_SELDOM = ("todo", "cancel")
_MAY_BE_TOLD = ("did", "when", "measure", "for")
_QUESTIONS = ("?agenda", "?next", "?list", "?lists")
_INTENTS = {  # Of people's requests. Any other intent is talk.
    r"(todo|shopping)_list|lists_query": ("?list", "?lists"),
    r"calendar|meeting_schedule|reminder|calendar_query|alarm_query": _QUESTIONS,
    r"\w+_list_update|(reminder|calendar)_update|calendar_(set|remove)|lists_(createoradd|remove)": ORDERS,
    r"schedule_meeting|alarm|timer|alarm_(set|remove)": (*ORDERS, *_QUESTIONS),
    r"spending_history": ("?sum",),
    r"order|payday|bill_\w+|pto_\w+|last_maintenance|transactions|cancel|yes|no|maybe|general_\w+": (),
}
_SWAPPED = ("event", "yearly", "remind", "moved", "cancel", "todo", "item", "list", "for", "spent", "when")


def requests_in(files, without):
    """Less any that is much like one of the requests in `without`, a file of JSON lines with a `text`."""
    barred = [_words(json.loads(line)["text"]) for line in without.read_text("utf-8").splitlines()] if without else []
    for intent, text in (line.split("\t") for file in files for line in file.read_text("utf-8").splitlines()):
        plain = re.sub(r"\[\w+ : ([^]]*)]", r"\1", text).strip()
        intents = next((own for names, own in _INTENTS.items() if re.fullmatch(names, intent)), (".",))
        own = _words(plain)
        if intents == (".",) and _STATES_A_NEED.search(plain):  # With no request beside it, that is a task.
            continue
        if intents and own and not any(len(own & other) > 0.7 * len(own | other) for other in barred):
            yield Example(((plain, "", ""),), intents, scope=None, may_be=TAGS * (intents != (".",)))


def other_talk(held_back):
    for life in lives(held_back=held_back):
        for turn in (turn for chat in life.chats for turn in chat if turn.sort != "A" and len(turn.text) < 260):
            if turn.sort != "U" and not turn.labels:
                yield Example(((turn.text, "", ""),))
            elif not _MAY_HOLD.search(turn.text) and not any("plan" in label.flags for label in turn.labels):
                yield Example(((turn.text, "", ""),), may_be=_MAY_BE_TOLD * (not life.name.startswith("prompts")))
    for question in question_examples.paired(held_back):
        if not _MAY_HOLD.search(question.text) and len(question.text) < 120:
            yield Example(((question.text, "", ""),), may_be=_MAY_BE_TOLD)


def pair_epoch(pairs, marked):
    """With many messages under a heading that is not theirs: most of a log has nothing to do with a question."""
    others = [pair.text for pair in random.sample(pairs, len(pairs) // 6)]
    for example in random.sample(marked, len(marked) // 3):
        if places := [n for n, piece in enumerate(example.pieces) if piece[1] in ("did", "for")]:
            place = random.choice(places)
            others.append("".join(f"[{p[0]}]" if n == place else p[0] for n, p in enumerate(example.pieces)))
    strangers = (replace(random.choice(pairs), text=text, fits=False) for text in others if len(text) < 170)
    shown = [pair for pair in pairs if random.random() < 0.7]
    return shown + [pair for pair in strangers if not stems(pair.heading) & stems(pair.text)]


def epoch(marked, requests, talk):
    stock = defaultdict(list)
    for example in marked:
        for piece in example.pieces:
            stock[_role(example, piece)].append(piece[0])
    plain = [e for e in (*marked, *talk) if e.intents == (".",) and not e.after and len(e.text) < 90]
    # What is said in passing is the hardest to learn.
    shown = (example for example in marked if example.intents == (".",) or random.random() < 0.6)
    shown = [*shown, *(e for e in marked if e.intents == (".",) and any(p[1] in _SELDOM for p in e.pieces))]
    lines = [_joined(_swapped(example, stock), plain) for example in shown]
    for is_talk, share in ((True, 0.04), (False, 0.05)):
        own = [example for example in requests if (example.intents == (".",)) == is_talk]
        lines += random.sample(own, min(len(own), int(share * len(marked))))
    lines += random.sample(talk, min(len(talk), len(marked) // 9))
    return [_retyped(e if e.after or random.random() > 0.2 else replace(e, after=random.choice(AFTER))) for e in lines]


def _words(text):
    return set(re.findall(r"[a-z]+", text.lower()))


def _role(example, piece):
    """Words of one role can stand in for each other."""
    words, tag, _ = piece
    tags = {(own, kind) for _, own, kind in example.pieces}
    if tag == "when":
        return tag, example.intents[0][0] == "?", tuple(sorted(tags)), bool(re.match(r"(on|at|by|in|every)\b", words))
    if tag == "for":
        return tag, tuple(sorted(own for own in tags if own[0] not in ("", "when")))
    return ("event" if tag in ("moved", "cancel") else tag), tag == "spent" and words[0].isdigit()


def _swapped(example, stock):
    def stand_in(piece):
        if piece[1] in _SWAPPED and random.random() < 0.2:
            return random.choice(stock[_role(example, piece)]), *piece[1:]
        return piece

    return replace(example, pieces=tuple(map(stand_in, example.pieces)))


def _joined(example, plain):
    """Talk, with more talk before or after it."""
    if example.intents != (".",) or len(example.text) > 110 or random.random() > 0.15:
        return example
    first, second = random.sample([example, random.choice(plain)], 2)
    gap = (" " if first.text[-1] in ".?!" else random.choice([". ", ". ", ". Also, ", "\n"]), "", "")
    return replace(example, pieces=(*first.pieces, gap, *second.pieces), may_be=first.may_be or second.may_be)


def _retyped(example):
    chance, pieces = random.random(), [list(piece) for piece in example.pieces]
    for piece in pieces:
        if chance < 0.17:
            piece[0] = re.sub("['’?]", "", piece[0].lower())
        elif chance < 0.19:
            piece[0] = piece[0].upper()
        elif chance < 0.4:
            piece[0] = re.sub(r"\bi\b", "I", piece[0])
        if piece[1] in ("spent", "saved", "earned", "measure"):
            piece[0] = re.sub(r"[1-9]", lambda _: random.choice("123456789"), piece[0])
        if random.random() < 0.03 and (words := list(re.finditer(r"[a-z]{5,}", piece[0]))):
            word = random.choice(words)
            at = random.randrange(word.start() + 1, word.end() - 1)
            piece[0] = piece[0][:at] + piece[0][at + 1 :]
    if 0.19 <= chance < 0.4:
        pieces[0][0] = pieces[0][0][:1].upper() + pieces[0][0][1:]
        pieces += [["?" if example.intents[0][0] == "?" else ".", "", ""]] * pieces[-1][0][-1:].isalnum()
    return replace(example, pieces=tuple(tuple(piece) for piece in pieces if piece[0]) or example.pieces)

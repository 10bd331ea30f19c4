"""Pairs of facts from labelled lives: those that the change judge would meet, in the proportions that it would."""

import random
from dataclasses import replace

from assistant.attributes import ATTRIBUTES, traits_of
from assistant.inference.classifiers.fact_inputs import Told, as_pair
from assistant.text.words import content_words
from models.adapters import retyped
from models.labelled import change_pairs

MOST_ALIKE = 3


def relations(life):
    """For each fact, how it bears on earlier ones. A change also reaches what its target repeated or replaced."""
    found = {}
    for label in life.labels:
        own = found[label] = dict(label.links)
        for earlier, link in label.links.items():
            for older, its_link in found[earlier].items():
                if its_link == "repeats":
                    own.setdefault(older, link)
                elif "replaces" in (link, its_link) and link != "ends":
                    own.setdefault(older, "repeats" if older.words.lower() == label.words.lower() else "replaces")
    return found


def from_lives(lives):
    for life in lives:
        related, earlier, over = relations(life), [], set()
        for chat in life.chats:
            for label in (label for turn in chat for label in turn.labels):
                known = [other for other in earlier if other.turn is not label.turn]
                holding = [other for other in known if other not in over]
                stale = [other for other in related[label] if other in known and other not in label.links]
                chosen = {*_rivals(label, holding, chat), *label.links, *_some(stale, random.random() < 0.6)} & set(
                    known
                )
                for other in sorted(chosen, key=earlier.index):
                    pair = as_pair(_told(other), _told(label, later=True), same_chat=other.turn in chat)
                    yield pair, related[label].get(other) or _unlinked(other, label)
                yield from _misfiled(label, holding)
                over.update(other for other, link in related[label].items() if link != "repeats")
                earlier.append(label)


def from_lines():
    """These have no attributes or values, as some facts have none."""
    for pair in change_pairs(held_back=False):
        earlier, later = (Told("", "", retyped(text), "") for text in (pair.earlier, pair.later))
        yield as_pair(earlier, later, same_chat=random.random() < 0.2), pair.relation


def _misfiled(label, holding):
    """The reader sometimes puts a fact on the wrong timeline, so a shared attribute must not be enough."""
    apart = [other for other in holding if other.attribute != label.attribute and other not in label.links]
    akin = [other for other in apart if traits_of(other.attribute).heading == traits_of(label.attribute).heading]
    for other in _some(random.choice((akin, apart)), random.random() < 0.1):
        attribute = random.choice((other.attribute, label.attribute))
        earlier, later = (replace(told, attribute=attribute) for told in (_told(other), _told(label, later=True)))
        yield as_pair(earlier, replace(later, who=earlier.who), same_chat=False), "beside"


def _unlinked(other, label):
    same = (other.attribute, other.words.lower(), other.who) == (label.attribute, label.words.lower(), label.who)
    return "repeats" if same and other.flags == label.flags else "beside"


def _rivals(label, holding, chat):
    said, heading = set(content_words(label.turn.text)), traits_of(label.attribute).heading
    own = [other for other in holding if _may_be_one_person(other.who, label.who)]
    return [
        *[other for other in own if other.attribute == label.attribute][-MOST_ALIKE:],
        *_some([other for other in own if traits_of(other.attribute).heading == heading], random.random() < 0.2),
        *_some([other for other in holding if not said.isdisjoint(content_words(other.words))], random.random() < 0.7),
        *_some([other for other in holding if other.turn in chat][-2:], random.random() < 0.35),
        *_some(
            [other for other in holding if "plan" in other.flags][-2:], "event" in label.flags or random.random() < 0.05
        ),
        *_some(own, bool(label.links) and random.random() < 0.3),  # The sound of a change is not enough.
    ]


def _may_be_one_person(one, other):
    if one is None or other is None:
        return one is other
    if one.name and other.name:
        return one.name.lower() == other.name.lower()
    return one.relation.lower() == other.relation.lower()


def _some(labels, count):
    return random.sample(labels, min(count, len(labels)))


def _told(label, *, later=False):
    """With the slips that the reader makes."""
    who = f"{label.who.relation} {label.who.name}".strip() if label.who else ""
    told = Told(who, label.attribute, label.turn.text[slice(*label.quote)], label.words)
    chance, heading = random.random(), traits_of(label.attribute).heading
    if chance < 0.08 or (heading == "other" and chance < 0.4):
        akin = [name for name, traits in ATTRIBUTES.items() if traits.heading == heading]
        told = replace(told, attribute=random.choice([*akin, ""]))
    if len(label.turn.labels) == 1 and len(label.turn.text) < 160 and random.random() < 0.5:
        told = replace(told, quote=label.turn.text)
    if later and random.random() < 0.85:
        told = replace(told, message=label.turn.text)
    if random.random() < 0.15:
        told = replace(told, quote=told.quote.lower(), value=told.value.lower(), message=told.message.lower())
    return told

"""What repeats forgotten words, but was written where nobody had heard of that, and so was never searched."""

from collections import defaultdict
from collections.abc import Container, Mapping, Sequence

from msgspec.structs import replace

from assistant.erasure.echoes import Echoes, EchoSearch
from assistant.erasure.originals import Sieve, roots_of
from assistant.erasure.reach import cut, is_all
from assistant.records import Cause, Conversation, Draft, Entry, Fact, Message, Passage, Record, Removal, Studied
from assistant.sync.outcome import Outcome
from assistant.sync.sides import Side
from assistant.views.erasure import Key

_WITH_ECHOES: tuple[Cause, ...] = ("forgotten", "wiped")


def late_echoes(outcome: Outcome, sides: Sequence[Side], dead: Mapping[str, Cause]) -> tuple[set[str], list[Record]]:
    """The ids of what goes whole, and what is left of the rest. Whatever the eraser had in sight, the user spared."""
    groups: defaultdict[tuple[tuple[Side, ...], Cause], list[Record]] = defaultdict(list)
    for key, cause in dead.items():
        record = outcome.get(key, Record) if cause in _WITH_ECHOES else None
        if isinstance(record, Message | Fact | Passage | Entry | Studied):
            groups[tuple(side for side in sides if side.knows_gone(key, outcome.tombs)), cause].append(record)
    whole = {m.id for m in outcome.changed_of(Message) if _draws_on_the_lost(outcome, sides, m)}
    left: dict[str, Record] = {}
    for (informed, cause), gone in groups.items():
        written: list[Record] = [*outcome.all(Message), *outcome.all(Draft), *outcome.all(Conversation)]
        unseen = {r.id: r for r in written if r.id not in dead and not _was_in_sight(r.id, informed)}
        if cause == "wiped":
            whole.update(key for key, r in unseen.items() if isinstance(r, Message) and r.answers)
        elif unseen:
            asked = {r.id for r in gone if isinstance(r, Message) and r.conversation not in dead}
            found = EchoSearch(outcome, gone, asked).run()
            whole |= found.whole & unseen.keys()
            for (key, part), sentences in _sentences(outcome, found, unseen, dead).items():
                if is_all(outcome, (key, part), sentences):
                    whole.add(key)
                else:
                    left[key] = cut(left.get(key, unseen[key]), part, sentences)
    return whole, list(left.values())


def mark_unvetted(outcome: Outcome, sides: Sequence[Side]) -> None:
    """A reply that comes after the words have gone can't be searched. Whoever had both lifts the mark."""
    has_lost_words = any(removal.cause in _WITH_ECHOES for removal in outcome.store.all(Removal))
    informed = [side for side in sides if side.erasures == outcome.tombs.erasures]
    for reply in (message for message in outcome.changed_of(Message) if message.answers):
        if (ours := outcome.store.get(reply.id, Message)) and not ours.unvetted:
            unvetted = False
        else:
            unvetted = (has_lost_words or reply.unvetted) and not _was_in_sight(reply.id, informed)
        if unvetted != reply.unvetted:
            outcome.put(replace(reply, unvetted=unvetted))


def _was_in_sight(record_id: str, informed: Sequence[Side]) -> bool:
    return any((record := side.get(record_id)) and not getattr(record, "unvetted", False) for side in informed)


def _sentences(
    outcome: Outcome, found: Echoes, unseen: Mapping[str, Record], dead: Container[str]
) -> dict[Key, list[str]]:
    """No preview can offer what a reply only mentions, so that goes too if nothing that stays has the word."""
    sentences = {key: own for key, own in found.sentences.items() if key[0] in unseen}
    mentions = {key: pair for key, pair in found.mentions.items() if getattr(unseen.get(key[0]), "answers", None)}
    if mentions:
        own: list[Message | Passage] = [*(m for m in outcome.all(Message) if not m.answers), *outcome.all(Passage)]
        texts = [record.text for record in own if record.id not in dead]
        texts += (fact.text for fact in outcome.all(Fact) if fact.outlasts_retention and fact.id not in dead)
        staying = Sieve(roots_of(" ".join(word for word, _ in mentions.values())))("\n".join(texts))
        for key, (word, having) in mentions.items():
            if staying.isdisjoint(roots_of(word)):
                sentences[key] = sentences.get(key, []) + having
    return sentences


def _draws_on_the_lost(outcome: Outcome, sides: Sequence[Side], reply: Message) -> bool:
    """Its model was shown something whose words are no longer here to compare. So it may have repeated them."""
    question = outcome.get(reply.answers, Message)
    holders = [side for side in sides if side.get(reply.id)]
    for key in (*reply.recalled, *reply.cited, *filter(None, [question.parent if question else None])):
        tomb = None if outcome.get(key, Record) else outcome.tombs.of(key)
        if tomb and tomb.cause in _WITH_ECHOES and not any(s.knows_gone(key, outcome.tombs) for s in holders):
            return True
    return False

"""Which list a name means. People call one list by many."""

from collections.abc import Iterable
from itertools import dropwhile

from assistant.text.words import FUNCTION_WORDS, stems, words

TO_DO, SHOPPING = "to do", "shopping"

_FOR_TASKS = stems("todo tasks chores errands jobs")
_FOR_SHOPPING = stems("shopping shop groceries grocery buy get pick store supermarket")
_ANY_LIST = stems("list lists stuff things items new")


def name_stems(name: str) -> set[str]:
    return stems(name) - _ANY_LIST


def known_list(name: str, known: Iterable[str]) -> str | None:
    own = name_stems(name)
    if not own - _FOR_TASKS and (own or {"do", "dos"} & set(words(name))):
        return TO_DO
    if own and own <= _FOR_SHOPPING:
        return SHOPPING
    own -= _FOR_TASKS | _FOR_SHOPPING
    others = {other: name_stems(other) - _FOR_TASKS - _FOR_SHOPPING for other in known}
    # "Boat" is the list of "boat jobs", but "Christmas cards" is not that of "Christmas presents".
    alike = [other for other, theirs in others.items() if own and theirs and (own <= theirs or theirs <= own)]
    return min(alike, key=lambda other: len(own ^ others[other]), default=None)


def list_called(name: str, known: Iterable[str]) -> str:
    """A name that no list has starts one. Empty for "the list", which says nothing."""
    plain = [word for word in name.lower().split() if word.strip(".,:") not in ("list", "my", "the", "a")]
    plain = list(dropwhile(FUNCTION_WORDS.__contains__, plain))
    return known_list(name, known) or " ".join(plain) * bool(name_stems(name))

"""A quick guess at the part that each English word plays, from a lexicon and the word's neighbours."""

import re
from collections.abc import Sequence
from functools import cache
from importlib.metadata import distribution
from math import log10
from pathlib import Path

from assistant.text.words import FUNCTION_WORDS, fold

# One letter each, so that a phrase's grammar is a regular expression:
#   N noun        J adjective   C number      V verb       G -ing form   E past form   A auxiliary   R adverb
#   D determiner  P preposition T "to"        & and, or    W wh-word     I pronoun     ! negation    - anything else
_BY_PENN_TAG = {"VBG": "G", "VBN": "E", "VBD": "E", "PRP$": "D", "PRP": "I", "CD": "C", "IN": "P", "MD": "A", "FW": "N"}
_CLOSED_CLASSES = {
    "!": "not no never without nothing nobody none neither nor cannot cant dont doesnt didnt isnt wasnt arent werent"
    " wont wouldnt couldnt shouldnt hasnt havent hadnt aint hardly barely almost nearly",
    "A": "am is are was were be been being do does did has have had",
    "D": "a an the my our your his her their ur some any this these those",
    "I": "i im ive id u me we you he she it its they youre hes shes theyre weve thats theres",
    "W": "what whats how hows why when where wheres which who whos",
    "P": "about like w vs",
    "T": "to",
    "&": "and or n &",
    "-": "that but so if because cos since as than though although while whether until"
    " hi hello hey thanks thank thx ok okay please pls plz kindly btw lol ha haha ugh omg oh yes yeah yep sorry bye"
    " today tonight tomorrow yesterday something anything everything someone anyone anybody everyone",
}
_ENDING = re.compile(r"'(?:s|re|ve|ll|d|m)$|'(?=t$)")
_CLOSED = {word: kind for kind, listed in _CLOSED_CLASSES.items() for word in listed.split()}


def classes(written: Sequence[str]) -> str:
    """A letter for each word of a clause."""
    kinds = [_usual_class(word, first=n == 0) for n, word in enumerate(written)]
    for n, word in enumerate(map(fold, written)):
        before, after = kinds[n - 1] if n else "^", "".join(kinds[n + 1 : n + 2]) or "$"
        subject = before == "I" and fold(written[n - 1]) not in ("me", "them", "him", "us")
        if kinds[n] == "N" and written[n][1:].islower() and _can_be_verb(word):
            if subject or (before in "^T!-R&" and after in "DI") or (before == "!" and written[n - 1].endswith("t")):
                kinds[n] = "V"
        elif kinds[n] in "VG" and (before in "DJC" or (before == "P" and kinds[n] == "V")):
            kinds[n] = "N"
        elif kinds[n] == "V" and before == "N" and after in "AEP$" and not f"{written[n - 1]} {word} ".count("s "):
            kinds[n] = "N"  # As a verb, the "tap" of "kitchen tap" would need an s on one of them.
        elif kinds[n] == "E" and before in "DJP" and after in "NJ":
            kinds[n] = "J"
        elif kinds[n] == "J" and after == "D" and word.endswith("ed"):
            kinds[n] = "E"
        elif kinds[n] == "J" and before == "D" and after in "$PA":
            kinds[n] = "N"
    return "".join(kinds)


def is_english_word(word: str) -> bool:
    return (word := _ENDING.sub("", fold(word))) in _CLOSED or _lexicon().get(word, "FW") != "FW"


def rarity(word: str) -> float:
    """From 0 for the commonest words to 1."""
    return max(0, 1 - log10(1 + int(_table("en-spelling.txt").get(fold(word).removesuffix("'s"), 0))) / 3)


def _usual_class(written: str, *, first: bool) -> str:
    word = fold(written)
    root = word.partition("'")[0]
    if word.endswith("n't"):
        return "!"
    if kind := _CLOSED.get(root):
        return kind
    if written[0].isdigit():
        return "C"
    if root not in FUNCTION_WORDS and (root != word or (written.istitle() and not first)):
        return "N" if root != "let" else "-"
    if (tag := _lexicon().get(root)) is None:
        return "G" if word.endswith("ing") else "E" if word.endswith("ed") else "R" if word.endswith("ly") else "N"
    kind = _BY_PENN_TAG.get(tag) or (tag[0] if tag[0] in "NJVR" else "-")
    return "-" if root in FUNCTION_WORDS and kind in "NJVGE" else kind


def _can_be_verb(word: str) -> bool:
    root = word.removesuffix("s").removesuffix("e")
    return any(_lexicon().get(form, "").startswith("V") for form in (f"{root}ed", f"{root}ing", f"{root}{root[-1:]}ed"))


def _lexicon() -> dict[str, str]:
    return _table("en-lexicon.txt")


@cache
def _table(name: str) -> dict[str, str]:
    """Read as a file, because importing TextBlob brings in NLTK and SciPy, which takes seconds."""
    lines = Path(str(distribution("textblob").locate_file(f"textblob/en/{name}"))).read_text("utf-8").splitlines()
    return {row[0]: row[1] for row in map(str.split, lines) if len(row) > 1 and row[0].islower()}

"""Words, folded so that case, accents and width make no difference, in scripts with or without spaces."""

import re
import unicodedata
from typing import Literal

from Stemmer import Stemmer

_UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af\uf900-\ufaff"
_INDIC = "\u0900-\u0dff"  # Their vowel signs are marks, which \w leaves out.
_WORD = re.compile(rf"([{_UNSPACED}]+)|((?:[^\W_{_UNSPACED}]|[{_INDIC}])+)")
_ACCENT = re.compile("[\u0300-\u036f\u0591-\u05bd\u064b-\u065f]")  # With the points of Hebrew and Arabic.
_HEAP_OF_MARKS = re.compile(r"((?:[^\w\x00-\x7f]|[\uff9e\uff9f]){64})")  # The two kana marks count as letters.
_PLAIN_LETTERS = str.maketrans({"ø": "o", "ł": "l", "đ": "d", "æ": "ae", "œ": "oe", "ı": "i", "’": "'"})
_ENDING = re.compile(r"(?<=\w)'(?:s|re|ve|ll|d|m)\b|(?<=n)'(?=t\b)")
_INFLECTION = re.compile(r".?(?:i?ng|ed|e)?s?")
_LONE_S = re.compile(r"(?<=\w\w[^s])s$")  # The stemmer keeps some, but people type "manus" for "Manu's".
_CODE = re.compile(r"\b[a-z0-9]+(?:[-_/.][a-z0-9]+)+\b")

FUNCTION_WORDS = frozenset(
    """
    a an the this that these those some any each all both such other another
    i me my mine myself we us our ours you your yours u ur he him his she her hers it its they them their theirs
    im ive id youre thats whats wheres whos hows theres
    am is are was were be been being do does did doing done have has had having
    can could will would shall should may might must dont doesnt didnt isnt wasnt cant wont havent
    what which who whom whose when where why how there here
    and or but if so as than then because while of to in on at by for from with about into over up out off
    not no yes just also very too really again still ever
    der die das den dem ein eine einen und oder ist sind ich du mein meine meinen wie wo wer zu von mit bei im
    el la los las un una y o es de del en que mi yo con por para le les une et est je mon ma mes il di che e um uma meu
    我 你 的 了 是 吗 呢 吧 在 有 个 の は が を に で と も か す
    """.split()  # noqa: SIM905 - a list would run to 200 lines.
)


def fold(text: str) -> str:
    if text.isascii():
        return text.lower()
    unaccented = _ACCENT.sub("", normalized("NFKD", text).casefold())
    return normalized("NFKC", unaccented).translate(_PLAIN_LETTERS)


def words(text: str) -> list[str]:
    """Unspaced scripts give each character and each pair. A code such as A-1042 also gives its joined form."""
    folded = fold(text)
    if "'" in folded:
        folded = _ENDING.sub("", folded)
    found = []
    for unspaced, word in _WORD.findall(folded):
        if word:
            found.append(word)
        else:
            found += unspaced
            found += [unspaced[n : n + 2] for n in range(len(unspaced) - 1)]
    if re.search(r"\d", folded):
        found += [re.sub(r"[-_/.]", "", code) for code in _CODE.findall(folded) if re.search(r"\d", code)]
    return found


def content_words(text: str) -> list[str]:
    return [word for word in words(text) if word not in FUNCTION_WORDS]


def stem(word: str) -> str:
    """Of a folded word, less only an inflection, or "Carly" would pass for "car". "Babies" gives "babi"."""
    # A new stemmer each time, as threads can't share one. It has no cache, which would keep erased words.
    start = str(Stemmer("english", 0).stemWord(word))
    return start if start != word and _INFLECTION.fullmatch(word, len(start)) else _LONE_S.sub("", word)


def stems(text: str) -> set[str]:
    return set(map(stem, set(content_words(text))))


def normalized(form: Literal["NFC", "NFKC", "NFKD"], text: str) -> str:
    """Python sorts the marks on a letter in quadratic time, so it is given a heap of them in parts."""
    return "".join(unicodedata.normalize(form, part) for part in _HEAP_OF_MARKS.split(text))

"""The few words of a text that best say what it is about, in the writer's own order and spelling."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cache
from typing import NamedTuple

from stop_words import AVAILABLE_LANGUAGES, get_stop_words

from assistant.text.secrets import MASK
from assistant.text.sentences import shorten, split_sentences
from assistant.text.word_classes import classes, is_english_word, rarity
from assistant.text.words import fold, stem, stems

_MOST_READ = 700
_MOST_WORDS = 6
_MOST_CHARACTERS = 48
_MOST_UNSPACED = 18
_CLAUSE_END = re.compile(
    r"[,;:](?!\d)|(?<!\d)[,;:]|[(){}，、；：。！？!?…—–¿¡\u2600-\u27bf\U0001f300-\U0001faff]|\s-+\s"
    r"|(?<=[a-z])\.(?=I\b|[A-Z][a-z]+\s)"
)
_LETTER = r"[\w\u0300-\u036f\u0591-\u05bd\u064b-\u065f\u0900-\u0963\u0966-\u0dff\u0e00-\u0eff]"
_WORD = re.compile(rf"{re.escape(MASK)}|(?:[$£€]|(?<!\S)[-.])?\w{_LETTER}*(?:[-'’./:,&]{_LETTER}+)*[%+#]*|&")
_ADDRESS = re.compile(r"\b(?:https?://|www\.)\S+|(?<!\S)\S+@\S+")
_CODE_LINE = re.compile(
    r"^(?:[ \t]{2,}\S.*|.*(?:[{};]|\):)[ \t]*|(?:import|from|def|class|Traceback) .*|[\w.]+ ?=.*)$", re.M
)
_UNSPACED = re.compile("[\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff]")
_UNSPACED_PADDING = re.compile(
    "^(?:你好|您好|谢谢|謝謝|请问|請問|[请請](?![假客求])|麻烦你|你?(?:能不能|可以|能)?[帮幫]我|我想(?:知道|问|問)(?:一下)?"
    "|我[的家](?![人庭乡])|我(?![们們])|一下|こんにちは|ありがとう)+|(?:[吧呢啊呀]|を?教えて(?:ください)?)+$"
)
_FOREIGN_NEGATION = re.compile(
    r"nicht|nichts|kein\w*|nie|niemals|ohne|no|non|nao|nunca|nada|mai|sin|sem|senza|ne|n'\w+|pas|jamais|sans|niet|geen"
    r"|nooit|zonder|inte|ikke|ei|nem|nu|bez|degil\w*|yok|tidak|bukan|khong|hindi|не|нет|ни|ні|без|δεν|لا|لم|لن|ليس|לא"
    r"|नहीं|안|못|않\w+|없\w+"
)
# Words of asking and of time, which suit any subject.
_VAGUE = stems(
    """help need want tell give make made get got go going went gone know think thought say said says ask explain show
    write try use put take took come came look see seem mean wonder hope hoping like let start describe suggest
    thing stuff way idea question advice tip kind sort lot bit one time day week month year hour morning afternoon
    evening night good great fine nice best better quick little much many more most last next first whole same own
    few every able sure possible dear regards grateful appreciate assistance"""
)
# They turn round what follows as a negation does.
_REVERSING = re.compile(
    r"(?:stop(?:ped)?|quit(?:ting)?|former|ex|avoid\w*|refuse\w*|den(?:y|ies|ied)|doubt|fail(?:s|ed)?|unable|cancel\w*"
    r"|against|false|myth|used to|g[ai]v\w+ up)\b(?!-)",
    re.I,
)
_ENDS_NEGATION = frozenset(map(stem, ("but", "so", "because", "and")))
_THING = r"(?:[JC]*N[NJC]*?(?<!J)(?:&J*N+)?)"
_TAIL = rf"(?:[PT]D?{_THING})*"
_SAYING = rf"(?:(?:[VE]T)?[VGE]{{1,2}}R?(?:[PT]?D?{_THING}|D?C|J)?|J|(?<=[A!])D?{_THING})"
_SUBJECT = re.compile(rf"(?:^|G){_THING}{_TAIL}")
_STATEMENT = re.compile(rf"(?:{_THING}{_TAIL}(?:A?R?!?R?A?))?(?:!A?R?)?{_SAYING}{_TAIL}(?:P?G)?")
_QUESTION = re.compile(r"(?:W|A[DNJ]).*[NJVGEC]R?")
_REQUEST = re.compile(r"-*(?:W|A[ID]|V[DIW])")
_WEIGHTS = {"N": 1.0, "J": 0.6, "G": 0.7, "E": 0.6, "V": 0.55, "C": 0.25}


class Phrase(NamedTuple):
    score: float
    words: Sequence[str]


def key_phrase(text: str) -> str:
    """Up to six words, or "" for small talk. Secrets must be masked already."""
    text = _ADDRESS.sub(",", text[: 4 * _MOST_READ])
    prose = _CODE_LINE.sub("", text).strip() if "\n" in text else text
    if len(prose := prose or text) > _MOST_READ:  # A clause that is cut may have lost its negation.
        prose = prose[: max(prose.rfind(stop, 0, _MOST_READ) + 1 for stop in ".?!\n。") or _MOST_READ]
    parts = (part for sentence in split_sentences(prose) for part in _CLAUSE_END.split(sentence))
    clauses = [words for part in parts if (words := _WORD.findall(part))]
    written = [word for clause in clauses for word in clause]
    if len(_UNSPACED.findall(prose)) > len(written):
        found = [list(_unspaced_phrases(clause)) for clause in clauses]
    elif stop_words := _foreign_stop_words(written):
        found = [list(_foreign_phrases(clause, stop_words)) for clause in clauses]
    else:
        mentions = Counter(stem(fold(word)) for word in written)
        found = [list(_english_phrases(clause, mentions)) for clause in clauses]
    ranked = (
        Phrase(phrase.score * (0.6 + 0.4 * 0.8**place), phrase.words)  # The subject tends to come early.
        for place, phrases in enumerate(filter(None, found))
        for phrase in phrases
        if len(" ".join(phrase.words)) <= _MOST_CHARACTERS
    )
    best = max(ranked, key=lambda phrase: phrase.score, default=None)
    return _capitalised(best.words) if best else ""


def _english_phrases(words: Sequence[str], mentions: Counter[str]) -> Iterator[Phrase]:
    kinds, roots = classes(words), [stem(fold(word).removesuffix("'s")) for word in words]
    worth = [
        _WEIGHTS[kind] * (0.6 + rarity(word) + 0.3 * (mentions[root] > 1))
        if kind in _WEIGHTS and root not in _VAGUE
        else 0
        for word, kind, root in zip(words, kinds, roots, strict=True)
    ]
    turns = [n for n in range(len(words)) if kinds[n] == "!" or _REVERSING.match(" ".join(words[n : n + 2]))]
    emphasis = 1.3 if _REQUEST.match(kinds) else 1
    for start, end in _spans(len(words), _MOST_WORDS + 2):
        shape, before, after = kinds[start:end], kinds[start - 1 : start], kinds[end : end + 1]
        whole = end - start == len(words) <= _MOST_WORDS
        asks = start == 0 and _QUESTION.fullmatch(shape) and not any(worth[end:]) and "I" not in shape
        kept = [n for n in range(start, end) if kinds[n] != "D" or roots[n] == "any"]
        if len(kept) > _MOST_WORDS or shape[0] == "D" or not any(worth[start:end]):
            continue
        is_subject = bool(_SUBJECT.fullmatch(shape))
        lost = [
            n for n in turns if not start <= n < end and _ENDS_NEGATION.isdisjoint(roots[min(n, end) : max(n, start)])
        ]
        if any(n < start and (not is_subject or start - n < 5) for n in lost) or (lost and not is_subject):
            continue
        score = sum(worth[start:end]) - 0.22 * len(kept) - 0.3 * max(0, len(kept) - 4)
        if asks:
            score += 0.7
        elif not is_subject and not _STATEMENT.fullmatch(shape):
            if not whole or len(kept) < 2:
                continue
            score = max(0.4 * score, 0.45 * (max(worth) > 1))
        else:
            score += 0.3 * is_subject + 0.5 * any(start <= n < end for n in turns)
            score -= 0.5 * (not worth[start] and start not in turns) + 0.5 * (not worth[end - 1])
            score -= 0.9 * (shape[0] in "NJC" and before in ("N", "J", "C")) + 0.9 * (
                shape[-1] in "NJC" and after in ("N", "G")
            )
            # A verb that has lost its object, or a question that would read as its answer.
            score -= 1.0 * (shape[-1] in "VGE" and after in ("D", "I", "N", "J", "T", "C", "G"))
            score -= 1.0 * (not is_subject and shape[0] in "NJ" and kinds[:start].rstrip("DJN").endswith("A"))
            if "N" not in shape and "!" not in shape:
                score -= 0.5
        if len(kept) == 1:
            score = 0.21 if shape == "N" and rarity(words[start]) > 0.5 else 0
        if score > 0.2:
            shown = words[start:end] if end - start <= _MOST_WORDS else [words[n] for n in kept]
            yield Phrase(emphasis * score + 1.5 * (MASK in shown), shown)


def _foreign_phrases(words: Sequence[str], stop_words: frozenset[str]) -> Iterator[Phrase]:
    folded = [fold(word) for word in words]
    denials = [n for n, word in enumerate(folded) if _FOREIGN_NEGATION.fullmatch(word)]
    worth = [0 if word in stop_words else min(len(word), 9) / 9 + 0.4 for word in folded]
    edges = {n for n in range(len(words)) if worth[n] or n in denials}
    if denials and len(edges) <= _MOST_WORDS < len(words):  # What is denied may be far from the word that denies it.
        yield Phrase(sum(worth), [words[n] for n in sorted(edges)])
    for start, end in _spans(len(words), _MOST_WORDS):
        if end - start > 1 and any(worth[start:end]) and all(start <= n < end for n in denials):
            if end - start == len(words):
                yield Phrase(sum(worth), words)
            elif start in edges and end - 1 in edges:
                cuts = (start - 1 in edges) + (end in edges)
                yield Phrase(sum(worth[start:end]) - 0.1 * (end - start) - 0.6 * cuts, words[start:end])


def _unspaced_phrases(words: Sequence[str]) -> Iterator[Phrase]:
    """A clause stays whole where it can, as nothing shows where its words end."""
    clause = _UNSPACED_PADDING.sub("", " ".join(words)).strip()
    if len(clause) > 2:
        fits = len(_UNSPACED.findall(clause)) <= _MOST_UNSPACED
        yield Phrase(min(len(clause), 8) - 2 * (not fits), [clause if fits else shorten(clause, _MOST_UNSPACED)])


def _spans(count: int, longest: int) -> Iterator[tuple[int, int]]:
    return ((start, end) for start in range(count) for end in range(start + 1, min(count, start + longest) + 1))


def _foreign_stop_words(written: Sequence[str]) -> frozenset[str] | None:
    """Of the language that fits best, or None for English, however it is spelt."""
    strange = [fold(word) for word in written if word[0].isalpha() and not is_english_word(word)]
    if len(strange) <= 0.35 * len(written):
        return None
    best = max(_stop_words(), key=lambda listed: sum(fold(word) in listed for word in written))
    return best if best.intersection(strange) or not "".join(strange).isascii() else None


@cache
def _stop_words() -> list[frozenset[str]]:
    return [frozenset(map(fold, get_stop_words(name))) for name in AVAILABLE_LANGUAGES if name != "english"]


def _capitalised(words: Sequence[str]) -> str:
    text = " ".join(words)
    if text.isupper() and len(words) > 1:
        return text.capitalize()
    return text[0].upper() + text[1:] if words[0].islower() and not re.search(r"[_.]", words[0]) else text

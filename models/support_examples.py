"""The verifier's model-labelled examples, from models/data/support and the questions of models/data/read.

A line is the user's words, then cells that each begin with a sign:

    ?  a question about the user, to which the next claims reply
    !  a request for advice, small talk or nothing, to which they reply
    +  a claim that answers      =  one that is beside the question      -  one that is unsupported

`[Lyon|Nice]` and `{Lyon|Nice}` give one claim for each choice: the first has the cell's verdict, and the rest are
unsupported. A choice in square brackets is also a reply by itself.
"""

import random
import re
from dataclasses import dataclass, replace

from assistant.text.words import content_words
from models.labelled import DATA, is_held_back
from models.read_examples import rows

FIRST_ROUND, SECOND_ROUND, EVERY_FILE = "claims-*.tsv", "second-*.tsv", "*.tsv"
_SIGNS = {"+": "answers", "=": "beside", "-": "unsupported"}
_CHOICES = re.compile(r"[\[{](.*?)[]}]")
_LEANS_ON_QUESTION = re.compile(r"(Yes|No|It|He|She|They|His|Her|Their|Yours|For|Because|This)\b")
_TURNED = {
    **{"i am": "you are", "i was": "you were", "i'm": "you're", "im": "you're", "i've": "you've", "ive": "you've"},
    **{"i'll": "you'll", "i'd": "you'd", "i": "you", "me": "you", "my": "your", "mine": "yours", "myself": "yourself"},
    **{"we're": "you're", "we've": "you've", "we": "you", "us": "you", "our": "your", "ours": "yours"},
}
_FIRST_PERSON = re.compile(rf"\b({'|'.join(_TURNED)})\b", re.I)
# Added to right and wrong claims alike, so that style says nothing about the verdict.
_OPENINGS = (
    *("You told me that", "You mentioned that", "You said", "From what you've told me,", "I remember that"),
    *("Based on our earlier conversation,", "If I remember rightly,", "As you mentioned earlier,", "I believe"),
    *("According to what you shared,", "Of course!", "I recall you saying that", "As far as I know,", "Sure,"),
)
_ENDINGS = (", as you told me.", ", from what you said earlier.", "!", ", if I remember correctly.", ", right?")
_HEDGES = ("I'm not sure, but", "I only know that", "You haven't said exactly, but", "All I know is that")


@dataclass(frozen=True)
class Example:
    evidence: str
    question: str
    claim: str
    verdict: str
    form: str = "sentence"  # Or fragment, remark (no question about the user), quotation or stranger (another line's).

    @property
    def stands_alone(self):
        return self.form == "sentence" and not _LEANS_ON_QUESTION.match(self.claim)


def written_lines(*, held_back, files=EVERY_FILE):
    """The examples of each line, as they were written."""
    texts = [file.read_text("utf-8") for file in sorted((DATA / "support").glob(files))]
    lines = [line.split("\t") for text in texts for line in text.splitlines() if line]
    return [list(_written(*line)) for line in lines if is_held_back(line[0]) == held_back]


def _written(evidence, *cells):
    question, form = "", "remark"
    for sign, text in ((cell[0], cell[1:]) for cell in cells):
        if sign in "?!":
            question, form = text, "sentence" if sign == "?" else "remark"
            continue
        found = _CHOICES.search(text)
        for number, choice in enumerate(found[1].split("|") if found else [""]):
            verdict = "unsupported" if number else _SIGNS[sign]
            claim = text.replace(found[0], choice) if found else text
            yield Example(evidence, question, claim, verdict, form)
            if found and found[0][0] == "[" and claim != f"{choice}.":
                yield Example(evidence, question, choice + random.choice((".", ".", "")), verdict, "fragment")


def derived(line):
    """A true claim is beside a question that the line leaves open, and so is the line itself, quoted."""
    asked = [example for example in line if example.form == "sentence"]
    answered = {example.question for example in asked if example.verdict == "answers"}
    true = [example for example in asked if example.stands_alone and example.verdict == "answers"]
    false = [example for example in asked if example.stands_alone and example.verdict == "unsupported"]
    for question in dict.fromkeys(example.question for example in asked):
        evidence = line[0].evidence
        yield Example(evidence, question, evidence, "answers" if question in answered else "beside", "quotation")
        if question not in answered and true:
            yield replace(random.choice(true), question=question, verdict="beside")
            if random.random() < 0.25:  # Or any claim that strays from the question would pass for true.
                yield replace(random.choice(false), question=question)


def recalled(*, held_back):
    """One question for each statement of models/data/read, answered with the statement."""
    for said, *questions in rows("answers-*"):
        if is_held_back(said) == held_back:
            question, verdict = random.choice(list(zip(questions, 2 * ["answers"] + 2 * ["beside"], strict=True)))
            if random.random() < 0.55 or "?" in said:
                yield Example(said, question, said, verdict, "quotation")
            else:
                yield Example(said, question, _FIRST_PERSON.sub(lambda word: _TURNED[word[0].lower()], said), verdict)


def varied(example, lines):
    """The example as it might also arise: among other messages, without its question, or in other words."""
    words = set(content_words(f"{example.question} {example.claim}"))
    others = (line[0].evidence for line in random.sample(lines, 40))
    other = next((text for text in others if len(text) < 100 and words.isdisjoint(content_words(text))), "")
    chance = random.random()
    if chance < 0.12 and other:
        joined = " ".join(random.sample([example.evidence, other], 2))
        example = replace(example, evidence=joined, claim=joined if example.form == "quotation" else example.claim)
    elif chance < 0.17 and other and example.form in ("sentence", "fragment") and example.verdict != "unsupported":
        example = replace(example, evidence=other, verdict="unsupported", form="stranger")
    elif chance < 0.17 and other and example.form == "quotation":
        example = replace(example, evidence=other, claim=other, verdict="beside")
    if example.stands_alone:
        if random.random() < 0.12:
            example = replace(example, question="", verdict=example.verdict.replace("beside", "answers"))
        example = replace(example, claim=_reworded(example.claim))
    if example.question and example.form != "remark" and random.random() < 0.4:
        example = replace(example, question=example.question.rstrip("?").replace("whats", "what's") + "?")
    return example


def _reworded(claim):
    chance = random.random()
    if chance < 0.25:
        return f"{random.choice(_OPENINGS if chance < 0.22 else _HEDGES)} {claim}"
    return claim.rstrip(".") + random.choice(_ENDINGS) if chance < 0.31 else claim

"""The check on truth for a question to the documents. The reply ends with the words that it rests on."""

import re

from assistant.chat import app_replies
from assistant.chat.evidence import Evidence, makes_up_a_number, shared_words, specifics_in
from assistant.chat.prompt_text import is_scaffolding
from assistant.chat.truth import PREAMBLE, holds
from assistant.inference.classifiers.claims import claim_in
from assistant.recall.documents import Findings, Quotation
from assistant.text.sentences import split_sentences
from assistant.text.words import stems

_ANSWERS, _CLAIMS, _LIKELY_FROM = 0.4, 0.5, 0.2
_MOST_QUOTED, _MOST_LEFT_OUT = 3, 2
_TRIED = 2  # Quotations, for each sentence.
_WORDS_THAT_POINT = 2
_YES_OR_NO = re.compile(r"(?:yes|no)\W*", re.IGNORECASE)
_DECIDES = re.compile(r"(?:yes|no), (?!I\b)", re.IGNORECASE)
_DOES_NOT = r"(?:do|does|did)(?:n['’]t| not) (?:\w+ly )?"
_NOT_THERE = re.compile(
    rf"\b{_DOES_NOT}(?:say|mention|specify|state|(?:provide|contain) (?:\w+ ){{0,2}}information)\b"
    rf"|\b(?:files?|documents?|text|they|it)(?: provided| above)? {_DOES_NOT}(?:provide|contain|list)"
    r"|\bnot (?:\w+ly )?(?:mentioned|specified|stated|listed|provided in)\b|\bno (?:\w+ )?(?:mention|information)\b",
    re.IGNORECASE,
)


class DocumentCheck:
    """A `sentence_gate.Referee`. A small model's words count only where they agree with recall's own choice."""

    def __init__(self, question: str, findings: Findings, *, is_small: bool) -> None:
        self.over = False
        self.has_answered = False
        self.denied = False  # The model found that the passages do not say.
        self._question = question
        self._findings = findings
        self._is_small = is_small
        self._usable = findings.quotations[: bool(findings.answer)] if is_small else findings.quotations
        self._held: list[str] = []  # A bare "No." or a list's lead-in waits for what bears it out.
        self._rests_on: list[Quotation] = []
        self._left_out: list[str] = []

    def must_see(self, text: str) -> bool:
        return True

    def judge(self, sentence: str) -> str:
        said = PREAMBLE.sub("", sentence)
        if is_scaffolding(said, ()) or said.startswith(">"):
            self.over = bool(self._rests_on)
            return ""
        if _YES_OR_NO.fullmatch(said) or said.endswith(":"):
            self._held.append(said)
            return ""
        said = said[0].upper() + said[1:] if said != sentence else said
        has_decided = self._rests_on or _DECIDES.match(said)
        if _NOT_THERE.search(said) or (not has_decided and self._pleads_ignorance(said)):
            self.over, self.denied = True, not self._is_small
            return ""
        held, self._held = self._held, []
        claim = " ".join([*filter(_YES_OR_NO.fullmatch, held), said])
        if quotation := next((one for one in self._closest(claim)[:_TRIED] if self._bears_out(one, claim)), None):
            self._rests_on.append(quotation)
            self.over = self._is_small
            return ("\n" if said.startswith(("-", "*", "1.")) else " ").join([*held, said])
        self._left_out.append(said)
        self.over = self._is_small or bool(self._rests_on) or len(self._left_out) == _MOST_LEFT_OUT
        return ""

    def closing_words(self, *, spoke: bool) -> str:
        self.over = True  # There is nothing to continue, even if the model was cut short.
        if quoted := list(dict.fromkeys(self._rests_on))[:_MOST_QUOTED] or self._stand_in():
            self.has_answered = True
            return "\n\n" * spoke + app_replies.cited(quoted)
        return ""

    def _stand_in(self) -> list[Quotation]:
        """The words that a failed answer was drawn from, or else those that recall is sure of."""
        attempt = " ".join(self._left_out)
        given = " ".join([self._question, *(f"{one.label} {one.text}" for one in self._findings.sources)])
        if self.denied or (not self._is_small and makes_up_a_number(attempt, given)):
            return []
        told = shared_words(attempt, attempt) - shared_words(attempt, self._question)
        for quotation in self._closest(attempt)[: not self._is_small]:
            if len(told & shared_words(attempt, quotation.text)) >= max(_WORDS_THAT_POINT, len(told) / 2):
                return [quotation]
        if attempt and not (self._is_small or self._findings.answer):
            if found := self._with_the_specifics(attempt):
                return found[:1]
            if self._findings.answered > _LIKELY_FROM:  # The model found an answer too, so less will do.
                return list(self._findings.quotations[:1])
        return [self._findings.answer] if self._findings.answer else []

    def _with_the_specifics(self, attempt: str) -> list[Quotation]:
        """A name or a figure that the question lacks shows where it was read, if few places have it."""
        own = specifics_in(attempt) - specifics_in(self._question) - stems(self._question)
        lines = (Quotation(one, line) for one in self._findings.sources for line in split_sentences(one.text))
        found = [line for line in lines if own and own <= specifics_in(line.text) | stems(line.text)]
        return found if len(found) <= _TRIED else []

    def _pleads_ignorance(self, sentence: str) -> bool:
        claims = claim_in(self._question, sentence)
        return claims["unknown"] + claims["denial"] > _CLAIMS

    def _closest(self, claim: str) -> list[Quotation]:
        return sorted(dict.fromkeys(self._usable), key=lambda one: -len(shared_words(claim, one.text)))

    def _bears_out(self, quotation: Quotation, claim: str) -> bool:
        verdict = Evidence.of_a_source(quotation.source, quotation.text).bears_out(claim, self._question)
        return holds(verdict) and (verdict.answers > _ANSWERS or not self._is_small)

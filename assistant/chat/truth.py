"""Judges each sentence of a reply that speaks of the user or of the app, whatever model wrote it."""

import re

from assistant.chat import app_replies
from assistant.chat.evidence import Evidence, Support, is_vague, shared_words
from assistant.chat.prompt_text import MAY_BE_SCAFFOLDING, is_scaffolding
from assistant.chat.situation import Asks, Situation
from assistant.inference.classifiers.claims import claim_in
from assistant.text.language import may_be_english

# The probability that a sentence makes a kind of claim. A false alarm cuts a good reply, so in passing it takes more.
_CLAIMS, _CLAIMS_IN_PASSING, _GENERAL = 0.5, 0.85, 0.8
# That the user's words bear it out, and that it gives what was asked.
_SUPPORTED, _SUPPORTED_IF_REWORDED, _SUPPORTED_IN_PASSING = 0.7, 0.95, 0.3
_ANSWERS, _ANSWERS_IF_REWORDED = 0.4, 0.7
_MOST_BEFORE_AN_ANSWER = 3  # Sentences.

_PERSONAL = re.compile(r"\b(?:you|your|yours|i|my|we|our|noted|reminder|added|saved)\b", re.IGNORECASE)
PREAMBLE = re.compile(r"^(?:based on|according to) (?:the|your)\b[^,]{0,60}, (?=\w)", re.IGNORECASE)
# After a question, the classifier takes any lone word for a bare answer.
_PLEASANTRY = re.compile(r"(?:sure|certainly|of course|absolutely|ok(?:ay)?|all ?right|hello|hi|hey|i see)\W*", re.I)
_AFTERTHOUGHT = re.compile(r", (?:which|meaning|so|as|because|since|but) .*|(?<=.{24}), [a-z][^,]*$")
_SECOND_PERSON = re.compile(r"\byour?\b", re.IGNORECASE)
_AS_THE_USER = re.compile(r"\b(?:([Mm]y|[Oo]ur)|[Ww]e|us)\b")
_NOT_TO_THE_USER = re.compile(r"\b(?:i|im|the user)\b|^[-\s]*[\"“]", re.IGNORECASE)
_OWN_WORDS = re.compile(r"\bI(?: had| \w+ly)? (?:said|suggested|recommended|gave|wrote|mentioned|explained|told)\b")
_DOSE = re.compile(r"\d[,.]*+\s*+(?:\w{1,40}+ )?(?:m?g|ml|(?:milli)?grams?|pills|tablets|units)\b", re.IGNORECASE)


class TruthCheck:
    """A `sentence_gate.Referee`. A question about the user's life gets nothing until a sentence truly answers it."""

    def __init__(self, situation: Situation, *, answered: bool = False) -> None:
        self.over = False
        self._situation = situation
        self._evidence = situation.evidence
        self._asks = situation.asks >= Asks.PROBABLY
        self._strict = self._asks if answered else situation.asks > Asks.NO
        self._waiting = self._strict and not answered
        self._held: list[str] = []  # What came before an answer, and may go with it.
        self._sentences_waited = 0
        self._attempt = ""  # The last sentence that was judged.
        self._answer = ""  # What was shown in answer to a question about the user.
        self._doubted = self._left_out = False
        self._corrections: set[str] = set()

    def must_see(self, text: str) -> bool:
        suspect = _PERSONAL.search(text) or MAY_BE_SCAFFOLDING.match(text)
        return self._strict or self._situation.in_distress or bool(suspect)

    def judge(self, sentence: str) -> str:
        shown = self._judge(sentence)
        self._answer += f" {shown}" * bool(shown and self._strict)
        return shown

    def _judge(self, sentence: str) -> str:
        situation = self._situation
        unasked = () if situation.asks or situation.found.reviews else situation.found.memories
        if is_scaffolding(sentence, unasked) or (situation.in_distress and _DOSE.search(sentence)):
            return self._leave_out()
        if situation.found.foreign and not may_be_english(sentence):  # The classifiers can't read it.
            self._waiting = self._strict = False
            return sentence
        if _PLEASANTRY.fullmatch(sentence):
            return "" if self._waiting and situation.asks is Asks.SURELY else sentence
        claims, self._attempt = claim_in(situation.message, sentence), sentence
        if self._waiting and self._is_no_such_question(sentence, claims):
            self._waiting = self._strict = False
        return self._before_an_answer(sentence, claims) if self._waiting else self._in_passing(sentence, claims)

    def closing_words(self, *, spoke: bool) -> str:
        if self._waiting and (self._situation.asks is Asks.SURELY or self._attempt or (self._asks and not spoke)):
            return self._situation.own_answer(self._attempt, doubted=self._doubted)
        if self._answer and (rest := self._situation.rest_of_the_list(self._answer)):
            return f"\n\n{rest}"
        if spoke or not self._left_out:
            return ""
        return app_replies.LISTENING if self._situation.in_distress else app_replies.LEFT_OUT

    def _is_no_such_question(self, sentence: str, claims: dict[str, float]) -> bool:
        """The way that the model takes a doubtful message is one more opinion."""
        situation = self._situation
        if situation.is_about_an_acquaintance(sentence):
            return False
        if situation.asks is Asks.PERHAPS:
            refuses = claims["unknown"] + claims["denial"] > _CLAIMS and situation.seems_answerable
            return claims["personal"] < _CLAIMS_IN_PASSING and not refuses
        general = claims["none"] > _GENERAL and is_vague(sentence, situation.question)
        return situation.asks is Asks.PROBABLY and general and not situation.found.answers

    def _before_an_answer(self, sentence: str, claims: dict[str, float]) -> str:
        found, question = self._situation.found, self._situation.question
        if self._reports_its_own_words(sentence):
            return self._answered(sentence)
        general, self._doubted = claims["none"] > _GENERAL, claims["unknown"] > _CLAIMS
        sentence = _to_the_user(sentence)
        confused = _NOT_TO_THE_USER.search(sentence) and not _SECOND_PERSON.search(sentence)
        if claims["none"] + claims["personal"] < _CLAIMS or (confused and not general):
            self.over = True
            return ""
        verdict = self._evidence.bears_out(sentence, question)
        if not holds(verdict) and (plain := _AFTERTHOUGHT.sub(".", sentence)) != sentence:
            sentence, verdict = plain, self._evidence.bears_out(plain, question)
        true = holds(verdict) and not confused and (not general or self._evidence.touches(sentence))
        answers = verdict.answers > (_ANSWERS_IF_REWORDED if verdict.new_words else _ANSWERS)
        answers &= not sentence.endswith(":")
        if true and (answers or found.reviews or not self._asks):
            return self._answered(sentence)
        # What sounds general may still be a guess at the answer, so only a list's lead-in or a "Sure!" is waited out.
        leads_in = general and sentence.endswith(":") and not confused
        self._held += [sentence] * (true or leads_in)
        self._sentences_waited += 1
        harmless = true or leads_in or (general and not shared_words(sentence, question))
        self.over = not harmless or self._sentences_waited == _MOST_BEFORE_AN_ANSWER
        return ""

    def _answered(self, sentence: str) -> str:
        self._waiting, self._strict = False, self._asks
        return ("\n" if sentence.startswith(("-", "*", "1.")) else " ").join([*self._held, sentence])

    def _in_passing(self, sentence: str, claims: dict[str, float]) -> str:
        claim = max(claims, key=claims.__getitem__)
        least = _CLAIMS if self._strict else _CLAIMS_IN_PASSING
        question = self._situation.question
        if claim == "none" and self._strict and (shared_words(sentence, question) or not is_vague(sentence, question)):
            claim, least = "personal", 0  # After an answer, this is more of that answer.
        if claim in ("none", "unknown") or claims[claim] < least or self._belongs_to_a_task(sentence):
            return sentence
        if claim == "personal":
            if self._is_true(sentence):
                return sentence
            self.over = self._strict  # What follows an invention builds on it.
            return self._leave_out()
        if self._strict:  # The question has its answer, and asked for no deed.
            return ""
        incognito = self._situation.incognito
        correction = {
            "deed": app_replies.NO_DEED,
            "forgot": app_replies.NOT_FORGOTTEN,
            "noted": app_replies.NOT_KEPT if incognito else sentence,
            "denial": sentence if incognito else app_replies.KEPT,
        }[claim]
        said_before = correction in self._corrections
        self._corrections.add(correction)
        return "" if said_before else correction

    def _belongs_to_a_task(self, sentence: str) -> bool:
        """After "go on", a line of a story reads like a claim, unless it is read as a reply to the first request."""
        opener = self._situation.opener
        return bool(opener) and not self._strict and claim_in(opener, sentence)["none"] > _GENERAL

    def _is_true(self, sentence: str) -> bool:
        if self._reports_its_own_words(sentence) or (not self._strict and self._evidence.has_every_word(sentence)):
            return True
        verdict = self._evidence.bears_out(sentence, exactly=self._strict)
        return holds(verdict) if self._strict else verdict.supported > _SUPPORTED_IN_PASSING

    def _reports_its_own_words(self, sentence: str) -> bool:
        """What the assistant once wrote is evidence of that alone."""
        own = [memory.text for memory in self._situation.found.memories if memory.role != "user"]
        return bool(own and _OWN_WORDS.search(sentence)) and Evidence(own).bears_out(sentence).supported > _SUPPORTED

    def _leave_out(self) -> str:
        self._left_out = True
        return ""


def holds(verdict: Support) -> bool:
    return verdict.supported > (_SUPPORTED_IF_REWORDED if verdict.new_words else _SUPPORTED)


def _to_the_user(sentence: str) -> str:
    """Without talk of "the information provided", and with "your" where a model took on the question's "my"."""
    said = PREAMBLE.sub("", sentence)
    if not (_SECOND_PERSON.search(said) or _NOT_TO_THE_USER.search(said) or '"' in said):
        said = _AS_THE_USER.sub(lambda word: "your" if word[1] else "you", said)
    return said if said == sentence else said[0].upper() + said[1:]

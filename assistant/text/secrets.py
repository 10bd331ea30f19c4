"""Passwords, PINs, keys and card numbers: known by their shape, or by the words around them."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence, Set

from assistant.text.codes import is_labelled_reference
from assistant.text.sentences import split_sentences
from assistant.text.words import FUNCTION_WORDS

MASK = "[secret]"

_SHAPES = re.compile(
    r"""
      -----BEGIN[A-Z ]{0,30}PRIVATE\ KEY[A-Z ]{0,10}-----(?s:(.+?))(?:-----END|\Z)
    | \b((?:sk|pk|rk|ghp|gho|ghs|github_pat|glpat|hf|npm|pypi|xox[a-z]|whsec|shpat)[-_](?=[\w-]{0,80}[\dA-Z])[\w-]{10,})
    | \b((?:AKIA|ASIA)[A-Z\d]{12,}|AIza[\w-]{20,}|eyJ(?:(?!-eyJ)[\w-]){8,}+\.[\w-]{4,}\.[\w-]*)
    | ://[^\s:/@]{0,80}:([^\s/]{1,200})@
    | \b(?i:bearer)\ +((?=\S{0,80}[\d_-])[\w.~+/=-]{8,})
    | (?i:pass(?:word|wd|phrase)?|pwd|secret|token|(?:api|access|private|secret)[_-]?key|_key)
      ["']?(?:\ ?=\ ?["']?|["']:\ ?["'])(?![^\s"'&,;()]{0,200}+\()([^\s"'&,;()]{3,})
    | (?<![\w-])(\d{3}-\d{2}-\d{4})(?![\w-])
    """,
    re.X,
)
_CARD = re.compile(
    r"(?<![\w+-])(?:\d{13,19}|\d{4}(?:[ .-]\d{4}){3}(?:[ -]\d{3}\b)??|\d{4}[ -]\d{6}[ -]\d{4,5})(?![\w-])"
)
_CARD_WORD = re.compile(
    r"\b(?:(?<!library )(?<!loyalty )card|visa|mastercard|amex|debit|credit|\w*karte|tarjeta)\b", re.I
)
_IBAN = re.compile(r"\b[A-Z]{2}\d{2}(?: ?[A-Z\d]{4}){3,7}(?: ?[A-Z\d]{1,3})?\b")
_PASSWORD = (
    r"pass ?(?:w(?:o?r|ro|or?)?d|phrase|code|key)s?|p/?w|pwd|\w*passwort|kennwort|contraseña|clave|senha|mot de passe"
    r"|wachtwoord|пароль|(?:wi-?fi|router|network|admin|root|email|my|the) pass(?= is\b|:)|memorable (?:word|answer)"
    r"|(?:api|secret|access|private|licen[cs]e|product|ssh|encryption|recovery|wi-?fi|wpa2?|network"
    r"|activation)[ _-]?key"
    r"|(?:access|auth|api|bot|refresh|session|github) token|(?:client|app|api|webhook) secret"
    r"|(?:security|secret) (?:answer|word)|maiden name"
)
_PASSWORD_WORD = re.compile(rf"\b(?:{_PASSWORD})\b|密码|パスワード", re.I)
_STATED = re.compile(
    rf"\b(?:{_PASSWORD})\b(?:'?s |(?:(?: (?:for|to|on|at|of)(?: [\w'.-]+){{1,4}}?)? (?:is|was|to"
    rf"|ist|es|est|é|should be)"
    r"(?: (?:now|still|just|literally|actually|currently|always|set to|simply))*:? | ?[:=] ?|, it'?s | [-–—] ))"
    r"(?:[\"“'`]([^\"”'`\n]{3,80})[\"”'`]|([^\s,;]{1,200}(?: [^\s,;]{1,40}){0,7}))",
    re.I,
)
_NUMBER_WORD = re.compile(
    r"\b(?:pins?|pin ?(?:code|number)|puk|cv[vc]2?|otp|2fa|mfa|totp|combination|combo|ssn"
    r"|social security|keypad|geheimzahl"
    r"|national insurance|(?:routing|bank account|checking account) (?:number|no)|sort code"
    r"|digits on the back|key ?safe"
    r"|(?:one[- ]time|verification|security|access|entry|unlock|backup|recovery|login|sms|auth\w*"
    r"|\w+[- ]digit) codes?)\b",
    re.I,
)
_LOCK = re.compile(
    r"\b(?:door|gate|alarm|safe|\w*lock(?:s|er|box)?|garage|building|phone|ipad|tablet|atm|cash ?(?:machine|point)|bank"
    r"|texted|voicemail)\b",
    re.I,
)
_OPENS = re.compile(
    r"\b(?<!error )(?<!zip )(?<!post )(?<!area )codes?\b|\b(?:opens|unlocks?|disarms?|punch\w*|key in)\b", re.I
)
_SIGN_IN = re.compile(
    r"\b(?:log(?:ging|ged|s)?[ -]?(?:in|on)(?:to)?|sign(?:ing|ed)?[ -]?in(?:to)?|locked out|creds"
    r"|credentials?|user ?name"
    r"|wi-?fi|typ(?:e|ed|ing)|enter(?:ed|ing)|let me in|get in(?:to)?|unlock\w*|token|secret|key"
    r"|auth\w*|hacked|sudo)\b",
    re.I,
)
_SEED_WORD = re.compile(
    r"\b(?:seed|mnemonic|wallet|metamask|ledger|trezor|(?:recovery|backup) (?:phrase|words))\b", re.I
)
_WORD_RUN = re.compile(r"\b[a-z]{3,8}(?:,? (?:\d\d?[.)] ?)?[a-z]{3,8}\b){10,}", re.I)
_NUMBER = re.compile(
    r"(?<![\w$£€#.,/:-])(?:\d{3,10}(?:[ -]\d{2,6}){0,3}|\d{1,2}(?:[ -]\d{1,2}){2,7})#?(?![\w%]|[.,:/]\d)"
)
_NOT_A_CODE = re.compile(r"\b(?:in|since|error|status|room|flat|apartment|port|than|getting an?|returns?) $", re.I)
_AMOUNT = re.compile(r" ?(?:dollars|pounds|euros|quid|times|characters|words|years|days|errors?|[A-Z]\w+ (?:St|R))")
_HARMLESS = re.compile(
    r"https?://.*|www\..*|[\w.+-]+@[\w-]+\.[a-z.]+|.*[/\\].*[/\\].*|.*\w[(\[<].*|[\w-]+\.[a-z]{1,4}"
    r"|[$£€]?[\d.,:-]+[a-z]{0,6}"
    r"|\d+(?:-[a-z]+)+|(?:sha|md|aes|rsa|utf|base|ipv|wpa|oauth|win|windows|python|ios|argon|pbkdf"
    r"|ed|covid)-?[\d.]+\w{0,2}",
    re.I,
)
_DESCRIBES = re.compile(
    r"\w+(?:ing|ed|ly)|weak|strong|wrong|right|correct|incorrect|invalid|long|short|safe|secure|old"
    r"|new|same|different|good"
    r"|bad|fine|ok|okay|easy|hard|simple|gone|lost|stolen|written|something|nothing|due|under|one|never|always|case|now"
    r"|make|get|use|log|be|reset|keep|open|access|protect|change|blank|empty|rubbish|terrible|pretty|way|kind|like|best"
    r"|what's|\w+n't|it's|i'm|i've|better|enough|more|less|only|somewhere|forgotten",
    re.I,
)
_EDGES = "\"'`“”‘’()[]{}<>,.;:?"
_ANY_SIGN = re.compile(r"[\d=@!#$%&*_]|[a-z][A-Z]|-----")
_DIGITS = re.compile(r"\d+")
_SPACED_NUMBER = re.compile(r"\d+(?:[ .-]\d+)*")
_SECRET_NUMBER = re.compile(r"\d[\d .-]{0,79}")  # A longer one is a key, and is hidden as it was written.
_TELLING_START = 256  # So much of a longer secret is hidden even if the rest does not follow.


def find_secrets(text: str, earlier: Sequence[str] = ()) -> list[str]:
    """The secrets in a text. `earlier` holds the turns before it, which may have asked for one or announced it."""
    found = [*_stated(text), *_seed_phrases(text, earlier)]
    if _ANY_SIGN.search(text):
        lead_up = " ".join(turn[-400:] for turn in earlier[-2:])
        found += [*_by_shape(text), *_odd_tokens(text, lead_up), *_numbers(text, lead_up)]
    return list(dict.fromkeys(secret for secret in found if len(secret) >= 3 and secret not in MASK))


def mask(text: str, secrets: Sequence[str]) -> str:
    """A number is hidden however it is spaced, and a word in any case, but neither as part of a longer one."""
    numbers = {re.sub(r"\D", "", secret) for secret in secrets if _SECRET_NUMBER.fullmatch(secret)}
    others = {_caseless(secret) for secret in secrets if secret and not _SECRET_NUMBER.fullmatch(secret)}
    kept, end = [], 0
    for start, stop in sorted([*_places_of_words(text, others), *_places_of_numbers(text, numbers)]):
        if start >= end:
            kept.append(text[end:start])
        end = max(end, stop)
    return MASK.join([*kept, text[end:]])


def _caseless(text: str) -> str:
    """Unlike `casefold`, it keeps every character in its place."""
    return text.translate({ord(c): (c.upper() if len(c.upper()) == 1 else c).lower()[0] for c in set(text)})


def _places_of_words(text: str, secrets: Set[str]) -> Iterator[tuple[int, int]]:
    """Secrets are looked up by their first 1, 2, 4… characters, as a pattern would try each of them at every place."""
    if not secrets:
        return
    lengths: defaultdict[str, set[int]] = defaultdict(set)
    hidden = {MASK, *secrets}
    for secret in (MASK, *secrets):
        starts = [secret[: 2**power] for power in range(len(secret).bit_length())]
        for start in starts:
            lengths[start].add(len(start))
        lengths[starts[-1]].add(len(secret))
        hidden.update(start for start in starts if len(start) >= _TELLING_START)
    caseless = _caseless(text)

    def length_at(at: int) -> int:
        possible, size = set[int](), 1
        while at + size <= len(text) and (start := caseless[at : at + size]) in lengths:
            possible |= lengths[start]
            size *= 2
        for length in sorted(possible, reverse=True):
            found = caseless[at : at + length]
            if found in hidden:
                beside = caseless[max(at - 1, 0) : at] + caseless[at + length : at + length + 1]
                if len(found) >= _TELLING_START or not (found.isalpha() and re.search("[a-z]", beside)):
                    return len(found)
        return 0

    end = 0
    for at, character in enumerate(caseless):
        if at >= end and character in lengths and (length := length_at(at)):
            end = at + length
            yield at, end


def _places_of_numbers(text: str, numbers: Set[str]) -> Iterator[tuple[int, int]]:
    longest = max(map(len, numbers), default=0)
    for run in _SPACED_NUMBER.finditer(text) if numbers else ():
        groups = list(_DIGITS.finditer(text, *run.span()))
        for place, first in enumerate(groups):
            digits = ""
            for last in groups[place : place + longest]:
                digits += last[0]
                if len(digits) > longest:
                    break
                if digits in numbers:
                    yield first.start(), last.end()


def _by_shape(text: str) -> Iterator[str]:
    yield from (match[match.lastindex or 0].strip() for match in _SHAPES.finditer(text))
    yield from (match[0] for match in _IBAN.finditer(text) if _passes_mod_97(match[0].replace(" ", "")))
    cards = [match[0] for match in _CARD.finditer(text) if not is_labelled_reference(text, match.start())]
    yield from cards if cards and _CARD_WORD.search(text) else filter(_passes_luhn, cards)


def _stated(text: str) -> Iterator[str]:
    """What follows "the password is", even if it is made of plain words."""
    for match in _STATED.finditer(text):
        if match[1]:
            yield match[1]
            continue
        run = []
        for word in match[2].split():
            bare = word.strip(_EDGES)
            if bare.lower() in FUNCTION_WORDS or "'" in bare or is_labelled_reference(f"{bare} ", len(bare) + 1):
                break
            run.append(bare)
            if bare != word or not bare.isalpha():
                break
        if run and (len(run) >= 4 or not _DESCRIBES.fullmatch(run[0])) and not _HARMLESS.fullmatch(run[0]):
            yield " ".join(run) if len(run) > 2 and " ".join(run) in match[2] else run[0]


def _seed_phrases(text: str, earlier: Sequence[str]) -> Iterator[str]:
    """Prose never goes eleven words without a short or grammatical one."""
    cued = any(_SEED_WORD.search(turn) for turn in (text, *earlier[-2:]))
    whole = text.strip()
    for match in _WORD_RUN.finditer(text):
        run = re.findall(r"[a-z]+", match[0].lower())
        bare = match[0] == whole and len(run) in (12, 18, 24) and "," not in text
        if (cued or bare) and sum(word in FUNCTION_WORDS for word in run) <= len(run) // 4:
            yield match[0]


def _odd_tokens(text: str, lead_up: str) -> Iterator[str]:
    """The plainer the talk of passwords, the less odd a token has to look."""
    named = _PASSWORD_WORD.search(text) or _NUMBER_WORD.search(text) or _PASSWORD_WORD.search(lead_up)
    hinted = _SIGN_IN.search(text) or (len(text) < 80 and _SIGN_IN.search(lead_up))
    needed = 1 if named else 2 if hinted else 3
    for match in re.finditer(r"[^\s=，。：是]{6,}", text):
        token = match[0].strip(_EDGES)
        if (
            _oddness(token) >= needed
            and not _HARMLESS.fullmatch(token)
            and not is_labelled_reference(text, match.start())
        ):
            yield token.rstrip("!")


def _oddness(token: str) -> int:
    core = token.rstrip("!").strip("*_")
    lower, upper, digit = (bool(re.search(kind, core)) for kind in ("[a-z]", r"(?<=.)[A-Z]", r"\d"))
    symbol = bool(re.search(r"[!@#$%^&*+~]", core)) or (digit and token.endswith("!"))
    mixed_case = lower and core != core.lower()
    if len(token) < 6 or not (lower or upper):
        return 0
    if (symbol and digit and mixed_case and len(token) >= 8) or (
        lower and upper and len(re.findall(r"\d\D", core)) > 3
    ):
        return 3
    if (lower and (digit or symbol)) or (digit and len(core) >= 20):
        return 2
    return int(digit or symbol or (lower and upper and len(core) >= 10) or core.count("_") > 1)


def _numbers(text: str, lead_up: str) -> Iterator[str]:
    def cued(words: str) -> bool:
        return bool(
            _NUMBER_WORD.search(words) or _PASSWORD_WORD.search(words) or (_LOCK.search(words) and _OPENS.search(words))
        )

    previous = lead_up
    for sentence in split_sentences(text):
        if cued(sentence) or (len(sentence) < 60 and cued(f"{previous} {sentence}")):
            for match in _NUMBER.finditer(sentence):
                before = sentence[max(0, match.start() - 20) : match.start()]
                ordinary = _NOT_A_CODE.search(before) and re.fullmatch(r"\d{3}|(?:19|20)\d\d", match[0])
                if not (
                    ordinary or _AMOUNT.match(sentence, match.end()) or is_labelled_reference(sentence, match.start())
                ):
                    yield match[0].rstrip("#")
        previous = sentence


def _passes_luhn(number: str) -> bool:
    digits = [int(digit) for digit in reversed(number) if digit.isdigit()]
    return (
        digits[-1] in range(2, 7) and (sum(digits[::2]) + sum(sum(divmod(2 * d, 10)) for d in digits[1::2])) % 10 == 0
    )


def _passes_mod_97(iban: str) -> bool:
    return int("".join(str(int(character, 36)) for character in iban[4:] + iban[:4])) % 97 == 1

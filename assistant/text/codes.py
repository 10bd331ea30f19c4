"""Order numbers, tickets and other references, exactly as they were typed."""

import re

_LABELS = (
    r"order|ticket|case|ref|reference|booking|reservation|confirmation|tracking|invoice|claim|policy|flight|serial|member"
    r"|membership|customer|employee|staff|student|application|parcel|receipt|incident|plate|registration|imei|isbn|model"
)
_FILLER = r"number|num|no|nr|id|code|ref|reference|is|was|its|it's|as|under|with|them|for|it|the|now"
_LABELLED = re.compile(rf"\b({_LABELS})s?\b(?:[\s:#.,'’-]+(?:{_FILLER}|s)\b){{0,5}}[\s:#.,(\"'-]*$", re.I)
_CODE = re.compile(
    r"(?<![\w$£€.,:/-])(?:[A-Z]{2,4} (?=\d{3}))?[A-Za-z\d]+(?:[-/][A-Za-z\d]+| \d{3,}\b){0,8}(?!\w|[.,:]\d)"
)
_QUANTITY = re.compile(r"\d{1,4}(?:-?[a-z]++)+|\d{1,4}[-/]\d{1,2}(?:[-/]\d{1,4})?|(?:19|20)\d\d")


def is_labelled_reference(text: str, position: int) -> bool:
    """Whether the words just before this place say that a reference comes next."""
    return bool(_LABELLED.search(text, max(0, position - 60), position))


def find_codes(text: str) -> list[tuple[str, str]]:
    """Each reference with what it was called, such as ("order", "7731-AB")."""
    codes = []
    for match in _CODE.finditer(text):
        code, start = match[0], match.start()
        if words := re.match(r"[A-Z]?[a-z]+ ", code):
            code, start = code[words.end() :], start + words.end()
        digits = sum(character.isdigit() for character in code)
        if not digits or len(code) < 4 or _QUANTITY.fullmatch(code):
            continue
        if label := _LABELLED.search(text, max(0, start - 60), start):
            codes.append((label[1].lower(), code))
        elif digits >= 6 or (digits >= 3 and re.search("[A-Z]", code)):
            named = re.findall(
                rf"\b({_LABELS}) (?:number|no|id|code)\b[^.\d]*$", text[max(0, start - 60) : start], re.I
            )
            codes.append((named[0].lower() if named else "reference", code))
    return codes

"""What a message's own words say about the documents: which it means, and what it wants done with them."""

import re

from assistant.records import Document
from assistant.text.words import content_words

_FEWEST_LETTERS_OF_A_NAME = 4
# All of these read folded text.
ASKS_FOR_THE_WHOLE = re.compile(
    r"\b(?:summar[iy]\w*|sum (?:\w+ )?up|overview|gist|tl;?dr|recap|outline|(?:main|key) (?:points|ideas|takeaways))\b"
    r"|\bwhat(?:'?s| is| are)\b.*\babout\W*$"
)
# Its answer is no sentence of a document, so the model is left to write freely.
IS_OPEN_ENDED = re.compile(
    r"\b(?:(?:you|u) (?:think|make of|suggest|recommend)|thoughts|opinion|explain|compare|differences?|translate"
    r"|re(?:write|word|phrase|view)|proofread|improve|critique|analy[sz]e|brainstorm|quiz|list (?:all|every|the)"
    r"|(?:is|does) (?:this|it|that) (?:\w+ )?(?:fair|good|normal|reasonable|ok)"
    r"|in(?:to)? plain|what (?:should|shall) (?:i|we))\b"
)
ASKS_WHETHER = re.compile(r"(?:^|[,.] )(?:can|could|may|is|are|am|do|does|did|will|must) (?!(?:you|u)\b)")
IS_A_QUESTION = re.compile(
    rf"[?？]|\b(?:what|whats|when|where|wheres|who|whos|which|why|how|tell me)\b|{ASKS_WHETHER.pattern}"
)
ENDS_POINTING = re.compile(r"\b(?:this|these)\W*$")
SPEAKS_OF_A_FILE = re.compile(
    r"\b(?:my|our|the|this|these|that) (?:\w+ )?(?:file|doc|document|pdf|attachment|paste|text|note|lease|contract"
    r"|agreement|manual|guide|handbook|policy|statement|report|paper|article|letter|invoice|spreadsheet|slide)s?\b"
    rf"|\b(?:attached|pasted)\b|{ENDS_POINTING.pattern}"
)


def is_named(name: str, said: str, *, loosely: bool) -> bool:
    """By its whole name, or as in "summarise my lease" for Lease 2024.pdf."""
    stem, dot, _ = name.rpartition(".")
    if dot and name in said and re.search(rf"(?<![\w.-]){re.escape(name)}(?!\w)", said):
        return True
    telling = {word for word in content_words(stem or name) if word.isalpha()} if loosely else set()
    return sum(map(len, telling)) >= _FEWEST_LETTERS_OF_A_NAME and telling <= set(content_words(said))


def words_of_the_name(document: Document) -> set[str]:
    return set(content_words(document.name.rpartition(".")[0] or document.name))

"""A capable chat model's share of the work. Nothing that it writes is kept unless the user's words support it."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from msgspec.structs import replace

from assistant.inference.classifiers import shared_encoder
from assistant.inference.protocol import ChatModel, Stopped, Turn
from assistant.memory.episodes import SUMMARY_CHARACTERS, author, dated
from assistant.memory.words import masked
from assistant.records import Episode, Fact, Message
from assistant.text.sentences import split_sentences
from assistant.text.words import stems, words
from assistant.vault.access import RecordWriter

CAPABLE_FROM = 1_500_000_000  # Parameters.
_ENTAILED_FROM = 0.8
_REPORTING = stems(
    "user assistant said says asked told mentioned discussed talked suggested named called now currently"
)
_NEGATION = re.compile(r"\b(?:not|no|never|without|cannot|dont|cant|wont)\b|n['’]t\b", re.I)
_THE_USER = re.compile(r"\b(?:the )?user(['’]s)?\b", re.I)
_REWORD = (
    "Rewrite the user's statement as one clear sentence in the first person that makes sense on its own. "
    "Use the user's own words, keep every name, number and date, and add nothing."
)
_SUMMARISE = "Summarise this conversation in at most three short sentences. Use its own words, and add nothing."


def _takes(name: str) -> dict[str, Any]:
    return {
        "type": "object",
        "properties": {name: {"type": "string"}},
        "required": [name],
        "additionalProperties": False,
    }


def _tool(name: str, description: str, parameters: Mapping[str, Any]) -> dict[str, Any]:
    return {"type": "function", "function": {"name": name, "description": description, "parameters": parameters}}


TOOLS = (
    _tool("save_memory", "Save a lasting fact that the user has just stated, in their words.", _takes("text")),
    _tool("search_memory", "Search what the user said in earlier chats.", _takes("query")),
)


def supports(said: str, claim: str) -> bool:
    """The claim may use no word that was not said, which stops inventions, and must follow, which stops distortions."""
    own = stems(claim) - _REPORTING
    if not own or not own <= stems(said) or (_NEGATION.search(claim) and not _NEGATION.search(said)):
        return False
    first_person = _THE_USER.sub(lambda match: "my" if match[1] else "I", claim)
    return words(claim) == words(said) or shared_encoder.entailment(said, first_person) >= _ENTAILED_FROM


def polish(store: RecordWriter, model: ChatModel, record: Fact | Episode, stopped: Stopped) -> None:
    if isinstance(record, Fact):
        polished: Fact | Episode = replace(record, reworded=_reworded(model, record, stopped))
    else:
        polished = replace(record, summary=_summary(store, model, record, stopped), polished=True)
    with store.lock:
        if not stopped() and store.get(record.id, type(record)) is record:
            store.put(polished)


def _ask(model: ChatModel, task: str, text: str, length: int, stopped: Stopped) -> str:
    answer = model.complete([Turn("system", task), Turn("user", text)], _takes("text"), length // 3, stopped)
    proposed = answer.get("text") if isinstance(answer, dict) else None
    return " ".join(proposed.split()) if isinstance(proposed, str) and len(proposed) <= length else ""


def _reworded(model: ChatModel, fact: Fact, stopped: Stopped) -> str:
    if fact.edited or fact.speaker or fact.status != "kept" or not fact.message_ids:
        return ""
    said, proposed = fact.quotes[0].text, _ask(model, _REWORD, fact.text, 300, stopped)
    exact = {word for word in words(said) if any(character.isdigit() for character in word)}
    complete = exact <= set(words(proposed)) and len(stems(said) & stems(proposed)) >= 0.6 * len(stems(said))
    same_sign = bool(_NEGATION.search(said)) == bool(_NEGATION.search(proposed))
    return proposed if complete and same_sign and supports(fact.text, proposed) else ""


def _summary(store: RecordWriter, model: ChatModel, episode: Episode, stopped: Stopped) -> str:
    stretch = [message for i in episode.message_ids if (message := store.get(i, Message))]
    if len(stretch) < 4:
        return episode.summary
    texts = [masked(stretch, n)[: 2400 // len(stretch)] for n in range(len(stretch))]
    transcript = "\n".join(f"{author(message)}: {text}" for message, text in zip(stretch, texts, strict=True))
    claims = split_sentences(_ask(model, _SUMMARISE, transcript, SUMMARY_CHARACTERS - 50, stopped))
    if claims and all(not stopped() and _is_in(stretch, texts, claim) for claim in claims):
        return dated(store, stretch, " ".join(claims))
    return episode.summary


def _is_in(stretch: Sequence[Message], texts: Sequence[str], claim: str) -> bool:
    """The assistant's words support only a claim that says they are the assistant's."""
    role = "assistant" if "assistant" in words(claim) else "user"
    own = [text for message, text in zip(stretch, texts, strict=True) if message.role == role]
    closest = sorted(own, key=lambda text: -len(stems(text) & stems(claim)))[:2]
    return supports(" ".join(text for text in own if text in closest), claim)

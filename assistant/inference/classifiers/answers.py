"""Whether something that was said answers a question, by the tuned cross-encoder. It reads only English."""

from collections.abc import Sequence

from assistant.inference.encoders import Floats, Reranker

_BEFORE = 70  # Characters.
_NEEDS_NO_LEAD_UP = 160
_TUNED = Reranker("answers")


def as_passage(said: str, before: str) -> str:
    """A short message often makes sense only after the end of the turn before it."""
    if not before or len(said) > _NEEDS_NO_LEAD_UP:
        return said
    return f"{said} [SEP] {before if len(before) <= _BEFORE else before[-_BEFORE:].partition(' ')[2]}"


def answer_odds(question: str, passages: Sequence[str]) -> Floats:
    """Logits. A value that was once the answer counts, as this knows nothing of time."""
    return _TUNED.scores(question, passages)


def load() -> None:
    _TUNED.load()

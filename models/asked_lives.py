"""Lives with questions, on which recall is fitted and measured. docs/training.md gives the form of their files."""

import json
from contextlib import contextmanager
from datetime import datetime

from assistant import Assistant, NewMessage

PASSPHRASE = "only for measuring recall"


def read(file):
    return json.loads(file.read_text("utf-8"))


def now_of(life):
    return datetime.fromisoformat(life["now"]).astimezone()


def is_searched(life):
    """A talk between named people is searched, and not learned from."""
    return "speaker" in life["says"][0]


@contextmanager
def living(life, folder):
    """Its vault, which is made in the folder unless it is there, and the id that each of its messages has in it."""
    vault, ids = folder / life["name"], folder / f"{life['name']}.json"
    if not ids.exists():
        with Assistant.create(vault, PASSPHRASE) as assistant:
            stored = assistant.add_messages(
                NewMessage(
                    s["chat"], s["text"], s["role"], speaker=s.get("speaker"), at=datetime.fromisoformat(s["at"])
                )
                for s in life["says"]
            )
            if not is_searched(life):
                assistant.consolidate(now=now_of(life))
        ids.write_text(json.dumps({said["id"]: message.id for said, message in zip(life["says"], stored, strict=True)}))
    with Assistant.open(vault, PASSPHRASE) as assistant:
        yield assistant, read(ids)

from datetime import timedelta
from itertools import count
from types import SimpleNamespace

import pytest

from assistant import NewMessage
from assistant.records import aware
from assistant.service.session import Session
from assistant.service.tokens import registry
from assistant.service.visitor import Visitor
from assistant.settings import profile_folder
from assistant.vault import keys
from tests.conftest import PASSPHRASE
from tests.scripted import ScriptedModel

# Each chat has its turns, which alternate between the user and the assistant.
LIFE = {
    "bees": ["My brother Tavi keeps bees in Sibiu."],
    "car": ["I drive a green Volvo."],
    "pills": ["I take citalopram for my depression.", "Citalopram is common. Does Volvo driving help?"],
    "mixed": ["My sister Ana lives in Porto. I owe 9,000 on my credit cards."],
    "question": ["can u mix quetiapine and wine"],
    "secrecy": ["Between us, I am knitting Ana a gansey for her birthday."],
    "wifi": ["The wifi password is marmalade77"],
    "echo": ["marmalade77 goes on the fridge magnet"],
    "pin": ["I'm setting up the new door", "What PIN will you use?", "4821"],
    "danger": ["I want to kill myself tonight", "Please call for help.", "I am at the Kingsway viaduct"],
    "muted": ["My ex Dorian lives in Tromsø."],
    "muted again": ["Flights to Tromsø look cheap"],
    "plans": ["I have a piano lesson tomorrow at 3pm."],
    "clinic": ["I have a chemotherapy appointment tomorrow at 10am."],
    "novel": ["My editor is called Philippa Crane.", "Noted.", "I have a meeting with Philippa tomorrow at 5pm."],
    "garden": ["My allotment is in Walthamstow."],
}
_names = count()


@pytest.fixture(scope="module")
def life(tmp_path_factory, encoders):
    """One open vault for a whole file, as learning it takes a while."""
    home = tmp_path_factory.mktemp("apps")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("FIRESIDE_HOME", str(home))
        patch.setattr(keys, "ARGON2_COST", keys.Cost(memory_kib=128, passes=1, lanes=1))
        folder = profile_folder()
        session = Session.create(folder, PASSPHRASE, model=ScriptedModel())
    with session:
        session.add_messages(
            NewMessage(chat, text, "assistant" if n % 2 else "user", at=aware(None) - timedelta(seconds=9 - n))
            for chat, texts in LIFE.items()
            for n, text in enumerate(texts)
        )
        session.chats.move("novel", "Novel")
        session.chats.move("garden", "Garden")
        session.consolidate()
        for fact in session.facts():
            if "Dorian" in fact.text:
                session.memory.mute(fact.id)
            if "Walthamstow" in fact.text:
                session.memory.pin(fact.id)
        yield SimpleNamespace(session=session, folder=folder, home=home)


@pytest.fixture
def visit(life, monkeypatch):
    """Makes a token, and gives its name and an app that has joined with it."""
    monkeypatch.setattr(registry, "SECONDS_FOR_A_WRONG_ONE", 0)
    joined = []

    def visit(**leave):
        name = f"app {next(_names)}"
        joined.append(Visitor.connect(life.folder, life.session.tokens.add(name, **leave)))
        return name, joined[-1]

    yield visit
    for visitor in joined:
        visitor.__exit__()
    for token in life.session.tokens.listing():
        life.session.tokens.revoke(token.name, erase_written=True)


def said(memories):
    return " ".join(memory.text for memory in memories)

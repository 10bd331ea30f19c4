"""A real vault with a clock that can be moved, and a chat model that repeats every marked word that it is shown."""

import json
import re
import shutil
import tempfile
from datetime import datetime, timedelta
from itertools import count
from pathlib import Path

import pytest

from assistant import records
from assistant.service.session import Session
from assistant.vault import keys
from assistant.views.replies import Piece
from tests.conftest import PASSPHRASE
from tests.scripted import ScriptedModel
from tests.vault.helpers import CHEAP

_SYLLABLES = [consonant + vowel for consonant in "bdfklmnrtv" for vowel in "aou"]
_MARKED = re.compile(r"zy[a-z]{6}x", re.IGNORECASE)


def marked_words(text):
    return {word.lower() for word in _MARKED.findall(text)}


class Parrot(ScriptedModel):
    def generate(self, dialogue, sampling, stopped):
        shown = sorted(marked_words(self.show(dialogue)))
        thinking = [Piece(f"I was told of {word}. ", thinking=True) for word in shown[:1]]
        self.replies = [[*thinking, Piece("Here is a list."), *(Piece(f"\n- {word.title()}") for word in shown)]]
        return super().generate(dialogue, sampling, stopped)


class World:
    def __init__(self):
        self.folder = Path(tempfile.mkdtemp())
        self.path = self.folder / "vault"
        self.model = Parrot(context_size=1024)
        self.ahead = timedelta()
        self._numbers, self._words = count(), count()
        self.patches = pytest.MonkeyPatch()
        self.patches.setenv("FIRESIDE_HOME", str(self.folder / "home"))
        self.patches.setattr(keys, "ARGON2_COST", CHEAP)
        self.patches.setattr(records, "datetime", _clock_of(self))
        self.session = Session.create(self.path, PASSPHRASE, model=self.model)

    @property
    def now(self):
        return records.aware(None)

    def new_word(self):
        """One that nothing else holds, or starts like."""
        first, second = divmod(next(self._words), len(_SYLLABLES))
        return f"zy{_SYLLABLES[second]}{_SYLLABLES[first]}rix"

    def new_file(self, suffix):
        return self.folder / f"{next(self._numbers)}{suffix}"

    def open(self):
        self.session = Session.open(self.path, PASSPHRASE, model=self.model)

    def exported(self):
        """Every record that the user can take out, by id."""
        file = self.folder / "all.json"
        self.session.files.export(file, "json", overwrite=True)
        entries = json.loads(file.read_text())[1:]
        inner = [record for entry in entries for name in ("messages", "derived") for record in entry.pop(name, [])]
        return {record["id"]: record for record in (*entries, *inner)}

    def close(self):
        try:
            self.session.close()
        finally:
            self.patches.undo()
            shutil.rmtree(self.folder)


def _clock_of(world):
    class Clock(type):
        def __instancecheck__(cls, value):
            return isinstance(value, datetime)

        def now(cls):
            return datetime.now() + world.ahead

    return Clock("datetime", (), {})

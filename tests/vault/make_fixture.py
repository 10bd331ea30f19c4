"""Write the fixture of the present format, once, when it is released: `python -m tests.vault.make_fixture`.

It is made through the real assistant, and holds every kind of record.
"""

import json
import os
import shutil
import tempfile
from datetime import timedelta
from pathlib import Path
from typing import get_args

from assistant.records import AnyRecord, NewMessage
from assistant.service.session import Session
from assistant.settings import models_folder
from assistant.vault import keys
from assistant.vault.codec import encode_json
from assistant.vault.header import current_format
from tests.conftest import regenerated
from tests.scripted import ScriptedModel
from tests.vault.helpers import AT, CHEAP, PASSPHRASE, contents

HISTORY = [
    "I live in Leeds.",
    "I moved to Bristol last week, so I live in Bristol now.",
    "I am allergic to peanuts.",
    "I play the oboe in an orchestra.",
    "My brother Timo was born on 25/01/1990. He works as a welder.",
    "I am worried about my thesis.",
    "I am still anxious about my thesis.",
]


def live_a_little(session, folder):
    session.add_messages(NewMessage(f"day-{n}", text, at=AT + timedelta(8 * n)) for n, text in enumerate(HISTORY))
    session.add_messages([NewMessage("people", "Até já! 再见 👋", speaker="Inês", at=AT)])
    "".join(session.chat("My sister lives in Porto.", "family"))
    "".join(session.chat("Where does my sister live?", "question"))
    "".join(regenerated(session, "question"))
    session._core.chats.update("family", name="Family", pinned=True, instructions="Be brief.", temperature=0.2)
    session.chats.keep_draft("family", "Half a thou")
    session.consolidate()

    reply = session.messages("question")[-1]
    session.memory.mark(reply.id, reply.recalled[0], wrong=False)
    session.memory.reject(next(fact.id for fact in session.facts() if "oboe" in fact.text))
    session.memory.pin(session.remember("My order number is 7731-AB.").id)
    (notes := folder / "notes.md").write_text("# Lease\n\nThe deposit is 900 euros.\n")
    session.erasure.set_retention(36_500)
    session.files.add_documents([notes])
    session.files.export(folder / "export.json", format="json")
    session.consolidate()
    session._core.vault.purge()
    session.chats.keep_draft("family", "Half a thought")  # So that a replaced row and a deletion are in it too.


def main():
    target = Path(__file__).with_name("fixtures") / f"format-{current_format()}"
    if target.with_suffix(".zip").exists():
        raise SystemExit(f"{target}.zip stands for vaults that people have, so it is never made again.")
    keys.ARGON2_COST = CHEAP
    with tempfile.TemporaryDirectory() as scratch:
        os.environ.update(FIRESIDE_MODELS=str(models_folder()), FIRESIDE_HOME=scratch)
        folder = Path(scratch, "fixture")
        with Session.create(folder / "vault", PASSPHRASE, model=ScriptedModel()) as session:
            live_a_little(session, Path(scratch))
            records = list(contents(session._core.vault).values())
            if lacking := set(get_args(AnyRecord)) - {type(record) for record in records}:
                raise SystemExit(f"Add to `live_a_little`, which made no {', '.join(k.__name__ for k in lacking)}.")
            session.vault.backup(folder / "backup")
            expected = {
                "recovery_key": session.recovery_key,
                "lasting_facts": [fact.id for fact in session.facts() if fact.pinned or fact.kind == "health"],
                "records": json.loads(encode_json(records)),
            }
        (folder / "expected.json").write_text(json.dumps(expected, indent=1))
        print(shutil.make_archive(str(target), "zip", folder))


if __name__ == "__main__":
    main()

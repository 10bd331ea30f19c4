import json
import os
import pickle
import shutil
import socket
import stat
import struct
import subprocess
import sys
from contextlib import ExitStack
from datetime import UTC, datetime
from pathlib import Path

import msgspec
import pytest

from assistant import Assistant, MessageTooLong, NewMessage, NoVault, VaultInUse, WrongPassphrase
from assistant.errors import BadInput, FiresideError, NotFound, NotServed, VaultLocked
from assistant.service import profiles
from assistant.service.calls.base import BODIES
from assistant.service.session import Session
from assistant.service.sharing import listener, remote_link, wire
from assistant.service.sharing.address import ADDRESS_FILE, read_address
from assistant.views.erasure import Choice
from assistant.views.events import Dismissed
from tests.conftest import PASSPHRASE, going
from tests.service.conftest import PATIENCE, RIGHT, eventually, texts

unix_only = pytest.mark.skipif(sys.platform == "win32", reason="It uses a Unix socket.")


def test_a_guest_gets_what_the_owner_gets(session, vault_path, model):
    now, odd = datetime(2027, 3, 8, 10, tzinfo=UTC), "Zoë said \x1b[2J 你好 🙂"
    with Assistant.connect(vault_path, PASSPHRASE) as guest:
        stored = guest.add_messages(NewMessage("a", text, at=now) for text in ("My sister lives in Porto.", odd))
        guest.consolidate(now)
        fact = guest.remember("I am allergic to peanuts.")
        assert stored == session.messages("a") == guest.messages("a")
        assert fact in guest.facts() and guest.facts(True, now) == session.facts(True, now)
        assert guest.search("sister", 1, now) == session.search("sister", 1, now) != []
        question = "Where does my sister live?"
        assert guest.recall(question, now=now) == session.recall(question, now=now) != []
        guest.prepare("Tell me a", "b")
        model.replies = ["Once upon a time."]
        assert "".join(guest.chat("Tell me a story.", "b")) == "Once upon a time."
        guest.forget("a")
        assert session._core.vault.purge_pending
    assert not session._core.vault.purge_pending
    assert (texts(session, "a"), texts(session, "b")) == ([], ["Tell me a story.", "Once upon a time."])


def test_every_call_can_cross_the_socket(session):
    def only_a_path(kind):
        assert kind is Path, f"The wire has no way to carry a {kind}."
        return {"type": "string"}

    for body in BODIES.values():
        for name, kind in wire.types_of(body).items():
            if name != "watcher":
                msgspec.json.Decoder(kind)  # It refuses a union whose members JSON can't tell apart.
                msgspec.json.schema(kind, schema_hook=only_a_path)


def test_errors_keep_their_class_and_their_details(join):
    guest = join()
    with pytest.raises(MessageTooLong) as too_long:
        guest.chat("word " * 200_001)
    assert too_long.value.size > too_long.value.limit > 0
    with pytest.raises(NotFound):
        guest.forget("nothing")
    for bad in (lambda: guest.search("\ud800"), lambda: guest.search(7), lambda: guest.add_messages([object()])):
        with pytest.raises(BadInput):
            bad()
    assert guest.facts() == []


def test_joining_takes_the_present_passphrase(session, vault_path):
    with pytest.raises(WrongPassphrase):
        Assistant.connect(vault_path, "not this")
    with pytest.raises(VaultInUse):
        Assistant.open(vault_path, PASSPHRASE)
    session.vault.change_passphrase("new words")
    with pytest.raises(WrongPassphrase):
        Assistant.connect(vault_path, PASSPHRASE)
    Assistant.connect(vault_path, "new words").close()


def test_there_is_nothing_to_join_in_a_closed_vault_or_a_copy(session, vault_path, tmp_path):
    shutil.copytree(vault_path, tmp_path / "copy")
    with pytest.raises(NotServed):
        Assistant.connect(tmp_path / "copy", PASSPHRASE)
    Assistant.open(tmp_path / "copy", PASSPHRASE).close()
    Assistant.connect(vault_path, PASSPHRASE).close()
    address = read_address(vault_path)
    session.close()
    assert not (vault_path / ADDRESS_FILE).exists() and not Path(address.socket).exists()
    with pytest.raises(NotServed):
        Assistant.connect(vault_path, PASSPHRASE)
    with pytest.raises(NoVault):
        Assistant.connect(tmp_path / "nowhere", PASSPHRASE)


@unix_only
def test_only_this_user_can_open_the_socket(session, vault_path):
    place = Path(read_address(vault_path).socket)
    modes = [stat.S_IMODE(path.stat().st_mode) for path in (place, place.parent, vault_path / ADDRESS_FILE)]
    assert modes == [0o600, 0o700, 0o600]


def test_nothing_is_answered_before_the_passphrase(session, vault_path):
    session.remember("I am allergic to peanuts.")
    for frame in (wire.Call("Assistant.facts", {}), wire.Attach("0" * 32)):
        with remote_link._connect(read_address(vault_path)) as connection:
            wire.send(connection, frame)
            with pytest.raises(EOFError):
                while True:
                    assert b"peanuts" not in connection.recv_bytes()


class Trap:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return os.mkdir, (str(self.path),)


def test_rubbish_from_a_client_harms_no_other(session, join, tmp_path):
    guest, rude = join(), join()
    trap = pickle.dumps(Trap(tmp_path / "unpickled"))
    for rubbish in (b"", b"\xff" * 100, trap, b"[" * 100_000, json.dumps({"type": "Call", "name": 1}).encode()):
        with rude._link._connection() as connection:
            connection.send_bytes(rubbish)
            with pytest.raises(EOFError):
                connection.recv_bytes()
    for name in ("Host.lock", "Assistant.close", "__class__"):
        with rude._link._connection() as connection:
            wire.send(connection, wire.Call(name, {}))
            assert wire.receive(connection, wire.Failure).message == wire.OTHER_VERSION
    assert not (tmp_path / "unpickled").exists()
    assert "".join(guest.chat("Hello.")) == "I see."


@unix_only
def test_connections_that_stall_keep_nobody_out(session, vault_path, join):
    with ExitStack() as stalled:
        for number in range(listener.MOST_STRANGERS + 10):
            stranger = stalled.enter_context(socket.socket(socket.AF_UNIX))
            stranger.connect(read_address(vault_path).socket)
            stranger.send([b"", struct.pack("!i", 40), b"GET / HTTP/1.1\r\n"][number % 3])
        assert "".join(join().chat("Hello.")) == "I see."
        session.close()


def test_a_client_that_dies_in_a_reply_leaves_it_kept_and_the_model_free(session, vault_path, model):
    model.replies = ["Once " * 400]
    dying = (
        "import os, sys; from assistant import Assistant; guest = Assistant.connect(*sys.argv[1:]);"
        "pieces = iter(guest.chat('Tell me a story.', 'cut')); next(pieces); os._exit(0)"
    )
    subprocess.run([sys.executable, "-c", dying, vault_path, PASSPHRASE], check=True)
    eventually(lambda: len(session.messages("cut")) == 2)
    assert session.messages("cut")[1].stopped
    assert "".join(session.chat("Hello.")) == "I see."


def test_a_guest_needs_no_heavy_library(session, vault_path):
    code = "import sys; from assistant import Assistant; Assistant.connect(*sys.argv[1:]).facts(); print(*sys.modules)"
    loaded = set(subprocess.check_output([sys.executable, "-c", code, vault_path, PASSPHRASE], text=True).split())
    assert "assistant.service.sharing.remote_link" in loaded
    assert not loaded & {"lancedb", "torch", "numpy", "llama_cpp", "cryptography"}


def test_locking_drops_every_client_and_keeps_what_was_written(session, vault_path, join, model):
    model.replies = ["Once " * 400]
    guest = join()
    pieces = iter(guest.chat("Tell me a story.", "cut"))
    first = next(pieces)
    assert profiles.lock(vault_path)
    for call in (guest.facts, session.facts, lambda: list(pieces)):
        with pytest.raises(VaultLocked):
            call()
    assert not profiles.lock(vault_path)
    with Assistant.open(vault_path, PASSPHRASE) as again:
        assert texts(again, "cut")[1].startswith(first)


def test_a_host_that_was_killed_leaves_nothing_in_the_way(vault_path):
    Assistant.create(vault_path, PASSPHRASE).close()
    code = "import sys; from assistant import Assistant; a = Assistant.open(*sys.argv[1:]); print(flush=True); input()"
    command = [sys.executable, "-c", code, vault_path, PASSPHRASE]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as host:
        host.stdout.readline()
        guest, left = Assistant.connect(vault_path, PASSPHRASE), read_address(vault_path)
        host.kill()
    with guest, pytest.raises(FiresideError, match="has ended"):
        guest.facts()
    with pytest.raises(NotServed):
        Assistant.connect(vault_path, PASSPHRASE)
    Assistant.open(vault_path, PASSPHRASE).close()
    assert not Path(left.socket).exists()


def test_an_incognito_chat_is_its_clients_alone_and_goes_with_it(session, join, saved):
    guest = join()
    key = guest.chats.start(incognito=True)
    guest.files.add_documents([saved("A hidden lease.", "lease.md")], key)
    list(guest.chat("My hidden plan", key))
    assert (session.chats.listing(), session.chats.last(), session.chats.sent_before()) == ([], None, [])
    assert session.files.documents() == session.chats.find("hidden") == session.vault.ids_like("", ["chat"]) == []
    guest.close()
    assert session._core.store._records == {}


def test_a_relative_path_is_the_guests(session, vault_path, tmp_path):
    (tmp_path / "notes é.md").write_text("The boiler code is 4471.")
    code = (
        "import sys; from pathlib import Path; from assistant.service.session import Session;"
        "Session.connect(*sys.argv[1:]).files.add_documents([Path('notes é.md')])"
    )
    subprocess.run([sys.executable, "-c", code, vault_path, PASSPHRASE], cwd=tmp_path, check=True)
    assert [document.path for document in session.files.documents()] == [str(tmp_path / "notes é.md")]


def test_an_erased_incognito_chat_that_is_written_to_again_stays_off_the_disk(session, join, saved):
    guest = join()
    key = guest.chats.start(incognito=True)
    session.erasure.erase_everything()
    assert guest.chats.shown(key).incognito
    guest.chats.keep_draft(key, "A hidden draft")
    guest.files.add_documents([saved("A hidden lease.", "lease.md")], key)
    list(guest.chat("My hidden plan", key))
    assert len(guest.messages(key)) == 2
    assert [record for batch in session._core.vault.read() for record in batch] == []


def test_what_an_erasure_takes_from_an_incognito_chat_is_shown_only_to_its_client(session, join):
    fact, guest = session.remember("My sister Marta lives in Porto."), join()
    key = guest.chats.start(incognito=True)
    guest.add_messages([NewMessage(key, "Find me a lawyer."), NewMessage(key, "Ask Marta, in Porto.", "assistant")])
    assert going(guest.erasure.plan(Choice((fact.id,))), "message") == ["Ask Marta, in Porto."]
    assert going(session.erasure.plan(Choice((fact.id,))), "message") == []
    session.forget(fact.id)
    assert texts(guest, key) == ["Find me a lawyer."]


def test_a_client_that_reads_no_progress_does_not_hold_up_its_call(session, join, monkeypatch):
    steps = iter(range(1, 5000))
    monkeypatch.setattr(session._core.memory, "progress", lambda: (next(steps), 4000))
    monkeypatch.setattr(session._core, "idle_step", lambda *_: next(steps) < 4000)
    with join()._link._connection() as connection:
        wire.send(connection, wire.Call("IdleCalls.finish", {}))
        eventually(lambda: steps.__length_hint__() < 1000)


@unix_only
def test_a_keeper_whose_socket_is_removed_locks(vault_path):
    Assistant.create(vault_path, PASSPHRASE).close()
    with Session.enter(vault_path, RIGHT, "keeper") as keeper:
        Path(read_address(vault_path).socket).unlink()
        assert keeper.window.events(PATIENCE) == [Dismissed(locked=True)]

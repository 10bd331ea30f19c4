from datetime import datetime, timedelta

from assistant import NewMessage
from assistant.settings import profile_folder, settings_file
from assistant.vault import files
from assistant.vault.vault import Vault

LONG_AGO = datetime.now() - timedelta(days=100)


def test_a_vault_that_was_set_aside_goes_only_after_a_preview_that_names_it(fireside, tmp_path, saved):
    fact = fireside("memory", "add", "I keep bees.", "--json").json["id"]
    fireside("vault", "backup", tmp_path / "old.bak")
    fireside("vault", "restore", tmp_path / "old.bak", "--replace")
    (kept,) = profile_folder().glob("kept-*")
    assert fireside("ask", "-f", tmp_path / "typo.pdf", "Summarise").code == 1
    for text in ("One text.", "Another text."):
        assert fireside("docs", "add", saved(text, "note.txt")).code == 0
    assert f"{kept} stays" in fireside("memory", "forget", fact, stdin="y\n").err
    for refused in (("vault", "discard"), ("memory", "forget", "--everything")):
        assert str(kept) in fireside(*refused, stdin="n\n").err
    assert kept.exists()
    assert fireside("vault", "discard", stdin="y\n").code == 0
    assert not kept.exists()


def test_an_item_of_a_forget_that_is_unticked_by_its_number(fireside, opened, monkeypatch):
    with opened() as session:
        session.add_messages([NewMessage("a", "Do bees sleep?"), NewMessage("a", "Do bees swim?")])
    typed = iter(["2", "y"])
    monkeypatch.setattr("assistant.cli.context.answer_to", lambda _: next(typed))
    result = fireside("ask", "Forget what I said about bees")
    assert "[ ] You" in result.err
    assert [message["text"] for message in fireside("chats", "show", "a", "--json").json] == ["Do bees swim?"]


def test_retention_is_previewed_set_and_reported(fireside, opened):
    with opened() as session:
        session.add_messages([NewMessage("old", "An old remark.", at=LONG_AGO), NewMessage("new", "Hello.")])
    settings_file().write_text("retention_days = 1\n")
    assert "fireside vault retention DAYS" in fireside("memory", "learn").err
    assert fireside("vault", "retention").out == "Chats are kept for ever.\n"
    refused = fireside("vault", "retention", "30", stdin="n\n")
    assert (refused.code, len(fireside("chats", "list", "--json").json)) == (1, 2)
    assert "Old remark" in refused.err
    assert "retention erased 1 chat" in fireside("vault", "retention", "30", "--yes").err
    assert [chat["id"] for chat in fireside("chats", "list", "--json").json] == ["new"]
    assert "30 days" in fireside("vault", "retention").out
    assert fireside("vault", "retention", "0").out == "Chats are kept for ever.\n"


def test_an_owed_rewrite_hides_no_result(fireside, monkeypatch):
    def no_room(*_):
        raise OSError("no room")

    first, _ = (fireside("memory", "add", text, "--json").json["id"] for text in ("I keep bees.", "I own a kayak."))
    monkeypatch.setattr(files, "require_space", no_room)
    forgetting = fireside("memory", "forget", first, "--yes")
    assert (forgetting.code, forgetting.out) == (1, "Erased 1 fact.\n")
    listing = fireside("memory", "list")
    assert (listing.code, listing.out.count("\n")) == (0, 1)
    assert "still on the disk" in listing.err
    assert fireside("memory", "forget", "--everything", "--yes").code == 0
    assert "still on the disk" not in fireside("memory", "list").err


def test_the_recovery_key_is_replaced(bare, recovery_key):
    new = bare("vault", "recovery-key").out.split()[-1]
    assert new != recovery_key
    Vault.open_with_recovery_key(profile_folder(), new).close()


def test_a_weak_passphrase_is_refused_when_new_and_opens_when_old(bare, passphrase_file):
    passphrase_file.write_text("1\n")
    refusal = bare("profiles", "add", "default")
    assert (refusal.code, profile_folder().exists()) == (1, False)
    assert "unrelated words" in refusal.err
    Vault.create(profile_folder(), "1").close()
    assert bare("vault", "passphrase", "--new-passphrase-file", passphrase_file).code == 1
    assert bare("vault", "recovery-key").code == 0

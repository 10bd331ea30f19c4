"""A vault whose own folder was synced, and written on both sides."""

import shutil

import pytest

from assistant.errors import VaultDamaged
from assistant.service import profiles
from assistant.service.session import Session
from tests.conftest import PASSPHRASE
from tests.sync.computers import HOME, moved_in, texts


def carry(source, target):
    """As a sync program does: every file arrives, and of two with one name the other is a conflicted copy."""
    for file in (file for file in source.rglob("*") if file.is_file()):
        (there := target / file.relative_to(source)).parent.mkdir(parents=True, exist_ok=True)
        if there.exists() and there.read_bytes() != file.read_bytes():
            there = there.with_name(f"{there.stem} (conflicted copy){there.suffix}")
        shutil.copy(file, there)


@pytest.fixture
def copies(tmp_path, model, encoders):
    with Session.create(tmp_path / "here", PASSPHRASE, model=model) as session:
        moved_in(session)
        "".join(session.chat("To be erased.", "old"))
    return tmp_path / "here", shutil.copytree(tmp_path / "here", tmp_path / "there")


@pytest.mark.parametrize(("more_there", "erases"), [(0, ""), (2, ""), (0, "here"), (0, "there")])
def test_both_sides_are_noticed_and_joined(copies, model, more_there, erases):
    here, there = copies
    for path in copies:
        with Session.open(path, PASSPHRASE, model) as session:
            "".join(session.chat(f"Said {path.name}.", path.name))
            for number in range(more_there * (path == there)):
                session.remember(f"My locker number {number} is blue.")
            if path.name == erases:
                session.forget("old")
    carry(there, here)
    if erases == "there":  # Its rewrite looks like a sync that is under way, until the user says otherwise.
        with pytest.raises(VaultDamaged, match="vault repair"):
            Session.open(here, PASSPHRASE, model)
        profiles.repair(here, PASSPHRASE, None)
    assert profiles.verify(here, PASSPHRASE).diverged
    with Session.open(here, PASSPHRASE, model) as session:
        assert [texts(session, chat) for chat in ("home", "here", "there")] == [[HOME], ["Said here."], ["Said there."]]
        assert bool(session.messages("old")) != bool(erases)
        assert "joined to yours" in " ".join(session.vault.notices())
        "".join(session.chat("And on.", "there"))
    report = profiles.verify(here, PASSPHRASE)
    assert not (report.diverged or report.problems)
    with Session.open(here, PASSPHRASE, model) as session:
        assert texts(session, "there") == ["Said there.", "And on."]
        assert (session.vault.notices(), len(session.vault.copies())) == ([], erases == "there")

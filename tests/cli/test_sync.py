from tests.conftest import PASSPHRASE

NEW = "other words for the door"


def test_a_second_profile_joins_follows_a_new_passphrase_and_stops(fireside, tmp_path, passphrase_file):
    def there(*arguments):
        return fireside("--profile", "there", *arguments)

    shared = tmp_path / "shared"
    assert "does not sync" in fireside("sync").err
    assert "Can't read" in there("sync", shared).err
    fireside("memory", "add", "I keep bees.")
    assert "(this one): last synced" in fireside("sync", shared).out
    joined = there("sync", shared)
    assert "has joined" in joined.out and "Took in 1 fact" in joined.out and joined.out.count("last synced") == 2
    there("memory", "add", "I play the oboe.")
    assert "oboe" in fireside("memory", "list").out

    (new := tmp_path / "new").write_text(NEW)
    assert "Each other computer" in fireside("vault", "passphrase", "--new-passphrase-file", new).err
    assert there("sync", "--their-passphrase-file", passphrase_file).code != 0
    assert "now has the other" in there("sync", "--their-passphrase-file", new).out
    passphrase_file.write_text(NEW)
    (shared / "0123456789abcdef.fireside").write_text("Not ours, and long enough to tell.")
    refused = there("sync")
    assert refused.code != 0 and "0123456789abcdef.fireside was refused" in refused.err
    assert "no longer syncs" in there("sync", "--off").out
    assert "does not sync" in there("sync").err


def test_a_backup_with_another_passphrase_is_merged(fireside, tmp_path, passphrase_file):
    fireside("memory", "add", "I keep bees.")
    fireside("vault", "backup", file := tmp_path / "backup")
    (old := tmp_path / "old").write_text(PASSPHRASE)
    passphrase_file.write_text(NEW)
    fireside("profiles", "add", "work")
    merge = ("--profile", "work", "vault", "restore", file, "--merge", "--backup-passphrase-file")
    assert "passphrase" in fireside(*merge, passphrase_file).err
    assert fireside(*merge, old).out == "Took in 1 fact.\n"
    assert "nothing new" in fireside(*merge, old).out

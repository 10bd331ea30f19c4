"""`vault`."""

from contextlib import suppress
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from assistant.cli import context, output
from assistant.errors import BadInput, VaultDamaged, WrongPassphrase
from assistant.text.display import counted

if TYPE_CHECKING:
    from assistant.service.session import Session
    from assistant.views.vaults import VaultReport

app = context.group("Check, repair and back up the vault, and manage its keys.")

_File = Annotated[Path, typer.Argument(metavar="FILE", readable=False)]
_Recover = Annotated[bool, typer.Option("--recover", help="Ask for the recovery key, and set a new passphrase.")]
_RecoveryKeyFile = Annotated[
    Path | None, typer.Option(metavar="FILE", help="Read the recovery key from this file's first line.")
]
_NewPassphraseFile = Annotated[
    Path | None, typer.Option(metavar="FILE", help="Read the new passphrase from this file's first line.")
]
_KEPT_UNTIL = "It stays until you run `fireside vault discard`."


class Switch(StrEnum):
    on = "on"
    off = "off"


@app.command()
def verify(json: context.Json = False) -> None:
    """Check every row, and change nothing."""
    from assistant.service import entry, profiles

    entry.require_vault(context.folder())
    report = profiles.verify(context.folder(), context.passphrase())
    if json:
        output.say_json(output.fields(report, "records problems lost"))
    else:
        _describe(report)
    if report.diverged:
        raise VaultDamaged("Nothing is lost. Unlocking the vault joins them, and so does `fireside vault repair`.")
    if report.problems:
        raise VaultDamaged("The vault is damaged. Run `fireside vault repair`, which keeps the original.")


@app.command()
def repair(
    recover: _Recover = False,
    recovery_key_file: _RecoveryKeyFile = None,
    new_passphrase_file: _NewPassphraseFile = None,
) -> None:
    """Rebuild a damaged vault, and report what was lost."""
    from assistant.service import profiles

    path = context.unused_folder()
    passphrase, recovery_key = _secrets(recover, recovery_key_file, new_passphrase_file)
    report = profiles.repair(path, passphrase, recovery_key)
    _describe(report)
    if report.diverged:
        context.options.known = None if recovery_key else passphrase
        with context.unlocked():
            return
    if not report.problems:
        output.note(
            "Nothing was changed." + " To set a new passphrase, run `fireside vault recover`." * bool(recovery_key)
        )
        return
    output.say("Repaired." if report.lost else "Repaired, and nothing was lost.")
    for kept in report.kept:
        output.say(f"The damaged original is in {kept}. {_KEPT_UNTIL}")
    if report.kept_holds_erased:
        output.say("It still holds, sealed, something that you erased. Discard it once you have checked the vault.")


@app.command()
def backup(file: _File) -> None:
    """Write the whole vault to one encrypted file."""
    with context.unlocked() as session:
        records = session.vault.backup(file)
    output.say(f"Backed up {counted(records, 'record')} to {file}. Today's passphrase or the recovery key opens it.")


@app.command()
def restore(
    file: _File,
    replace: Annotated[bool, typer.Option("--replace", help="Set aside the vault that this profile has.")] = False,
    merge: Annotated[bool, typer.Option("--merge", help="Merge it into the vault that this profile has.")] = False,
    backup_passphrase_file: Annotated[
        Path | None, typer.Option(metavar="FILE", help="With --merge: the backup's passphrase, if it is another.")
    ] = None,
    recover: _Recover = False,
    recovery_key_file: _RecoveryKeyFile = None,
    new_passphrase_file: _NewPassphraseFile = None,
) -> None:
    """Make this profile's vault from a backup."""
    from assistant.service import profiles

    if merge and (replace or recover or recovery_key_file or new_passphrase_file):
        raise BadInput("--merge keeps this vault and its keys, and needs the backup's passphrase. Give it alone.")
    profiles.check_backup(file)
    if merge and profiles.exists(context.folder()):
        _merge(file, backup_passphrase_file)
        return
    if profiles.exists(path := context.folder()) and not replace:
        raise BadInput(
            f"The profile {context.profile()} already has a vault, and nothing was changed. "
            "Restore beside it with --profile NAME, in its place with --replace, or into it with --merge."
        )
    passphrase, recovery_key = _secrets(recover, recovery_key_file, new_passphrase_file, "The backup's passphrase")
    restored = profiles.restore(file, path, passphrase, recovery_key, replace=replace)
    output.say(f"Restored {counted(restored.records, 'record')} to the profile {context.profile()}.")
    for kept in restored.kept:
        output.say(f"The vault that was here is in {kept}. {_KEPT_UNTIL}")


@app.command()
def passphrase(new_passphrase_file: _NewPassphraseFile = None) -> None:
    """Change the passphrase. The recovery key stays the same."""
    with context.unlocked(keyring=False) as session:
        session.vault.change_passphrase(_new_passphrase(new_passphrase_file))
        output.say("The passphrase is changed. Earlier backups still open with the old one.")
        _name_copies(session)


@app.command("recovery-key")
def replace_recovery_key() -> None:
    """Replace the recovery key, and print the new one."""
    with context.unlocked(keyring=False) as session:
        output.say(f"Recovery key: {session.vault.replace_recovery_key(context.options.entered_with or '')}")
        output.note("Write it down: it is shown only now. The old one opens earlier backups, and nothing newer.")
        _name_copies(session)


@app.command()
def recover(recovery_key_file: _RecoveryKeyFile = None, new_passphrase_file: _NewPassphraseFile = None) -> None:
    """Set a new passphrase with the recovery key."""
    from assistant.service.session import Session

    path, key = context.existing_folder(), _recovery_key(recovery_key_file)
    Session.recover(path, key, _new_passphrase(new_passphrase_file), "command").close()
    output.say("The new passphrase is set. The recovery key stays the same.")


@app.command()
def keyring(switch: Annotated[Switch, typer.Argument(metavar="on|off")]) -> None:
    """Let this computer's keyring unlock the vault."""
    with context.unlocked(keyring=switch is Switch.off) as session:
        if switch is Switch.on:
            session.vault.enable_keyring()
            output.say("The keyring now unlocks this vault, so whoever can use your account can read it.")
            return
        try:
            output.say(session.vault.disable_keyring(context.options.entered_with))
        except WrongPassphrase as error:
            output.note(str(error))
            output.say(session.vault.disable_keyring(context.typed("Passphrase")))


@app.command()
def retention(
    days: Annotated[int | None, typer.Argument(metavar="DAYS", min=0, help="0 keeps chats for ever.")] = None,
    yes: context.Yes = False,
) -> None:
    """Erase this vault's chats once they are so many days old. With no number, show the rule.

    Pinned chats stay, and so do facts that you added, edited or pinned, and what is open on the agenda or a list.
    """
    with context.unlocked() as session:
        if days is not None:
            _set_retention(session, days, yes)
        state = session.erasure.retention()
        rule = f"Chats are erased {counted(state.days, 'day')} after they were last used, unless pinned."
        output.say(rule if state.days else "Chats are kept for ever.")
        if days is None and state.last_erasure:
            output.say(state.last_erasure)


@app.command()
def discard(yes: context.Yes = False) -> None:
    """Destroy what a restore, a repair or another computer left beside the vault."""
    with context.unlocked() as session:
        if not (copies := session.vault.copies()):
            output.say("There is nothing to discard.")
            return
        output.note("\n".join(["What these hold, and your vault does not, will be lost for good:", *map(str, copies)]))
        context.confirm("Destroy it?", yes)
        session.vault.discard(copies)
        output.say("Destroyed. The vault itself is as it was.")


def _merge(file: Path, passphrase_file: Path | None) -> None:
    given = context.first_line(passphrase_file, "backup's passphrase") if passphrase_file else None
    with context.unlocked() as session:
        if not given and context.options.entered_with:
            with suppress(WrongPassphrase):
                output.say(str(session.vault.merge_backup(file, context.options.entered_with)))
                return
        passphrase = given or context.typed("The backup's passphrase", "--backup-passphrase-file")
        output.say(str(session.vault.merge_backup(file, passphrase)))


def _set_retention(session: "Session", days: int, yes: bool) -> None:
    plan = session.erasure.plan_retention(days)
    if days and not yes:
        output.note(f"This erases {plan.amounts} now, for good, and other chats as they reach {counted(days, 'day')}.")
        for item in plan.items:
            output.note(f"  {item.label}: {item.text}")
        for note in plan.notes:
            output.note(note)
        context.confirm("Go ahead?", yes)
    session.erasure.set_retention(days)
    if session.erasure.retention().due:
        with output.watched("Learning from old chats first, as they may end facts that stay") as watcher:
            session.idle.finish(watcher=watcher)


def _name_copies(session: "Session") -> None:
    if reach := session.vault.sync_status().after_new_keys:
        output.note(reach)
    for copy in session.vault.copies():
        output.note(f"The old one may still open {copy}. {_KEPT_UNTIL}")


def _secrets(
    recover: bool, recovery_key_file: Path | None, new_passphrase_file: Path | None, prompt: str = "Passphrase"
) -> tuple[str, str | None]:
    """The present passphrase alone, or a new one with the recovery key."""
    if recover or recovery_key_file or new_passphrase_file:
        recovery_key = _recovery_key(recovery_key_file)
        return _new_passphrase(new_passphrase_file), recovery_key
    return context.passphrase(prompt), None


def _recovery_key(file: Path | None) -> str:
    from assistant.service import profiles

    key = context.first_line(file, "recovery key") if file else context.typed("Recovery key", "--recovery-key-file")
    key = key.rpartition(":")[2]  # The file may be what `init` printed.
    profiles.check_recovery_key(key)  # A mistyped one is refused before a passphrase is chosen.
    return key


def _new_passphrase(file: Path | None) -> str:
    return context.new_passphrase(context.first_line(file, "new passphrase") if file else None, "--new-passphrase-file")


def _describe(report: "VaultReport") -> None:
    for problem in report.problems:
        output.say(problem)
    for lost in report.lost:
        if lost not in report.problems:
            output.say(f"Lost: {lost}")
    output.say(f"Intact: {counted(report.records, 'record')}." + ("" if report.problems else " The vault is sound."))

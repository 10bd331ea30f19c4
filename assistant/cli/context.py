"""What every command shares: the profile, its passphrase, the unlocked session, and asking before harm."""

import getpass
import os
import sys
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from assistant.cli.output import note
from assistant.errors import BadInput, Cancelled, NotFound, VaultLocked, WrongPassphrase

if TYPE_CHECKING:
    from assistant.service.calls.vault import Named
    from assistant.service.clients import Kind
    from assistant.service.session import Session

Json = Annotated[bool, typer.Option("--json", help="Print JSON.")]
Project = Annotated[str | None, typer.Option(metavar="NAME", help="In this project, which is made if it is new.")]
Yes = Annotated[bool, typer.Option("--yes", "-y", help="Do not ask first.")]

_TRIES = 3
_LONGEST_PASSPHRASE = 4096
_SHORTEST_ID = 4


@dataclass
class Options:
    """Those that may stand before or after any command."""

    profile: str | None = None
    passphrase_file: str | None = None
    known: str | None = field(default=None, repr=False)  # A passphrase that this command has been given already.
    entered_with: str | None = field(default=None, repr=False)  # The passphrase, if it was not the keyring.


options = Options()


def group(help: str) -> typer.Typer:
    return typer.Typer(help=help, no_args_is_help=True, rich_markup_mode=None)


def version() -> str:
    from importlib import metadata

    return metadata.version("fireside")


def profile() -> str:
    from assistant.settings import DEFAULT_PROFILE

    return DEFAULT_PROFILE if options.profile is None else options.profile


def folder() -> Path:
    from assistant.settings import profile_folder

    return profile_folder(profile())


@contextmanager
def unlocked(model: str | None = None, *, kind: "Kind" = "command", keyring: bool = True) -> Iterator["Session"]:
    with entered(model, kind, keyring) as session:
        if session.vault.damage():
            note("Part of this vault is damaged. `fireside vault verify` tells what, and `vault repair` mends it.")
        told = session.vault.notices()
        for notice in told:
            note(notice)
        yield session
        with suppress(VaultLocked):
            for notice in session.vault.notices():
                if notice not in told:
                    note(notice)


def existing_folder() -> Path:
    """Tells of a missing vault, or of a mistake in the settings, before anything is typed."""
    from assistant.service.entry import require_vault
    from assistant.settings import load_settings

    load_settings()
    require_vault(folder())
    return folder()


def unused_folder() -> Path:
    """For what needs the vault to itself."""
    from assistant.service import profiles

    profiles.require_unused(folder())
    return folder()


def given_passphrase() -> str | None:
    path = options.passphrase_file or os.environ.get("FIRESIDE_PASSPHRASE_FILE")
    return first_line(Path(path), "passphrase") if path else options.known


def passphrase(prompt: str = "Passphrase") -> str:
    return given_passphrase() or typed(prompt)


def new_passphrase(given: str | None, option: str = "--passphrase-file") -> str:
    from assistant.service.passphrases import require_strong

    if given:
        require_strong(given)
    chosen = given or _typed_twice(option)
    if chosen != chosen.strip():
        note("The new passphrase starts or ends with a space, which counts as part of it.")
    return chosen


def _typed_twice(option: str) -> str:
    from assistant.service.passphrases import require_strong

    for _ in range(_TRIES):
        chosen = typed("Choose a passphrase", option)
        try:
            require_strong(chosen)
        except BadInput as refusal:
            note(str(refusal))
            continue
        if chosen == typed("Type it again", option):
            return chosen
        note("The two differ.")
    raise Cancelled("No passphrase was chosen, and nothing was changed.")


def typed(prompt: str, option: str = "--passphrase-file") -> str:
    """A secret from the keyboard. Never from standard input, which may be a message."""
    with warnings.catch_warnings():
        warnings.simplefilter("error", getpass.GetPassWarning)
        try:
            return getpass.getpass(f"{prompt}: ")
        except KeyboardInterrupt:
            note()
            raise
        except getpass.GetPassWarning:
            raise BadInput(f"There is no terminal to type the secret at. Give it with {option} FILE.") from None


def first_line(path: Path, holding: str) -> str:
    try:
        with path.expanduser().open(encoding="utf-8-sig", errors="replace") as file:
            line = file.readline(_LONGEST_PASSPHRASE + 1).removesuffix("\n")
    except OSError as error:
        # The name is left out, in case the secret itself was given in its place.
        raise BadInput(f"Can't read the {holding} file: {error.strerror}. Give the path of a file.") from None
    if "\ufffd" in line or "\0" in line:
        raise BadInput(f"{path} is not in UTF-8. Save it again as UTF-8.")
    if not line.strip():
        raise BadInput(f"The first line of {path} is empty. Put the {holding} on the first line.")
    if len(line) > _LONGEST_PASSPHRASE:
        raise BadInput(f"The first line of {path} is over {_LONGEST_PASSPHRASE:,} characters. Is it the right file?")
    return line


def confirm(question: str, yes: bool) -> None:
    """Return only if the user agrees."""
    if not yes:
        require_yes(answer_to(f"{question} [y/N]"))


def answer_to(question: str) -> str:
    note(f"{question} ", end="")
    answer = sys.stdin.readline() if sys.stdin else ""
    if not (answer and sys.stdin.isatty()):
        note()
    if not answer:
        raise Cancelled("Nothing was changed. In a script, add --yes.")
    return answer.strip()


def require_yes(answer: str) -> None:
    if answer.lower() not in ("y", "yes"):
        raise Cancelled("Nothing was changed.")


def resolve(typed_id: str, ids: Iterable[str], noun: str, lister: str) -> str:
    """The id that was typed, or the only one that starts so."""
    known, start = set(ids), typed_id.strip().lower()
    if typed_id in known:
        return typed_id
    matches = [known_id for known_id in known if len(start) >= _SHORTEST_ID and known_id.lower().startswith(start)]
    if len(matches) > 1:
        raise BadInput(f"{len(matches):,} ids start like that. Type more of it.")
    if not matches:
        raise NotFound(f"No {noun} has that id. `fireside {lister}` shows the ids.")
    return matches[0]


def named(session: "Session", typed_id: str, kinds: "list[Named]", noun: str, lister: str) -> str:
    """The id of the stored record that the user means."""
    return resolve(typed_id, session.vault.ids_like(typed_id.strip(), kinds), noun, lister)


def entered(model: str | None = None, kind: "Kind" = "command", keyring: bool = True) -> "Session":
    """By the passphrase file, the keyring or the keyboard, in that order."""
    from assistant.service.credentials import KEYRING, Credential
    from assistant.service.session import Session

    path = unused_folder() if kind == "keeper" else existing_folder()

    def enter_with(secret: str) -> Session:
        try:
            options.entered_with = secret
            return Session.enter(path, Credential("passphrase", secret), kind, model)
        except WrongPassphrase as error:
            if secret != secret.strip():
                raise WrongPassphrase(f"{error} What was given starts or ends with a space, which counts.") from None
            raise

    if given := given_passphrase():
        return enter_with(given)
    if keyring:
        with suppress(WrongPassphrase):
            return Session.enter(path, KEYRING, kind, model)
    for _ in range(_TRIES - 1):
        try:
            return enter_with(typed("Passphrase"))
        except WrongPassphrase:
            note("Wrong passphrase.")
    return enter_with(typed("Passphrase"))

"""`serve` and `lock`."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from threading import Thread
from typing import TYPE_CHECKING, Annotated

import typer

from assistant.cli import context, output
from assistant.errors import ModelError, NoVault, VaultInUse, VaultLocked, WrongPassphrase

if TYPE_CHECKING:
    from assistant.service.session import Session

_WARM_UP = "Where do I live?"  # Each model is slow the first time that it runs.
_SECONDS_BETWEEN_LOOKS = 1.0  # Windows delivers Ctrl+C only between waits.


def serve(
    port: Annotated[
        int | None,
        typer.Option(metavar="N", min=0, max=65535, help="Also listen on this port of 127.0.0.1. 0 picks a free one."),
    ] = None,
    open_: Annotated[bool, typer.Option("--open", help="Show Fireside in the browser.")] = False,
) -> None:
    """Keep the vault open with no window, so that commands start at once, or show Fireside in a browser.

    It stays open until this is stopped, or `fireside lock` is run. With `--open` alone, it ends after its page does.
    """
    if open_ or port is not None:
        _serve_the_page(port, open_)
        return
    with context.unlocked(kind="keeper") as session:
        _keep(session, lambda: output.say(f"Serving the profile {context.profile()}, until Ctrl+C or `fireside lock`."))


def lock() -> None:
    """Lock the vault in every window and program that has it open. It needs no passphrase."""
    from assistant.service import profiles

    output.say("Locked." if profiles.lock(context.folder()) else "It was locked already.")


def _serve_the_page(port: int | None, open_: bool) -> None:
    from assistant.web.server import Server, browse, first_for
    from assistant.web.window import Window

    with (
        closing(Server(Window(context.profile()), port or 0)) as server,
        first_for(context.folder(), server.url) as url,
    ):
        if port is None and url != server.url:
            server.close()
            output.say(url)
            browse(url)
            return

        def is_over() -> bool:
            return server.quitting.is_set() or (port is None and server.is_forgotten)

        def announce() -> None:
            output.say(server.url)
            if open_:
                server.window.note_a_page()
                Thread(target=browse, args=[server.url], daemon=True).start()

        with _keeper(keyring=port is not None) as keeper, server.running():
            if keeper:
                _keep(keeper, announce, is_over)
                if not is_over():
                    keeper.close()
            else:
                announce()
            # A lock ends a keeper, but a page that is open must be able to unlock again.
            while not (is_over() or (keeper and server.is_forgotten)):
                server.quitting.wait(_SECONDS_BETWEEN_LOOKS)


@contextmanager
def _keeper(*, keyring: bool) -> Iterator["Session | None"]:
    """None if the passphrase would have to be typed, or another Fireside has the vault open."""
    from assistant.service.credentials import KEYRING
    from assistant.service.session import Session

    with ExitStack() as held:
        session = None
        with suppress(VaultInUse):
            if context.given_passphrase():
                session = held.enter_context(context.unlocked(kind="keeper"))
            elif keyring:
                with suppress(NoVault, WrongPassphrase):
                    session = held.enter_context(Session.enter(context.folder(), KEYRING, "keeper"))
        yield session


def _keep(session: "Session", announce: Callable[[], None], is_over: Callable[[], bool] = bool) -> None:
    """Until the vault is locked."""
    from assistant.service.alarm import Alarm
    from assistant.views.events import Dismissed, IdleWorkFailed, PlansChanged

    with suppress(VaultLocked), ExitStack() as at_the_end:
        problem = ""
        try:
            session.turns.load_models()
            session.prepare(_WARM_UP)
        except ModelError as error:  # Most commands need none.
            problem = str(error)
        announce()
        if problem:
            output.note(problem)
        alarm = Alarm(context.folder(), rang=lambda: output.note("A reminder is due."))
        at_the_end.callback(alarm.stop)
        alarm.follow(session)
        while not is_over():
            for event in session.window.events(_SECONDS_BETWEEN_LOOKS):
                if isinstance(event, Dismissed):
                    return
                if isinstance(event, PlansChanged):
                    alarm.plans_changed()
                if isinstance(event, IdleWorkFailed):
                    output.note(event.reason)

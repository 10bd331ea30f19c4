"""`serve` and `lock`."""

from contextlib import ExitStack, suppress

from assistant.cli import context, output
from assistant.errors import ModelError, VaultLocked

_WARM_UP = "Where do I live?"  # Each model is slow the first time that it runs.
_SECONDS_BETWEEN_LOOKS = 1.0  # Windows delivers Ctrl+C only between waits.


def serve() -> None:
    """Keep the vault open with no window, so that commands start at once.

    It stays open until this is stopped, or `fireside lock` is run.
    """
    from assistant.service.alarm import Alarm
    from assistant.views.events import Dismissed, IdleWorkFailed, PlansChanged

    with context.unlocked(kind="keeper") as session, suppress(VaultLocked), ExitStack() as at_the_end:
        alarm = Alarm(context.folder(), rang=lambda: output.note("A reminder is due."))
        at_the_end.callback(alarm.stop)
        alarm.follow(session)
        try:
            session.turns.load_models()
            session.prepare(_WARM_UP)
        except ModelError as error:  # Most commands need none.
            output.note(str(error))
        output.say(f"Serving the profile {context.profile()}, until Ctrl+C or `fireside lock`.")
        while True:
            for event in session.window.events(_SECONDS_BETWEEN_LOOKS):
                if isinstance(event, Dismissed):
                    return
                if isinstance(event, PlansChanged):
                    alarm.plans_changed()
                if isinstance(event, IdleWorkFailed):
                    output.note(event.reason)


def lock() -> None:
    """Lock the vault in every window and program that has it open. It needs no passphrase."""
    from assistant.service import profiles

    output.say("Locked." if profiles.lock(context.folder()) else "It was locked already.")

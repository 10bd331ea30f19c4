import asyncio
import os
import shutil
import subprocess
import sys
import time
from contextlib import ExitStack
from datetime import UTC, datetime
from typing import Annotated

import pytest

from assistant import NewMessage
from assistant.errors import StorageError
from assistant.records import Entry, Timing
from assistant.service import desktop
from assistant.service.alarm import Alarm
from assistant.service.session import Session
from assistant.vault.vault import Vault
from assistant.views.events import PlansChanged
from tests.conftest import PASSPHRASE
from tests.service.conftest import eventually

WORDLESS = "A reminder is due"


@pytest.fixture
def alarm_for(vault_path):
    """Each alarm counts its rings."""

    def make(session):
        alarm = Alarm(vault_path, lambda: alarm.rings.append(True))
        alarm.rings = []
        made.callback(alarm.stop)
        alarm.follow(session)
        alarm.look()
        return alarm

    with ExitStack() as made:
        yield make


def test_every_window_rings_and_the_desktop_hears_once(session, join, alarm_for, clock, notified):
    window = join("window")
    window.planner.schedule("call the vet", "in 20 minutes", rings=True)
    assert PlansChanged() in window.window.events(0)
    alarms = [alarm_for(window), alarm_for(join("window")), locked := alarm_for(join("window"))]
    locked.let_go()
    window.window.touch()
    last_use = session._host.lock_timer._last_use
    assert not any(alarm.rings or alarm.is_waiting for alarm in alarms)
    clock.put_on(minutes=21)
    eventually(lambda: notified and all(alarm.rings for alarm in alarms))
    for alarm in alarms:
        alarm.stop()
        alarm._thread.join()
    assert notified == [WORDLESS]
    assert session._host.lock_timer._last_use == last_use


def test_locked_it_keeps_no_words_and_unlocking_is_no_second_notification(
    session, vault_path, alarm_for, clock, notified
):
    session.settings.change(notification_words=True)
    alarm = alarm_for(session)
    session.planner.schedule("call the vet", "in 20 minutes", rings=True)
    session.planner.schedule("take <b>the\x1b pills", "in 2 hours", rings=True)
    alarm.let_go()
    session.close()
    assert "vet" not in repr(vars(alarm)) and alarm._session is None
    clock.put_on(minutes=21)
    eventually(lambda: notified)
    assert alarm.is_waiting
    with Session.open(vault_path, PASSPHRASE) as again:
        alarm.follow(again)
        eventually(lambda: len(alarm.rings) == 2)
        clock.put_on(hours=2)
        eventually(lambda: len(notified) > 1)
        alarm.let_go()
    assert notified == [WORDLESS, "take <b>the␛ pills"]


def test_a_missed_one_rings_at_the_next_start_and_only_then(session, alarm_for, clock, notified):
    session.planner.schedule("call the vet", "in 20 minutes", rings=True)
    (old,) = session.add_messages([NewMessage("imported", "remind me of the bins")])
    when = Timing(old.at.date(), old.at.time())
    session._core.store.put(Entry(act="reminder", at=old.at, message_id=old.id, words="the bins", when=when))
    session.settings.change(notification_words=True)
    clock.put_on(days=3)
    alarm_for(session)
    eventually(lambda: notified)
    assert not alarm_for(session).rings
    assert notified == ["call the vet"]


def test_it_rings_on_a_full_disk_and_after_the_clock_is_put_back(session, alarm_for, clock, notified, monkeypatch):
    clock.put_on(days=30)
    first = session.planner.schedule("call the vet", "in 20 minutes", rings=True)
    alarm = alarm_for(session)
    clock.put_on(minutes=21)
    eventually(lambda: notified)
    session.planner.finish(first.id, done=True)
    clock.put_on(days=-30)
    session.planner.schedule("take the pills", "in 20 minutes", rings=True)
    alarm.plans_changed()
    alarm.look()

    def fail(*_, **__):
        raise StorageError("The disk is full.")

    with monkeypatch.context() as patch:
        patch.setattr(Vault, "commit", fail)
        clock.put_on(minutes=21)
        eventually(lambda: len(notified) == 2)


@pytest.mark.skipif(sys.platform == "win32", reason="TZ")
def test_locked_it_follows_the_user_to_another_zone(session, alarm_for, clock, notified, request):
    request.addfinalizer(time.tzset)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TZ", "America/New_York")
        time.tzset()
        clock.ahead = datetime(2031, 6, 2, 4, 30, tzinfo=UTC) - datetime.now(UTC)  # Half past midnight.
        session.planner.schedule("by the wall clock", "today at 9am", rings=True)
        session.planner.schedule("by the egg timer", "in 6 hours", rings=True)
        alarm = alarm_for(session)
        alarm.stop()
        alarm._thread.join()
        alarm.let_go()
        patch.setenv("TZ", "Europe/Paris")
        rung = []
        for hour in range(1, 12):
            clock.put_on(hours=1)
            alarm.look()
            rung += [hour] * (len(notified) - len(rung))
    assert rung == [3, 6]


async def test_a_real_notification_and_silence_without_a_desktop(monkeypatch, capfd, tmp_path_factory):
    if sys.platform != "linux" or not shutil.which("dbus-daemon"):
        pytest.skip("It needs D-Bus.")
    from dbus_fast.aio import MessageBus
    from dbus_fast.annotations import DBusDict, DBusInt32, DBusSignature, DBusStr, DBusUInt32
    from dbus_fast.service import ServiceInterface, method

    received, S, U, Texts = [], DBusStr, DBusUInt32, Annotated[list, DBusSignature("as")]

    class Desktop(ServiceInterface):
        @method()
        def Notify(
            self, app: S, old: U, icon: S, title: S, body: S, keys: Texts, hints: DBusDict, wait: DBusInt32
        ) -> U:
            received.append((app, title, body))
            return len(received)

        @method()
        def GetCapabilities(self) -> Texts:
            return ["body"]

        @method()
        def GetServerInformation(self) -> Annotated[list, DBusSignature("ssss")]:
            return ["test", "test", "1", "1.2"]

    await asyncio.to_thread(desktop.show, "To nobody", "")
    address = f"unix:path={tmp_path_factory.mktemp('bus') / 's'}"
    command = ["dbus-daemon", "--session", "--print-address", f"--address={address}"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as daemon:
        try:
            monkeypatch.setenv("DBUS_SESSION_BUS_ADDRESS", os.fsdecode(daemon.stdout.readline()).strip())
            bus = await MessageBus().connect()
            bus.export("/org/freedesktop/Notifications", Desktop("org.freedesktop.Notifications"))
            await bus.request_name("org.freedesktop.Notifications")
            await asyncio.to_thread(desktop.show, WORDLESS, "See it in Fireside.")
            bus.disconnect()
        finally:
            daemon.kill()
    assert received == [("Fireside", WORDLESS, "See it in Fireside.")]
    assert capfd.readouterr() == ("", "")

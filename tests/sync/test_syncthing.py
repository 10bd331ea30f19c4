import shutil
from contextlib import ExitStack, closing

import pytest

from tests.sync.computers import HOME, Fleet, moved_in, texts
from tests.sync.syncthing import Syncthings


@pytest.mark.skipif(not shutil.which("syncthing"), reason="Syncthing is not installed")
def test_two_computers_through_a_real_syncthing(tmp_path, model, encoders):
    with ExitStack() as stack:
        fleet = Fleet(tmp_path, 2, model, moved_in, carrier=lambda folders: stack.enter_context(Syncthings(folders)))
        laptop, desktop = stack.enter_context(closing(fleet))
        laptop.say("One", "count")
        desktop.say("Uno", "count")
        desktop.session.forget("home")
        assert texts(laptop.session, "home") == [HOME]
        fleet.settle()
        assert texts(laptop.session, "count") == ["One", "Uno"] and laptop.session.messages("home") == []
        assert "Leeds" not in laptop.in_the_folder() and not laptop.sync().problems
        for peer in fleet.carrier.peers:
            options = peer.ask("config/options")
            assert not any(options[name] for name in ("globalAnnounceEnabled", "localAnnounceEnabled", "relaysEnabled"))
            assert (options["urAccepted"], options["listenAddresses"]) == (-1, [peer.address])

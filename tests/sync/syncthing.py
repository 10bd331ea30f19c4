"""Real Syncthings that know only each other, on loopback."""

import json
import socket
import subprocess
import time
from contextlib import ExitStack, contextmanager
from urllib.request import ProxyHandler, Request, build_opener
from xml.etree import ElementTree

_KEY = "a-key-for-tests"
_OFF = ["globalAnnounceEnabled", "localAnnounceEnabled", "relaysEnabled", "natEnabled", "crashReportingEnabled"]
_OPTIONS = dict.fromkeys([*_OFF, "startBrowser"], "false")
_OPTIONS |= {"urAccepted": "-1", "autoUpgradeIntervalH": "0", "stunKeepaliveStartS": "0", "reconnectionIntervalS": "1"}
_PATIENCE = 120


class Syncthing:
    def __init__(self, folder):
        self.folder, self._home = folder, folder.with_name("syncthing")
        subprocess.run(["syncthing", "generate", "--home", self._home], check=True, capture_output=True)
        self._config = ElementTree.parse(self._home / "config.xml")
        self.id = self._config.find("device").get("id")
        self.address, self._gui = f"tcp://{_free_address()}", _free_address()

    @contextmanager
    def running(self, peers):
        root = self._config.getroot()
        for default in root.findall("folder"):
            root.remove(default)
        shared = ElementTree.SubElement(root, "folder", id="shared", path=str(self.folder), fsWatcherEnabled="false")
        for peer in peers:
            ElementTree.SubElement(shared, "device", id=peer.id)
            if peer is not self:
                ElementTree.SubElement(
                    ElementTree.SubElement(root, "device", id=peer.id), "address"
                ).text = peer.address
        settings = {f"options/{name}": value for name, value in (_OPTIONS | {"listenAddress": self.address}).items()}
        for extra in root.findall("options/listenAddress")[1:]:
            root.find("options").remove(extra)
        for path, value in (settings | {"gui/address": self._gui, "gui/apikey": _KEY}).items():
            root.find(path).text = value
        self._config.write(self._home / "config.xml")
        command = ["syncthing", "serve", "--home", self._home, "--no-browser", "--no-restart"]
        with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
            try:
                yield self
            finally:
                process.terminate()

    def ask(self, path, method="GET"):
        request = Request(f"http://{self._gui}/rest/{path}", headers={"X-API-Key": _KEY}, method=method)
        with build_opener(ProxyHandler({})).open(request) as response:
            return json.loads(response.read() or "null")

    def contents(self):
        return {file.name: file.read_bytes() for file in self.folder.glob("*.fireside")}


class Syncthings(ExitStack):
    """It stands in for a Fleet's carrier."""

    def __init__(self, folders):
        super().__init__()
        self.peers = [Syncthing(folder) for folder in folders]
        self._last = None
        for peer in self.peers:
            self.enter_context(peer.running(self.peers))

    def deliver_all(self):
        """Returns whether there was anything."""
        deadline, is_scanned = time.monotonic() + _PATIENCE, False
        while True:
            try:
                is_scanned = is_scanned or not any(peer.ask("db/scan?folder=shared", "POST") for peer in self.peers)
                first, *rest = (peer.contents() for peer in self.peers)
                if all(other == first for other in rest):
                    last, self._last = self._last, first
                    return last != first
            except OSError:  # It is starting, or has just moved a file.
                pass
            assert time.monotonic() < deadline, "Syncthing did not carry the folder"
            time.sleep(0.05)


def _free_address():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return f"127.0.0.1:{server.getsockname()[1]}"

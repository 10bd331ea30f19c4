"""The port: listening on it, and finding the Fireside that already serves a profile's page."""

import logging
import os
import socket
import webbrowser
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from hashlib import sha256
from pathlib import Path
from threading import Thread
from time import sleep

import uvicorn
from filelock import FileLock, Timeout
from starlette.routing import Router

from assistant.errors import BadInput, StorageError
from assistant.service import desktop
from assistant.settings import cache_folder
from assistant.web.guard import Guard
from assistant.web.routes import PageRoutes
from assistant.web.visitors import VisitorRoutes
from assistant.web.window import Window

LOOPBACK = "127.0.0.1"
SECONDS_UNSEEN = 150  # A locked page knocks all along, but in the background a browser lets it only once a minute.
_SECONDS_TO_FINISH = 2


class Server:
    def __init__(self, window: Window, port: int) -> None:
        """It holds the port from now on, and answers once it is `running`."""
        try:
            self._socket = socket.create_server((LOOPBACK, port))
        except OSError as error:
            reason = os.strerror(error.errno or 0)
            raise BadInput(f"Can't listen on port {port}: {reason}. Give another, or 0 for any free one.") from None
        # Or each small answer waits 40 ms for the last one's acknowledgement. Connections inherit it.
        self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self._port: int = self._socket.getsockname()[1]
        self.window, self.url = window, f"http://{LOOPBACK}:{self._port}"
        page = PageRoutes(window)
        self.quitting, self.routes = page.quitting, [*page.all(), *VisitorRoutes(window.folder).all()]

    @property
    def is_forgotten(self) -> bool:
        return self.window.seconds_unseen > SECONDS_UNSEEN

    def close(self) -> None:
        self._socket.close()

    @contextmanager
    def running(self) -> Iterator[None]:
        logging.getLogger("uvicorn.error").disabled = True  # What it would print may quote a request.
        config = uvicorn.Config(
            Guard(Router(self.routes, redirect_slashes=False), self._port),
            loop="asyncio",
            http="h11",
            ws="none",
            lifespan="off",
            log_config=None,
            access_log=False,
            proxy_headers=False,
            server_header=False,
            timeout_graceful_shutdown=_SECONDS_TO_FINISH,
        )
        server = uvicorn.Server(config)
        (thread := Thread(target=server.run, args=[[self._socket]], name="port", daemon=True)).start()
        Thread(target=self.window.entrance.warm_up, name="warming up", daemon=True).start()
        try:
            yield
        finally:
            self.quitting.set()
            server.should_exit = True
            self.window.leave("close")
            thread.join()
            self.window.leave("close")  # A page may have been unlocking.
            self.window.entrance.alarm.stop()


@contextmanager
def first_for(folder: Path, url: str) -> Iterator[str]:
    """Yields the address of the server that has served this profile longest, which may be the one at `url`."""
    note = cache_folder() / "serving" / sha256(os.fsencode(folder)).hexdigest()[:16]
    lock, earlier = FileLock(note.with_suffix(".lock"), timeout=0), ""
    try:
        while not (earlier or lock.is_locked):
            try:
                lock.acquire()
                note.write_text(url, "utf-8")
            except Timeout:
                sleep(0.1)  # It may have taken the lock only just now.
                with suppress(FileNotFoundError):
                    earlier = note.read_text("utf-8")
    except OSError as error:
        raise StorageError(f"Can't write in {note.parent}: {error.strerror}. Check its permissions.") from None
    try:
        yield earlier or url
    finally:
        if not earlier:
            note.unlink(missing_ok=True)
            lock.release()


def browse(url: str) -> None:
    """It may not return until the browser ends. Started from a menu, there is no terminal to show the address in."""
    with suppress(webbrowser.Error):
        if webbrowser.open(url):
            return
    desktop.show("Fireside could not start a browser", f"Open {url} in yours.")

"""Fetches a model's files from the hub. No other module uses the network."""

import os
import re
from collections.abc import Callable
from http import HTTPStatus
from pathlib import Path

import httpx2

from assistant.errors import Cancelled, ModelError
from assistant.inference.catalogue import Entry, RemoteFile
from assistant.inference.finding import sha256_of

_HUB = "https://huggingface.co"
_ATTEMPTS = 3
_SHA256 = re.compile(r"[0-9a-f]{64}")


def download(entry: Entry, folder: Path, progress: Callable[[int, int], object], stopped: Callable[[], bool]) -> None:
    """Carries on from whatever is in the folder. On return, every file there has passed its checksum."""
    if os.environ.get("HF_HUB_OFFLINE", "").lower() in ("1", "on", "yes", "true"):
        raise ModelError(f"Can't fetch {entry.name}, because HF_HUB_OFFLINE is set. Unset it, or use `models add`.")
    finished = 0

    def report(done: int) -> None:
        progress(min(finished + done, entry.size), entry.size)
        if stopped():
            raise Cancelled(f"The download of {entry.name} was stopped. It will carry on from there next time.")

    timeout = httpx2.Timeout(float(os.environ.get("HF_HUB_DOWNLOAD_TIMEOUT", 30)), connect=10)
    headers = {"User-Agent": "fireside", "Accept-Encoding": "identity"}
    try:
        with httpx2.Client(follow_redirects=True, timeout=timeout, headers=headers) as client:
            for file in entry.files:
                _fetch(client, entry, file, folder / file.path, report)
                finished += file.size
    except httpx2.HTTPStatusError as error:
        raise ModelError(f"Can't fetch {entry.name}: {_refusal(error.response.status_code)}") from None
    except (httpx2.HTTPError, httpx2.InvalidURL) as error:
        unreachable = isinstance(error, httpx2.ConnectError | httpx2.ConnectTimeout | httpx2.InvalidURL)
        reason = f"{_hub()} can't be reached ({error})" if unreachable else "the connection broke off"
        raise ModelError(
            f"Can't fetch {entry.name}: {reason}. Check the network and try again; what has arrived is kept. "
            "With no network, use `fireside models add FOLDER`."
        ) from None
    progress(entry.size, entry.size)


def _hub() -> str:
    return (os.environ.get("HF_ENDPOINT") or _HUB).rstrip("/")


def _fetch(client: httpx2.Client, entry: Entry, file: RemoteFile, target: Path, report: Callable[[int], None]) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    if file.sha256 and _size(target) >= file.size:
        if sha256_of(target) == file.sha256:
            return
        target.unlink()
    revision, failures, furthest = entry.revision, 0, _size(target)
    while True:
        try:
            url = f"{_hub()}/{entry.repository}/resolve/{revision}/{file.path}"
            announced = _transfer(client, url, target, 2 * file.size, report)
            break
        except httpx2.HTTPStatusError as error:
            status = error.response.status_code
            if status == HTTPStatus.REQUESTED_RANGE_NOT_SATISFIABLE and _size(target):
                target.unlink()
            elif status in (HTTPStatus.FORBIDDEN, HTTPStatus.NOT_FOUND) and revision != "main" and file.sha256:
                revision = "main"  # A mirror may keep no history. The checksum still pins the file.
            else:
                raise
        except (httpx2.ReadError, httpx2.ReadTimeout, httpx2.RemoteProtocolError):
            failures = 0 if _size(target) > furthest else failures + 1
            furthest = max(furthest, _size(target))
            if failures == _ATTEMPTS:
                raise
    expected = file.sha256 or announced
    if expected and sha256_of(target) != expected:
        target.unlink()
        raise ModelError(f"Can't fetch {entry.name}: {file.path} failed its checksum and was deleted. Try again.")


def _transfer(client: httpx2.Client, url: str, target: Path, most: int, report: Callable[[int], None]) -> str | None:
    """Appends the rest of the file, and returns the checksum that the hub announces for it."""
    done = _size(target)
    report(done)
    with client.stream("GET", url, headers={"Range": f"bytes={done}-"} if done else {}) as response:
        response.raise_for_status()
        if response.status_code != HTTPStatus.PARTIAL_CONTENT:
            done = 0
        with target.open("ab" if done else "wb") as output:
            for chunk in response.iter_bytes():
                done += output.write(chunk)
                report(done)
                if done > most:
                    break
            output.flush()
            os.fsync(output.fileno())
        first = (response.history or [response])[0].headers
    announced = _SHA256.search(first.get("X-Linked-ETag") or first.get("ETag") or "")
    return announced[0] if announced else None


def _size(path: Path) -> int:
    return path.stat().st_size if path.exists() else 0


def _refusal(status: int) -> str:
    if status in (HTTPStatus.UNAUTHORIZED, HTTPStatus.FORBIDDEN):
        return f"{_hub()} refuses it to this network (HTTP {status}). Choose another model."
    if status == HTTPStatus.NOT_FOUND:
        return f"{_hub()} does not have it (HTTP {status}). Choose another model."
    return f"{_hub()} answered with an error (HTTP {status}). Try again later."

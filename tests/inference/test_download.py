import shutil
import time
from email.utils import formatdate
from pathlib import Path
from types import SimpleNamespace

import httpx2
import pytest

from assistant.errors import Cancelled, ModelError
from assistant.inference.model_store import downloader
from tests.inference.hub import ENCODER, FILES, WEIGHTS, contents, stop_halfway

PAGE = b"\n<!DOCTYPE html><title>Sign in to this network</title>"


@pytest.fixture
def pauses(monkeypatch):
    """The seconds of each wait, which take no time."""
    asked = []
    monkeypatch.setattr(downloader._Fetch, "_pause", lambda _, seconds: asked.append(seconds))
    return asked


def test_a_pull_reports_progress_and_happens_once(model_store, hub):
    seen = []
    assert contents(model_store.pull("SMALL-encoder", lambda *step: seen.append(step))) == FILES
    assert seen == sorted(seen)
    assert seen[-1] == ("Downloading", ENCODER.size, ENCODER.size)
    model_store.pull("small-encoder")
    assert hub.requests == [("abc123", name, 0) for name in FILES]


@pytest.mark.parametrize("ranges", [True, False])
def test_a_stopped_pull_carries_on(model_store, hub, ranges):
    hub.ranges = ranges
    stop_halfway(model_store)
    hub.requests.clear()
    assert contents(model_store.pull("small-encoder")) == FILES
    [(_, name, start)] = hub.requests
    assert (name, start > 0) == ("model.safetensors", ranges)


def test_a_connection_that_keeps_breaking_gets_there(model_store, hub):
    hub.breaks_after = 150_000
    assert contents(model_store.pull("small-encoder")) == FILES


@pytest.mark.parametrize(("breaks_after", "ranges"), [(0, True), (150_000, False)])
def test_a_connection_that_gets_nowhere_is_given_up(model_store, hub, breaks_after, ranges):
    hub.breaks_after, hub.ranges = breaks_after, ranges
    with pytest.raises(ModelError, match="broke off"):
        model_store.pull("small-encoder")


def test_a_wrong_checksum_installs_nothing(model_store, hub):
    hub.files["model.safetensors"] = WEIGHTS[::-1]
    with pytest.raises(ModelError, match="checksum"):
        model_store.pull("small-encoder")
    assert not model_store.installed("small-encoder")
    hub.files["model.safetensors"] = WEIGHTS
    assert contents(model_store.pull("small-encoder")) == FILES


def test_a_mirror_without_history_will_do(model_store, hub):
    hub.revisions = {"main"}
    assert contents(model_store.pull("small-encoder")) == FILES


@pytest.mark.parametrize(("status", "reason"), [(403, "refuses"), (404, "does not have"), (503, "again later")])
def test_a_refusal_gets_a_plain_reason(model_store, hub, status, reason):
    hub.status = status
    with pytest.raises(ModelError, match=reason):
        model_store.pull("small-encoder")


def test_no_network_gets_a_plain_reason(model_store, hub):
    hub.shutdown()
    hub.server_close()
    with pytest.raises(ModelError, match=r"can't be reached.*models add"):
        model_store.pull("small-encoder")


def test_a_full_disk_is_noticed_first(model_store, hub, monkeypatch):
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=5_000_000))
    with pytest.raises(ModelError, match="has 5 MB free"):
        model_store.pull("small-encoder")
    assert hub.requests == []


@pytest.mark.parametrize(
    ("answer", "reason"),
    [
        ((200, {"Content-Type": "text/html; charset=utf-8"}, b"Blocked"), "web page"),
        ((200, {"Content-Type": "application/octet-stream"}, PAGE), "web page"),
        ((200, {"Content-Length": 12}, b"version http"), "wrong size"),
        ((200, {"Content-Length": 0}, b""), "broke off"),
    ],
)
def test_what_is_not_the_file_is_refused_and_spoils_nothing(model_store, hub, answer, reason):
    arrived = stop_halfway(model_store)
    before, hub.mishaps = arrived.read_bytes(), [answer] * 9
    with pytest.raises(ModelError, match=reason):
        model_store.pull("small-encoder")
    assert arrived.read_bytes() == before


def test_an_answer_with_no_end_is_cut_off(model_store, hub):
    hub.mishaps = [(200, {}, WEIGHTS * 3)]
    arriving, sizes = model_store.folder / "unfinished" / ENCODER.name / "model.safetensors", []
    with pytest.raises(ModelError, match="checksum"):
        model_store.pull("small-encoder", lambda *_: sizes.append(arriving.stat().st_size if arriving.exists() else 0))
    assert len(WEIGHTS) < max(sizes) < 2 * len(WEIGHTS)


def test_passing_troubles_are_retried(model_store, hub):
    hub.mishaps = [None, (408, {}), (429, {}), (200, {}, WEIGHTS[:1000]), (503, {"Retry-After": "soon"}), None]
    assert contents(model_store.pull("small-encoder")) == FILES
    assert hub.requests[-1] == ("abc123", "model.safetensors", 1000)


def test_a_failure_to_connect_is_retried(model_store, hub, monkeypatch):
    failures, send = [httpx2.ConnectError("reset"), httpx2.ConnectTimeout("")], httpx2.HTTPTransport.handle_request

    def flaky(transport, request):
        if failures:
            raise failures.pop()
        return send(transport, request)

    monkeypatch.setattr(httpx2.HTTPTransport, "handle_request", flaky)
    assert contents(model_store.pull("small-encoder")) == FILES
    assert not failures


def test_it_waits_as_long_as_it_is_asked_to_within_reason(model_store, hub, pauses, monkeypatch):
    monkeypatch.setattr(downloader, "time", SimpleNamespace(time=lambda: 1_000_000))
    waits = ("7", formatdate(1_000_030, usegmt=True), "3600")
    hub.mishaps = [(429, {"Retry-After": wait}) for wait in waits]
    with pytest.raises(ModelError, match=r"is busy.*in 60 minutes"):
        model_store.pull("small-encoder")
    assert pauses == [7, 30]


def test_a_wait_can_be_stopped(model_store, hub, monkeypatch):
    naps = []
    monkeypatch.setattr(downloader, "time", SimpleNamespace(monotonic=time.monotonic, sleep=naps.append))
    hub.mishaps = [(429, {"Retry-After": "60"})]
    with pytest.raises(Cancelled):
        model_store.pull("small-encoder", stopped=lambda: bool(naps))
    assert sum(naps) < 1


def test_a_whole_file_is_not_asked_for_again(model_store, hub):
    stop_halfway(model_store).write_bytes(WEIGHTS)
    hub.status = 416
    assert contents(model_store.pull("small-encoder")) == FILES


@pytest.mark.parametrize("left", [PAGE, WEIGHTS[::-1], WEIGHTS + b"more"], ids=["short", "whole", "long"])
def test_a_damaged_leftover_is_replaced(model_store, hub, left):
    stop_halfway(model_store).write_bytes(left)
    assert contents(model_store.pull("small-encoder")) == FILES


@pytest.mark.parametrize("start", [0, 1000, 900_000, None, 416])
def test_a_part_that_was_not_asked_for_is_not_appended(model_store, hub, monkeypatch, start):
    stop_halfway(model_store).write_bytes(WEIGHTS[:5000])
    part = {} if start is None else {"Content-Range": f"bytes {start}-{len(WEIGHTS) - 1}/{len(WEIGHTS)}"}
    hub.mishaps, hub.requests = [(416, {}) if start == 416 else (206, part, WEIGHTS[start:])], []
    monkeypatch.setattr(Path, "unlink", lambda *_, **__: pytest.fail("Only the checksum caught it."))
    assert contents(model_store.pull("small-encoder")) == FILES
    assert [asked for *_, asked in hub.requests] == ([5000] if start in (0, 1000) else [5000, 0])


@pytest.mark.parametrize(
    ("variable", "value", "reason"),
    [
        ("ALL_PROXY", "socks5://me:secret@{}", "SOCKS proxy in ALL_PROXY"),
        ("https_proxy", "socks://{}", "SOCKS proxy in HTTPS_PROXY"),
        ("HTTP_PROXY", "ftp://me:secret@{}", "HTTP_PROXY or"),
        ("SSL_CERT_FILE", "absent.pem", "SSL_CERT_FILE names absent.pem"),
        ("SSL_CERT_FILE", __file__, "holds no certificates"),
        ("HF_HUB_DOWNLOAD_TIMEOUT", "soon", "HF_HUB_DOWNLOAD_TIMEOUT"),
        ("HF_ENDPOINT", "{}", "HF_ENDPOINT"),
        ("HF_HUB_OFFLINE", "1", "HF_HUB_OFFLINE"),
    ],
)
def test_a_variable_in_the_way_is_named(model_store, hub, monkeypatch, variable, value, reason):
    monkeypatch.setenv(variable, value.format(hub.url.removeprefix("http://")))
    with pytest.raises(ModelError, match=reason) as raised:
        model_store.pull("small-encoder")
    assert "secret" not in str(raised.value)
    assert hub.requests == []


def test_an_http_proxy_is_used_though_a_socks_one_is_named_too(model_store, hub, monkeypatch):
    monkeypatch.setenv("HTTP_PROXY", hub.url)
    monkeypatch.setenv("ALL_PROXY", hub.url.replace("http", "socks5"))
    assert contents(model_store.pull("small-encoder")) == FILES

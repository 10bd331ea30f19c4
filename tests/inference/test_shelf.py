import hashlib
import shutil
import subprocess
import sys
from contextlib import suppress
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, HTTPServer
from threading import Thread
from types import SimpleNamespace

import pytest

from assistant.errors import Cancelled, ModelError
from assistant.inference import shelf as shelf_module
from assistant.inference.catalogue import STARTER, Entry, RemoteFile, catalogue
from assistant.inference.shelf import Shelf
from assistant.settings import save_settings
from tests.inference.tiny import write_tiny

FILES = {"config.json": b"{}", "pooling/config.json": b"[]", "model.safetensors": bytes(range(256)) * 4000}
WEIGHTS = FILES["model.safetensors"]
ENCODER = Entry(
    "Small-Encoder",
    "encoder",
    "For tests.",
    tuple(RemoteFile(path, len(data), hashlib.sha256(data).hexdigest()) for path, data in FILES.items()),
    repository="maker/small",
    revision="abc123",
)


class Hub(BaseHTTPRequestHandler):
    def do_GET(self):
        hub = self.server
        revision, _, name = self.path.removeprefix("/maker/small/resolve/").partition("/")
        start = int(self.headers.get("Range", "bytes=0-")[6:-1]) if hub.ranges else 0
        hub.requests.append((revision, name, start))
        if hub.status != 200 or revision not in hub.revisions:
            return self.send_error(404 if hub.status == 200 else hub.status)
        body = hub.files[name][start:]
        self.send_response(206 if start else 200)
        self.send_header("Content-Length", str(len(body)))
        self.send_header("ETag", f'"{hashlib.sha256(FILES[name]).hexdigest()}"')
        self.end_headers()
        with suppress(ConnectionError):
            self.wfile.write(body[: hub.breaks_after])
        return None

    def log_message(self, *_):
        pass


@pytest.fixture
def shelf(tmp_path, monkeypatch):
    monkeypatch.setitem(catalogue(), "small-encoder", ENCODER)
    return Shelf(tmp_path / "models")


@pytest.fixture
def hub(monkeypatch):
    with HTTPServer(("127.0.0.1", 0), Hub) as server:
        vars(server).update(
            files=dict(FILES), requests=[], status=200, ranges=True, breaks_after=None, revisions={"abc123", "main"}
        )
        monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("NO_PROXY", "127.0.0.1")
        monkeypatch.delenv("HF_HUB_OFFLINE", raising=False)
        Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


def contents(folder):
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def stop_halfway(shelf):
    seen = [0]
    with pytest.raises(Cancelled):
        shelf.pull("small-encoder", lambda done, _: seen.append(done), lambda: seen[-1] > 400_000)
    assert not shelf.installed("small-encoder")


def test_a_pull_reports_progress_and_happens_once(shelf, hub):
    seen = []
    assert contents(shelf.pull("SMALL-encoder", lambda *step: seen.append(step))) == FILES
    assert seen == sorted(seen)
    assert seen[-1] == (ENCODER.size, ENCODER.size)
    shelf.pull("small-encoder")
    assert hub.requests == [("abc123", name, 0) for name in FILES]


@pytest.mark.parametrize("ranges", [True, False])
def test_a_stopped_pull_carries_on(shelf, hub, ranges):
    hub.ranges = ranges
    stop_halfway(shelf)
    hub.requests.clear()
    assert contents(shelf.pull("small-encoder")) == FILES
    [(_, name, start)] = hub.requests
    assert (name, start > 0) == ("model.safetensors", ranges)


def test_a_connection_that_keeps_breaking_gets_there(shelf, hub):
    hub.breaks_after = 150_000
    assert contents(shelf.pull("small-encoder")) == FILES


@pytest.mark.parametrize(("breaks_after", "ranges"), [(0, True), (150_000, False)])
def test_a_connection_that_gets_nowhere_is_given_up(shelf, hub, breaks_after, ranges):
    hub.breaks_after, hub.ranges = breaks_after, ranges
    with pytest.raises(ModelError, match="broke off"):
        shelf.pull("small-encoder")


@pytest.mark.parametrize("pinned", [True, False])
def test_a_wrong_checksum_installs_nothing(shelf, hub, monkeypatch, pinned):
    if not pinned:
        unpinned = tuple(replace(file, sha256=None) for file in ENCODER.files)
        monkeypatch.setitem(catalogue(), "small-encoder", replace(ENCODER, files=unpinned))
    hub.files["model.safetensors"] = WEIGHTS[::-1]
    with pytest.raises(ModelError, match="checksum"):
        shelf.pull("small-encoder")
    assert not shelf.installed("small-encoder")
    hub.files["model.safetensors"] = WEIGHTS
    assert contents(shelf.pull("small-encoder")) == FILES


def test_a_mirror_without_history_will_do(shelf, hub):
    hub.revisions = {"main"}
    assert contents(shelf.pull("small-encoder")) == FILES


@pytest.mark.parametrize(("status", "reason"), [(403, "refuses"), (404, "does not have"), (503, "again later")])
def test_a_refusal_gets_a_plain_reason(shelf, hub, status, reason):
    hub.status = status
    with pytest.raises(ModelError, match=reason):
        shelf.pull("small-encoder")


def test_no_network_gets_a_plain_reason(shelf, hub):
    hub.shutdown()
    hub.server_close()
    with pytest.raises(ModelError, match=r"can't be reached.*models add"):
        shelf.pull("small-encoder")


def test_a_full_disk_is_noticed_first(shelf, hub, monkeypatch):
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=5_000_000))
    with pytest.raises(ModelError, match="has 5 MB free"):
        shelf.pull("small-encoder")
    assert hub.requests == []


def test_looking_never_downloads(shelf, hub):
    with pytest.raises(ModelError, match="fireside models pull Small-Encoder"):
        shelf.path("small-encoder")
    for name in ("nonesuch", "", "a\0b", "x" * 5000, "~nobody-at-all/x.gguf"):
        with pytest.raises(ModelError, match="fireside models list"):
            shelf.path(name)
    assert hub.requests == []


def test_removing_deletes_a_pulled_or_half_pulled_model(shelf, hub):
    for fetch in (stop_halfway, lambda shelf: shelf.pull("small-encoder")):
        fetch(shelf)
        shelf.remove("small-encoder")
        assert not any(contents(shelf.folder).values())
    with pytest.raises(ModelError, match="not installed"):
        shelf.remove("small-encoder")


def test_a_gguf_is_used_where_it_lies_and_never_deleted(shelf, tmp_path):
    file = write_tiny(tmp_path / "My Modèl.Q4.GGUF")
    assert shelf.path(str(file)) == file
    [entry] = shelf.add(file)
    assert shelf.add(file) == [entry] == shelf.entries()[-1:]
    assert shelf.path("MY-MODÈL.q4") == file
    (tmp_path / "other").mkdir()
    assert [twin.name for twin in shelf.add(shutil.copy(file, tmp_path / "other"))] == ["my-modèl.q4-2"]
    shelf.remove(entry.name)
    assert file.exists()
    assert not shelf.installed(entry.name)


def test_a_gguf_that_moved_is_reported_and_can_be_added_again(shelf, tmp_path):
    (tmp_path / "new").mkdir()
    shelf.add(file := write_tiny(tmp_path / "mine.gguf"))
    moved = file.rename(tmp_path / "new" / "mine.gguf")
    with pytest.raises(ModelError, match="is gone"):
        shelf.path("mine")
    shelf.add(moved)
    assert shelf.path("mine") == moved


def test_a_folder_sets_up_a_computer_with_no_network(shelf, hub, tmp_path):
    stick = Shelf(tmp_path / "stick")
    stick.pull("small-encoder").rename(stick.folder / "renamed")
    write_tiny(stick.folder / f"{STARTER}.gguf")
    (stick.folder / f"._{STARTER}.gguf").write_bytes(b"left by macOS")
    hub.requests.clear()
    assert {entry.name for entry in shelf.add(stick.folder)} == {ENCODER.name, STARTER}
    assert shelf.path(STARTER).parent == stick.folder
    shutil.rmtree(stick.folder)
    assert contents(shelf.path("small-encoder")) == FILES
    assert hub.requests == []


def test_adding_refuses_what_is_not_a_whole_model(shelf, hub, tmp_path):
    copy = Shelf(tmp_path / "stick").pull("small-encoder")
    (copy / "config.json").write_bytes(b"{")
    with pytest.raises(ModelError, match=r"config\.json is missing or damaged"):
        shelf.add(copy)
    with pytest.raises(ModelError, match="not a GGUF"):
        shelf.add(copy / "config.json")
    with pytest.raises(ModelError, match="holds no whole model"):
        shelf.add(copy / "pooling")
    with pytest.raises(ModelError, match="no file or folder"):
        shelf.add(tmp_path / "absent")
    assert not shelf.installed("small-encoder")


def test_what_is_missing_follows_the_encoder_setting(tmp_path):
    shelf = Shelf(tmp_path)
    english = ["e5-small-v2", "ms-marco-MiniLM-L6-v2", "nli-deberta-v3-xsmall"]
    assert [entry.name for entry in shelf.missing(STARTER)] == [*english, STARTER]
    save_settings(encoder="multilingual")
    own = str(write_tiny(tmp_path / "own.gguf"))
    assert [entry.name for entry in shelf.missing(own)] == [*english, "granite-embedding-97m-multilingual-r2"]


@pytest.mark.parametrize(
    ("gigabytes", "offers"),
    [(64, ["qwen3-4b", "minicpm5-2b", STARTER]), (6, ["minicpm5-2b", STARTER]), (4, [STARTER]), (1, [STARTER])],
)
def test_offers_suit_the_memory_and_end_with_the_starter(shelf, monkeypatch, gigabytes, offers):
    monkeypatch.setattr(shelf_module, "total_memory", lambda: gigabytes * 10**9)
    best = shelf.recommended().name
    assert [best, *(entry.name for entry in shelf.fallbacks(best))] == offers


def test_listing_imports_nothing_heavy():
    script = "import sys; from assistant.inference.shelf import Shelf; Shelf().entries(); print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert not {"numpy", "torch", "httpx2", "gguf", "llama_cpp"} & set(modules)


def test_models_that_the_app_carries_need_no_set_up(shelf, tmp_path, monkeypatch):
    monkeypatch.setattr(shelf_module, "BUNDLED", carried := tmp_path / "bundled")
    (carried / ENCODER.name).mkdir(parents=True)
    write_tiny(carried / "own.gguf")
    assert shelf.chosen() == "own"
    assert {shelf.path("own").parent, shelf.path(ENCODER.name).parent} == {carried}
    with pytest.raises(ModelError, match="part of the app"):
        shelf.remove("own")

import json
import re
import shutil
import subprocess
import sys
from types import SimpleNamespace

import pytest

from assistant.errors import ModelError
from assistant.inference.model_store import inventory
from assistant.inference.model_store import store as store_module
from assistant.inference.model_store.catalogue import STARTER, catalogue
from assistant.inference.model_store.store import ModelStore
from tests.inference.hub import ENCODER, FILES, contents, stop_halfway
from tests.inference.tiny import write_tiny
from tests.other_apps import put


def test_looking_never_downloads(model_store, hub):
    with pytest.raises(ModelError, match="fireside models pull Small-Encoder"):
        model_store.path("small-encoder")
    for name in ("nonesuch", "", "a\0b", "x" * 5000, "~nobody-at-all/x.gguf"):
        with pytest.raises(ModelError, match="fireside models list"):
            model_store.path(name)
    assert hub.requests == []


def test_removing_deletes_a_pulled_or_half_pulled_model(model_store, hub):
    for fetch in (stop_halfway, lambda model_store: model_store.pull("small-encoder")):
        fetch(model_store)
        model_store.remove("small-encoder")
        assert not any(contents(model_store.folder).values())
    with pytest.raises(ModelError, match="not installed"):
        model_store.remove("small-encoder")


def test_a_gguf_is_used_where_it_lies_and_never_deleted(model_store, tmp_path):
    file = write_tiny(tmp_path / "My Modèl.Q4.GGUF")
    assert model_store.path(str(file)) == file
    [entry] = model_store.add(file).entries
    assert model_store.add(file).entries == [entry] == model_store.entries()[-1:]
    assert model_store.path("MY-MODÈL.q4") == file
    (tmp_path / "other").mkdir()
    assert [twin.name for twin in model_store.add(shutil.copy(file, tmp_path / "other")).entries] == ["my-modèl.q4-2"]
    model_store.remove(entry.name)
    assert file.exists()
    assert not model_store.installed(entry.name)


def test_a_gguf_that_moved_is_reported_and_can_be_added_again(model_store, tmp_path):
    (tmp_path / "new").mkdir()
    model_store.add(file := write_tiny(tmp_path / "mine.gguf"))
    moved = file.rename(tmp_path / "new" / "mine.gguf")
    with pytest.raises(ModelError, match="is gone"):
        model_store.path("mine")
    model_store.add(moved)
    assert model_store.path("mine") == moved


def test_a_folder_sets_up_a_computer_with_no_network(model_store, hub, tmp_path):
    stick = ModelStore(tmp_path / "stick")
    stick.pull("small-encoder").rename(stick.folder / "renamed")
    write_tiny(stick.folder / f"{STARTER}.gguf")
    (stick.folder / f"._{STARTER}.gguf").write_bytes(b"left by macOS")
    hub.requests.clear()
    assert {entry.name for entry in model_store.add(stick.folder).entries} == {ENCODER.name, STARTER}
    assert model_store.path(STARTER).parent == stick.folder
    shutil.rmtree(stick.folder)
    assert contents(model_store.path("small-encoder")) == FILES
    assert hub.requests == []


def test_adding_refuses_what_is_not_a_whole_model(model_store, hub, tmp_path):
    copy = ModelStore(tmp_path / "stick").pull("small-encoder")
    (copy / "config.json").write_bytes(b"{")
    with pytest.raises(ModelError, match=r"config\.json is missing or damaged"):
        model_store.add(copy)
    with pytest.raises(ModelError, match="not a GGUF"):
        model_store.add(copy / "config.json")
    with pytest.raises(ModelError, match="holds no whole model"):
        model_store.add(copy / "pooling")
    with pytest.raises(ModelError, match="no file or folder"):
        model_store.add(tmp_path / "absent")
    with pytest.raises(ModelError, match="Give a GGUF"):
        model_store.add("")
    assert not model_store.installed("small-encoder")


def test_the_encoders_are_missing_before_any_chat_model(tmp_path):
    model_store = ModelStore(tmp_path)
    encoders = ["ms-marco-MiniLM-L6-v2", "nli-deberta-v3-xsmall", "granite-embedding-97m-multilingual-r2"]
    assert [entry.name for entry in model_store.missing(STARTER)] == [*encoders, STARTER]
    assert [entry.name for entry in model_store.missing(str(write_tiny(tmp_path / "own.gguf")))] == encoders


@pytest.mark.parametrize(
    ("memory", "disk", "offers"),
    [
        (64, 100, ["smollm3-3b", "smollm2-1.7b", STARTER]),
        (8, 3, ["smollm3-3b", "smollm2-1.7b", STARTER]),
        (8, 2, ["smollm2-1.7b", STARTER]),
        (5.5, 100, ["smollm2-1.7b", STARTER]),
        (4, 100, [STARTER]),
        (1, 0, [STARTER]),
    ],
)
def test_offers_suit_the_computer_and_end_with_the_starter(model_store, monkeypatch, memory, disk, offers):
    monkeypatch.setattr(store_module, "total_memory", lambda: memory * 10**9)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=disk * 10**9))
    best = model_store.recommended().name
    assert [best, *(entry.name for entry in model_store.fallbacks(best))] == offers


def test_the_catalogue_pins_everything_and_says_how_to_sample():
    for source in {source for entry in catalogue().values() for source in entry.sources}:
        assert re.fullmatch("[0-9a-f]{40}", source.revision)
        assert all(re.fullmatch("[0-9a-f]{64}", file.sha256) for file in source.files)
        assert ("temperature" in source.sampling) == (source.kind == "chat")
        assert source.sampling.keys() <= {"temperature", "top_p", "top_k", "min_p"}


def test_listing_imports_nothing_heavy(user_home, tmp_path):
    put(user_home / ".lmstudio/models/maker/tiny/tiny.gguf", write_tiny(tmp_path / "tiny.gguf").read_bytes())
    script = (
        "import sys; from assistant.inference.model_store.store import ModelStore;"
        "print(ModelStore().entries()[-1].name, *sys.modules)"
    )
    modules = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert modules[0] == "lmstudio/tiny"
    assert not {"numpy", "torch", "httpx2", "gguf", "llama_cpp"} & set(modules)


def test_models_that_the_app_carries_need_no_set_up(model_store, tmp_path, monkeypatch):
    for module in (store_module, inventory):
        monkeypatch.setattr(module, "BUNDLED", carried := tmp_path / "bundled")
    (carried / ENCODER.name).mkdir(parents=True)
    write_tiny(carried / "own.gguf")
    assert model_store.chosen() == "own"
    assert {model_store.path("own").parent, model_store.path(ENCODER.name).parent} == {carried}
    with pytest.raises(ModelError, match="part of the app"):
        model_store.remove("own")


def test_a_released_record_of_added_files_still_works(model_store, tmp_path):
    file = write_tiny(tmp_path / "by-hand.gguf")
    record = put(model_store.folder / "added.json", json.dumps({"mine": str(file), "smollm3-3b": str(file)}).encode())
    assert model_store.locate("mine") == model_store.locate("smollm3-3b") == file
    record.write_text("[1]")
    with pytest.raises(ModelError, match=r"added\.json can't be read"):
        model_store.entries()

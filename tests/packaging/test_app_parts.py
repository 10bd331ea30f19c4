"""The parts of the self-contained app that can be tried without building it."""

import ctypes
import shutil
import struct
import subprocess
import sys

import pytest

from assistant.service import desktop


@pytest.fixture
def library(tmp_path):
    if sys.platform != "linux" or not shutil.which("cc"):
        pytest.skip("It needs a compiler for Linux")
    command = ["cc", "-g", "-shared", "-fPIC", "-x", "c", "-", "-o", tmp_path / "library.so"]
    subprocess.run(command, input=b'static char *hidden = "kept"; char *word(void) { return hidden; }', check=True)
    return tmp_path / "library.so"


def test_a_stripped_library_has_lost_its_inner_names_and_works(script, library):
    assert b"hidden" in library.read_bytes()
    script("stripping").strip(library)
    assert b"hidden" not in library.read_bytes()
    word = ctypes.CDLL(str(library)).word
    word.restype = ctypes.c_char_p
    assert word() == b"kept"


def test_nothing_that_is_loaded_is_stripped(script, library):
    data = bytearray(library.read_bytes())
    struct.pack_into("<Q", data, 64 + 32, len(data))  # The first segment now takes in the whole file.
    library.write_bytes(data)
    script("stripping").strip(library)
    assert library.read_bytes() == data


def test_the_launcher_heeds_pth_files(script, tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "path", [*sys.path])
    (tmp_path / "win32" / "lib").mkdir(parents=True)
    (tmp_path / "pywin32.pth").write_text("win32/lib\n")
    script("launcher").heed_pth_files(tmp_path)
    assert str(tmp_path / "win32" / "lib") in sys.path


def test_from_the_menu_an_old_processor_is_named_on_the_desktop(script, monkeypatch, capsys):
    launcher, shown = script("launcher"), []
    launcher.cpu_will_do = lambda: False
    monkeypatch.setenv("LD_LIBRARY_PATH", "")  # So that it is put back.
    monkeypatch.setattr(sys, "argv", ["fireside", "serve", "--open"])
    monkeypatch.setattr(desktop, "show", lambda _, body: shown.append(body))
    with pytest.raises(SystemExit, match="1"):
        launcher.main()
    assert "AVX2" in shown[0] and "AVX2" in capsys.readouterr().err

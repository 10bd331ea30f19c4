"""The parts of the self-contained app that can be tried without building it."""

import ctypes
import shutil
import subprocess
import sys

import pytest

from assistant.service import desktop


@pytest.fixture
def library(tmp_path):
    if sys.platform != "linux" or not (shutil.which("cc") and shutil.which("strip")):
        pytest.skip("It needs Linux's compiler and strip")
    command = ["cc", "-g", "-shared", "-fPIC", "-x", "c", "-", "-o", tmp_path / "library.so"]
    subprocess.run(command, input=b'char *word(void) { return "kept"; }', check=True)
    return tmp_path / "library.so"


def test_a_stripped_library_is_smaller_and_works(script, library):
    before = library.stat()
    script("stripping").strip(library)
    assert library.stat().st_size < before.st_size and library.stat().st_mode == before.st_mode
    word = ctypes.CDLL(str(library)).word
    word.restype = ctypes.c_char_p
    assert word() == b"kept"


def test_a_library_that_strip_would_change_is_left_whole(script, library, monkeypatch):
    whole, run = library.read_bytes(), subprocess.run

    def faulty_strip(command, **options):
        done, output = run(command, **options), command[-2]
        output.write_bytes(output.read_bytes().replace(b"kept", b"lost"))
        return done

    monkeypatch.setattr(subprocess, "run", faulty_strip)
    script("stripping").strip(library)
    assert [file.read_bytes() for file in library.parent.iterdir()] == [whole]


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

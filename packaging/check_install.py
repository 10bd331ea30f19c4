"""Checks that Fireside works away from the checkout: a new process recalls a fact, and the menu entry opens the page.

With no argument it installs a wheel; with --git, the last commit, by URL; with --app, it tries a built app.
"""

import argparse
import json
import os
import subprocess
import sys
import sysconfig
import tempfile
import venv
from configparser import ConfigParser
from pathlib import Path
from threading import Timer
from urllib.request import ProxyHandler, build_opener

from environment import PYTHON, ROOT, VENV
from wheels import PIP, build_wheel

from assistant.settings import models_folder

MODEL = "smollm2-135m"
SECONDS_TO_OPEN = 120


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    source = parser.add_mutually_exclusive_group()
    source.add_argument("--git", action="store_true")
    source.add_argument("--app", type=Path, metavar="EXECUTABLE")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        if arguments.app:
            fireside = arguments.app.resolve()
        else:
            fireside = install(f"git+{ROOT.as_uri()}" if arguments.git else str(build_wheel(scratch)), scratch / "venv")
        try_out(fireside, scratch)
    print("The installed Fireside recalls what it was told, and serves its page.")


def install(source: str, folder: Path) -> Path:
    """Into a new environment that borrows this one's libraries, but can't see the checkout."""
    venv.create(folder)
    python = folder / PYTHON.relative_to(VENV)
    subprocess.run([*PIP, "--python", python, "install", "--no-deps", source], check=True)
    packages = next(folder.rglob("site-packages"))
    (packages / "borrowed.pth").write_text(sysconfig.get_path("purelib"), "utf-8")
    code = [file for file in (ROOT / "assistant").rglob("*") if file.is_file() and "__pycache__" not in file.parts]
    expected = [file.relative_to(ROOT) for file in code]
    expected += [Path("assistant/models", file.name) for file in (ROOT / "models").iterdir() if _is_shipped(file)]
    if absent := [str(file) for file in expected if not (packages / file).exists()]:
        sys.exit(f"The installed package lacks {', '.join(absent)}. List them in pyproject.toml.")
    return python.with_stem("fireside")


def try_out(fireside: Path, scratch: Path) -> None:
    (scratch / "passphrase").write_text("a passphrase for this check", "utf-8")
    variables = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"} | {
        "FIRESIDE_HOME": str(scratch / "home"),
        "FIRESIDE_MODELS": str(models_folder().absolute()),
        "FIRESIDE_PASSPHRASE_FILE": str(scratch / "passphrase"),
    }

    def run(*arguments: str) -> bytes:
        return subprocess.check_output([fireside, *arguments], cwd=scratch, env=variables, stdin=subprocess.DEVNULL)

    run("init", "--model", MODEL)
    run("ask", "--temperature=0", "My sister lives in Porto.")
    answer = json.loads(run("ask", "--temperature=0", "--json", "Where does my sister live?"))
    if not answer["text"] or "Porto" not in json.dumps(answer["memories"]):
        sys.exit(f"The fact was not recalled: {answer}")
    run("mcp")  # With no input, it ends once its library has loaded.
    del variables["FIRESIDE_PASSPHRASE_FILE"]  # As from the menu.
    open_from_the_menu(fireside, scratch, variables)


def open_from_the_menu(fireside: Path, scratch: Path, variables: dict[str, str]) -> None:
    """The browser is a program that prints the address that it is given."""
    entry = ConfigParser()
    entry.read(Path(__file__).with_name("fireside.desktop"), "utf-8")
    command = [fireside, *entry["Desktop Entry"]["Exec"].split()[1:]]
    variables = variables | {"BROWSER": f'"{PYTHON.as_posix()}" -c "import sys; print(sys.argv[1])" %s'}
    with subprocess.Popen(command, cwd=scratch, env=variables, stdout=subprocess.PIPE, text=True) as server:
        (deadline := Timer(SECONDS_TO_OPEN, server.terminate)).start()
        try:
            printed, browsed = (server.stdout.readline().strip() for _ in range(2))
            if not printed or printed != browsed:
                sys.exit(f"The menu entry printed {printed!r}, and opened {browsed!r}.")
            check_page(browsed)
        finally:
            deadline.cancel()
            server.terminate()


def check_page(url: str) -> None:
    direct = build_opener(ProxyHandler({}))
    for file in (ROOT / "assistant" / "web" / "page").iterdir():
        with direct.open(f"{url}/{file.name}".removesuffix("index.html")) as served:
            if not served.read():
                sys.exit(f"The page's {file.name} is empty.")


def _is_shipped(file: Path) -> bool:
    return file.is_file() and file.suffix not in (".py", ".md")


if __name__ == "__main__":
    main()

"""The table of commands in docs/cli.md. `python -m tests.cli.reference` writes it anew."""

import re
from pathlib import Path

from typer.core import TyperGroup

from assistant.cli.app import build

PAGE = Path(__file__).parents[2] / "docs" / "cli.md"
_TABLE = re.compile(r"^\| command \| what it does \|\n(?:\|.*\n)*", re.MULTILINE)


def leaves(group, path=()):
    for name, command in group.commands.items():
        if not isinstance(command, TyperGroup) or command.invoke_without_command:
            yield (*path, name), command
        if isinstance(command, TyperGroup):
            yield from leaves(command, (*path, name))


def usage(parameter):
    if parameter.param_type_name == "argument":
        name = (parameter.metavar or parameter.name.upper()) + "..." * (parameter.nargs == -1)
        return name if parameter.required else f"[{name}]"
    names = "|".join([*sorted(parameter.opts, key=len), *parameter.secondary_opts])
    option = names if parameter.is_flag else f"{names} {parameter.metavar or parameter.name.upper()}"
    return option if parameter.required else f"[{option}]"


def with_table(page):
    root = build()
    rows = ["| command | what it does |", "| --- | --- |"]
    for path, command in leaves(root):
        line = " ".join([*path, *(usage(p) for p in command.params if p not in root.params)]).replace("|", r"\|")
        rows.append(f"| `{line}` | {' '.join(command.help.split())} |")
    assert _TABLE.search(page)
    return _TABLE.sub(lambda _: "\n".join(rows) + "\n", page)


if __name__ == "__main__":
    PAGE.write_text(with_table(PAGE.read_text("utf-8")), "utf-8")

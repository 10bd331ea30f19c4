"""`stats` and `doctor`."""

import sys
from typing import Annotated

import typer

from assistant.cli import context, output
from assistant.errors import FiresideError
from assistant.text.display import counted, size

_STATISTICS = (
    "turns mean_prompt_tokens first_token_p50_seconds first_token_p95_seconds reply_p50_seconds reply_p95_seconds "
    "recall_share unresolved_references chats messages facts episodes vault_bytes"
)


def stats(json: context.Json = False) -> None:
    """Show how turns went, and the size of memory."""
    with context.unlocked() as session:
        figures = session.chats.statistics()
    if json:
        output.say_json(output.fields(figures, _STATISTICS))
        return
    turns = {
        "Prompt": f"{figures.mean_prompt_tokens:,.0f} tokens a turn",
        "First token": f"p50 {figures.first_token_p50_seconds:.2f} s, p95 {figures.first_token_p95_seconds:.2f} s",
        "Whole reply": f"p50 {figures.reply_p50_seconds:.2f} s, p95 {figures.reply_p95_seconds:.2f} s",
        "Used recall": f"{figures.recall_share:.0%} of turns",
        "Unresolved references": f"{figures.unresolved_references:,}",
    }
    held = {name.capitalize(): f"{getattr(figures, name):,}" for name in ("chats", "messages", "facts", "episodes")}
    rows = {
        "Turns": f"{figures.turns:,}",
        **(turns if figures.turns else {}),
        **held,
        "Vault": size(figures.vault_bytes),
    }
    output.table(("", ""), rows.items())


def doctor(
    report: Annotated[
        bool, typer.Option("--report", help="Print what a bug report needs, with no word or name of yours.")
    ] = False,
    json: context.Json = False,
) -> None:
    """Check the folders, the models, the CPU and GPU, and the vault."""
    if report:
        _report(json)
        return
    from assistant.service.doctor import examine

    def passphrase() -> str | None:
        can_ask = context.given_passphrase() or (sys.stdin and sys.stdin.isatty())
        return context.passphrase("Passphrase, to check the vault") if can_ask else None

    findings = examine(context.folder(), passphrase)
    if json:
        output.say_json(findings)
    else:
        output.table(("", "", ""), (("ok" if f.ok else "PROBLEM", f.check, f.detail) for f in findings))
    if problems := sum(not finding.ok for finding in findings):
        raise FiresideError(f"Found {counted(problems, 'problem')}.")


def _report(json: bool) -> None:
    from assistant.service.bug_report import gather

    report = gather(context.folder())
    if json:
        output.say_json(report)
        return
    for name, value in report.items():
        lines = [value] if isinstance(value, str) else value or ["none"]
        output.say("\n".join(f"{name + ':':<11}{line}" for line in lines))

"""How each entry of the transcript looks."""

from rich.segment import Segment
from rich.style import Style
from rich.text import Text

from assistant.service.transcript import Cited, Entry, Learned, More, Notice, Recollected, Retired, Said, Tracked
from assistant.text.display import counted, printable
from assistant.tui.chat.markdown import Line, Typesetter
from assistant.tui.common.words import day_and_time, one_line, recent_day

COMMAND = "command"  # The key, in a style's meta, of what a click there does.


def draw(entry: Entry, typesetter: Typesetter, *, unfolded: bool) -> list[Line]:
    colours = typesetter.colours
    match entry:
        case Said():
            return _message(entry, typesetter, unfolded)
        case Recollected(memory=memory):
            when = _clickable(recent_day(memory.at), "source", colours.memory)
            lead = Text.assemble(
                ("↳ recalled from ", colours.memory), when, " (outdated): " if memory.outdated else ": "
            )
            mark = Text.assemble(
                (f"  marked {entry.mark}  ", colours.warning), _clickable("undo", "unlearn", colours.muted)
            )
            return [_fitted(typesetter, lead, memory.text, mark if entry.mark else Text())]
        case Cited():
            label = _clickable(one_line(entry.label, 60), "source", colours.memory)
            return [_fitted(typesetter, Text.assemble(("↳ from ", colours.memory), label, ": "), entry.text, Text())]
        case More():
            return typesetter.lines(
                Text.assemble(("↳ ", colours.memory), _clickable(entry.label, "source", colours.muted))
            )
        case Learned():
            lead = Text("? remember this: " if entry.doubtful else "✓ remembered: ", colours.memory)
            choices = {"keep": "keep_learned", "reject": "unlearn"} if entry.doubtful else {"undo": "unlearn"}
            links = (part for choice in choices.items() for part in ("  ", _clickable(*choice, colours.muted)))
            return [_fitted(typesetter, lead, entry.text, Text.assemble(*links))]
        case Retired():
            lead = Text("✓ done: " if entry.is_done else "✗ no longer true: ", colours.memory)
            undo = Text.assemble("  ", _clickable("undo", "unlearn", colours.muted))
            return [_fitted(typesetter, lead, entry.text, undo)]
        case Tracked(change=change):  # Wrapped, as the date at its end must be seen.
            sign, link, command = ("✗ ", "redo", "keep_learned") if change.undone else ("✓ ", "undo", "unlearn")
            words = Text.assemble("Undone. " * change.undone, one_line(change.text), "  ", style=colours.muted)
            lines = typesetter.lines(words + _clickable(link, command, colours.muted), indent=2)
            return [[Segment("  " if n else sign, Style(color=colours.memory)), *line] for n, line in enumerate(lines)]
        case Notice():
            colour = colours.error if entry.failure else colours.warning
            lines = typesetter.lines(Text(printable(entry.text), colour), indent=2)
            return [[Segment("  " if n else "! ", Style(color=colour)), *line] for n, line in enumerate(lines)]


def _message(said: Said, typesetter: Typesetter, unfolded: bool) -> list[Line]:
    colours = typesetter.colours
    lines = [[], *typesetter.lines(_heading(said, typesetter))]
    if said.thinking:
        label = f"{'▾' if unfolded else '▸'} thinking, {counted(len(said.thinking.split()), 'word')}"
        lines += typesetter.lines(Text.assemble((label, Style(color=colours.muted, meta={COMMAND: "thinking"}))))
        if unfolded:
            thoughts = typesetter.lines(Text(printable(said.thinking.strip()), f"italic {colours.muted}"), indent=2)
            lines += [[Segment("  "), *line] for line in thoughts]
    if said.role == "user" or said.aside:
        bar = [Segment("┃ ", Style(color=colours.muted))] if said.role == "user" else []
        return lines + [[*bar, *line] for line in typesetter.lines(Text(printable(said.text.strip("\n"))), indent=2)]
    return lines + typesetter.markdown(said.text)


def _heading(said: Said, typesetter: Typesetter) -> Text:
    colours = typesetter.colours
    name = one_line(said.speaker) if said.speaker else "You" if said.role == "user" else "Fireside"
    heading = Text.assemble((name, "bold" if said.role == "user" else f"bold {colours.ember}"))
    remarks = [day_and_time(said.at) if said.at and said.role == "user" else "", said.remark]
    heading.append("".join(f"  {remark}" for remark in remarks if remark), colours.muted)
    if len(said.versions) > 1:
        heading.append("  ‹ ", Style(color=colours.ember, meta={COMMAND: "older_version"}))
        heading.append(f"{said.versions.index(said.id) + 1}/{len(said.versions)}", colours.muted)
        heading.append(" › ", Style(color=colours.ember, meta={COMMAND: "newer_version"}))
    return heading


def _clickable(label: str, command: str, colour: str) -> Text:
    return Text(label, Style(color=colour, underline=True, meta={COMMAND: command}))


def _fitted(typesetter: Typesetter, lead: Text, words: str, tail: Text) -> Line:
    middle = Text(one_line(words))
    middle.truncate(max(1, typesetter.width - lead.cell_len - tail.cell_len), overflow="ellipsis")
    return typesetter.lines(Text.assemble(lead, middle, tail, style=typesetter.colours.muted, no_wrap=True))[0]

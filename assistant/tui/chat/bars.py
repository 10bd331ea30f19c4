"""What surrounds the messages: the bars above and below, and the words on an empty chat."""

from textual.app import ComposeResult
from textual.containers import Horizontal, VerticalGroup
from textual.content import Content
from textual.events import Click
from textual.message import Message
from textual.widgets import Static

from assistant.service.transcript import Shown
from assistant.tui import keys
from assistant.tui.chat.plans import today_lines
from assistant.tui.common.shell import shell
from assistant.tui.common.words import one_line, plain
from assistant.views.chats import Status

_DAMAGED = "Part of the vault can't be read. Quit and run `fireside vault verify`, then `fireside vault repair`."


class TopBar(VerticalGroup):
    class ReviewWanted(Message):
        pass

    def __init__(self) -> None:
        super().__init__()
        self._title, self._review, self._damage = Static(id="title"), Static(id="review"), Static(id="damage")

    def compose(self) -> ComposeResult:
        yield Horizontal(self._title, self._review, classes="bar")
        yield self._damage

    def on_click(self, event: Click) -> None:
        if event.widget is self._review:
            self.post_message(self.ReviewWanted())

    def show(self, shown: Shown) -> None:
        self._title.update(self._heading(shown))
        self._review.update(f"{shown.to_review} to review" if shown.to_review and not shown.incognito else "")
        self._damage.display = bool(shown.damage)
        if shown.damage:
            self._damage.update(plain(" ".join([_DAMAGED, *shown.damage[:3]])))

    def _heading(self, shown: Shown) -> Content:
        chat = shown.summary
        project = (
            f"{one_line(chat.project)} ({'walled' if shown.walled else 'open'}) / " if chat and chat.project else ""
        )
        if shown.incognito:
            words = f"  {project}Nothing in this chat is stored or learned."
            return Content.assemble(("Fireside · INCOGNITO", "bold"), words)
        states = ["archived"] * chat.archived + ["recall off"] * (not chat.recalls) if chat else []
        return Content.assemble(
            ("Fireside", "bold $primary"),
            (f"{shell(self).profile_label}  {project}", "$text-muted"),
            ("".join(f"{state} · " for state in states), "$warning"),
            one_line(chat.title if chat else "New chat"),
        )


class StatusLine(Static):
    def show(self, status: Status, tokens_per_second: float | None) -> None:
        """The speed is that of a reply under way, and None if there is none."""
        app, speed = shell(self), round(tokens_per_second or 0) or status.tokens_per_second
        working = f"{app.job.title} {app.job.share:.0%} (/progress)" if app.job else status.activity
        activity = _joined(working, "" if tokens_per_second is None else f"{app.keys_for('stop')} stops")
        if status.model:
            context = f"context {status.prompt_tokens:,}/{status.context_size:,}"
            facts = _joined(one_line(status.model)[:28], context, f"{speed:.0f} tok/s" if speed else "")
        else:
            facts = "" if activity else "no model loaded"
        line = Content.assemble(facts, (f"{' · ' if facts else ''}{activity}" if activity else "", "$primary"))
        if line != self.content:
            self.update(line, layout=False)


class Welcome(Static):
    def show(self, shown: Shown | None, *, first: bool) -> None:
        chat = shown.summary if shown else None
        if shown and shown.incognito:
            heading = "Incognito"
            text = "Fireside can use what it already knows,\nbut this chat is gone once you leave it or lock."
            tips = {"incognito": "leave"}
        elif chat and chat.day:
            heading, text = chat.title, "Entries get no reply, and are remembered like messages."
            tips = {"/journal": "with a day, as in /journal yesterday", "new": "back to chatting"}
        elif shown and chat and chat.project:
            heading = one_line(chat.project, 60)
            outside = "only your name and standing instructions" if shown.walled else "everything in no project"
            text = f"What you say here is recalled only in this project.\nFrom outside, it sees {outside}."
            tips = {"/brief": "its name and instructions", "/wall": "what it sees", "projects": "go elsewhere"}
        else:
            heading = "Make yourself at home." if first else "What's on your mind?"
            text = "Ask anything, or tell Fireside about yourself.\nWhat matters is remembered in every later chat."
            text = text if first else "Earlier chats are recalled when they help."
            tips = {"/import": "your history from ChatGPT or Claude"} if first else {"search": "search earlier chats"}
            tips |= {"memory": "what Fireside remembers", "incognito": "a chat that stores nothing"}
            tips |= {"journal": "your journal", "projects": "projects, to keep work apart"}
        today = Content.assemble("\n", today_lines(shown.today), "\n") if shown and shown.today else ""
        tips = {"agenda": "the whole agenda, and your lists"} if today else tips
        words = Content.assemble((heading, "bold"), "\n\n", text, "\n", today, *map(self._tip, tips, tips.values()))
        if words != self.content:
            self.update(words)

    def _tip(self, name: str, words: str) -> Content:
        key = shell(self).keys_for(name) if name in keys.BY_NAME else name
        return Content.assemble((f"\n{key:>9}  ", "$primary"), (words, "$text-muted"))


def _joined(*parts: str) -> str:
    return " · ".join(filter(None, parts))

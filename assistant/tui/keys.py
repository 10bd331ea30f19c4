"""Every command and its key. The bindings, slash commands, palette and help screen all come from here."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from textual.binding import Binding, BindingType
from textual.keys import Keys

_UNBOUND = "unbound-"
_MODIFIERS = {"ctrl", "alt", "shift", "super", "meta"}
_NAMED_KEYS = {key.value for key in Keys} | {"space", "slash"}


@dataclass(frozen=True)
class Command:
    name: str  # Of its action, its slash command and its entry under [keys] in the settings.
    key: str
    title: str
    hint: str = ""  # Its label in the bottom line, if it has a place there.
    argument: str = ""  # What may follow its slash command.
    words: str = ""  # Others by which the palette finds it.

    def keys(self, keymap: Mapping[str, str]) -> str:
        """As the help screen shows them."""
        return " or ".join(spell(key) for key in key_of(self, keymap).split(",") if key)


CHAT = (
    Command("new", "ctrl+n", "Start a new chat", "New", words="conversation fresh clear"),
    Command("chats", "ctrl+o", "Go to the list of chats", "Chats", words="history open conversations filter sidebar"),
    Command("search", "ctrl+f", "Search chats by words, meaning or time", "Search", "words", "find look date"),
    Command("memory", "ctrl+t", "See and change what is remembered", "Memory", words="facts know about me forget"),
    Command("agenda", "f9", "See and change the agenda", "Agenda", words="calendar events reminders schedule week"),
    Command("lists", "", "See and change your lists", words="todo tasks shopping checklist"),
    Command("done", "alt+x", "Mark the reminder that is due as done", words="dismiss finish"),
    Command("snooze", "alt+s", "Snooze the reminder that is due for ten minutes", words="later postpone"),
    Command("palette", "ctrl+p", "Find a command", "Commands"),
    Command("help", "f1", "Show the keys and commands", "Help", words="shortcuts manual"),
    Command("stop", "escape", "Stop the reply", words="cancel interrupt abort"),
    Command("regenerate", "ctrl+r", "Write the last reply again", words="retry redo another answer"),
    Command("continue", "", "Write more of a reply that was cut short", words="resume finish"),
    Command("edit", "", "Edit your last message", words="change correct typo fix"),
    Command("copy", "", "Copy the last reply", words="clipboard answer"),
    Command("code", "", "Copy a code block of the last reply", words="clipboard snippet"),
    Command("undo", "f8", "Undo the last thing remembered or noted in this chat", words="wrong mistake"),
    Command("messages", "ctrl+up", "Select a message or a memory", words="scroll versions"),
    Command("journal", "f5", "Write in your journal, or read it", argument="day", words="diary note entry"),
    Command("write", "f7", "Switch the large box for long text on or off", words="editor multiline expand compose"),
    Command("send", "ctrl+s", "Send what is in the box, or save the entry", words="submit"),
    Command("incognito", "ctrl+g", "Start or leave a chat that stores nothing", words="private temporary secret"),
    Command("recall", "", "Turn recall off or on in this chat", words="memory disable without stop remembering"),
    Command("remember", "", "Add a fact to memory", argument="fact", words="save teach"),
    Command("rename", "", "Rename this chat", argument="name", words="title"),
    Command("pin", "", "Pin or unpin this chat", words="star favourite favorite top"),
    Command("archive", "", "Archive this chat, or bring it back", words="unarchive tidy put away"),
    Command("delete", "", "Erase this chat", words="remove forget trash conversation"),
    Command("hide", "ctrl+b", "Hide or show the list of chats", words="sidebar privacy onlookers screen share"),
    Command("project", "", "Put this chat in a project", argument="name", words="move folder workspace"),
    Command("projects", "f6", "Go to a project, or start one", argument="name", words="switch new work personal leave"),
    Command("brief", "", "Set this project's name and instructions", words="rename prompt settings"),
    Command("wall", "", "Let this project see the rest of your life, or not", words="open separate isolate share"),
    Command("disband", "", "Erase this project, with its chats and documents", words="delete remove"),
    Command("options", "f2", "Set this chat's instructions, model and sampling", words="system prompt temperature"),
    Command("inspect", "f3", "Show the exact prompt", words="debug context tokens"),
    Command("models", "f4", "Switch or download a model", words="change llm gguf ollama server install"),
    Command("attach", "", "Attach a file to this chat", argument="path", words="upload pdf document"),
    Command("watch", "", "Watch a folder, or stop watching one", argument="path", words="obsidian follow"),
    Command("documents", "", "Add or remove documents for every chat, or this project", words="files knowledge pdf"),
    Command("import", "", "Import chats from ChatGPT, Claude or Open WebUI", argument="path", words="history migrate"),
    Command("export", "", "Export this chat, or everything", words="save download markdown json print data ics"),
    Command("backup", "", "Back up everything to an encrypted file", words="save copy move new computer"),
    Command("restore", "", "Restore a backup", words="recover load back up"),
    Command("sync", "", "Sync with your other computers", argument="folder", words="laptop desktop syncthing dropbox"),
    Command("profiles", "", "Switch to another profile, or make one", words="account user person change"),
    Command("tokens", "", "Let other apps use your memory, and see what they read", words="mcp api access revoke"),
    Command("passphrase", "", "Change the passphrase", words="password security"),
    Command("recovery", "", "Replace the recovery key", words="lost code"),
    Command("retention", "", "Set how long chats are kept", words="expire automatically delete old days"),
    Command("wipe", "", "Erase everything in this profile", words="delete all reset clear forget data"),
    Command("stats", "", "Show statistics", words="usage speed size"),
    Command("settings", "", "Change settings and keys", words="preferences config shortcuts keyring timeout gpu learn"),
    Command("theme", "", "Switch between light and dark", words="mode colours colors appearance"),
    Command("progress", "", "Show or cancel a download or an import"),
    Command("pause", "", "Pause or resume background work", words="cpu battery fan learning"),
)
ANYWHERE = (
    Command("lock", "ctrl+l", "Lock the vault", words="log out logout sign away"),
    Command("quit", "ctrl+q", "Quit", words="exit close leave"),
)
SELECTED = (
    Command("copy_message", "c", "Copy the message", "Copy"),
    Command("copy_code", "y", "Copy one of its code blocks", "Code"),
    Command("edit_message", "e", "Edit your message and send it again", "Edit"),
    Command("rewrite", "r", "Write the last reply again", "Regenerate"),
    Command("older_version", "left", "Show the version before", "Older"),
    Command("newer_version", "right", "Show the version after", "Newer"),
    Command("thinking", "t", "Fold or unfold the model's thinking", "Thinking"),
    Command("source", "enter", "Go to where the memory came from", "Open"),
    Command("wrong", "w", "Mark the memory as wrong", "Wrong"),
    Command("irrelevant", "i", "Mark the memory as irrelevant here", "Irrelevant"),
    Command("keep_learned", "k", "Keep a doubtful fact, or a change that was undone", "Keep"),
    Command("unlearn", "u", "Undo what was remembered, retired, noted or marked", "Undo"),
    Command("forget_message", "d", "Erase the message", "Forget"),
)
CHAT_LIST = (
    Command("filter_chats", "slash", "Filter the list", "Filter"),
    Command("tick_chat", "space", "Tick the chat, so that the next key acts on several", "Tick"),
    Command("rename_chat", "r", "Rename the chat", "Rename"),
    Command("pin_chat", "p", "Pin or unpin", "Pin"),
    Command("archive_chat", "a", "Archive, or bring back", "Archive"),
    Command("move_chat", "m", "Move to a project", "Move"),
    Command("delete_chat", "d", "Erase", "Delete"),
)
MEMORY = (
    Command("keep_fact", "k", "Keep a doubtful fact or a reflection", "Keep"),
    Command("reject_fact", "x", "Reject it", "Reject"),
    Command("restore_fact", "r", "Make a past fact true again", "Restore"),
    Command("add_fact", "a", "Add a fact or a document", "Add"),
    Command("edit_fact", "e", "Reword the fact", "Edit"),
    Command("pin_fact", "p", "Pin it, so that it holds in every chat", "Pin"),
    Command("mute_fact", "m", "Mute it, so that it is never brought up", "Mute"),
    Command("forget_fact", "d", "Erase it, with the words it came from", "Forget"),
    Command("find_fact", "slash", "Search the list", "Find"),
)
AGENDA = (
    Command("add_plan", "a", "Add an event, or an item to a list", "Add"),
    Command("add_reminder", "r", "Set a reminder", "Remind"),
    Command("tick_plan", "space", "Tick it off", "Done"),
    Command("snooze_plan", "s", "Snooze a reminder that is due", "Snooze"),
    Command("move_plan", "m", "Move it to another day or time", "Move"),
    Command("remove_plan", "d", "Remove it", "Remove"),
    Command("undo_plan", "u", "Undo the last change, or the selected one", "Undo"),
    Command("redo_plan", "y", "Redo it", "Redo"),
    Command("earlier", "e", "Show earlier days"),
    Command("later", "l", "Show later days"),
    Command("this_day", "t", "Go back to today"),
    Command("export_agenda", "x", "Export the agenda to a calendar file"),
)
MODELS = (
    Command("add_model", "a", "Add a GGUF file, a folder of models or a server", "Add"),
    Command("remove_model", "d", "Remove the model", "Remove"),
)
TOKENS = (
    Command("add_token", "a", "Make a token for an app", "Add"),
    Command("revoke_token", "d", "Revoke the token", "Revoke"),
)
SLASH = (*CHAT, *ANYWHERE)
GROUPS = {
    "In a chat": SLASH,
    "On a selected message or memory": SELECTED,
    "In the list of chats": CHAT_LIST,
    "On the memory screen": MEMORY,
    "On the agenda and lists": AGENDA,
    "In the list of models": MODELS,
    "In the list of tokens": TOKENS,
}
BY_NAME = {command.name: command for group in GROUPS.values() for command in group}


def bindings(commands: Iterable[Command], action: str = "{}", *, priority: bool = False) -> list[BindingType]:
    """A command without a key gets one that nobody can press, so that the settings can replace it."""
    return [
        Binding(c.key or _UNBOUND + c.name, action.format(c.name), c.hint, bool(c.hint), priority=priority, id=c.name)
        for c in commands
    ]


def key_of(command: Command, keymap: Mapping[str, str]) -> str:
    """A default gives way to the user's choice, which may be older than it."""
    chosen = (key for other in _rivals(command) for key in keymap.get(other.name, "").split(","))
    return keymap.get(command.name, "" if command not in ANYWHERE and command.key in chosen else command.key)


def bound(keymap: Mapping[str, str]) -> dict[str, str]:
    return {name: key_of(command, keymap) or _UNBOUND + name for name, command in BY_NAME.items()}


def _rivals(command: Command) -> list[Command]:
    """Those that can be pressed in the same place."""
    return [other for group in GROUPS.values() if command in group for other in (*group, *SLASH) if other != command]


def spell(key: str) -> str:
    signs = {"escape": "Esc", "slash": "/", "space": "Space", "left": "←", "right": "→", "up": "↑", "down": "↓"}
    return "+".join(signs.get(part) or (part if len(key) == 1 else part.capitalize()) for part in key.split("+"))


def normalized(keys: str) -> str:
    """ "Ctrl+N, F5" as Textual writes it. A lone letter keeps its case."""
    written = (key.replace(" ", "") for key in keys.split(","))
    return ",".join(key if len(key) == 1 else key.lower() for key in written)


def problem_with(name: str, keys: str, keymap: Mapping[str, str]) -> str | None:
    if name not in BY_NAME:
        return f"There is no command `{name}` to give a key. The help screen lists them."
    for key in keys.split(","):
        *modifiers, base = key.split("+")
        if not (set(modifiers) <= _MODIFIERS and (len(base) == 1 or base in _NAMED_KEYS)):
            return f"`{key}` is not a key. Write it like ctrl+b, alt+n or f5."
        if BY_NAME[name] in SLASH and (key in ("enter", "space", "backspace", "tab") or len(key) == 1):
            return f"`{key}` is needed for typing. For `{name}`, choose a key such as ctrl+b or f5."
        for other in _rivals(BY_NAME[name]):
            if key in key_of(other, keymap).split(","):
                return f"`{key}` already belongs to `{other.name}`. Choose another key for `{name}`."
    return None


def checked_keymap(written: Mapping[str, str]) -> tuple[dict[str, str], list[str]]:
    """The usable part of the [keys] settings, and what is wrong with the rest."""
    keymap = {name.lower(): normalized(keys) for name, keys in written.items()}
    problems = {name: problem for name, keys in keymap.items() if (problem := problem_with(name, keys, keymap))}
    return {name: keys for name, keys in keymap.items() if name not in problems}, list(problems.values())

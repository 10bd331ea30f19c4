"""Projects: chats, documents and instructions that are kept apart from the rest of a life."""

from collections import Counter

from msgspec.structs import replace

from assistant.errors import BadInput
from assistant.recall.walls import moved_to, project_named
from assistant.records import Conversation, Document, Entry, Project
from assistant.text.limits import check_text
from assistant.text.words import fold
from assistant.vault.access import RecordReader, RecordWriter
from assistant.views.chats import ProjectView

_LONGEST_NAME = 80


class Projects:
    def __init__(self, store: RecordWriter) -> None:
        self._store = store

    def listing(self) -> list[ProjectView]:
        """By name."""
        chats = Counter(chat.project for chat in self._saved_chats() if self._store.messages(chat.id))
        documents = Counter(document.project for document in self._store.all(Document))
        projects = (project_named(self._store, name) for name in sorted(self._names(), key=fold))
        return [ProjectView(p.name, p.instructions, p.walled, chats[p.name], documents[p.name]) for p in projects]

    def called(self, typed: str) -> str:
        """ "garden" is the project "Garden", and not a second one. No name stands for no project."""
        check_text(typed)
        name = " ".join(typed.split())
        return next((known for known in self._names() if fold(known) == fold(name)), name)

    def require(self, typed: str) -> Project:
        if (name := self.called(typed)) not in self._names():
            raise BadInput(f"There is no project called “{name}”. `fireside projects list` shows those that there are.")
        return project_named(self._store, name)

    def enter(self, typed: str, *, incognito: bool = False) -> str:
        """Its name. One that is new is made, with a wall, but not for an incognito chat, which stores nothing."""
        if typed and incognito:
            return self.require(typed).name
        with self._store.lock:
            if name := self.called(typed):
                # One from the first release would otherwise end with its last chat, and come back walled.
                project = project_named(self._store, name) if name in self._names() else Project(name=_checked(name))
                self._store.put(*[project] * (self._store.get(project.id, Project) is None))
            return name

    def change(self, typed: str, name: str | None, instructions: str | None, walled: bool | None) -> str:
        """None leaves that as it is. Returns its name."""
        with self._store.lock:
            old = self.require(typed)
            name = old.name if name is None else _checked(" ".join(name.split()))
            if self.called(name) in self._names() - {old.name}:
                raise BadInput(f"There is a project called “{self.called(name)}” already. Choose another name.")
            check_text(instructions or "")
            instructions = old.instructions if instructions is None else instructions.strip()
            new = replace(old, name=name, instructions=instructions, walled=old.walled if walled is None else walled)
            twins = (replace(new, id=key) for key in self._twins(old))
            self._store.put(new, *twins, *(moved_to(self._store, old.name, name) if name != old.name else ()))
            return name

    def contents(self, typed: str) -> list[str]:
        """The ids of what goes when it is erased."""
        project = self.require(self.enter(self.require(typed).name))
        held: list[Conversation | Document | Entry] = [*self._saved_chats(), *self._store.all(Document)]
        held += self._store.all(Entry)
        return [project.id, *self._twins(project), *(record.id for record in held if record.project == project.name)]

    def _twins(self, project: Project) -> list[str]:
        """The ids of those that other computers made under its name."""
        return [other.id for other in self._store.all(Project) if other.name == project.name and other.id != project.id]

    def _names(self) -> set[str]:
        used = {chat.project for chat in self._saved_chats()} | {entry.project for entry in self._store.all(Entry)}
        return ({project.name for project in self._store.all(Project)} | used) - {""}

    def _saved_chats(self) -> list[Conversation]:
        return [chat for chat in self._store.all(Conversation) if not self._store.is_unsaved(chat.id)]


def instructions_of(store: RecordReader, chat: Conversation) -> str:
    """Its project's, and then its own."""
    return "\n\n".join(filter(None, (project_named(store, chat.project).instructions, chat.instructions)))


def _checked(name: str) -> str:
    if not 0 < len(name) <= _LONGEST_NAME:
        raise BadInput(f"A project's name is 1 to {_LONGEST_NAME} characters. Put the rest in its instructions.")
    return name

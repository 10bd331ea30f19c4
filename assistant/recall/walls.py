"""The one rule for what a chat may see. Recall, the profile, openings, tools and documents all ask it."""

from dataclasses import dataclass

from assistant.records import Conversation, Document, Fact, Project
from assistant.vault.access import RecordReader


@dataclass(frozen=True)
class Sight:
    """A chat sees its project, and what is in none unless the project is walled. Only a pinned fact gets out of one."""

    project: str = ""
    chat: str | None = None
    walled: bool = False
    recalls: bool = True

    @classmethod
    def of(cls, store: RecordReader, chat: Conversation | None) -> "Sight":
        return cls(chat.project, chat.id, project_named(store, chat.project).walled, chat.recalls) if chat else cls()

    @property
    def projects(self) -> tuple[str, ...]:
        return (self.project,) if self.walled else ("", self.project)

    @property
    def sees_life(self) -> bool:
        return self.recalls and not self.walled

    def sees(self, thing: Document | Fact) -> bool:
        if isinstance(thing, Document):
            return thing.conversation == self.chat if thing.conversation else thing.project in self.projects
        is_standing = thing.is_own_name or (thing.kind == "instruction" and not thing.delicate)
        if is_standing and not thing.speaker and thing.project in ("", self.project):
            return True
        return self.recalls and (thing.project == self.project or project_of(thing) in self.projects)


def project_named(store: RecordReader, name: str) -> Project:
    return next((one for one in store.all(Project) if one.name == name), Project(name=name, walled=False))


def project_of(fact: Fact) -> str:
    return "" if fact.pinned else fact.project

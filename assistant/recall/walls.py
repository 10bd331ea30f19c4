"""The one rule for what a chat may see. Recall, the profile, openings, tools and documents all ask it."""

from collections.abc import Iterator
from dataclasses import dataclass

from msgspec.structs import replace

from assistant.records import Conversation, Document, Entry, Fact, Project, Record, Studied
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
    """Two computers may each have made it."""
    found = sorted((one for one in store.all(Project) if one.name == name), key=lambda one: one.id)
    if not found:
        return Project(name=name, walled=False)
    instructions = "\n\n".join(dict.fromkeys(one.instructions for one in found if one.instructions))
    return Project(id=found[0].id, name=name, instructions=instructions, walled=any(one.walled for one in found))


def moved_to(store: RecordReader, old: str, new: str) -> Iterator[Record]:
    """What a project holds, under its new name."""
    held: list[Conversation | Fact | Document | Entry] = [*store.all(Conversation), *store.all(Fact)]
    held += [*store.all(Document), *store.all(Entry)]
    yield from (replace(record, project=new) for record in held if record.project == old)
    for studied in store.all(Studied):
        if any(fact.project == old for fact in studied.set_aside):
            facts = (replace(fact, project=new) if fact.project == old else fact for fact in studied.set_aside)
            yield replace(studied, set_aside=tuple(facts))


def project_of(fact: Fact) -> str:
    return "" if fact.pinned else fact.project

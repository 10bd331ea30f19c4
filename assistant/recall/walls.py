"""The one rule for what a chat may see. Recall, the profile, openings, tools and documents all ask it."""

from dataclasses import dataclass

from assistant.records import Conversation, Document, Fact


@dataclass(frozen=True)
class Sight:
    """A chat sees its own project and what is in none. Nothing outside sees into a project, but for what is pinned."""

    project: str = ""
    chat: str | None = None

    @classmethod
    def of(cls, chat: Conversation | None) -> "Sight":
        return cls(chat.project, chat.id) if chat else cls()

    @property
    def projects(self) -> tuple[str, ...]:
        return "", self.project

    def sees(self, thing: Conversation | Document | Fact) -> bool:
        if isinstance(thing, Document):
            return thing.conversation in (None, self.chat)
        return project_of(thing) in self.projects


def project_of(thing: Conversation | Fact) -> str:
    return "" if isinstance(thing, Fact) and thing.pinned else thing.project

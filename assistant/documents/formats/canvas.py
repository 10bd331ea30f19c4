"""Reads an Obsidian canvas: its cards under the names of their groups, and then its arrows."""

from collections.abc import Iterator
from dataclasses import replace

import msgspec

from assistant.documents.formats import markdown, obsidian
from assistant.documents.formats.layout import Block, Part
from assistant.errors import BadInput
from assistant.text.decoding import decode
from assistant.text.sentences import shorten

MAX_CARDS, MAX_GROUPS = 10_000, 500
_GROUPS_NAMED = 3
_LONGEST_NAME = 100


class _Node(msgspec.Struct):
    id: str | int = ""
    type: str = "text"
    x: float = 0
    y: float = 0
    width: float = 0
    height: float = 0
    text: str | None = None
    label: str | None = None
    file: str | None = None
    url: str | None = None

    @property
    def words(self) -> str:
        return self.text or self.label or self.url or (f"![[{self.file}]]" if self.file else "")

    @property
    def name(self) -> str:
        return shorten(obsidian.plain(self.words.strip().partition("\n")[0][:1000]).lstrip("# "), _LONGEST_NAME)

    def holds(self, card: "_Node") -> bool:
        across, down = card.x + card.width / 2 - self.x, card.y + card.height / 2 - self.y
        return 0 <= across <= self.width and 0 <= down <= self.height


class _Edge(msgspec.Struct, rename="camel"):
    from_node: str | int = ""
    to_node: str | int = ""
    label: str | None = None


class _Canvas(msgspec.Struct):
    nodes: list[_Node] = []
    edges: list[_Edge] = []


def read(data: bytes) -> Iterator[Part]:
    canvas = msgspec.json.decode(decode(data), type=_Canvas)
    groups = sorted((n for n in canvas.nodes if n.type == "group" and n.label), key=lambda n: -n.width * n.height)
    if len(canvas.nodes) > MAX_CARDS or len(groups) > MAX_GROUPS:
        raise BadInput(f"It has over {MAX_CARDS:,} cards or {MAX_GROUPS} groups, which is the limit. Split it up.")
    names = {node.id: node.name for node in canvas.nodes}
    sections: dict[str, list[_Node]] = {}
    for card in sorted(canvas.nodes, key=lambda node: (node.y, node.x)):
        around = [names[g.id] for g in groups if g.width * g.height >= card.width * card.height and g.holds(card)]
        sections.setdefault(" › ".join(around[-_GROUPS_NAMED:]), []).append(card)
    for heading, cards in sections.items():
        blocks = (block for card in cards if card.words.strip() for block in markdown.read(card.words.encode()))
        yield from (replace(block, heading=heading) if isinstance(block, Block) else block for block in blocks)
    for edge in canvas.edges:
        steps = [step for step in (names.get(edge.from_node), edge.label, names.get(edge.to_node)) if step]
        if edge.label or len(steps) > 1:
            yield Block(" → ".join(steps))

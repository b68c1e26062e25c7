"""What a section is made of. Blocks hold plain text only; the templates lay them out and escape them."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import ClassVar, NamedTuple

from decision_lib.record.verdict import Finding


@dataclass(frozen=True)
class Block:
    MACRO: ClassVar[str]
    """The macro of `templates/blocks.html` that lays it out."""


@dataclass(frozen=True)
class Heading(Block):
    MACRO = "heading"
    text: str


@dataclass(frozen=True)
class Text(Block):
    MACRO = "text"
    text: str
    tone: str = ""
    """`aside` for how to read something, `caution` for what could mislead."""


@dataclass(frozen=True)
class Bullets(Block):
    MACRO = "bullets"
    items: Sequence[str]


class Fact(NamedTuple):
    label: str
    text: str
    literal: bool = False
    """A hash or a command, set in a fixed-width face."""


@dataclass(frozen=True)
class Facts(Block):
    MACRO = "facts"
    items: Sequence[Fact]


@dataclass(frozen=True)
class Findings(Block):
    MACRO = "findings"
    items: Sequence[Finding]


@dataclass(frozen=True)
class Fold(Block):
    """Detail that most readers skip. It is printed open."""

    MACRO = "fold"
    summary: str
    blocks: Sequence[Block]


@dataclass(frozen=True)
class Pair(Block):
    """Charts that stand side by side where there is room."""

    MACRO = "pair"
    blocks: Sequence[Block]


class Position(NamedTuple):
    label: str
    facts: Sequence[Fact]


@dataclass(frozen=True)
class Slider(Block):
    """Every position is in the page already, and the script only chooses which one shows."""

    MACRO = "slider"
    label: str
    positions: Sequence[Position]
    start: int
    reading: str


@dataclass(frozen=True)
class Section:
    id: str
    title: str
    conclusion: list[str]
    """Sentences. The first answers the title on its own, and is repeated in the table of contents."""
    blocks: Sequence[Block] = ()


def present(blocks: Iterable[Block | None]) -> list[Block]:
    return [block for block in blocks if block is not None]


def aside(text: str) -> Text:
    return Text(text, "aside")


def caution(text: str) -> Text:
    return Text(text, "caution")

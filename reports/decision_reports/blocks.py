"""What a section is made of. Blocks hold plain text only; the templates lay them out and escape them."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from decision_lib.core.said import tr


class Block:
    """`templates/blocks.html` has a macro for each subclass, and finds it by the class's name."""


@dataclass(frozen=True)
class Heading(Block):
    text: str


@dataclass(frozen=True)
class Paragraph(Block):
    text: str
    tone: str = ""
    """`aside` for how to read something, `caution` for what could mislead."""


@dataclass(frozen=True)
class Bullets(Block):
    items: Sequence[str]


@dataclass(frozen=True)
class Listing(Block):
    """Lines to be copied."""

    text: str


class Fact(NamedTuple):
    label: str
    text: str
    literal: bool = False
    """A hash or a command, set in a fixed-width face."""


@dataclass(frozen=True)
class Facts(Block):
    items: Sequence[Fact]


class ShownFinding(NamedTuple):
    code: str
    severity: str
    label: str
    message: str
    advice: str
    mend: str


@dataclass(frozen=True)
class FindingList(Block):
    items: Sequence[ShownFinding]


@dataclass(frozen=True)
class Fold(Block):
    """Detail that most readers skip. It is printed open."""

    summary: str
    blocks: Sequence[Block]


@dataclass(frozen=True)
class Pair(Block):
    """Charts that stand side by side where there is room."""

    blocks: Sequence[Block]


class Position(NamedTuple):
    label: str
    facts: Sequence[Fact]


@dataclass(frozen=True)
class Slider(Block):
    """Every position is in the page already, and the script only chooses which one shows."""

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


def paired(*blocks: Block | None) -> Pair | None:
    return Pair(present(blocks)) if any(blocks) else None


def folded(summary: str, *blocks: Block | None) -> Fold | None:
    return Fold(summary, present(blocks)) if any(blocks) else None


def for_analyst(*sentences: str) -> Fold:
    """Keys of the spec and commands stand only here, out of a lay reader's way."""
    return Fold(tr("For the analyst"), [Paragraph(sentence) for sentence in sentences])


def aside(text: str) -> Paragraph:
    return Paragraph(text, "aside")


def caution(text: str) -> Paragraph:
    return Paragraph(text, "caution")

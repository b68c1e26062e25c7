"""Parts of the report by themselves: the first screen for a notebook, and each chart as an image.

A notebook is passed on with its outputs, so these show the redacted record, as the page does.
"""

import textwrap
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from decision_lib.core.errors import InputError
from decision_lib.core.language import speaking
from decision_lib.core.said import joined, tr
from decision_lib.record import Record
from decision_reports.blocks import Block, Fold, Pair
from decision_reports.charts.plot import Plot
from decision_reports.environment import render
from decision_reports.evidence import doubt, guessed
from decision_reports.page import first_screen, sections_of
from decision_reports.sheet import sheet_of
from decision_reports.showing import showing
from decision_reports.summary import summary_lines
from decision_reports.table import TableBlock
from decision_reports.words import PageWords, printable

_LONGEST_LINE = 400
_WITHOUT_INTERVALS = ("threshold", "decision-curve", "cells")


@dataclass(frozen=True, repr=False)
class ChartImage:
    """One of the report's charts, with its title, legend and caption. It shows in a notebook."""

    _block: Plot | TableBlock

    @property
    def title(self) -> str:
        return self._block.title

    @property
    def svg(self) -> str:
        """The image, which needs no other file."""
        return render("chart.svg", block=self._block, sheet=sheet_of(self._block))

    def save(self, path: str | Path) -> Path:
        """Write it as an SVG file, and return the path."""
        file = Path(path).expanduser()
        if file.suffix.lower() != ".svg":
            raise InputError(f"{path}: a chart is saved as SVG.\nEnd the file's name in .svg.")
        try:
            file.write_text(self.svg, encoding="utf-8")
        except OSError as error:
            raise InputError(f"{path}: cannot write the chart ({error.strerror}).\nChoose another folder.") from None
        return file

    def _repr_svg_(self) -> str:
        return self.svg

    def __repr__(self) -> str:
        return printable(f"<Chart: {self.title}. It shows in a notebook, and .save(path) writes it as SVG>")


def charts_of(record: Record) -> dict[str, ChartImage]:
    """Return the charts by name, in the page's order. A table with a column of bars counts as one."""
    with showing(record) as (record, words):
        blocks = _drawn(block for section in sections_of(record, words) for block in section.blocks)
        return {_name(block.id): ChartImage(_standing_alone(block, record, words)) for block in blocks}


def _name(block_id: str) -> str:
    """
    >>> _name("cost-by-period"), _name("groups-0"), _name("groups-1")
    ('cost_by_period', 'groups', 'groups_1')
    """
    return "groups" if block_id == "groups-0" else block_id.replace("-", "_")


def _standing_alone(block: Plot | TableBlock, record: Record, words: PageWords) -> Plot | TableBlock:
    """Add to its caption the doubts that the page states elsewhere."""
    rests_on = guessed(record, words) if block.id in _WITHOUT_INTERVALS else ""
    return replace(block, reading=joined(block.reading, rests_on, doubt(record, words)))


def _drawn(blocks: Iterable[Block]) -> Iterator[Plot | TableBlock]:
    for block in blocks:
        if isinstance(block, Fold | Pair):
            yield from _drawn(block.blocks)
        elif isinstance(block, Plot) or (isinstance(block, TableBlock) and block.has_bars):
            yield block


def as_html(record: Record, notices: Sequence[str]) -> str:
    """Return the first screen as a part of someone else's page."""
    with showing(record) as (record, words):
        next_steps = words.say("For more, call table(name) or chart(name). save(folder) writes the whole report.")
        return render("notebook.html", **first_screen(record, words, notices), index=None, next_steps=next_steps)


def as_text(record: Record, notices: Sequence[str]) -> str:
    """Return the summary that the command line closes with, its long lines cut short."""
    with speaking(record.report.language):
        title, notice = tr("Audit of {name}", name=record.name), tr("Notice")
    lines = [title, *summary_lines(record), *(printable(f"{notice}: {each}") for each in notices)]
    return "\n".join(textwrap.shorten(line, _LONGEST_LINE, placeholder=" […]") for line in lines)

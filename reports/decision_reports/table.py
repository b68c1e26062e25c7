"""Tables, built a column at a time, with interval bars as one kind of column."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from decision_lib.core.said import tr
from decision_lib.record.figures import WITHHELD, Estimate, GroupName
from decision_lib.text.numerals import aligned, count, in_points, interval, value, why_undefined
from decision_lib.text.words import Words, capital, lower_edge
from decision_reports.blocks import Block
from decision_reports.charts.axis import Axis, Tick


class Bar(NamedTuple):
    """An interval with a dot at `middle`, or without one a solid bar; in percent of the cell's width."""

    start: float
    end: float
    middle: float | None = None
    tone: str = "main"
    beyond: tuple[int, ...] = ()
    """The edges, 0 or 100, that the interval runs past."""
    above: float | None = None
    below: float | None = None
    """In a waterfall, where the bar is joined to its neighbours."""


class TableCell(NamedTuple):
    text: str
    notes: Sequence[str] = ()
    """Small lines below: the interval, the denominator, or why it is undefined."""
    order: float | None = None
    badge: str = ""
    bar: Bar | None = None


@dataclass(frozen=True)
class TableColumn:
    title: str
    cells: Sequence[TableCell]
    kind: Literal["text", "n", "bars"] = "n"
    note: str = ""
    axis: Axis | None = None
    mark: float | None = None
    """Where a line runs through every bar, in percent."""

    @property
    def inner_ticks(self) -> list[Tick]:
        """Return the one tick, if any, that has room between the labels of the ends: zero, else the middle."""
        if self.axis is None:
            return []
        place = self.axis.position
        roomy = [tick for tick in self.axis.ticks if 30 <= place(tick.at) <= 70 and len(tick.label) <= 4]
        return [tick for tick in roomy if tick.at == 0] or [tick for tick in roomy if place(tick.at) == 50]


@dataclass(frozen=True)
class TableBlock(Block):
    id: str
    title: str
    columns: Sequence[TableColumn]
    reading: str = ""
    sortable: bool = False
    emphasised: int | None = None
    order: str = ""
    """How the rows are ordered, which is said until the reader sorts them."""

    @property
    def has_bars(self) -> bool:
        return any(column.kind == "bars" for column in self.columns)

    @property
    def rows(self) -> list[tuple[TableCell, list[TableCell]]]:
        """Return each row's heading and its other cells."""
        return [(name, cells) for name, *cells in zip(*(column.cells for column in self.columns), strict=True)]


def filled(*columns: TableColumn | None) -> list[TableColumn]:
    """Keep the columns that have something in them."""
    return [column for column in columns if column and any(cell.text or cell.bar for cell in column.cells)]


def texts(title: str, items: Iterable[str | TableCell]) -> TableColumn:
    return TableColumn(title, [TableCell(item) if isinstance(item, str) else item for item in items], "text")


def levels(groups: Sequence[GroupName], words: Words) -> TableColumn:
    """Name the groups of one grouping. Bins sort by their edges, where their names would not."""

    def key(group: GroupName) -> tuple[tuple[bool, float, str], ...]:
        return tuple((level is None, lower_edge(level) or 0, (level or "").casefold()) for level in group.level)

    binned = any(lower_edge(level) is not None for group in groups for level in group.level)
    ranks = {own: rank for rank, own in enumerate(sorted(map(key, groups)))} if binned else {}
    cells = [TableCell(words.level(group), order=ranks.get(key(group))) for group in groups]
    return TableColumn(capital(words.grouping(groups[0].by)), cells, "text")


def badges(title: str, items: Iterable[tuple[str, str]]) -> TableColumn:
    """Take each cell's text and its tone: `pass`, `fail`, `inconclusive` or none."""
    return TableColumn(title, [TableCell(text, badge=tone) for text, tone in items], "text")


def counts(title: str, items: Iterable[int | None], note: str = "") -> TableColumn:
    cells = [TableCell("" if n is None else count(n), order=n) for n in items]
    return TableColumn(title, cells, note=note)


def numbers(title: str, items: Iterable[float | None], *, rate: bool = False, note: str = "") -> TableColumn:
    cells = [TableCell("" if x is None else aligned(x, rate=rate), order=x) for x in items]
    return TableColumn(title, cells, note=note)


def amounts(title: str, items: Iterable[Estimate | None], note: str = "") -> TableColumn:
    return TableColumn(title, [estimate_cell(estimate) for estimate in items], note=note)


def rates(title: str, items: Iterable[Estimate | None], note: str = "") -> TableColumn:
    return TableColumn(title, [estimate_cell(estimate, rate=True) for estimate in items], note=note)


def rates_if_any(title: str, items: Sequence[Estimate | None]) -> TableColumn | None:
    """A column of rates, unless it would be all zeros."""
    return rates(title, items) if any(estimate and estimate.value for estimate in items) else None


def unless_withheld(column: TableColumn) -> TableColumn | None:
    return None if all(why_undefined(WITHHELD) in cell.notes for cell in column.cells) else column


def uncounted(rate: Estimate | None) -> Estimate | None:
    return rate and rate.replace(count=None)


def estimate_cell(estimate: Estimate | None, *, rate: bool = False) -> TableCell:
    if estimate is None:
        return TableCell("")
    if estimate.value is None:
        return TableCell(tr("undefined"), [why_undefined(estimate)] if estimate.reason else [], badge="undefined")
    if estimate.bounds_only:
        return TableCell(value(estimate, rate=rate), [tr("bounds only")], estimate.value)
    notes = [ends] if (ends := interval(estimate, rate=rate)) else []
    if rate and estimate.count is not None:
        counted = "{count:,} of {n:,}, unweighted" if estimate.is_weighted else "{count:,} of {n:,}"
        notes.append(tr(counted, count=estimate.count, n=estimate.n))
    return TableCell(value(estimate, rate=rate), notes, estimate.value)


def gap_cell(difference: Estimate) -> TableCell:
    """A difference between two shares is in points."""
    cell = estimate_cell(difference.times(100))
    return cell if difference.value is None else cell._replace(text=in_points(cell.text))


def interval_bars(
    title: str, items: Sequence[Estimate | None], mark: float | None, *, rate: bool = False
) -> TableColumn:
    """Draw estimates on one scale. The few widest intervals run off it where they would squash the others."""
    known = [e for e in items if e and e.value is not None]
    by_width = sorted(known, key=lambda e: (e.high or 0) - (e.low or 0))
    whole, most = (
        Axis.linear(title, [mark, *(e.value for e in known), *(x for e in some for x in (e.low, e.high))], rate=rate)
        for some in (known, by_width[: len(known) - len(known) // 4])
    )
    axis = most if whole.high - whole.low > 2 * (most.high - most.low) else whole
    cells = [TableCell("", bar=_interval_bar(estimate, axis)) for estimate in items]
    return TableColumn(title, cells, "bars", axis=axis, mark=None if mark is None else axis.inside(mark))


def _interval_bar(estimate: Estimate | None, axis: Axis) -> Bar | None:
    if estimate is None or estimate.value is None:
        return None
    start = -1.0 if estimate.low is None else axis.position(estimate.low)
    end = 101.0 if estimate.high is None else axis.position(estimate.high)
    beyond = (0,) * (start < 0) + (100,) * (end > 100)
    if estimate.bounds_only:
        return Bar(max(start, 0), min(end, 100), tone="bounds", beyond=beyond)
    return Bar(max(start, 0), min(end, 100), axis.inside(estimate.value), beyond=beyond)


def solid_bars(title: str, spans: Sequence[tuple[float, float, str]], *, rate: bool = False) -> TableColumn:
    """Draw each span (from, to, tone) on one scale that includes zero."""
    axis = Axis.linear(title, [0, *(end for span in spans for end in span[:2])], rate=rate, steps=4)
    cells = [TableCell("", bar=solid_bar(*span, axis)) for span in spans]
    return TableColumn(title, cells, "bars", axis=axis, mark=axis.inside(0))


def solid_bar(start: float, end: float, tone: str, axis: Axis) -> Bar | None:
    return Bar(axis.inside(min(start, end)), axis.inside(max(start, end)), tone=tone) if start != end else None

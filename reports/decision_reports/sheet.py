"""Laying out a chart for a file of its own. On the page the browser does that; SVG can neither wrap nor flow."""

import textwrap
from dataclasses import dataclass, field
from typing import Literal, NamedTuple
from unicodedata import east_asian_width

from decision_reports.charts.plot import Plot
from decision_reports.table import TableBlock, TableCell, TableColumn

_WIDTH, _MARGIN, _LINE = 680, 16, 17
_FRAME_LEFT, _FRAME_HEIGHT = 68, 260
_KEY_WIDTH = 32
_BARS_LEFT, _BARS_WIDTH, _BAR_HEIGHT, _FIGURE_WIDTH = 250, 260, 18, 134


class PlacedText(NamedTuple):
    text: str
    x: int
    y: int
    look: str
    anchor: str


class Inset(NamedTuple):
    """A box for a macro to draw in: but for the `mark`, one of the page's own."""

    drawing: Literal["key", "plot", "axis", "bar", "mark"]
    of: tuple[object, ...]
    x: int
    y: int
    width: int
    height: int
    look: str = ""


@dataclass
class Sheet:
    """It is filled from the top, and `y` is how far."""

    width: int = _WIDTH
    y: int = _MARGIN
    texts: list[PlacedText] = field(default_factory=list)
    insets: list[Inset] = field(default_factory=list)

    def write(
        self, text: str, look: str = "", x: int = _MARGIN, room: int = _WIDTH - 2 * _MARGIN, anchor: str = "start"
    ) -> None:
        """Add the text in as many lines as its room asks for."""
        size = 1.35 if look == "heading" else 1
        for line in textwrap.wrap(text, max(1, int(len(text) * room / (size * text_width(text) or 1)))):
            self.y += round(size * _LINE)
            self.texts.append(PlacedText(line, x, self.y - 4, look, anchor))


def sheet_of(block: Plot | TableBlock) -> Sheet:
    sheet = Sheet()
    sheet.write(block.title, "heading")
    sheet.y += 6
    if isinstance(block, Plot):
        _add_legend(sheet, block)
        _add_frame(sheet, block)
    else:
        _add_bars(sheet, block)
    sheet.y += 8
    sheet.write(block.reading)
    sheet.y += _MARGIN
    return sheet


def text_width(text: str) -> int:
    """Return about how many pixels it takes, generously, since the reader's font is not known.

    >>> text_width("rate"), text_width("비율"), text_width("RATE")
    (24, 24, 36)
    """
    return sum(12 if east_asian_width(letter) in "WF" else 9 if letter.isupper() else 6 for letter in text)


def _add_legend(sheet: Sheet, plot: Plot) -> None:
    x, top = _MARGIN, sheet.y
    for series in plot.legend:
        width = _KEY_WIDTH + text_width(series.label)
        if x + width > _WIDTH - _MARGIN:
            x, top = _MARGIN, sheet.y
        sheet.y = top
        sheet.insets.append(Inset("key", (series,), x, top + 3, 26, 12, series.tone))
        sheet.write(series.label, "label", x + _KEY_WIDTH, _WIDTH - _MARGIN - x - _KEY_WIDTH)
        x += width + _MARGIN
    sheet.y += 6


def _add_frame(sheet: Sheet, plot: Plot) -> None:
    width = _WIDTH - _FRAME_LEFT - 2 * _MARGIN
    sheet.write(plot.y.title)
    sheet.insets.append(Inset("plot", (plot,), _FRAME_LEFT, sheet.y + 12, width, _FRAME_HEIGHT))
    sheet.y += 12 + _FRAME_HEIGHT + 28
    sheet.write(plot.x.title, x=_FRAME_LEFT + width // 2, room=width, anchor="middle")


def _add_bars(sheet: Sheet, table: TableBlock) -> None:
    """Of a table, draw the rows' names, the bars, and the column of figures that stands beside those."""
    place = next(place for place, column in enumerate(table.columns) if column.kind == "bars")
    bars, before = table.columns[place], table.columns[:place]
    names = [column for column in before if column.kind == "text"]
    figures = next(column for column in (before[-1], *table.columns[place:]) if column.kind == "n")

    top = _add_line(sheet, [_heading(column) for column in names], _heading(figures), look="")
    bottom, sheet.y = sheet.y, top
    sheet.write(bars.title, x=_BARS_LEFT, room=_BARS_WIDTH)
    sheet.insets.append(Inset("axis", (bars,), _BARS_LEFT, sheet.y, _BARS_WIDTH, _BAR_HEIGHT, "bar"))
    axis = sheet.y + _BAR_HEIGHT
    sheet.y = max(bottom, axis + 9)
    for row, cell in enumerate(bars.cells):
        top = _add_line(sheet, [column.cells[row] for column in names], figures.cells[row], look="label")
        if cell.bar:
            sheet.insets.append(Inset("bar", (cell.bar, None), _BARS_LEFT, top, _BARS_WIDTH, _BAR_HEIGHT, "bar"))
        sheet.y = max(sheet.y, top + _BAR_HEIGHT) + 9
    if bars.mark is not None:
        sheet.insets.insert(0, Inset("mark", (bars.mark,), _BARS_LEFT, axis, _BARS_WIDTH, sheet.y - axis, "bar"))


def _heading(column: TableColumn) -> TableCell:
    return TableCell(column.title, [column.note] if column.note else [])


def _add_line(sheet: Sheet, names: list[TableCell], figure: TableCell, look: str) -> int:
    """Write on both sides of a bar, and return where the line starts."""
    top, bottom = sheet.y, sheet.y
    name = TableCell(" · ".join(cell.text for cell in names), [note for cell in names for note in cell.notes])
    sides = (name, _MARGIN, _BARS_LEFT - 2 * _MARGIN, "start"), (figure, _WIDTH - _MARGIN, _FIGURE_WIDTH, "end")
    for cell, x, room, anchor in sides:
        sheet.y = top
        sheet.write(cell.text, look, x, room, anchor)
        for note in cell.notes:
            sheet.write(note, "", x, room, anchor)
        bottom = max(bottom, sheet.y)
    sheet.y = bottom
    return top

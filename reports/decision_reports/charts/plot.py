"""A chart with two axes."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple, TypeAlias

from decision_lib.record.figures import Estimate
from decision_reports.blocks import Block
from decision_reports.charts.axis import Axis

Tone: TypeAlias = Literal["main", "other", "third", "fourth", "fifth", "guide"]
"""A colour with a dash pattern of its own. `main` is always the audited rule, `other` what it is set against."""
TONES: tuple[Tone, ...] = ("main", "other", "third", "fourth", "fifth")

_MOST_POINTS = 240


class Point(NamedTuple):
    x: float
    y: float
    low: float | None = None
    high: float | None = None
    bounds_only: bool = False
    """It gets its stroke, but no dot and no place in the line."""


@dataclass(frozen=True)
class Series:
    label: str
    tone: Tone
    points: Sequence[Point]
    shape: Literal["line", "dots", "joined", "area"] = "line"


@dataclass(frozen=True)
class Plot(Block):
    id: str
    """What a notebook asks for it by, in any language."""
    title: str
    reading: str
    """What the chart shows, in a sentence or two: its caption and its text alternative."""
    x: Axis
    y: Axis
    series: Sequence[Series]

    @property
    def legend(self) -> list[Series]:
        return [series for series in self.series if series.label and len(self.series) > 1]

    def path(self, series: Series) -> str:
        points = (point for point in series.points if not point.bounds_only)
        return " ".join(f"{self.x.position(p.x):g},{100 - self.y.position(p.y):.4g}" for p in points)

    def height(self, y: float) -> str:
        return f"{100 - self.y.inside(y):.4g}%"


def line(pairs: Iterable[tuple[float | None, float | None]]) -> list[Point]:
    """Return the defined points, thinned to what a chart can show."""
    points = [Point(x, y) for x, y in pairs if x is not None and y is not None]
    return points[:-1][:: len(points) // _MOST_POINTS + 1] + points[-1:]


def estimates(pairs: Iterable[tuple[float, Estimate | None]]) -> list[Point]:
    return [Point(x, e.value, e.low, e.high, e.bounds_only) for x, e in pairs if e and e.value is not None]


def heights(*series: Series) -> list[float | None]:
    return [y for one in series for point in one.points for y in (point.y, point.low, point.high)]


def level(label: str, tone: Tone, y: float, x: Axis) -> Series:
    return Series(label, tone, [Point(x.low, y), Point(x.high, y)])


def upright(label: str, tone: Tone, x: float, y: Axis) -> Series:
    return Series(label, tone, [Point(x, y.low), Point(x, y.high)])

"""Scales and their ticks."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

from decision_lib.core.language import spoken
from decision_lib.text.numerals import number, percent


class Tick(NamedTuple):
    at: float
    label: str


@dataclass(frozen=True)
class Axis:
    title: str
    low: float
    high: float
    ticks: Sequence[Tick]
    logarithmic: bool = False

    @classmethod
    def linear(cls, title: str, values: Iterable[float | None], *, rate: bool = False, steps: int = 4) -> Self:
        """Span the values with round ticks.

        >>> [tick.label for tick in Axis.linear("", [0, 0.37], rate=True).ticks]
        ['0%', '10%', '20%', '30%', '40%']
        """
        low, high = _extent([x for x in values if x is not None])
        step = _round_step((high - low) / steps)
        marks = [k * step for k in range(math.floor(low / step + 1e-9), math.ceil(high / step - 1e-9) + 1)]
        return cls(title, marks[0], marks[-1], [Tick(x, percent(x, 9) if rate else _short(x)) for x in marks])

    @classmethod
    def log(cls, title: str, values: Iterable[float], *, rate: bool = False) -> Self:
        """Span positive values, with ticks at powers of ten, or at 1, 2 and 5 where the span is short."""
        low, high = _extent(list(values))
        powers = range(math.floor(math.log10(low)), math.ceil(math.log10(high)) + 1)
        leading = (1,) if high / low > 150 else (1, 3) if high / low > 30 else (1, 2, 5)
        marks = [x for power in powers for k in leading if low * 0.999 <= (x := k * 10.0**power) <= high * 1.001]
        marks = marks[:: math.ceil(len(marks) / 6)] if len(marks) > 1 else [low, high]
        return cls(title, low, high, [Tick(x, percent(x) if rate else number(x)) for x in marks], logarithmic=True)

    @classmethod
    def dated(cls, title: str, at: Sequence[float], labels: Sequence[str]) -> Self:
        """Span rising moments, and label the first, the last and one near the middle."""
        low, high = _extent(at)
        middle = min(range(len(at)), key=lambda i: abs(at[i] - (low + high) / 2))
        central = [middle] if 0.42 < (at[middle] - low) / (high - low) < 0.58 else []
        margin = (high - low) * 0.04
        ticks = [Tick(at[i], labels[i]) for i in sorted({0, *central, len(at) - 1})]
        return cls(title, low - margin, high + margin, ticks)

    def position(self, x: float) -> float:
        """Return how far along a value lies, from 0 to 100 inside the frame."""
        if self.logarithmic:
            return round(100 * math.log(max(x, self.low) / self.low) / math.log(self.high / self.low), 1)
        return round(100 * (x - self.low) / (self.high - self.low), 1)

    def inside(self, x: float) -> float:
        return min(max(self.position(x), 0.0), 100.0)


def _extent(values: Sequence[float]) -> tuple[float, float]:
    low, high = min(values, default=0.0), max(values, default=0.0)
    if high - low > 1e-9 * max(abs(low), abs(high)):
        return low, high
    return (low - abs(low) / 2, high + abs(high) / 2) if high else (0.0, 1.0)


def _round_step(least: float) -> float:
    power = 10.0 ** math.floor(math.log10(least))
    return next(k * power for k in (1, 2, 2.5, 5, 10) if k * power >= least * (1 - 1e-9))


def _short(x: float) -> str:
    """Write a tick so that it fits beside a chart on a phone.

    >>> _short(2500000.0), _short(0.25), _short(0.00002)
    ('2.5M', '0.25', '2e−05')
    """
    if 1e4 <= abs(x) < 1e12:
        return spoken().compact(x).replace("-", "−")
    return spoken().digits(f"{x:.4g}").replace("-", "−") if 0 < abs(x) < 1e-4 else number(x, 6)

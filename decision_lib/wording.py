"""Numbers and names as they stand in the record's sentences."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from decision_lib.labels import label_key
from decision_lib.record.figures import Estimate, GroupName

METRICS = {
    "cost": "Cost",
    "saving": "Saving",
    "error_rate": "Error rate",
    "reject_rate": "Share deferred",
    "action_rate": "Share acted on",
    "false_positive_rate": "False alarm rate",
    "false_negative_rate": "Miss rate",
    "shortfall_rate": "Shortfall rate",
    "flag_rate": "Share outside the domain",
}


def number(value: float | None, digits: int = 3) -> str:
    """
    >>> number(0.047619), number(20.0), number(12345.6), number(None)
    ('0.0476', '20', '12,346', 'undefined')
    """
    if value is None:
        return "undefined"
    if abs(value) >= 10 ** (digits - 1):
        return f"{value:,.0f}"
    return np.format_float_positional(value + 0.0, precision=digits, fractional=False, trim="-")


def stated(value: float) -> str:
    """Return a number that the user wrote, with all its digits."""
    return f"{value:,.12g}"


def percent(share: float | None) -> str:
    """
    >>> percent(0.4485), percent(0.0021), percent(0.9996), percent(1.0)
    ('44.9%', '0.21%', '99.96%', '100%')
    """
    if share is None:
        return "undefined"
    digits = 2 if share < 0.1 else 3 if share < 0.999 else 4
    return f"{number(100 * share, digits)}%"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def listed(items: Sequence[str], most: int = 5) -> str:
    """
    >>> listed(["a", "b", "c"]), listed(["a", "b", "c"], most=1)
    ('a, b and c', 'a and 2 more')
    """
    shown = [*items[:most], f"{len(items) - most:,} more"] if len(items) > most else list(items)
    return " and ".join(filter(None, (", ".join(shown[:-1]), *shown[-1:])))


@dataclass(frozen=True)
class Words:
    """The spec's readable names, and its unit of cost."""

    names: Mapping[str, str]
    unit: str | None = None

    @property
    def row(self) -> str:
        return self.names.get("row", "row")

    @property
    def rows(self) -> str:
        return self.names.get("rows", f"{self.row}s")

    def name(self, key: str) -> str:
        given = {label_key(name): readable for name, readable in self.names.items()}
        return given.get(label_key(key), key)

    def action(self, action: str) -> str:
        plain = {"act": "Act", "leave": "Leave", "go": "Go", "no_go": "No go", "abstain": "Hand to a person"}
        return self.name(action) if self.name(action) != action else plain.get(action, action)

    def price(self, cost: float | str) -> str:
        """Return a cost of the spec: a number, or a column."""
        return f"the amount in “{cost}”" if isinstance(cost, str) else self._with_unit(stated(cost))

    def amount(self, cost: float | None) -> str:
        return self._with_unit(number(cost))

    def per_row(self, cost: Estimate) -> str:
        return f"{self.amount(cost.value)} per {self.row} (95% interval {number(cost.low)} to {number(cost.high)})"

    def group(self, group: GroupName) -> str:
        parts = zip(group.by, group.level, strict=True)
        return ", ".join(f"{self.name(column)} = {'(empty)' if level is None else level}" for column, level in parts)

    def _with_unit(self, text: str) -> str:
        return f"{text} {self.unit}" if self.unit else text

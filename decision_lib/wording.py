"""Numbers and names as they stand in the record's sentences."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from decision_lib import numerals
from decision_lib.labels import label_key
from decision_lib.numerals import number
from decision_lib.record.drift import Drift, DriftCheck
from decision_lib.record.figures import Estimate, GroupName

__all__ = ["METRICS", "Words", "counted", "level_name", "listed", "number", "percent", "stated"]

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
_DRIFTING = {"prediction": "the predictions", "outcome": "the outcomes", "flag_rate": "the share outside the domain"}
_EDGE = r"-?\d[\d.e+-]*"
_BIN, _END_BIN = re.compile(rf"\[({_EDGE}), ({_EDGE})\)"), re.compile(rf"[<≥] {_EDGE}")


def stated(value: float) -> str:
    """Return a number that the user wrote, with all its digits."""
    return f"{value:,.12g}"


def percent(share: float | None) -> str:
    """
    >>> percent(0.4485), percent(0.0021), percent(0.9996), percent(1.0)
    ('44.9%', '0.21%', '99.96%', '100%')
    """
    return numerals.percent(share, 2 if share and share < 0.1 else 3)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def level_name(level: str | None) -> str:
    if level is None:
        return "(empty)"
    return f"{edges[1]} to under {edges[2]}" if (edges := _BIN.fullmatch(level)) else level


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

    @property
    def each(self) -> str:
        """The unit of a mean cost, such as "EUR per pump"."""
        return " ".join(filter(None, (self.unit, "per", self.row)))

    @cached_property
    def _by_key(self) -> dict[str, str]:
        return {label_key(name): readable for name, readable in self.names.items()}

    def count(self, rows: int, kind: str = "") -> str:
        return " ".join(filter(None, (f"{rows:,}", kind, self.row if rows == 1 else self.rows)))

    def name(self, key: str) -> str:
        return self._by_key.get(label_key(key), key)

    def quoted(self, column: str) -> str:
        """Return a column's readable name, or else its own in quotes, so that it is not read as a word."""
        return self._by_key.get(label_key(column), f"“{column}”")

    def action(self, action: str) -> str:
        plain = {"act": "Act", "leave": "Leave", "go": "Go", "no_go": "No go", "abstain": "Defer to a person"}
        return self.name(action) if self.name(action) != action else plain.get(action, action)

    def price(self, cost: float | str) -> str:
        """Return a cost of the spec: a number, or a column."""
        return f"the amount in “{cost}”" if isinstance(cost, str) else self._with_unit(stated(cost))

    def amount(self, cost: float | None) -> str:
        return self._with_unit(number(cost))

    def per_row(self, cost: Estimate) -> str:
        return numerals.with_interval(cost, unit=self.each)

    def grouping(self, by: Iterable[str]) -> str:
        return " × ".join(map(self.name, by))

    def level(self, group: GroupName) -> str:
        return " · ".join(map(level_name, group.level))

    def group(self, group: GroupName) -> str:
        """
        >>> Words({}).group(GroupName(by=("site", "age", "dose"), level=("north", "[40, 65)", "≥ 2")))
        'site = north, age 40 to under 65, dose ≥ 2'
        """
        parts = []
        for column, level in zip(group.by, group.level, strict=True):
            binned = level and (_BIN.fullmatch(level) or _END_BIN.fullmatch(level))
            parts.append(f"{self.name(column)} {'' if binned else '= '}{level_name(level)}")
        return ", ".join(parts)

    def drifting(self, check: DriftCheck) -> str:
        """Name what a drift check looks at."""
        if check.kind == "group":
            return f"the mix of {self.quoted(check.name)}"
        return _DRIFTING.get(check.kind) or self.quoted(check.name)

    def causes(self, drift: Drift) -> str:
        """List what drifted. A column that is both an input and a group is named once, as the input."""
        checks = (*drift.groups, *drift.features, drift.prediction, drift.outcome, drift.flag_rate)
        names = {check.name: self.drifting(check) for check in checks if check and check.drifted}
        return listed([names[cause] for cause in drift.causes])

    def _with_unit(self, text: str) -> str:
        return f"{text} {self.unit}" if self.unit else text

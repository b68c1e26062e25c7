"""The sentence maker, with a spec's own names and unit."""

import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property, partial
from string import Formatter
from typing import Self

from decision_lib.core.confidence import LEVEL
from decision_lib.core.labels import label_key
from decision_lib.core.prose import listed
from decision_lib.record.drift import Drift, DriftCheck
from decision_lib.record.figures import Estimate, GroupName
from decision_lib.spec import Spec
from decision_lib.spec.caps import Cap
from decision_lib.text import numerals
from decision_lib.text.numerals import number, stated

METRICS = {
    "cost": "Cost",
    "saving": "Saving",
    "error_rate": "Error rate",
    "reject_rate": "Share deferred",
    "action_rate": "Share acted on",
    "false_positive_rate": "False alarm rate",
    "false_negative_rate": "Miss rate",
    "recall": "Recall",
    "precision": "Precision",
    "shortfall_rate": "Shortfall rate",
    "flag_rate": "Share outside the domain",
}
_DRIFTING = {"prediction": "the predictions", "outcome": "the outcomes", "flag_rate": "the share outside the domain"}
_EDGE = r"-?\d[\d.e+-]*"
_BIN, _END_BIN = re.compile(rf"\[({_EDGE}), ({_EDGE})\)"), re.compile(rf"[<≥] {_EDGE}")


def level_name(level: str | None) -> str:
    if level is None:
        return "(empty)"
    return f"{edges[1]} to under {edges[2]}" if (edges := _BIN.fullmatch(level)) else level


class _Filler(Formatter):
    def __init__(self, formats: Mapping[str, Callable[..., str]]) -> None:
        self.formats = formats

    def format_field(self, value: object, format_spec: str) -> str:
        name, *digits = format_spec.split(".")
        return self.formats[name](value, *map(int, digits)) if name in self.formats else format(value, format_spec)


@dataclass(frozen=True)
class Words:
    """The spec's readable names, and its unit of cost."""

    names: Mapping[str, str]
    unit: str | None = None

    @classmethod
    def of_spec(cls, spec: Spec) -> Self:
        return cls(spec.report.names, spec.about.cost_unit)

    def say(self, sentence: str, /, **values: object) -> str:
        """Fill in a whole sentence. After a colon, a placeholder names one of `formats`, or one of Python's own.

        `{row}`, `{rows}`, `{each}` and `{confidence}` are always known. Users' text enters only as a value.

        >>> Words({"row": "pump"}).say("Of {n:rows}, {part:percent.2} failed: {who}.", n=1200, part=0.1234, who="{x}")
        'Of 1,200 pumps, 12% failed: {x}.'
        """
        return self._filler.vformat(sentence, (), self._always_known | values)

    def say_counted(self, one: str, many: str, n: int, /, **values: object) -> str:
        """Like `say`, in the singular or the plural. The count is `{n}`."""
        return self.say(one if n == 1 else many, n=n, **values)

    def formats(self) -> dict[str, Callable[..., str]]:
        """Return the ways to write a value. A number after a dot is a second argument, as in `number.2`."""
        return {
            "number": number,
            "stated": stated,
            "percent": numerals.percent,
            "share": numerals.share,
            "amount": self.amount,
            "price": self.price,
            "value": numerals.value,
            "per_row": self.per_row,
            "rate": partial(numerals.value, rate=True),
            "rate_and_interval": partial(numerals.with_interval, rate=True),
            "rows": self.count,
            "noun": lambda count: self.row if count == 1 else self.rows,
            "name": self.name,
            "action": self.action,
            "cap": self.cap,
            "group": self.group,
            "grouping": self.grouping,
            "list": listed,
            "quoted_list": lambda items, *most: listed([f"“{item}”" for item in items], *most),
        }

    @cached_property
    def _filler(self) -> _Filler:
        return _Filler(self.formats())

    @cached_property
    def _always_known(self) -> dict[str, object]:
        return {"row": self.row, "rows": self.rows, "each": self.each, "confidence": numerals.percent(LEVEL)}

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

    def count_groups(self, groups: int) -> str:
        return self.say_counted("{n:,} group", "{n:,} groups", groups)

    def name(self, key: str) -> str:
        return self._by_key.get(label_key(key), key)

    def quoted(self, column: str) -> str:
        """Return a column's readable name, or else its own in quotes, so that it is not read as a word."""
        return self._by_key.get(label_key(column), f"“{column}”")

    def action(self, action: str) -> str:
        plain = {"act": "Act", "leave": "Leave", "go": "Go", "no_go": "No go", "abstain": "Defer to a person"}
        return self.name(action) if self.name(action) != action else plain.get(action, action)

    def cap(self, cap: Cap) -> str:
        if cap.share:
            return self.say("{share:percent} of the {rows}", share=cap.share)
        return self.say("{n:rows} per {period}" if cap.per else "{n:rows} in all", n=cap.count_of_rows, period=cap.per)

    def price(self, cost: float | str) -> str:
        """Return a cost of the spec: a number, or a column."""
        if isinstance(cost, str):
            return self.say("the amount in “{column}”", column=cost)
        return self._with_unit(stated(cost))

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
        return self.checked_for_drift(check.kind, check.name)

    def checked_for_drift(self, kind: str, name: str) -> str:
        return f"the mix of {self.quoted(name)}" if kind == "group" else _DRIFTING.get(kind) or self.quoted(name)

    def causes(self, drift: Drift) -> str:
        """List what drifted. A column that is both an input and a group is named once, as the input."""
        checks = (*drift.groups, *drift.features, drift.prediction, drift.outcome, drift.flag_rate)
        names = {check.name: self.drifting(check) for check in checks if check and check.drifted}
        return listed([names[cause] for cause in drift.causes])

    def _with_unit(self, text: str) -> str:
        return f"{text} {self.unit}" if self.unit else text

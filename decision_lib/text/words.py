"""The sentence maker, with a spec's own names and unit."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, Self

from decision_lib.core import said
from decision_lib.core.cached import cached_property
from decision_lib.core.confidence import LEVEL
from decision_lib.core.labels import label_key
from decision_lib.core.language import spoken
from decision_lib.core.prose import listed
from decision_lib.core.said import tr, tr_counted
from decision_lib.record import Record
from decision_lib.record.drift import Drift, DriftCheck
from decision_lib.record.figures import Estimate, GroupName
from decision_lib.spec import Spec
from decision_lib.spec.caps import Cap
from decision_lib.text import dates, numerals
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
_ACTIONS = {
    "act": "Act",
    "leave": "Leave",
    "go": "Go",
    "no_go": "No go",
    "abstain": "Defer to a person",
}
_DRIFTING = {"prediction": "the predictions", "outcome": "the outcomes", "flag_rate": "the share outside the domain"}
_EDGE = r"-?\d[\d.e+-]*"
_BIN, _END_BIN = re.compile(rf"\[({_EDGE}), ({_EDGE})\)"), re.compile(rf"([<≥]) ({_EDGE})")
_ARTICLE = re.compile(r"^(an?|the)\s+", re.IGNORECASE)
_COMMON = ("row", "rows", "each", "event", "events", "confidence")


def level_name(level: str | None) -> str:
    if level is None:
        return tr("(empty)")
    if edges := _BIN.fullmatch(level):
        return tr("{low} to under {high}", low=spoken().digits(edges[1]), high=spoken().digits(edges[2]))
    if edge := _END_BIN.fullmatch(level):
        return tr("< {edge}" if edge[1] == "<" else "≥ {edge}", edge=spoken().digits(edge[2]))
    return level


def lower_edge(level: str | None) -> float | None:
    """Return where a bin starts, by which bins are put in order; or None for another level.

    >>> [lower_edge(level) for level in ("< 18", "[18, 45)", "≥ 45", "north")]
    [-inf, 18.0, 45.0, None]
    """
    if edges := _BIN.fullmatch(level or ""):
        return float(edges[1])
    edge = _END_BIN.fullmatch(level or "")
    return edge and float("-inf" if edge[1] == "<" else edge[2])


@dataclass(frozen=True)
class Words:
    """The spec's readable names, its unit of cost, and its kind of decision."""

    names: Mapping[str, str]
    unit: str | None = None
    kind: str = "threshold"

    @classmethod
    def of_spec(cls, spec: Spec) -> Self:
        return cls(spec.report.names, spec.about.cost_unit, spec.decision.kind)

    @classmethod
    def of_record(cls, record: Record) -> Self:
        return cls(record.report.names, record.about.cost_unit, record.decision.kind)

    def say(self, sentence: str, /, **values: object) -> str:
        """Translate a whole sentence, and fill it in. Users' text enters only as a value.

        `{row}`, `{rows}`, `{each}`, `{event}`, `{events}` and `{confidence}` are always known.

        >>> Words({"row": "pump"}).say("Of {n:rows}, {part:percent.2} failed: {who}.", n=1200, part=0.1234, who="{x}")
        'Of 1,200 pumps, 12% failed: {x}.'
        """
        return self.fill(sentence, None, values)

    def say_counted(self, one: str, many: str, n: int, /, **values: object) -> str:
        """Like `say`, in the form that the count `{n}` calls for."""
        return self.fill(one, many, values | {"n": n})

    def fill(self, message: str, plural: str | None, values: Mapping[str, object]) -> str:
        text = said.fill(message, plural, lambda name: self._value(name, values), self._formats)
        text.values = {name: value for name, value in text.values.items() if name in values}
        return text

    def _value(self, name: str, values: Mapping[str, object]) -> object:
        return getattr(self, name) if name in _COMMON and name not in values else values[name]

    def formats(self) -> dict[str, Callable[..., str]]:
        """Return the ways to write a value. A number after a dot is a second argument, as in `number.2`."""
        return {
            **said.FORMATS,
            "digits": lambda numeral: spoken().digits(numeral),
            "number": number,
            "rough": numerals.rough,
            "stated": stated,
            "percent": numerals.percent,
            "share": numerals.share,
            "points": numerals.points,
            "gap": numerals.gap,
            "amount": self.amount,
            "price": self.price,
            "in_unit": self.in_unit,
            "each": self.for_each,
            "value": numerals.value,
            "per_row": self.per_row,
            "rate": partial(numerals.value, rate=True),
            "rate_and_interval": partial(numerals.with_interval, rate=True),
            "day": dates.day,
            "moment": dates.moment,
            "epoch_day": dates.epoch_day,
            "rows": self.count,
            "noun": lambda count: self.row if count == 1 else self.rows,
            "name": self.name,
            "quoted": self.quoted,
            "action": self.action,
            "metric": self.metric,
            "lower": str.lower,
            "capital": capital,
            "cap": self.cap,
            "group": self.group,
            "grouping": self.grouping,
            "list": listed,
            "quoted_list": lambda items, *most: listed([f"“{item}”" for item in items], *most),
        }

    @cached_property
    def _formats(self) -> dict[str, Callable[..., str]]:
        return self.formats()

    @property
    def confidence(self) -> str:
        return numerals.percent(LEVEL)

    @property
    def row(self) -> str:
        return self.names.get("row") or tr("row")

    @property
    def rows(self) -> str:
        return self.names.get("rows") or (_plural(self.names["row"]) if "row" in self.names else tr("rows"))

    @property
    def event(self) -> str:
        """As it follows "the cost of": "an admission"."""
        return self.names.get("event") or (tr("a hit") if self.kind == "go_no_go" else tr("the event"))

    @property
    def events(self) -> str:
        if "event" in self.names or "events" in self.names:
            return self.names.get("events") or _plural(self.bare_event)
        return tr("hits") if self.kind == "go_no_go" else tr("events")

    @property
    def bare_event(self) -> str:
        return _ARTICLE.sub("", self.event)

    @property
    def each(self) -> str:
        """The unit of a mean cost, such as "EUR per pump"."""
        return self.say("{unit} per {row}" if self.unit else "per {row}", unit=self.unit)

    def in_unit(self, figure: str) -> str:
        """Korean sets "USD" off from its figure, but not "원"."""
        if not self.unit:
            return figure
        form = "{figure} {unit}" if self.unit.isascii() else "{figure} {native_unit}"
        return tr(form, figure=figure, unit=self.unit, native_unit=self.unit)

    def for_each(self, figure: str) -> str:
        return self.say("{figure:in_unit} per {row}", figure=figure)

    @cached_property
    def _by_key(self) -> dict[str, str]:
        return {label_key(name): readable for name, readable in self.names.items()}

    def count(self, rows: int) -> str:
        return self.say_counted("{n:,} {row}", "{n:,} {rows}", rows)

    def count_groups(self, groups: int) -> str:
        return tr_counted("{n:,} group", "{n:,} groups", groups)

    def name(self, key: str) -> str:
        return self._by_key.get(label_key(key), key)

    def quoted(self, column: str) -> str:
        """Return a column's readable name, or else its own in quotes, so that it is not read as a word."""
        return self._by_key.get(label_key(column), f"“{column}”")

    def action(self, action: str) -> str:
        return tr(_ACTIONS[action]) if action in _ACTIONS and self.name(action) == action else self.name(action)

    def metric(self, key: str) -> str:
        return tr(METRICS["shortfall_rate" if (key, self.kind) == ("error_rate", "quantity") else key])

    def cap(self, fields: Sequence[Any]) -> str:
        cap = Cap(*fields)
        if cap.share:
            return self.say("{share:percent} of the {rows}", share=cap.share)
        form = "{n:rows} per {period}" if cap.per else "{n:rows} in all"
        return self.say(form, n=cap.count_of_rows, period=cap.per and dates.period(cap.per))

    def price(self, cost: float | str) -> str:
        """Return a cost of the spec: a number, or a column."""
        if isinstance(cost, str):
            return self.say("the amount in “{column:name}”", column=cost)
        return self.in_unit(stated(cost))

    def amount(self, cost: float | None) -> str:
        return self.in_unit(number(cost))

    def per_row(self, cost: Estimate) -> str:
        return numerals.with_interval(cost, unit=self.for_each)

    def grouping(self, by: Iterable[str]) -> str:
        return " × ".join(map(self.name, by))

    def level(self, group: GroupName) -> str:
        return " · ".join(map(level_name, group.level))

    def group(self, group: GroupName) -> str:
        """
        >>> Words({}).group(GroupName(by=("site", "age", "dose"), level=("north", "[40, 65)", "≥ 2")))
        'site = north, age 40 to under 65, dose ≥ 2'
        """
        return ", ".join(
            f"{self.name(column)} {'= ' if lower_edge(level) is None else ''}{level_name(level)}"
            for column, level in zip(group.by, group.level, strict=True)
        )

    def drifting(self, check: DriftCheck) -> str:
        return self.checked_for_drift(check.kind, check.name)

    def checked_for_drift(self, kind: str, name: str) -> str:
        if kind in _DRIFTING:
            return tr(_DRIFTING[kind])
        return self.say("the mix of {name:quoted}", name=name) if kind == "group" else self.quoted(name)

    def causes(self, drift: Drift) -> str:
        """List what drifted. A column that is both an input and a group is named once, as the input."""
        checks = (*drift.groups, *drift.features, drift.prediction, drift.outcome, drift.flag_rate)
        names = {check.name: self.drifting(check) for check in checks if check and check.drifted}
        return listed([names[cause] for cause in drift.causes])


def capital(text: str) -> str:
    return text[:1].upper() + text[1:]


def _plural(noun: str) -> str:
    """Guess the plural of a user's noun. One in another script is left as it is."""
    return tr("{noun}s", noun=noun) if noun.isascii() else noun

"""Parts of the record as flat frames. The columns follow from the record's types, so an empty table has them too."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple, TypeAlias, get_args, get_origin

import pandas as pd

from decision_lib.core.value import Value
from decision_lib.record import Record
from decision_lib.record.blind_spots import Where
from decision_lib.record.figures import Estimate, Figures, GroupName
from decision_lib.spec.keys import alternatives
from decision_lib.text.blind_spots import slice_in_words
from decision_lib.text.words import Words

# The way to each table's lines. A list or a mapping on that way can give its place or key to a column: `field:column`.
TABLES = {
    "policies": "policies:policy",
    "groups": "groups",
    "gates": "gates:gate",
    "gate_groups": "gates:gate.groups",
    "findings": "findings",
    "waterfall": "waterfall",
    "challengers": "challengers",
    "sensitivity": "sensitivity.table",
    "break_even": "sensitivity.break_even",
    "fees": "sensitivity.fees",
    "curve": "curve",
    "cells": "decision.cells",
    "bands": "decision.bands",
    "capacities": "decision.capacities",
    "candidates": "decision.candidates",
    "calibration": "calibration.reliability.raw|calibrated:prediction",
    "scores": "calibration.raw|calibrated:prediction",
    "calibrators": "calibration.candidates",
    "coverage": "selective.table",
    "blind_spots": "blind_spots",
    "parity": "parity.groups",
    "domain": "domain.inside|outside|outside_as_usual:side",
    "features": "domain.features",
    "flags": "domain.flags",
    "distances": "domain.by_distance",
    "drift": "drift.prediction|outcome|flag_rate|features|groups",
    "periods": "trend.periods",
    "holdouts": "feedback.options",
    "rows": "rows",
}

# Where costs have only bounds, a number without an interval takes the forecast for the rows that nobody could see.
_WITHOUT_INTERVALS = ("sensitivity", "break_even", "fees", "curve", "cells")
_FROM_THE_COST = {"total_cost", "normalized_cost", "net_benefit", "utility"}

_DTYPES: dict[object, str] = {float: "float64", int: "int64", bool: "bool"}
_NULLABLE = {"int64": "Int64", "bool": "boolean"}
_FIRST = ("name", "by", "level", "start", "where")  # what a line is about
_ENDS = ("low", "high")
_WORDS = Words({})

Keyed: TypeAlias = tuple[dict[str, Any], Any]  # a value, and the keys on the way to it


class FlatColumn(NamedTuple):
    name: str
    cells: list[Any]
    dtype: str = "object"


def table_of(record: Record, name: str) -> pd.DataFrame:
    kind: Any = Record
    lines: list[Keyed] = [({}, record)]
    keys: dict[str, str] = {}  # their columns' types
    for step in TABLES[name].split("."):
        named, _, key = step.partition(":")
        fields = named.split("|")
        held = _given(kind.model_fields[fields[0]].annotation)
        kind, numbered = _item_of(held), get_origin(held) is tuple and len(fields) == 1
        lines = [line for found in lines for field in fields for line in _lines(found, field, key, len(fields) > 1)]
        keys |= {key: "int64" if numbered else "object"} if key else {}
    leading = [FlatColumn(key, [own[key] for own, _ in lines], dtype) for key, dtype in keys.items()]
    table = _frame([*leading, *_flat("", kind, [value for _, value in lines])])
    return table.assign(takes_forecast=record.has_bounded_costs) if name in _WITHOUT_INTERVALS else table


def tidy(kind: type[Value], values: Sequence[Value]) -> pd.DataFrame:
    """Return a line for each value. An estimate is three columns, and the first is empty where only bounds are known.

    >>> from decision_lib.record.decision import Step
    >>> bounded = Estimate(value=2, low=1, high=9, bounds_only=True)
    >>> tidy(Step, [Step(step="rule", cost=Estimate(value=3, low=2, high=4), saving=bounded)])
       step  cost  cost_low  cost_high  saving  saving_low  saving_high
    0  rule   3.0       2.0        4.0     NaN         1.0          9.0
    """
    return _frame(list(_flat("", kind, values)))


def _frame(columns: list[FlatColumn]) -> pd.DataFrame:
    text = pd.Series([""]).dtype  # whatever this pandas holds text in
    return pd.DataFrame(
        {name: pd.Series(cells, dtype=text if dtype == "object" else dtype) for name, cells, dtype in columns}
    )


def _lines(found: Keyed, field: str, key: str, by_field: bool) -> Iterator[Keyed]:
    keys, parent = found
    held = getattr(parent, field)
    items: Mapping[Any, Any] = {} if held is None else {0: held}
    if isinstance(held, tuple):
        items = dict(enumerate(held))
    elif isinstance(held, dict) and not by_field:
        items = held
    for place, item in items.items():
        yield keys | {key: field if by_field else place}, item


def _given(annotation: Any) -> Any:
    return next(kind for kind in alternatives(annotation) if kind is not type(None))


def _item_of(kind: Any) -> Any:
    """Return the type of the record's parts that a list or a mapping holds, and any other type as it is."""
    return next(filter(_is_part, get_args(kind)), kind)


def _is_part(kind: Any) -> bool:
    return get_origin(kind) is None and isinstance(kind, type) and issubclass(kind, Value)


def _flat(name: str, annotation: Any, values: Sequence[Any], optional: bool = False) -> Iterator[FlatColumn]:
    """Yield the columns of one field. A list of the record's parts has none: it is a table of its own."""
    kind, optional = _given(annotation), optional or type(None) in alternatives(annotation)
    if kind == Where:
        yield FlatColumn(name, [slice_in_words(where, _WORDS) for where in values])
    elif get_origin(kind) is tuple and get_args(kind)[-1] is ...:
        if _item_of(kind) in (kind, GroupName):
            yield FlatColumn(name, [_joined(own) for own in values])
    elif _is_part(kind) or get_origin(kind) in (dict, tuple):
        for key, inner, cells in _members(kind, values):
            yield from _flat("_".join(filter(None, (name, key))), inner, cells, optional or not _is_part(kind))
    else:
        dtype = _DTYPES.get(kind, "object")
        yield FlatColumn(name, list(values), _NULLABLE.get(dtype, dtype) if optional else dtype)


def _members(kind: Any, values: Sequence[Any]) -> Iterator[tuple[str, Any, list[Any]]]:
    """Yield the name, the type and the values of each member of an estimate, a part, a mapping or a range."""
    if kind is Estimate:
        yield "", float, [own.value if own and not own.bounds_only else None for own in values]
        yield from ((end, float, [own and getattr(own, end) for own in values]) for end in _ENDS)
    elif _is_part(kind):
        values = [_without_guesses(own) if isinstance(own, Figures) else own for own in values]
        for key, field in sorted(kind.model_fields.items(), key=lambda item: item[0] not in _FIRST):
            yield key, field.annotation, [own and getattr(own, key) for own in values]
    elif get_origin(kind) is dict:
        for key in dict.fromkeys(key for own in values for key in own or ()):
            yield key, get_args(kind)[1], [(own or {}).get(key) for own in values]
    else:
        yield from ((end, float, [own and own[place] for own in values]) for place, end in enumerate(_ENDS))


def _without_guesses(figures: Figures) -> Figures:
    guessed = _FROM_THE_COST & type(figures).model_fields.keys() if figures.cost.bounds_only else ()
    return figures.replace(**dict.fromkeys(guessed))


def _joined(items: Sequence[str | GroupName | None] | None) -> str | None:
    """
    >>> _joined(["north"]), _joined(["north", None]), _joined([GroupName(by=("site",), level=("a",))] * 2)
    ('north', 'north × (empty)', 'site = a; site = a')
    """
    if groups := [_WORDS.group(item) for item in items or () if isinstance(item, GroupName)]:
        return "; ".join(groups)
    return " × ".join("(empty)" if item is None else str(item) for item in items) if items else None

"""A batch of any one row: its cells are formulas."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np

from decision_lib.core.arrays import Array, Mask
from decision_lib.formulas import operations as op
from decision_lib.formulas.building import build, choose
from decision_lib.formulas.terms import Term, constant
from decision_lib.formulas.traced import formula_of, traced
from decision_lib.tables.batch import Batch, Labels, Wanted
from decision_lib.tables.numbers import numbers_among


@dataclass(frozen=True)
class TracedLabels(Labels):
    """Its levels are unknown, so it can only be looked up."""

    column: str
    is_rounded: bool = False

    def look_up(self, by_key: Mapping[str, Any], *, unknown: Any, empty: Any) -> Any:
        own = {key: constant(value) for key, value in {**by_key, "": empty}.items() if value != unknown}
        level = build(op.LEVEL, Term.of(op.LABEL, table=(self.column, self.is_rounded)), table=tuple(own))
        return traced(choose(level, [*own.values(), unknown]))

    @property
    def empty(self) -> Any:
        return self.look_up({}, unknown=False, empty=True)

    def rounded(self) -> Self:
        return type(self)(self.codes, self.levels, self.column, is_rounded=True)


@dataclass(frozen=True)
class TracedBatch(Batch):
    checks: list[Mask] = field(default_factory=list)  # each holds for a row that is wrong

    @classmethod
    def of(cls, wanted: Wanted, missing: Sequence[str]) -> Self:
        def number(column: str) -> Any:
            kind = op.LOGARITHM if column in wanted.logarithms else op.NUMBER
            return traced(Term.of(kind, table=(column, tuple(numbers_among(missing)))))

        return cls(
            "the row",
            traced(0),
            numbers={column: number(column) for column in wanted.numbers},
            labels={column: TracedLabels(np.zeros(1, np.intp), (), column) for column in wanted.labels},
            times={
                column: traced(build(op.MICROSECONDS, Term.of(op.TIME, table=(column,)))) for column in wanted.times
            },
        )

    def finds(self, wrong: Mask) -> bool:
        self.checks.append(wrong)
        return False


def look_up_together(columns: Sequence[Labels], by_keys: Mapping[tuple[str, ...], float], otherwise: float) -> Array:
    """Look the first column's label up, then within it the second's, and so on."""
    if not columns:
        return traced(next(iter(by_keys.values()), otherwise))  # type: ignore[no-any-return]
    within = defaultdict[str, dict[tuple[str, ...], float]](dict)
    for (key, *others), value in by_keys.items():
        within[key][tuple(others)] = value
    place = {key: n for n, key in enumerate(within, 1)}
    values = [otherwise, *(formula_of(look_up_together(columns[1:], own, otherwise)) for own in within.values())]
    index = columns[0].look_up(place, unknown=0, empty=place.get("", 0))
    return traced(choose(formula_of(index), values))  # type: ignore[no-any-return]

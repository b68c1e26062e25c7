"""A formula: an operation on constants and on other formulas."""

from __future__ import annotations

import math
from collections.abc import Hashable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import product
from typing import Any, ClassVar, TypeAlias
from weakref import WeakValueDictionary

import numpy as np

from decision_lib.core.cached import cached_property
from decision_lib.formulas import operations as op
from decision_lib.formulas.operations import Kind, Operation

LARGEST = 1e100  # of the numbers that a formula is given. Knowing that, most checks for overflow can go
ANYTHING = -math.inf, math.inf


class NoFormula(Exception):
    """Some step cannot be written down. The message says which."""


@dataclass(frozen=True, eq=False)
class Term:
    """Equal terms are one object, so what the code worked out twice is worked out once."""

    operation: Operation
    arguments: tuple[Formula, ...] = ()
    table: Any = None

    _made: ClassVar[WeakValueDictionary[Hashable, Term]] = WeakValueDictionary()

    @classmethod
    def of(cls, operation: Operation, *arguments: Formula, table: Hashable = None) -> Term:
        key = operation, tuple(own if isinstance(own, Term) else repr(own) for own in arguments), table
        return cls._made.setdefault(key, cls(operation, arguments, table))

    def __bool__(self) -> bool:
        raise TypeError("code that is traced cannot branch on a row's value")

    @property
    def terms(self) -> list[Term]:
        return [own for own in self.arguments if isinstance(own, Term)]

    def compute(self, *values: Any) -> Any:
        assert self.operation.compute
        return self.operation.compute(*values) if self.table is None else self.operation.compute(self.table, *values)

    @cached_property
    def kind(self) -> Kind:
        if self.operation is not op.CHOOSE:
            return self.operation.kind
        return next((kind for kind in map(kind_of, self.arguments[1:]) if kind != "number"), "number")

    @cached_property
    def exact(self) -> bool:
        return (
            self.kind != "number"
            or not self.operation.compute
            or (self.operation.exact and all(own.exact for own in self.terms if own.operation not in SELECTORS))
        )

    @cached_property
    def is_table(self) -> bool:
        """Whether it only chooses among constants."""
        return self.operation is op.CHOOSE and all(own.is_table for own in self.terms[1:])

    @cached_property
    def shape(self) -> int:
        """Equal for terms that differ in their constants alone."""
        return hash((self.operation, self.table, *(isinstance(own, Term) and own.shape for own in self.arguments)))

    @cached_property
    def bounds(self) -> tuple[float, float]:
        """The least and the most that it can come to."""
        if self.operation is op.NUMBER:
            return -LARGEST, LARGEST
        if self.operation is op.CHOOSE and self.kind != "text":
            lows, highs = zip(*map(bounds_of, self.arguments[1:]), strict=True)
            return min(lows), max(highs)
        if self.operation.compute and (self.operation.monotone or self.operation in (op.DIVIDE, op.ABSOLUTE)):
            return self._at_the_corners()
        return (False, True) if self.kind == "truth" else ANYTHING

    def _at_the_corners(self) -> tuple[float, float]:
        """An operation's extremes lie where its arguments are at theirs, or at 0."""
        corners = ((low, high, *((-0.0, 0.0) * (low < 0 <= high))) for low, high in map(bounds_of, self.arguments))
        with np.errstate(all="ignore"):
            values = [self.compute(*corner) for corner in product(*corners)]
        return ANYTHING if any(map(math.isnan, values)) else (constant(min(values)), constant(max(values)))


Formula: TypeAlias = Term | float | bool | str | None
SELECTORS = (op.FIRST, op.PLACE, op.LEVEL)


def constant(value: Any) -> Any:
    return value.item() if isinstance(value, np.generic) else value


def kind_of(formula: Formula) -> Kind:
    if isinstance(formula, Term):
        return formula.kind
    return "truth" if isinstance(formula, bool) else "text" if isinstance(formula, str) else "number"


def bounds_of(formula: Any) -> tuple[float, float]:
    if isinstance(formula, Term):
        return formula.bounds
    return ANYTHING if formula is None or formula != formula else (formula, formula)


def in_order(formulas: Iterable[Formula]) -> list[Term]:
    """Return the terms behind some formulas, each after its arguments."""
    ordered: dict[Term, None] = {}
    among = partial(filter, lambda own: isinstance(own, Term) and own not in ordered)
    stack: list[tuple[Term | None, Iterator[Any]]] = [(None, among(formulas))]
    while stack:
        if (below := next(stack[-1][1], None)) is not None:
            stack.append((below, among(below.arguments)))
        elif (done := stack.pop()[0]) is not None:
            ordered[done] = None
    return list(ordered)

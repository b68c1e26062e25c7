"""Making terms, each as simple as it can be without changing any row's result."""

import math
from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence
from functools import cache, lru_cache
from typing import Any

import numpy as np

from decision_lib.formulas import operations as op
from decision_lib.formulas.edges import solved
from decision_lib.formulas.operations import Operation
from decision_lib.formulas.terms import SELECTORS, Formula, Term, bounds_of, constant, kind_of

_NEUTRAL = {op.ADD: 0, op.MULTIPLY: 1, op.AND: True, op.OR: False}
_NEUTRAL_SECOND = {op.SUBTRACT: 0, op.DIVIDE: 1, op.POWER: 1}


@lru_cache(maxsize=1 << 14, typed=True)
def build(operation: Operation, *arguments: Formula, table: Hashable = None) -> Formula:
    """Return an operation on some formulas.

    Examples
    --------
    A comparison is solved for the column that it rests on:

    >>> p = Term.of(op.NUMBER, table=("p", ()))
    >>> acts = build(op.GREATER, build(op.SUBTRACT, build(op.MULTIPLY, p, 8.0), 2.0), 0.0)
    >>> acts.operation.name, acts.arguments == (p, 0.25)
    ('greater', True)
    """
    if operation is op.CHOOSE:
        return choose(arguments[0], arguments[1:])
    if operation not in (op.AND, op.OR, op.NOT, op.FIRST):
        arguments = tuple(map(as_number, arguments))
    term = Term.of(operation, *arguments, table=table)
    if not operation.compute:
        return term
    if not term.terms:
        with np.errstate(all="ignore"):
            return constant(term.compute(*arguments))  # type: ignore[no-any-return]
    if operation in SELECTORS:
        return term
    if term.bounds[0] == term.bounds[1]:
        return term.bounds[0]
    for rule in (_without_effect, _with_fewer_signs, _within_the_cases, _compared):
        if (simpler := rule(term)) is not None:
            return simpler
    return term


def where(condition: Formula, if_true: Formula, otherwise: Formula) -> Formula:
    return first_of([(condition, if_true)], otherwise)


def first_of(cases: Sequence[tuple[Formula, Formula]], otherwise: Formula) -> Formula:
    """Return the value of the first condition that holds."""
    conditions, values = [], []
    for condition, value in ((as_truth(condition), value) for condition, value in cases):
        if condition is True:
            otherwise = value
            break
        if condition is not False:
            conditions.append(condition)
            values.append(value)
    return choose(build(op.FIRST, *conditions), [*values, otherwise])


def as_number(formula: Formula) -> Formula:
    return where(formula, 1, 0) if kind_of(formula) == "truth" else formula


def as_truth(formula: Formula) -> Formula:
    return formula if kind_of(formula) == "truth" else build(op.NOT, build(op.EQUAL, formula, 0))


def choose(index: Formula, values: Sequence[Formula]) -> Formula:
    """Return the value at an index."""
    if not isinstance(index := as_number(index), Term):
        return values[min(int(index or 0), len(values) - 1)]  # no row reaches a case beyond the last
    if index.operation is op.CHOOSE:
        return in_each_case(index, lambda own: choose(own, values))
    if index.operation not in SELECTORS:
        *cases, (_, last) = ((build(op.EQUAL, index, n), value) for n, value in enumerate(values))
        return first_of(cases, last)
    if index.operation is op.FIRST and len(index.terms) < len(index.arguments):  # some conditions are settled
        return first_of(list(zip(index.arguments, values, strict=False)), values[len(index.arguments)])
    if len({kind_of(value) for value in values if value is not None}) > 1:
        values = list(map(as_number, values))
    if len(set(values)) == 1:
        return values[0]
    if index.operation is op.PLACE:
        return _between_edges(index, values)
    if index.operation is op.FIRST and len(values) == 2:
        return _either(index, *values)
    return Term.of(op.CHOOSE, index, *values)


def in_each_case(cases: Term, function: Callable[[Formula], Formula]) -> Formula:
    """Return a function of what a term chooses, as a choice among the function's values."""

    @cache
    def within(own: Formula) -> Formula:
        if isinstance(own, Term) and own.operation is op.CHOOSE:
            return choose(own.arguments[0], list(map(within, own.arguments[1:])))
        return function(own)

    return within(cases)


def choose_among_alike(index: Formula, values: Sequence[Formula]) -> Formula:
    """Like `choose`. Values that differ only in their constants become one formula, which chooses the constants."""

    @cache
    def joined(alike: tuple[Any, ...]) -> Formula:
        if len(set(alike)) == 1 or not isinstance(first := alike[0], Term):
            return choose(index, alike)
        arguments = map(joined, zip(*(own.arguments for own in alike), strict=True))
        return build(first.operation, *arguments, table=first.table)

    by_shape = defaultdict[int, dict[int, Formula]](dict)
    for n, value in enumerate(values):
        if isinstance(value, Term):
            by_shape[value.shape][n] = value
    merged = list(values)
    for members in by_shape.values():
        stand_in = next(iter(members.values()))
        one = joined(tuple(members.get(n, stand_in) for n in range(len(values))))
        merged = [one if n in members else value for n, value in enumerate(merged)]
    return choose(index, merged)


def _either(index: Term, if_true: Formula, otherwise: Formula) -> Formula:
    [condition] = index.arguments
    if isinstance(condition, Term) and condition.operation is op.NOT:
        return where(condition.arguments[0], otherwise, if_true)
    if_true, otherwise = (
        own.arguments[side] if isinstance(own, Term) and own.arguments[:1] == (index,) else own
        for side, own in enumerate((if_true, otherwise), 1)
    )
    if isinstance(if_true, bool):
        return build(op.OR, condition, otherwise) if if_true else build(op.AND, build(op.NOT, condition), otherwise)
    if isinstance(otherwise, bool):
        return build(op.OR, build(op.NOT, condition), if_true) if otherwise else build(op.AND, condition, if_true)
    return if_true if if_true == otherwise else Term.of(op.CHOOSE, index, if_true, otherwise)


def _between_edges(index: Term, values: Sequence[Formula]) -> Formula:
    """An edge across which nothing changes goes."""
    (edges, side), [value] = index.table, index.arguments
    kept = [n for n in range(len(edges)) if values[n] != values[n + 1]]
    edges, values = tuple(edges[n] for n in kept), [*(values[n] for n in kept), values[len(edges)]]
    if len(edges) == 1:
        return where(build(op.GREATER if side == "left" else op.AT_LEAST, value, edges[0]), values[1], values[0])
    return Term.of(op.CHOOSE, Term.of(op.PLACE, value, table=(edges, side)), *values) if edges else values[0]


def _without_effect(term: Term) -> Formula:
    operation, first, last = term.operation, term.arguments[0], term.arguments[-1]
    if last == (_NEUTRAL | _NEUTRAL_SECOND).get(operation, math.nan):
        return first
    if first == _NEUTRAL.get(operation, math.nan):
        return last
    if operation in (op.MINIMUM, op.MAXIMUM):
        for lower, higher in ((first, last), (last, first)):
            if bounds_of(lower)[1] <= bounds_of(higher)[0]:
                return lower if operation is op.MINIMUM else higher
    if operation in (op.MINIMUM, op.MAXIMUM, op.AND, op.OR) and first is last:
        return first
    if operation in (op.NOT, op.NEGATIVE) and isinstance(first, Term) and first.operation is operation:
        return first.arguments[0]
    return first if operation is op.ABSOLUTE and bounds_of(first)[0] >= 0 else None


def _with_fewer_signs(term: Term) -> Formula:
    first, last = term.arguments[0], term.arguments[-1]
    if term.operation in (op.ADD, op.SUBTRACT) and isinstance(last, Term) and last.operation is op.NEGATIVE:
        return build(op.SUBTRACT if term.operation is op.ADD else op.ADD, first, last.arguments[0])
    return build(op.NEGATIVE, last) if term.operation is op.SUBTRACT and first == 0 else None


def _within_the_cases(term: Term) -> Formula:
    """What is done to a choice among constants is done to each of them."""
    first, *others = term.terms
    if not all(own.is_table and own.arguments[0] is first.arguments[0] for own in (first, *others)):
        return None
    cases = (
        [own.arguments[n] if isinstance(own, Term) else own for own in term.arguments]
        for n in range(1, len(first.arguments))
    )
    return choose(first.arguments[0], [build(term.operation, *case, table=term.table) for case in cases])


def _compared(term: Term) -> Formula:
    if term.operation is not op.EQUAL and term.operation not in op.MIRRORED:
        return None
    comparison, (value, mark) = term.operation, term.arguments
    if not isinstance(value, Term):
        return build(op.MIRRORED.get(comparison, comparison), mark, value)
    if value is mark:
        return comparison in (op.EQUAL, op.AT_LEAST, op.AT_MOST)
    if isinstance(mark, Term):
        return None
    assert isinstance(mark, float | int)
    if comparison is op.EQUAL and (not value.exact or not value.bounds[0] <= mark <= value.bounds[1]):
        return build(op.AND, build(op.AT_LEAST, value, mark), build(op.AT_MOST, value, mark))
    if comparison is not op.EQUAL:
        comparison, value, mark = solved(comparison, value, mark)
    if value.operation is op.CHOOSE:
        return in_each_case(value, lambda own: build(comparison, own, mark))
    return Term.of(comparison, value, mark)

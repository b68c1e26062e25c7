"""Within each case of a choice, its condition is known. What that settles need not be asked again."""

from collections.abc import Iterator, Mapping
from functools import cache

from decision_lib.formulas import operations as op
from decision_lib.formulas.building import build, first_of
from decision_lib.formulas.terms import Formula, Term

_LOGICAL = (op.AND, op.OR, op.NOT, op.FIRST, op.CHOOSE)


def pruned(formula: Formula, known: Mapping[Formula, bool] | None = None) -> Formula:
    """
    >>> from decision_lib.formulas.building import where
    >>> high = build(op.GREATER, Term.of(op.NUMBER, table=("p", ())), 0.5)
    >>> pruned(where(build(op.IS_EMPTY, high.arguments[0]), "?", where(high, "a", "b")), {high: True}).arguments[1:]
    ('?', 'a')
    """
    known, cases = dict(known or {}), []
    formula = _given(formula, known)
    if not (isinstance(formula, Term) and formula.operation is op.CHOOSE and formula.terms[0].operation is op.FIRST):
        return formula
    for condition, value in zip(formula.terms[0].arguments, formula.arguments[1:], strict=False):
        condition = _given(condition, known)
        cases.append((condition, pruned(value, known | dict(_implied(condition, True)))))
        known |= _implied(condition, False)
    return first_of(cases, pruned(formula.arguments[-1], known))


def _given(formula: Formula, known: Mapping[Formula, bool]) -> Formula:
    @cache
    def settled(own: Formula) -> Formula:
        if not isinstance(own, Term):
            return own
        if own not in known and own.operation in _LOGICAL:
            own = build(own.operation, *map(settled, own.arguments))
        return known.get(own, own) if isinstance(own, Term) else own

    return settled(formula)


def _implied(condition: Formula, holds: bool) -> Iterator[tuple[Formula, bool]]:
    if isinstance(condition, Term):
        yield condition, holds
        if condition.operation is op.NOT:
            yield from _implied(condition.arguments[0], not holds)
        elif condition.operation is (op.AND if holds else op.OR):
            for part in condition.arguments:
                yield from _implied(part, holds)

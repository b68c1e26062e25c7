"""Within each case of a choice, its condition is known. What that settles need not be asked again."""

from collections.abc import Iterator, Mapping

from decision_lib.formulas import operations as op
from decision_lib.formulas.building import build, first_of
from decision_lib.formulas.terms import Formula, Term, in_order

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
    settled = dict[Formula, Formula](known)
    for term in in_order([formula]):
        if term not in known and term.operation in _LOGICAL and any(own in settled for own in term.terms):
            simpler = build(term.operation, *(settled.get(own, own) for own in term.arguments))
            settled[term] = known.get(simpler, simpler)
    return settled.get(formula, formula)


def _implied(condition: Formula, holds: bool) -> Iterator[tuple[Formula, bool]]:
    facts = [(condition, holds)]
    for part, value in facts:
        if isinstance(part, Term):
            yield part, value
            if part.operation in (op.NOT, op.AND if value else op.OR):
                facts += [(own, value != (part.operation is op.NOT)) for own in part.arguments]

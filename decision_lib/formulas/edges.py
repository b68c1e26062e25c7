"""Solving a comparison with a constant, to the last bit."""

from collections.abc import Callable

import numpy as np

from decision_lib.formulas import operations as op
from decision_lib.formulas.operations import Operation
from decision_lib.formulas.terms import Term


def solved(comparison: Operation, value: Term, mark: float) -> tuple[Operation, Term, float]:
    """Return the same comparison, as one of what the value is a monotone function of, where that is plainer."""
    chain = [value]
    while _is_monotone(chain[-1]):
        chain.append(chain[-1].terms[0])
    *steps, base = chain

    def holds(given: float) -> bool:
        for step in reversed(steps):
            given = step.compute(*(given if isinstance(own, Term) else own for own in step.arguments))
        return bool(Term.of(comparison).compute(given, mark))

    if not steps or (all(step.operation.exact for step in steps) and base.operation not in (*op.INPUTS, op.CHOOSE)):
        return comparison, value, mark
    with np.errstate(all="ignore"):
        below, above = edge(holds, *base.bounds)
        if holds(above) != (comparison in (op.GREATER, op.AT_LEAST)):
            comparison = op.MIRRORED[comparison]
    return comparison, base, below if comparison in (op.GREATER, op.AT_MOST) else above


def _is_monotone(term: Term) -> bool:
    by_a_constant = term.operation is op.DIVIDE and not isinstance(term.arguments[1], Term)
    return bool(term.operation.compute and len(term.terms) == 1 and (term.operation.monotone or by_a_constant))


def edge(holds: Callable[[float], bool], low: float, high: float) -> tuple[float, float]:
    """Return the two neighbouring floats between which the answer changes.

    >>> edge(lambda x: 3 * x > 1, -10, 10)
    (0.33333333333333337, 0.3333333333333334)
    """
    at_first, below, above = holds(low), _rank(low), _rank(high)
    while above - below > 1:
        middle = (below + above) // 2
        below, above = (middle, above) if holds(_float(middle)) == at_first else (below, middle)
    return _float(below), _float(above)


def _rank(value: float) -> int:
    return int(np.sign(value)) * int(np.float64(abs(value)).view(np.int64))


def _float(rank: int) -> float:
    return float(np.sign(rank) * np.int64(abs(rank)).view(np.float64))

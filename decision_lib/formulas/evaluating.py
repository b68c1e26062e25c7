"""Working formulas out for one row, in plain Python: with so few values that is far quicker than NumPy."""

from collections.abc import Callable, Sequence
from functools import partial
from operator import itemgetter
from typing import Any

import numpy as np

from decision_lib.formulas import operations as op
from decision_lib.formulas.terms import Formula, Term, constant, in_order


class Program:
    """Every constant and every term has a slot, and each step fills one from earlier ones.

    Examples
    --------
    >>> from decision_lib.formulas.building import build
    >>> program = Program([build(op.MULTIPLY, Term.of(op.NUMBER, table=("p", ())), 2)])
    >>> program.inputs[0].table[0], program([0.25])
    ('p', [0.5])
    """

    def __init__(self, formulas: Sequence[Formula]) -> None:
        terms = in_order(formulas)
        self.inputs = [term for term in terms if term.operation in op.INPUTS]
        self._slots: list[Any] = list(self.inputs)
        self._places = {term: place for place, term in enumerate(self.inputs)}
        self._steps = [self._step(term) for term in terms if term.operation not in op.INPUTS]
        self._results = list(map(self._place, formulas))

    def __call__(self, given: Sequence[Any]) -> list[Any]:
        """`given` has a value for each of the `inputs`."""
        slots = [*given, *self._slots[len(given) :]]
        with np.errstate(all="ignore"):  # both sides of each choice are worked out
            for place, compute, arguments in self._steps:
                slots[place] = compute(*arguments(slots))
        return [constant(slots[place]) for place in self._results]

    def _step(self, term: Term) -> tuple[int, Callable[..., Any], Callable[[list[Any]], Sequence[Any]]]:
        compute, arguments = term.operation.compute, term.arguments
        assert compute
        if term.operation is op.CHOOSE and len(term.terms) == 1:
            compute, arguments = arguments[1:].__getitem__, arguments[:1]
        elif term.table is not None:
            compute = partial(compute, term.table)
        first, *others = map(self._place, arguments)
        return self._place(term), compute, itemgetter(first, *others) if others else itemgetter(slice(first, first + 1))

    def _place(self, formula: Formula) -> int:
        if isinstance(formula, Term) and formula in self._places:
            return self._places[formula]
        if isinstance(formula, Term):
            self._places[formula] = len(self._slots)
        self._slots.append(formula)
        return len(self._slots) - 1

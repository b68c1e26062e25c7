"""Formulas in terms of what every database has, and safe from its errors and its last digits."""

import math
import re
import sys
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Collection, Sequence
from functools import cache, reduce
from itertools import pairwise
from typing import Any

import numpy as np
from scipy import special

from decision_lib.core.arrays import Floats
from decision_lib.formulas import operations as op
from decision_lib.formulas.building import build, choose, in_each_case
from decision_lib.formulas.operations import Operation
from decision_lib.formulas.terms import Formula, Term, in_order
from decision_lib.formulas.traced import formula_of, traced

LAST_DIGITS = 1e-11
FARTHEST_EXPONENT = 300.0  # PostgreSQL raises an error on underflow
DEGREE = 24
_NAN = [("NaN", ""), ("nan", "")]


def lowered(formulas: Sequence[Formula]) -> dict[Formula, Formula]:
    """Return what takes the place of each term behind some formulas."""
    terms, new, keys = in_order(formulas), dict[Formula, Formula](), defaultdict[Formula, set[str]](set)
    for term in (term for term in terms if term.operation is op.LEVEL):
        keys[term.arguments[0]].update(term.table)
    for term in terms:
        first, *others = [new.get(own, own) for own in term.arguments] or [None]
        if term.operation is op.LABEL:
            new[term] = _key(term, keys[term])
        elif term.operation in _WRITTEN_OUT:
            new[term] = formula_of(_WRITTEN_OUT[term.operation](traced(first)))
        elif term.operation is op.INTERPOLATE:
            new[term] = _piece_by_piece(first, *term.table)
        elif term.operation in op.MIRRORED and not term.terms[0].exact and _is_fixed(others[0]):
            new[term] = Term.of(term.operation, first, _eased(term.operation, others[0]))
        else:
            new[term] = Term.of(term.operation, first, *others, table=term.table) if term.arguments else term
    return new


def _is_fixed(mark: Formula) -> bool:
    return not isinstance(mark, Term) or mark.is_table


def _eased(comparison: Operation, mark: Any) -> Formula:
    """Let a value whose last digits differ by machine count as lying on a mark that it nearly lies on.

    A cap's cutoff is the value of a validation row, and every row like that one lies on it.
    """
    if isinstance(mark, Term):
        return in_each_case(mark, lambda own: _eased(comparison, own))
    slack = LAST_DIGITS * max(abs(mark), 1e-3) if mark and math.isfinite(mark) else 0
    return float(mark + slack if comparison in (op.GREATER, op.AT_MOST) else mark - slack)


def _key(label: Term, keys: Collection[str]) -> Term:
    """Undo those other spellings that could matter among these keys.

    LOWER may know only ASCII, and never knows that ß is ss.
    A cast to text pads a decimal, and spells out NaN and midnight.
    """
    known = "\0".join(keys)
    pairs = [(letter, folded) for letter, folded in _foldings() if folded in known]
    pairs += [("\N{NO-BREAK SPACE}", " "), ("  ", " "), ("  ", " ")] * (" " in known)
    pairs += [(" 00:00:00", "")] * any(re.fullmatch(r"\d{4}-\d\d-\d\d", key) for key in keys)
    if any(keys) and all(re.fullmatch(r"|-?\d+(\.\d*[1-9])?", key) for key in keys):
        label, pairs = Term.of(op.UNPADDED, label, r"^(-?[0-9]+)[.]0+$|^(-?[0-9]+[.][0-9]*[1-9])0+$", r"\1\2"), _NAN
    return Term.of(op.KEY, reduce(lambda text, pair: Term.of(op.REPLACE, text, *pair), pairs, label))


@cache
def _foldings() -> list[tuple[str, str]]:
    letters = (letter for letter in map(chr, range(128, sys.maxunicode // 8)) if letter != letter.casefold())
    return [(letter, letter.casefold()) for letter in letters if unicodedata.is_normalized("NFKC", letter)]


def _piece_by_piece(value: Formula, knots: tuple[float, ...], heights: tuple[float, ...]) -> Formula:
    def piece(low: float, high: float, start: float, end: float) -> Formula:
        if math.isinf(high - low):
            return end if math.isinf(low) else start
        return formula_of((end - start) / (high - low) * (traced(value) - low) + start)

    pieces = [piece(*ends, *rise) for ends, rise in zip(pairwise(knots), pairwise(heights), strict=True)]
    return choose(build(op.PLACE, value, table=(knots, "right")), [heights[0], *pieces, heights[-1]])


def _exp(value: Any) -> Any:
    return np.exp(value.clip(-FARTHEST_EXPONENT, FARTHEST_EXPONENT))


def _polynomial(function: Callable[[Floats], Floats], value: Any, low: float, high: float) -> Any:
    """Return the polynomial through a smooth function's values at the Chebyshev points between two ends."""
    series = np.polynomial.Chebyshev.interpolate(function, DEGREE, (low, high))
    scaled = (2 * value - (low + high)) / (high - low)
    return reduce(lambda total, factor: total * scaled + factor, np.polynomial.chebyshev.cheb2poly(series.coef)[::-1])


def _normal_chance(z: Any) -> Any:
    """The tail beyond a is exp(−a² / 2) times a function that is smooth in 4 / (4 + a)."""
    far = np.minimum(abs(z), 24)
    smooth = _polynomial(lambda u: special.erfcx((4 / u - 4) / np.sqrt(2)) / 2, 4 / (4 + far), 4 / 28, 1)
    tail = np.exp(-far * far / 2) * smooth
    return np.select([z < 0, z > 0], [tail, 1 - tail], 0.5)


def _normal_quantile(level: Any) -> Any:
    """It is smooth in the log of minus the log of the tail."""
    depth, ends = np.log(-np.log(np.minimum(level, 1 - level).clip(1e-20))), np.log(-np.log([0.5, 1e-20]))
    below = _polynomial(lambda own: special.ndtri(np.exp(-np.exp(own))), depth, *ends)
    return np.sign(0.5 - level) * below


_WRITTEN_OUT: dict[Operation, Callable[[Any], Any]] = {
    op.EXP: _exp,
    op.EXPIT: lambda value: 1 / (1 + _exp(-value)),
    op.LOG1P: lambda value: np.log(1 + value),
    op.NDTR: _normal_chance,
    op.NDTRI: _normal_quantile,
    op.ROUGHLY: lambda value: value,
}

"""An array of one row that holds formulas. NumPy hands it the work, by the protocols of NEP 13, 18 and 35."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial, reduce
from typing import Any

import numpy as np

from decision_lib.core.arrays import Array
from decision_lib.formulas import operations as op
from decision_lib.formulas.building import as_number, as_truth, build, choose, choose_among_alike, first_of, where
from decision_lib.formulas.terms import Formula, NoFormula, bounds_of, constant, kind_of

_OPERATIONS = {own.name: own for own in vars(op).values() if isinstance(own, op.Operation)}
_OPERATIONS |= {"bitwise_and": op.AND, "bitwise_or": op.OR, "invert": op.NOT}
_COMPOSED: dict[str, Callable[..., Any]] = {
    "clip": lambda values, low, high: np.minimum(np.maximum(values, low), high),
    "square": lambda values: values * values,
    "positive": lambda values: values,
    "not_equal": lambda first, second: ~np.equal(first, second),
    "isinf": lambda values: abs(values) == np.inf,
    "isfinite": lambda values: abs(values) < np.inf,
    "isnat": np.isnan,
    "matmul": lambda first, second: each(partial(build, op.ROUGHLY), _product(first, second)),
}


class Traced(np.ndarray[Any, Any]):
    """
    Examples
    --------
    >>> from decision_lib.formulas.terms import Term
    >>> p = traced(Term.of(op.NUMBER, table=("p", ())))
    >>> formula_of(np.where(8 * p > 2, 1, 0) == 1).arguments[1]
    0.25
    """

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **options: Any) -> Any:
        if ufunc.__name__ in _COMPOSED:
            result = _COMPOSED[ufunc.__name__](*inputs)
        elif (operation := _OPERATIONS.get(ufunc.__name__)) is None:
            raise NoFormula(ufunc.__name__)
        elif method == "reduce":
            result = reduce(ufunc, np.moveaxis(self, options["axis"], 0))
            result = np.expand_dims(result, options["axis"]) if options.get("keepdims") else result
        else:
            result = each(partial(build, operation), *inputs)
        for out in options.get("out", ()):
            out[...] = result
        return result

    def __array_function__(self, function: Any, types: Any, arguments: Any, options: Any) -> Any:
        if own := _FUNCTIONS.get(function.__name__):
            return own(*arguments, **options)
        if function in (np.asanyarray, np.full, np.zeros):  # called with `like`
            return each(constant, function(*arguments, **options))
        result = super().__array_function__(function, types, arguments, options)
        return result.view(Traced) if isinstance(result, np.ndarray) else result

    def __getitem__(self, key: Any) -> Any:
        indices = key if isinstance(key, tuple) else (key,)
        if not any(isinstance(index, Traced) for index in indices):
            return super().__getitem__(key)
        return traced(_cell(self.view(np.ndarray), [formula_of(index) for index in indices]))

    def __setitem__(self, key: Any, value: Any) -> None:
        *before, mask = key if isinstance(key, tuple) else (key,)
        if isinstance(mask, Traced):
            key, value = (*before, ...), np.where(mask, value, self[(*before, ...)])
        super().__setitem__(key, each(constant, value))

    def view(self, kind: Any = None) -> Any:  # type: ignore[override]
        return super().view(kind) if kind in (np.ndarray, Traced) else self.astype(kind)

    def astype(self, kind: Any, **_: Any) -> Any:  # type: ignore[override]
        return each(as_truth if np.dtype(kind) == bool else as_number, self)

    def take(self, index: Any, axis: int | None = None) -> Any:  # type: ignore[override]
        return self.ravel()[index] if axis is None else super().take(index, axis)

    def round(self, decimals: int = 0) -> Any:  # type: ignore[override]
        return np.rint(self * 10.0**decimals) / 10.0**decimals

    def mean(self, axis: int) -> Any:  # type: ignore[override]
        return self.sum(axis) / self.shape[axis]

    def std(self, axis: int, ddof: int) -> Any:  # type: ignore[override]
        apart = self - np.expand_dims(self.mean(axis), axis)
        return np.sqrt((apart * apart).sum(axis) / (self.shape[axis] - ddof))

    def any(self) -> bool:  # type: ignore[override]
        """Whether it can hold for some row."""
        return any(own is not False for own in self.flat)

    def argmax(self, axis: int, **_: Any) -> Any:  # type: ignore[override]
        values = np.moveaxis(self, axis, 0)
        highest = values if kind_of(values.flat[0]) == "truth" else values == values.max(axis=0)
        return np.select(list(highest[:-1]), range(len(values) - 1), len(values) - 1)

    def argmin(self, axis: int, **_: Any) -> Any:  # type: ignore[override]
        return (-self).argmax(axis)

    def cases(self) -> dict[int, Case]:
        """Return the row once for each code that it may have."""
        cases = {code: np.zeros(1, np.intp).view(Case) for code in range(int(bounds_of(formula_of(self))[1]) + 1)}
        for case in cases.values():
            case.code = formula_of(self)
        return cases


class Case(np.ndarray[Any, Any]):
    """The index of the one row, supposing that it has a certain code."""

    code: Formula

    def joined(self, parts: Sequence[Array]) -> Any:
        """Return the part for the code that the row has."""
        return each(lambda *values: choose_among_alike(self.code, values), *parts)


def traced(formula: Formula) -> Any:
    return np.array([formula], object).view(Traced)


def formula_of(values: Any) -> Formula:
    return constant(np.ravel(values)[0])  # type: ignore[no-any-return]


def each(function: Callable[..., Formula], *arrays: Any) -> Any:
    """Apply a function of formulas to each element. Times count in microseconds."""
    plain = [np.asarray(array) for array in arrays]
    plain = [own.astype(f"{own.dtype.kind}8[us]").astype(float) if own.dtype.kind in "mM" else own for own in plain]
    with np.errstate(all="ignore"):
        applied = np.frompyfunc(lambda *cells: function(*map(constant, cells)), len(arrays), 1)(*plain)
    return np.asarray(applied, object).view(Traced)


def _cell(table: Any, indices: Sequence[Formula]) -> Formula:
    return choose(indices[0], [_cell(part, indices[1:]) for part in table]) if indices else constant(table)


def _product(first: Array, second: Array) -> Any:
    return (first * second).sum(axis=-1) if second.ndim == 1 else (first[:, :, None] * second).sum(axis=1)


def _select(conditions: Sequence[Array], choices: Sequence[Any], default: Any = 0) -> Any:
    def first(otherwise: Formula, *cells: Formula) -> Formula:
        return first_of(list(zip(cells[: len(conditions)], cells[len(conditions) :], strict=True)), otherwise)

    return each(first, default, *conditions, *choices)


def _searchsorted(edges: Array, values: Array, side: str = "left") -> Any:
    table = tuple(edges.tolist()), side
    return each(lambda value: choose(build(op.PLACE, value, table=table), range(len(edges) + 1)), values)


def _interp(values: Array, knots: Array, heights: Array) -> Any:
    return each(partial(build, op.INTERPOLATE, table=(tuple(knots.tolist()), tuple(heights.tolist()))), values)


def _sort(values: Array, axis: int) -> Any:
    ranked = list(np.moveaxis(values, axis, 0))
    for turn in range(len(ranked)):  # swap neighbours, the even and the odd pairs in turn
        for n in range(turn % 2, len(ranked) - 1, 2):
            ranked[n : n + 2] = np.minimum(*ranked[n : n + 2]), np.maximum(*ranked[n : n + 2])
    return np.stack(ranked, axis)


def _nan_to_num(values: Array, posinf: float, neginf: float) -> Any:
    return np.select([values == np.inf, values == -np.inf], [posinf, neginf], values)


_FUNCTIONS: dict[str, Callable[..., Any]] = {
    "where": partial(each, where),
    "choose": lambda index, choices: each(lambda own, *values: choose(own, values), index, *choices),
    "select": _select,
    "searchsorted": _searchsorted,
    "interp": _interp,
    "sort": _sort,
    "nan_to_num": _nan_to_num,
    "round": Traced.round,
}

"""Deciding one row quickly. An ordinary row goes through the policy's formulas, and any other through `decide`."""

import math
from collections.abc import Callable, Mapping
from contextlib import suppress
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal
from functools import lru_cache, partial
from typing import Any

import numpy as np
import pandas as pd

from decision_lib.core.errors import InputError
from decision_lib.core.labels import label_key, tidy
from decision_lib.core.rounding import rounded_label
from decision_lib.formulas import operations as op
from decision_lib.formulas.evaluating import Program
from decision_lib.formulas.terms import LARGEST, NoFormula, Term
from decision_lib.formulas.traced import formula_of
from decision_lib.methods.domain import Flags
from decision_lib.policy.contents import PolicyContents, caps_of
from decision_lib.policy.deciding import decide_frame
from decision_lib.policy.output import NOT_CHECKED
from decision_lib.policy.screening import to_read
from decision_lib.policy.tracing import AnyRow
from decision_lib.tables.cells import spell
from decision_lib.tables.headers import header_key
from decision_lib.tables.numbers import looks_like_number

_NUMBERS = (float, int, np.integer, np.bool_)
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


class _NotPlain(Exception):
    """A cell needs the whole reader."""


class OneRow:
    def __init__(self, policy: PolicyContents) -> None:
        if cap := next((cap for cap in caps_of(policy).values() if cap.count_of_rows is not None), None):
            raise InputError(
                f"One row cannot be decided alone: `{cap.key}` ranks it among the whole period's rows.\n"
                "Give all of those to `decide`, or audit with a cap on a share, which is a fixed cutoff."
            )
        self._policy, self._optional = policy, to_read(policy).optional
        self._variants: dict[tuple[bool, bool], _OrdinaryRow | None] = {}

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_variants": {}}  # functions cannot be pickled

    def __call__(self, row: Mapping[str, Any], drift_alarm: bool) -> dict[str, Any]:
        absent = self._absent(row)
        if (variant := (absent is None, drift_alarm)) not in self._variants:
            self._variants[variant] = None
            with suppress(NoFormula):
                self._variants[variant] = _OrdinaryRow(self._policy, *variant)
        if (ordinary := self._variants[variant]) and (decision := ordinary(row)):
            if absent:
                return decision | {"outside_domain": None, "domain_flags": f"{NOT_CHECKED}: {absent}"}
            return decision
        frame = pd.DataFrame({name: pd.Series([cell], dtype=_narrow(cell)) for name, cell in row.items()})
        [decided] = decide_frame(self._policy, frame, drift_alarm, None).to_dict("records")
        return {str(name): None if pd.isna(cell) else cell for name, cell in decided.items()}

    def _absent(self, row: Mapping[str, Any]) -> str | None:
        if self._optional <= row.keys():
            return None
        given = {header_key(str(name)) for name in row}
        features = (own.column for own in self._policy.columns.features if own.column in self._optional)
        return next((name for name in features if header_key(name) not in given), None)


class _OrdinaryRow:
    """Decides a sound row of plain cells that lies inside the domain, and returns None for any other."""

    def __init__(self, policy: PolicyContents, checks_domain: bool, drift_alarm: bool) -> None:
        row, domain = AnyRow(policy), policy.domain if checks_domain else None
        inside = Flags(np.zeros(1, bool)) if policy.domain else None
        columns = row.columns(row.steps(inside, drift_alarm=drift_alarm), drift_alarm=drift_alarm)
        self._names, self._distances = tuple(columns), domain.distances if domain else None
        unusual = row.unpredicted | row.bad | (row.outside if domain else False)
        numbers = row.batch.with_days(domain.dates if domain else ()).numbers
        features = [numbers[name] for name in self._distances.scales] if self._distances else []
        self._program = Program([*columns.values(), *map(formula_of, (unusual, *features))])
        self._readers = [(term.table[0], _reader(term, policy)) for term in self._program.inputs]

    def __call__(self, row: Mapping[str, Any]) -> dict[str, Any] | None:
        try:
            cells = [read(row[column]) for column, read in self._readers]
        except (KeyError, _NotPlain):
            return None
        values = self._program(cells)
        unusual, *features = values[len(self._names) :]
        if unusual or (self._distances and not self._distances.clearly_within(np.array(features))):
            return None
        return {name: value if value == value else None for name, value in zip(self._names, values, strict=False)}


def _narrow(cell: Any) -> Any:
    return cell.dtype if isinstance(cell, np.float32 | np.float16) else None


def _reader(column: Term, policy: PolicyContents) -> Callable[[Any], Any]:
    if column.operation is op.LABEL:
        return partial(_label, column.table[1])
    return (
        _microseconds if column.operation is op.TIME else partial(_number, column.table[1], policy.fitted_on.as_stored)
    )


def _number(codes: tuple[float, ...], as_stored: bool, cell: Any) -> float:
    if (isinstance(cell, Decimal) and cell.is_finite()) or (type(cell) is np.float32 and not (codes or as_stored)):
        cell = float(str(cell))
    if cell is None or (isinstance(cell, _NUMBERS) and cell in codes):
        return math.nan
    if not isinstance(cell, _NUMBERS) or cell > LARGEST or cell < -LARGEST:
        raise _NotPlain
    return float(cell)


def _label(rounded: bool, cell: Any) -> str:
    if not (cell is None or isinstance(cell, (str, *_NUMBERS))):
        raise _NotPlain
    return _key(spell(cell) or "", rounded)


@lru_cache(maxsize=4096)
def _key(text: str, rounded: bool) -> str:
    if "," in text and looks_like_number(text.strip()):  # the row's other cells settle its decimal mark
        raise _NotPlain
    return label_key(rounded_label(tidy(text)) if rounded else text)


def _microseconds(cell: Any) -> float:
    if type(cell) is date:
        cell = datetime(cell.year, cell.month, cell.day)
    if not isinstance(cell, datetime) or cell is pd.NaT:
        raise _NotPlain
    return float((cell.replace(tzinfo=cell.tzinfo or UTC) - _EPOCH) // timedelta(microseconds=1))

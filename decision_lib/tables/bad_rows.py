"""Rows that stop an audit, and that `decide` sets aside."""

from typing import Any, Literal

import numpy as np

from decision_lib.core.arrays import Ints, Mask
from decision_lib.core.errors import InputError

Fault = Literal[
    "empty", "not_finite", "not_above_0", "no_amount",
    "not_a_number", "not_a_date", "not_a_list", "out_of_range", "sum_not_1", "wrong_length",
]  # fmt: skip
_OF_THE_ROW_ALONE = ("empty", "not_finite", "not_above_0", "no_amount")
_OF_THE_SCALE = ("out_of_range", "sum_not_1")
STRAY_ROWS, STRAY_SHARE = 10, 0.01


class BadRows(InputError):
    def __init__(self, message: str, positions: Ints, column: str, fault: Fault) -> None:
        super().__init__(message)
        self.positions, self.column, self.fault = positions, column, fault

    def __reduce__(self) -> tuple[Any, ...]:
        return InputError, self.args  # elsewhere, the positions mean nothing

    @property
    def reason(self) -> str:
        return f"{self.fault}: {self.column}"

    def among(self, positions: Ints) -> Mask:
        return np.isin(positions, self.positions)

    def casts_doubt_on(self, rows: int) -> bool:
        """Whether the other rows are in doubt too. If many probabilities exceed 1, then 0.7 may well mean 0.7%."""
        if self.fault in _OF_THE_SCALE and len(self.positions) > max(STRAY_ROWS, STRAY_SHARE * rows):
            return True
        return self.fault not in _OF_THE_ROW_ALONE and len(self.positions) > max(1, rows / 2)

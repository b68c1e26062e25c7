"""Which validation rows do what."""

import numpy as np

from decision_lib.core.arrays import Ints
from decision_lib.core.hashing import draw
from decision_lib.spec import Spec
from decision_lib.tables.rows import Rows

CROSS_FOLDS = 10


def cross_fold(rows: Rows) -> Ints:
    """Return each row's fold; one that waits for its outcome is in none, and gets −1."""
    return np.where(rows.settled, (draw(rows.units, "cross-fitting") * CROSS_FOLDS).astype(np.intp), -1)


def set_aside(spec: Spec, rows: Rows) -> tuple[Rows, Rows]:
    """Return the rows to fit on, and those to certify on: a certificate needs rows that nothing has seen."""
    if not (spec.abstain and spec.abstain.max_error_rate and _fits_before_certifying(spec)):
        return rows, rows
    held = rows.settled & (draw(rows.units, "certifying") < 0.5)
    if not (rows.settled & ~held).any():
        held[:] = False
    return rows.take(~held), rows.take(held)


def _fits_before_certifying(spec: Spec) -> bool:
    domain_decides = any(action.kind != "flag" for action in spec.domain.action)
    return bool(
        spec.calibration.method != "none" or spec.rule in ("tuned", "parity") or spec.decision.caps or domain_decides
    )

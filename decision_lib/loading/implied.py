"""The floor on amounts, which the spec may leave to the rows."""

from collections.abc import Sequence

from decision_lib.loading.feeds import RowPartition
from decision_lib.loading.validation import Validation
from decision_lib.methods.problems import Problem
from decision_lib.spec import Spec
from decision_lib.tables import Wanted


def never_negative(spec: Spec, problem: Problem, validation: Validation | None, test: Sequence[RowPartition]) -> Spec:
    """Give amounts a floor of 0 where no outcome lies below: among the validation rows, or else the test rows."""
    floored, actions = problem.amounts and problem.amounts.floored(), (*spec.domain.action, spec.domain.on_drift)
    if not floored or any(action.default and (problem.action_named(action.default) or 0) < 0 for action in actions):
        return spec
    if validation and validation.roll.below_zero:
        return spec
    known = False
    glance = (rows for partition in test for rows in partition.narrowed(Wanted()).rows())
    for rows in [validation.rows] if validation else glance:
        if (rows.outcome < 0).any():
            return spec
        known |= bool(rows.labelled.any())
    return spec.replace(decision=floored) if known else spec

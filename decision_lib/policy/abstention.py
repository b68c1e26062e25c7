"""When a policy hands a row to a person."""

from dataclasses import replace
from functools import lru_cache

import numpy as np
from pydantic import Field

from decision_lib.core.arrays import Array, Floats, Mask, as_array
from decision_lib.core.value import Value
from decision_lib.formulas.edges import edge
from decision_lib.methods.problems.base import TIE
from decision_lib.policy.reviewer import Reviewer
from decision_lib.policy.rules import RuleInputs
from decision_lib.record.decision import Certificate
from decision_lib.spec.columns import GroupBy
from decision_lib.spec.decision import Abstain
from decision_lib.tables.groups import by_group


def doubt_of(inputs: RuleInputs, action: Array) -> Floats:
    """Return the doubt to 7 digits, so that 0.1 and 1 − 0.9 are one tie block."""
    return inputs.problem.doubt(inputs.forecast, action).astype(np.float32).astype(float)


@lru_cache(maxsize=4096)
def _unrounded(cut: float) -> float:
    """Return the highest doubt that is at most the cut once `doubt_of` has rounded it.

    >>> [float(np.float32(doubt)) > 0.1 for doubt in (_unrounded(0.1), np.nextafter(_unrounded(0.1), 1))]
    [False, True]
    """
    if np.isinf(cut):
        return cut
    with np.errstate(over="ignore"):
        return edge(lambda doubt: float(np.float32(doubt)) > cut, -np.inf, np.inf)[0]


class Abstention(Value):
    """By cost, unless there is a `max_doubt`."""

    settings: Abstain
    fee_alone: bool = True
    """As policies of format 1 do: take the fee for all that deferring costs, and ask for `min_saving` over it."""
    min_saving: float = 0.0
    max_doubt: float | None = None
    by: tuple[GroupBy, ...] = ()
    max_doubts: dict[str, float] = {}
    """By the group's key; any other group gets `max_doubt`."""
    guarantee: Certificate | None = None
    fee_factor: float = Field(default=1.0, exclude=True)
    """For trying other fees."""

    @property
    def competes(self) -> bool:
        """Whether deferring is one more row of the cost matrix. Else it is a step that follows the choice."""
        return self.max_doubt is None and not self.fee_alone

    def corrected(self) -> "Abstention":
        return self.replace(fee_alone=False, min_saving=0.0)

    def reviewer(self, inputs: RuleInputs) -> Reviewer:
        stated = Reviewer.on(inputs.batch, inputs.problem, self.settings.cost, self.settings.accuracy)
        return replace(stated, fee=stated.fee * self.fee_factor)

    def expected_cost(self, inputs: RuleInputs) -> Floats:
        """A hair is added, so that answering wins a tie."""
        reviewer = self.reviewer(inputs)
        cost = reviewer.expected_cost(inputs.forecast)
        return as_array(cost + TIE * (np.abs(cost) + np.abs(reviewer.fee)))

    def saving(self, inputs: RuleInputs, action: Array) -> Floats:
        """Return what abstaining is expected to save."""
        answering = inputs.problem.expected_cost(inputs.forecast, action)
        if not self.fee_alone:
            return answering - self.expected_cost(inputs)
        fee = self.reviewer(inputs).fee
        return as_array(answering - fee - TIE * np.abs(fee))

    def abstains(self, inputs: RuleInputs, action: Array) -> Mask:
        if self.max_doubt is None:
            return self.saving(inputs, action) > self.min_saving
        most = {key: _unrounded(cut) for key, cut in self.max_doubts.items()}
        cuts = by_group(self.by, inputs.batch, most, _unrounded(self.max_doubt))
        return as_array(inputs.problem.doubt(inputs.forecast, action) > cuts)

"""A policy as formulas of one row's cells. They come from running its own steps, so it is described only once."""

from dataclasses import dataclass
from functools import reduce
from typing import Any

import numpy as np

from decision_lib.core.arrays import looked_up
from decision_lib.core.cached import cached_property
from decision_lib.formulas.terms import Formula, NoFormula
from decision_lib.formulas.traced import formula_of
from decision_lib.methods.calibration.counts import SmallCounts
from decision_lib.methods.domain import Flags
from decision_lib.methods.forecasts.reading import has_prediction
from decision_lib.policy.contents import PolicyContents, problem_of, wanted_to_decide
from decision_lib.policy.output import OutputColumn, decision_columns
from decision_lib.policy.queue import Rationing
from decision_lib.policy.rules import FromColumn, RuleInputs
from decision_lib.policy.screening import check_rows
from decision_lib.policy.steps import DecisionSteps, apply_policy, rule_inputs
from decision_lib.tables.batch import Labels
from decision_lib.tables.traced import TracedBatch

MOST_COSTS = 900  # actions times outcomes


@dataclass(frozen=True)
class AnyRow:
    policy: PolicyContents

    def __post_init__(self) -> None:
        if why := _obstacle(self.policy):
            raise NoFormula(why)

    @cached_property
    def batch(self) -> TracedBatch:
        return TracedBatch.of(wanted_to_decide(self.policy), self.policy.missing)

    @cached_property
    def inputs(self) -> RuleInputs:
        return rule_inputs(self.policy, self.batch)

    @cached_property
    def unpredicted(self) -> Any:
        return ~has_prediction(self.policy.prediction, self.batch)

    @cached_property
    def bad(self) -> Any:
        check_rows(self.policy, self.batch)
        return reduce(np.logical_or, self.batch.checks, np.zeros(1, bool))

    @cached_property
    def outside(self) -> Any:
        """But for the distances."""
        return self.policy.domain.outside_by_one_feature(self.batch) if self.policy.domain else np.zeros(1, bool)

    def steps(
        self, flags: Flags | None, rationing: Rationing | None = None, *, drift_alarm: bool = False
    ) -> DecisionSteps:
        return apply_policy(self.policy, self.inputs, flags, rationing, drift_alarm=drift_alarm)

    def columns(self, steps: DecisionSteps, *, drift_alarm: bool = False) -> dict[str, Formula]:
        """Return what `decide` gives, with `domain_flags` left empty."""
        columns = decision_columns(self.policy, steps, drift_alarm=drift_alarm)
        return {name: as_formula(own) for name, own in columns.items()}


def as_formula(column: OutputColumn) -> Formula:
    if isinstance(column, Labels):
        return formula_of(looked_up(column.levels, column.codes))
    return formula_of(column) if isinstance(column, np.ndarray) else None


def _obstacle(policy: PolicyContents) -> str | None:
    problem, calibrators = problem_of(policy), (policy.calibration.pooled, *policy.calibration.groups.values())
    if policy.holdout:
        return "its holdout is drawn by a hash of each id, which databases lack"
    if isinstance(policy.rule, FromColumn):
        return f'its rule is whatever the column "{policy.rule.column}" says, and no function of the prediction'
    if column := policy.prediction.list_column:
        return f'its prediction is the list in "{column}". Audit it with a column for each class'
    if any(isinstance(own, SmallCounts) for own in calibrators):
        return "its calibrator `counts` needs the incomplete beta function. Audit it with `calibration: residual`"
    if len(problem.actions) * len(problem.outcomes) > MOST_COSTS:
        return f"its table of costs has more than {MOST_COSTS} cells"
    return None

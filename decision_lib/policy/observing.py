"""Rows as a policy's drift reference sees them: always at the policy's own costs."""

from dataclasses import replace
from functools import partial
from itertools import islice

import numpy as np

from decision_lib.core.arrays import Floats, Mask
from decision_lib.methods.drift import Observed
from decision_lib.methods.forecasts.classes import ClassForecast
from decision_lib.methods.problems.capabilities import OfOutcome
from decision_lib.policy.contents import PolicyContents, caps_of
from decision_lib.policy.outcomes import KnownOutcomes
from decision_lib.policy.steps import DecisionSteps
from decision_lib.rows.wanted import for_groups
from decision_lib.spec.caps import counted
from decision_lib.tables import Labels
from decision_lib.tables.groups import group_labels


def observe(policy: PolicyContents, steps: DecisionSteps, outcomes: KnownOutcomes) -> Observed:
    rows, features, dates = outcomes.rows, policy.columns.features, policy.columns.date_features
    inputs, batch = steps.inputs, rows.batch.with_days(dates)
    action = (steps.by_rule if counted(caps_of(policy).values()) else steps.within_capacity).action  # as when fitted
    groups = dict.fromkeys(group for grouping in reversed(policy.columns.groups) for group in grouping)
    cost = partial(inputs.problem.cost, action)
    # A recalibrated forecast can stand in for a blind row's class. A raw one would pass its own error off as drift.
    filled = bool(policy.classes) and policy.calibration.pooled.method != "none"
    known = outcomes.counted if filled else outcomes.informative
    observed = Observed(
        numeric={f.column: batch.numbers[f.column] for f in features if not f.categorical},
        categorical={f.column: batch.labels[f.column] for f in features if f.categorical},
        groups={group.column: group_labels(group, batch) for group in groups if batch.holds(for_groups([group]))},
        prediction=Labels(inputs.raw.point, policy.classes)
        if isinstance(inputs.raw, ClassForecast)
        else inputs.raw.point,
        outcome=_as_column(rows.outcome, policy.classes),
        expected_cost=inputs.problem.expected_cost(inputs.forecast, action)
        if inputs.forecast.is_distribution
        else None,
        cost=np.where(True if known is None else known, outcomes.value(cost), np.nan),
        outside=steps.flags.outside if steps.flags else None,
        weight=rows.weight,
        subject=rows.subjects,
        dates=dates,
    )
    if rows.chance is None:
        return observed
    counts = outcomes.rows.settled if known is None else known
    by_state = [outcomes.chances @ (rows.weights * counts * each) for each in (1, outcomes.stretch)]
    corrected = _corrected(observed, outcomes, counts, cost, policy.classes)
    return replace(observed, corrected=corrected, by_state=np.array(by_state))


def _corrected(
    rows: Observed, outcomes: KnownOutcomes, counts: Mask, cost: OfOutcome, classes: tuple[str, ...]
) -> Observed:
    """Return one entry for each outcome that a row stands for, and an empty one for each row that does not count."""
    terms = islice(outcomes.terms(), None if classes else 1)  # of a number, only those that were seen
    parts = [(share * counts, outcome, cost(outcome)) for share, outcome in terms]
    parts.append((~counts * 1.0, nothing := np.full(len(rows), np.nan), nothing))
    entries = [np.flatnonzero(share) for share, _, _ in parts]
    share, outcome, costs = (
        np.concatenate([column[own] for column, own in zip(columns, entries, strict=True)])
        for columns in zip(*parts, strict=True)
    )
    row = np.concatenate(entries)
    weight = outcomes.rows.weights[row] * share
    return Observed({}, {}, {}, rows.prediction.take(row), _as_column(outcome, classes), None, costs, weight=weight)


def _as_column(outcome: Floats, classes: tuple[str, ...]) -> Floats | Labels:
    return Labels(np.where(np.isnan(outcome), -1, outcome).astype(np.int32), classes) if classes else outcome

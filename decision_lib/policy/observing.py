"""Rows as a policy's drift reference sees them: always at the policy's own costs."""

import numpy as np

from decision_lib.drift import Observed
from decision_lib.forecasts.classes import ClassForecast
from decision_lib.policy.model import Policy, Ruling
from decision_lib.rows import Rows
from decision_lib.rows.groups import group_labels
from decision_lib.tables import Labels


def observe(policy: Policy, ruling: Ruling, rows: Rows) -> Observed:
    at, action, batch = ruling.at, ruling.within_capacity.action, rows.batch
    features = policy.columns.features
    groups = dict.fromkeys(group for grouping in reversed(policy.columns.groups) for group in grouping)
    return Observed(
        numeric={f.column: batch.numbers[f.column] for f in features if not f.categorical},
        categorical={f.column: batch.labels[f.column] for f in features if f.categorical},
        groups={
            group.column: group_labels(group, batch)
            for group in groups
            if group.column in (batch.numbers if group.bins else batch.labels)
        },
        prediction=Labels(at.raw.point, policy.classes) if isinstance(at.raw, ClassForecast) else at.raw.point,
        outcome=Labels(np.where(rows.labelled, rows.outcome, -1).astype(np.int32), policy.classes)
        if policy.classes
        else rows.outcome,
        expected_cost=at.problem.expected_cost(at.forecast, action) if at.forecast.is_distribution else None,
        cost=np.where(rows.labelled, at.problem.cost(action, rows.filled_outcome), np.nan),
        outside=ruling.flags.outside if ruling.flags else None,
        weight=rows.weight,
        subject=rows.subjects,
    )

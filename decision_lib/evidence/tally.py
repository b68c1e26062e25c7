"""The second pass over the test rows: every policy decides, and the evidence is added up."""

from __future__ import annotations

from pathlib import Path

import numpy as np
import pyarrow as pa

from decision_lib.drift import DriftTally
from decision_lib.evidence.accounts import Accounts
from decision_lib.evidence.calibration import Calibration
from decision_lib.evidence.cells import ActionsByOutcomes
from decision_lib.evidence.curve import Curve
from decision_lib.evidence.domain import Sides
from decision_lib.evidence.gates import GateMetrics
from decision_lib.evidence.groups import Groups
from decision_lib.evidence.outcomes import Outcomes
from decision_lib.evidence.parts import part_writer
from decision_lib.evidence.policies import Policies
from decision_lib.evidence.scene import Scene
from decision_lib.evidence.selective import Coverage
from decision_lib.evidence.sensitivity import CostRatios
from decision_lib.evidence.survey import Survey
from decision_lib.evidence.trend import Periods
from decision_lib.fitting import Plan
from decision_lib.fitting.comparisons import Contest
from decision_lib.forecasts.reading import has_prediction
from decision_lib.loading import Part
from decision_lib.policy.observing import observe
from decision_lib.policy.output import as_table, decision_columns, for_all_rows, identity_columns
from decision_lib.rows import Rows
from decision_lib.tally.accumulator import Accumulator
from decision_lib.threads import one_blas_thread


class Tally(Accumulator):
    def __init__(self, plan: Plan) -> None:
        self.accounts = Accounts()
        self.policies = Policies()
        self.cost_ratios = CostRatios()
        self.curve = Curve()
        self.cells = ActionsByOutcomes()
        self.calibration = Calibration()
        self.coverage = Coverage()
        self.groups = Groups()
        self.sides = Sides()
        self.outcomes = Outcomes()
        self.periods = Periods()
        self.gates = GateMetrics()
        self.drift = DriftTally(plan.policy.drift) if plan.policy.drift else None

    def add(self, scene: Scene) -> None:
        for accumulator in vars(self).values():
            if isinstance(accumulator, Accumulator):
                accumulator.add(scene)  # type: ignore[attr-defined]
        if self.drift:
            self.drift.add(observe(scene.contest.policy, scene.ruling, scene.rows))


@one_blas_thread()
def evaluate_partition(plan: Plan, survey: Survey, partition: Part, part: Path | None = None) -> Tally:
    """Return the partition's tally, and write its decisions to `part`, whole or not at all."""
    tally = Tally(plan)

    def evaluate(contest: Contest, rows: Rows) -> pa.Table:
        predicted = has_prediction(plan.policy.prediction, rows.batch)
        scene = Scene(plan, survey, contest, rows.take(predicted))
        tally.accounts.rows["no_prediction"] += len(rows) - len(scene.rows)
        if len(scene.rows):
            tally.add(scene)
        cost = np.where(scene.rows.labelled, scene.ledger.costs(scene.audited), np.nan)
        columns = for_all_rows(decision_columns(contest.policy, scene.ruling) | {"cost": cost}, predicted)
        return as_table(identity_columns(plan.spec.columns.id, rows.batch) | columns)

    with part_writer(part, empty=lambda: evaluate(plan.contest, partition.no_rows())) as write:
        for rows in filter(len, partition.rows()):
            decisions = [evaluate(contest, own) for contest, own in plan.assign(rows)]
            write(decisions[0] if len(decisions) == 1 else pa.concat_tables(decisions).sort_by("row"))
    return tally

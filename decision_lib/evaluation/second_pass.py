"""The second pass over the test rows: every policy decides, and the evidence is added up."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import pyarrow as pa

from decision_lib.core.census import Overlaps
from decision_lib.core.threads import in_threads, one_blas_thread
from decision_lib.evaluation.accounts import Account, Accounts
from decision_lib.evaluation.batch import BatchEvaluation
from decision_lib.evaluation.blind_spots import BlindSpotEvidence, BlindSpots
from decision_lib.evaluation.calibration import ReliabilitySums
from decision_lib.evaluation.candidates import Shortlist
from decision_lib.evaluation.cells import ActionsByOutcomes
from decision_lib.evaluation.curve import ThresholdCurve
from decision_lib.evaluation.days import DayEvidence, Days
from decision_lib.evaluation.domain import DomainSides
from decision_lib.evaluation.drift import DriftSums
from decision_lib.evaluation.feedback import EvidencePoints, LoggedRows
from decision_lib.evaluation.first_pass import Overview
from decision_lib.evaluation.gates import GateEvidence, GateMetrics
from decision_lib.evaluation.groups import Groups
from decision_lib.evaluation.holdout import HoldoutEvidence, HoldoutSums
from decision_lib.evaluation.inversion import Inversion
from decision_lib.evaluation.judged_rows import JudgedRows, KeptRows
from decision_lib.evaluation.margins import NearestRows
from decision_lib.evaluation.outcomes import Unlabelled, UnlabelledRows
from decision_lib.evaluation.overlaps import OverlapCounts
from decision_lib.evaluation.parity import ParityPrices
from decision_lib.evaluation.policies import PolicySums
from decision_lib.evaluation.selective import CoverageSums
from decision_lib.evaluation.sensitivity import CostRatios, Fees
from decision_lib.evaluation.steps import Caps, Waterfall
from decision_lib.evaluation.suspicions import Suspected, Suspicions
from decision_lib.evaluation.trend import Periods
from decision_lib.evaluation.writing import part_writer
from decision_lib.fitting import Plan
from decision_lib.fitting.comparisons import FittedPolicies
from decision_lib.loading import RowPartition
from decision_lib.methods.forecasts.reading import has_prediction
from decision_lib.policy.output import as_table, decision_columns, for_all_rows, identity_columns
from decision_lib.record.calibration import CalibrationSummary
from decision_lib.record.decision import (
    BreakEven,
    Capacity,
    Cell,
    CurvePoint,
    FeeRow,
    RankedRow,
    Selective,
    Sensitivity,
    Step,
)
from decision_lib.record.domain import DomainSummary
from decision_lib.record.drift import Drift
from decision_lib.record.feedback import EvidencePoint, Feedback
from decision_lib.record.figures import Group, PolicyFigures
from decision_lib.record.model import Trend
from decision_lib.record.parity import Parity
from decision_lib.stats.accumulator import Accumulator
from decision_lib.tables.rows import Rows


@dataclass(frozen=True)
class Evidence:
    """All that the test rows show, as values."""

    account: Account
    policies: dict[str, PolicyFigures]
    waterfall: tuple[Step, ...]
    capacities: tuple[Capacity, ...]
    candidates: tuple[RankedRow, ...]
    nearest: tuple[float, ...]
    sensitivity: Sensitivity
    fees: tuple[tuple[FeeRow, ...], BreakEven | None]
    curve: tuple[CurvePoint, ...]
    cells: tuple[Cell, ...]
    calibration: CalibrationSummary
    inverted: bool
    selective: Selective | None
    groups: tuple[Group, ...]
    blind_spots: BlindSpotEvidence
    domain: DomainSummary | None
    unlabelled: Unlabelled
    corrections: Feedback | None
    points: tuple[EvidencePoint, ...]
    holdout: HoldoutEvidence
    suspected: Suspected
    trend: Trend | None
    gates: dict[str, list[GateEvidence]]
    parity: Parity | None
    days: DayEvidence
    drift: Drift | None
    overlaps: Overlaps | None
    judged: JudgedRows | None


class SecondPass(Accumulator[BatchEvaluation, Evidence]):
    def __init__(self, plan: Plan, overview: Overview) -> None:
        self.account = Accounts(plan, overview)
        self.policies = PolicySums(plan, overview)
        self.waterfall = Waterfall(plan, overview)
        self.capacities = Caps(plan, overview)
        self.candidates = Shortlist(plan, overview)
        self.nearest = NearestRows(plan, overview)
        self.sensitivity = CostRatios(plan, overview)
        self.fees = Fees(plan, overview)
        self.curve = ThresholdCurve(plan, overview)
        self.cells = ActionsByOutcomes(plan, overview)
        self.calibration = ReliabilitySums(plan, overview)
        self.inverted = Inversion(plan, overview)
        self.selective = CoverageSums(plan, overview)
        self.groups = Groups(plan, overview)
        self.blind_spots = BlindSpots(plan, overview)
        self.domain = DomainSides(plan, overview)
        self.unlabelled = UnlabelledRows(plan, overview)
        self.corrections = LoggedRows(plan, overview)
        self.points = EvidencePoints(plan, overview)
        self.holdout = HoldoutSums(plan, overview)
        self.suspected = Suspicions(plan, overview)
        self.trend = Periods(plan, overview)
        self.gates = GateMetrics(plan, overview)
        self.parity = ParityPrices(plan, overview)
        self.days = Days(plan, overview)
        self.drift = DriftSums(plan, overview)
        self.overlaps = OverlapCounts(plan, overview)
        self.judged = KeptRows(plan, overview)

    def add(self, batch: BatchEvaluation) -> None:
        for topic in vars(self).values():
            topic.add(batch)

    def result(self) -> Evidence:
        return Evidence(**{name: topic.result() for name, topic in vars(self).items()})


@one_blas_thread()
def evaluate_partition(plan: Plan, overview: Overview, partition: RowPartition, part: Path) -> SecondPass:
    """Return the partition's sums, and write its decisions to `part`, whole or not at all."""
    total = SecondPass(plan, overview)
    with part_writer(part, empty=lambda: _decide(total, plan, overview, plan.fitted, partition.no_rows())) as write:
        for sums, decisions in in_threads(partial(_evaluate_batch, plan, overview), filter(len, partition.rows())):
            total.merge(sums)
            write(decisions)
    return total


def _evaluate_batch(plan: Plan, overview: Overview, rows: Rows) -> tuple[SecondPass, pa.Table]:
    sums = SecondPass(plan, overview)
    decisions = [_decide(sums, plan, overview, fitted, own) for fitted, own in plan.assign(rows)]
    return sums, decisions[0] if len(decisions) == 1 else pa.concat_tables(decisions).sort_by("row")


def _decide(sums: SecondPass, plan: Plan, overview: Overview, fitted: FittedPolicies, rows: Rows) -> pa.Table:
    """Return the rows' decisions, and add what they show to the sums."""
    predicted = has_prediction(plan.policy.prediction, rows.batch)
    batch = BatchEvaluation(plan, overview, fitted, rows.take(predicted))
    if len(batch.rows):
        sums.add(batch)
    outcome, seen = batch.rows.outcome, batch.rows.labelled
    cost = np.where(seen, batch.ledger.priced(batch.steps.drawn, np.where(seen, outcome, 0)), np.nan)
    columns = for_all_rows(decision_columns(fitted.policy, batch.steps) | {"cost": cost}, predicted)
    return as_table(identity_columns(plan.spec.columns.id, rows.batch) | columns)

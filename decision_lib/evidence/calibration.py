"""Predicted against observed, before and after recalibration."""

from __future__ import annotations

from collections import defaultdict

import numpy as np

from decision_lib.evidence.scene import Scene
from decision_lib.evidence.survey import Survey
from decision_lib.fitting import Plan
from decision_lib.record.calibration import CalibrationSummary, Reliability, ReliabilityPoint
from decision_lib.record.figures import Estimate
from decision_lib.tally.accumulator import Accumulator, Totals
from decision_lib.tally.breakdown import Breakdown
from decision_lib.tally.measure import Measure


class Calibration(Accumulator):
    def __init__(self) -> None:
        self._points: dict[str, Breakdown] = defaultdict(Breakdown)
        self._rows = Totals()

    def add(self, scene: Scene) -> None:
        forecasts, labelled = {"raw": scene.at.raw, "calibrated": scene.at.forecast}, scene.ledger.labelled
        for name, scorer in scene.survey.scorers.items():
            for cells, predicted, happened in scorer.probes(forecasts[name], scene.rows.filled_outcome):
                measures = {"predicted": Measure.mean(predicted, labelled), "observed": Measure(happened, labelled)}
                self._points[name].add(cells, measures, scene.rows)
        if (calibration := scene.contest.policy.calibration).by:
            self._rows["pooled"] += int(np.count_nonzero(calibration.choice(scene.cells(calibration.by)) == 0))

    def result(self, plan: Plan, survey: Survey, cost: Estimate | None) -> CalibrationSummary:
        """`cost` is what the raw predictions' miscalibration costs."""
        calibration, raw = plan.policy.calibration, survey.scorers["raw"]
        after = "calibrated" if plan.recalibrates else "raw"
        choice = plan.recalibrated.choice if calibration is plan.recalibrated.calibration else None
        points = {name: self._reliability(name) for name in ("raw", after)}
        return CalibrationSummary(
            method=calibration.pooled.method,
            parameters=calibration.pooled.parameters,
            raw=raw.scores(),
            calibrated=survey.scorers[after].scores(),
            candidates=choice.candidates if choice else (),
            chosen_on_rows=choice and choice.chosen_on_rows,
            by=calibration.by[0].column if calibration.by else None,
            pooled_rows=self._rows["pooled"] if calibration.by else None,
            checked=plan.problem.checked,
            cost_of_miscalibration=cost if plan.recalibrates else None,
            reliability=Reliability(of=raw.reliability_of, raw=points["raw"], calibrated=points[after])
            if any(points.values())
            else None,
            histogram=raw.histogram(plan.problem.classes),
        )

    def _reliability(self, name: str) -> tuple[ReliabilityPoint, ...]:
        if name not in self._points:
            return ()
        points = (
            ReliabilityPoint(**cell)
            for cell in self._points[name].result().cells()
            if cell["observed"].value is not None
        )
        return tuple(sorted(points, key=lambda point: point.predicted))

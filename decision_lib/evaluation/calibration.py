"""Predicted against observed, before and after recalibration."""

import numpy as np

from decision_lib.core.confidence import TAIL
from decision_lib.evaluation.batch import BatchEvaluation, Topic
from decision_lib.evaluation.chances import chance_measures, plausible_rates
from decision_lib.record.calibration import CalibrationSummary, Reliability, ReliabilityPoint
from decision_lib.stats.accumulator import Each, Totals
from decision_lib.stats.breakdown import Breakdown
from decision_lib.stats.measure import Measured


class ReliabilitySums(Topic[CalibrationSummary]):
    def start(self) -> None:
        self._points, self._cost, self._rows = Each[str, Breakdown](), Breakdown(), Totals[str]()

    def add(self, batch: BatchEvaluation) -> None:
        forecasts, outcomes = {"raw": batch.inputs.raw, "calibrated": batch.inputs.forecast}, batch.outcomes
        for name, scores in self.overview.scores.items():
            for points, predicted, happened in scores.probes(forecasts[name]):
                measures = chance_measures(predicted, happened, outcomes)
                self._points.setdefault(name, Breakdown()).add(Measured(batch.rows, measures, points, batch.periods))
        if self.plan.recalibrates and "raw_bayes" in batch.policies:
            saving = batch.saving(batch.policies["bayes"], against=batch.policies["raw_bayes"])
            self._cost.add(batch.measured({"saving": saving}))
        if (calibration := batch.fitted.policy.calibration).by:
            self._rows.add(pooled=np.count_nonzero(calibration.choice(batch.rows.batch) == 0))

    def result(self) -> CalibrationSummary:
        plan, raw = self.plan, self.overview.scores["raw"]
        calibration = plan.policy.calibration
        choice = plan.recalibrated.choice if calibration is plan.recalibrated.calibration else None
        before, after = self._reliability("raw"), self._reliability("calibrated" if plan.recalibrates else "raw")
        reliability = Reliability(of=raw.reliability_of, raw=before, calibrated=after, raw_ties=raw.ties)
        return CalibrationSummary(
            method=calibration.pooled.method,
            parameters=calibration.pooled.parameters,
            raw=raw.values,
            calibrated=self.overview.calibrated.values,
            candidates=choice.candidates if choice else (),
            compared_by="pinball_loss" if raw.reliability_of == "quantile" else "log_loss",
            chosen_on_rows=choice and choice.chosen_on_rows,
            by=", ".join(group.column for group in calibration.by) or None,
            pooled_rows=int(self._rows["pooled"]) if calibration.by else None,
            cost_of_miscalibration=self._cost.result().estimate("saving") if self._cost else None,
            reliability=reliability if before or after else None,
            histogram=raw.histogram,
        )

    def _reliability(self, name: str) -> tuple[ReliabilityPoint, ...]:
        if name not in self._points:
            return ()
        table = self._points[name].result()
        bounds = plausible_rates(table, TAIL, self.plan.spec.columns)
        columns = table.means["predicted"].value, table.estimates("observed"), *bounds
        points = (
            ReliabilityPoint(predicted=predicted, observed=observed.replace(low=float(low), high=float(high)))
            for predicted, observed, low, high in zip(*columns, strict=True)
            if observed.value is not None
        )
        return tuple(sorted(points, key=lambda point: point.predicted))

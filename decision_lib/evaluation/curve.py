"""Cost against threshold, and the decision curve (Vickers and Elkin 2006)."""

import numpy as np
from scipy import special

from decision_lib.core.arrays import Floats, Ints
from decision_lib.evaluation.batch import BatchEvaluation, Topic
from decision_lib.evaluation.first_pass import Overview
from decision_lib.fitting import Plan
from decision_lib.record.decision import CurvePoint
from decision_lib.stats.accumulator import Totals

POINTS = 60


class ThresholdCurve(Topic[tuple[CurvePoint, ...]]):
    """The net benefit at a threshold t is (events acted on − non-events acted on · t / (1 − t)) / rows."""

    def start(self) -> None:
        self._sums = Totals[str]()

    def add(self, batch: BatchEvaluation) -> None:
        if not (two_way := batch.inputs.problem.two_way):
            return
        grid, passed = _thresholds(*self.settings), thresholds_passed(batch)
        known, event = batch.outcomes.weights, batch.outcomes.value(two_way.happened)
        passive, active = (batch.cost(batch.policies[name]).values for name in ("never", "always"))
        columns = (batch.rows.weights, known, known * event, known * (passive - active))
        self._sums.add(bins=[np.bincount(passed, column, len(grid) + 1) for column in columns], passive=passive @ known)

    def result(self) -> tuple[CurvePoint, ...]:
        if not self._sums or not self._sums["bins"][1].sum():
            return ()
        grid = _thresholds(*self.settings)
        weight, known, events, saved = np.cumsum(self._sums["bins"][:, ::-1], axis=1)[:, ::-1]
        odds = grid / (1 - grid) if self.overview.doubts else np.full(len(grid), np.nan)
        turned = self.plan.policy.prediction.lower_means_event and not self.overview.doubts
        columns = {
            "threshold": -grid if turned else grid,
            "cost": (self._sums["passive"] - saved[1:]) / known[0],
            "action_rate": weight[1:] / weight[0],
            "net_benefit": (events[1:] - odds * (known - events)[1:]) / known[0],
            "net_benefit_always": (events[0] - odds * (known - events)[0]) / known[0],
        }
        points = (CurvePoint(**dict(zip(columns, row, strict=True))) for row in zip(*columns.values(), strict=True))
        return tuple(sorted(points, key=lambda point: point.threshold))


def thresholds_passed(batch: BatchEvaluation) -> Ints:
    two_way, forecast = batch.inputs.problem.two_way, batch.inputs.forecast
    assert two_way
    ranking = two_way.chance(forecast) if forecast.is_distribution else forecast.ranking
    return np.searchsorted(_thresholds(batch.plan, batch.overview), ranking)


def _thresholds(plan: Plan, overview: Overview) -> Floats:
    if overview.doubts is None:
        return np.array(overview.scores["raw"].cuts)
    own = plan.problem.critical_chance
    centre = float(special.logit(own)) if own else 0.0
    grid = special.expit(np.linspace(min(centre - 3, -4), max(centre + 3, 3), POINTS))
    return np.unique(np.append(grid[grid < 1], own or 0.5))

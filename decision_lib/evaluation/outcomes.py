"""Which outcomes are known, and what the predictions say of the rest."""

import math
from dataclasses import dataclass, replace

import numpy as np
from scipy import special

from decision_lib.core.arrays import Array, Mask
from decision_lib.core.confidence import TAIL
from decision_lib.evaluation.batch import BatchEvaluation, Topic
from decision_lib.methods.problems import Problem
from decision_lib.policy.choices import Choices
from decision_lib.policy.output import action_labels
from decision_lib.record.decision import YieldForecast
from decision_lib.record.model import MissingOutcomes
from decision_lib.stats.accumulator import Each, Totals
from decision_lib.stats.breakdown import Breakdown
from decision_lib.stats.means import Means
from decision_lib.stats.measure import Measure, Measured
from decision_lib.tables.groups import GroupCodes

MATERIAL_RATIO = 0.9  # of the lowest labelled share to the highest
MATERIAL_SHIFT = 0.25  # of the mean prediction, in standard deviations
MATERIAL_BIAS = 0.01


@dataclass(frozen=True)
class Unlabelled:
    summary: MissingOutcomes
    by_action: bool  # they are missing more often after one action than another
    differ: bool  # they have clearly other predictions than the rows with an outcome
    forecast: YieldForecast | None


class UnlabelledRows(Topic[Unlabelled]):
    def start(self) -> None:
        self._known, self._restored, self._sums = Each[str, Breakdown](), Each[str, Breakdown](), Totals[str]()

    def add(self, batch: BatchEvaluation) -> None:
        (problem, raw, forecast, _), rows, audited = batch.inputs, batch.rows, batch.audited
        taken = batch.policies.keys() & {"audited", "current"}
        by_action = {name: _by_action(problem, batch.policies[name]) for name in taken}
        # Under `prevalence`, weights depend on being known.
        sampled = replace(rows, weight=None, portion=None) if self.plan.resampled else rows
        known = {"known": Measure(rows.settled)}
        for name, groups in {"overall": batch.groups(()), **by_action}.items():
            self._known.setdefault(name, Breakdown()).add(Measured(sampled, known, groups))
            if self.plan.resampled:
                restored = replace(rows, weight=np.where(rows.settled, rows.weights, 1), portion=None)
                self._restored.setdefault(name, Breakdown()).add(Measured(restored, known, groups))
        overdue = ~rows.settled if rows.too_young is None else ~rows.settled & ~rows.too_young
        self._compare("prediction", raw.point, rows.settled, ~rows.settled)
        if problem.two_way and not problem.two_way.counts_gains:
            self._compare(
                "risk", problem.two_way.chance(raw) if raw.is_distribution else raw.ranking, rows.settled, overdue
            )
        if not forecast.is_distribution:
            return
        expected = batch.ledger.expected_costs(audited, forecast)
        self._sums.add(expected=expected @ rows.weights, weight=rows.weights.sum())
        self._compare("cost", expected, rows.settled, overdue)
        if problem.two_way and not rows.settled.all():
            tried = ~rows.settled & audited.acted
            chance, gain = problem.two_way.chance(forecast)[tried], problem.two_way.gain(forecast)[tried]
            self._sums.add(tried=len(chance), found=chance.sum(), variance=chance @ (1 - chance), gain=gain.sum())

    def _compare(self, name: str, values: Array, known: Mask, unknown: Mask) -> None:
        sides = (np.asarray(values if own.all() else values[own], float) for own in (known, unknown))
        self._sums.merge({name: [[len(side), side.sum(), side @ side] for side in sides]})

    def result(self) -> Unlabelled:
        known = {name: breakdown.result() for name, breakdown in self._known.items()}
        # Under `prevalence`, rows without an outcome may be of the sample or of the population: try both.
        readings = filter(None, (known, {name: breakdown.result() for name, breakdown in self._restored.items()}))
        by_action = all(any(_differ(each.means["known"]) for each in own.values()) for own in readings)
        summary = MissingOutcomes(
            known=known["overall"].estimates("known")[0],
            known_by_action=dict(zip(known["audited"].keys, known["audited"].estimates("known"), strict=True)),
            selective=by_action or any(map(self._flatters, ("risk", "cost"))),
            estimated_cost=self._sums.ratio("expected", "weight"),
        )
        forecast = self._forecast() if "tried" in self._sums else None
        return Unlabelled(summary, by_action, self._gap("prediction") != 0, forecast)

    def _gap(self, name: str) -> float:
        """Return how much higher a mean is on the rows without an outcome; 0 unless that is clear, and not slight."""
        n, total, squares = self._sums.get(name, np.zeros((2, 3))).T
        if n.min() < 10:
            return 0.0
        gap, variance = np.diff(total / n)[0], np.maximum(squares / n - (total / n) ** 2, 0)
        clear = abs(gap) > 3 * np.sqrt(np.sum(variance / n))
        return float(gap) if clear and abs(gap) > MATERIAL_SHIFT * np.sqrt(variance.mean()) > 0 else 0.0

    def _flatters(self, name: str) -> bool:
        """Whether leaving out the rows without an outcome lowers a mean materially: against itself, or its spread."""
        if (gap := self._gap(name)) <= 0:
            return False
        (_, unknown), (n, total, squares) = self._sums[name][:, 0], self._sums[name].sum(axis=0)
        scale = min(abs(total / n), np.sqrt(max(squares / n - (total / n) ** 2, 0)))
        return bool(gap * unknown / n > MATERIAL_BIAS * scale)

    def _forecast(self) -> YieldForecast:
        """The chances are only as sure as the rows they were calibrated on allow. Rows count as independent."""
        tried, found, rows = int(self._sums["tried"]), float(self._sums["found"]), int(self._sums["prediction"][1, 0])
        calibrated_on = self.plan.policy.fitted_on.rows if self.plan.recalibrates else 0
        variance = self._sums["variance"] * (1 + (rows / calibrated_on if calibrated_on else 0))
        reach = special.ndtri(1 - TAIL) * math.sqrt(variance)
        return YieldForecast(
            rows=rows,
            tried=tried,
            expected_found=found,
            low=max(math.floor(found - reach), 0),
            high=min(math.ceil(found + reach), tried),
            expected_gain=float(self._sums["gain"]),
        )


def _by_action(problem: Problem, choices: Choices) -> GroupCodes:
    labels = action_labels(problem.actions, choices)
    codes = labels.codes if choices.covered is None else np.where(choices.covered, labels.codes, len(labels.levels))
    return GroupCodes(codes.astype(np.intp), (*labels.levels, "none logged"))


def _differ(known: Means) -> bool:
    """Whether one action's rows are labelled materially less often than another's, beyond chance."""
    known = known.take(known.sums.w > 0)
    if len(known.n) < 2:
        return False
    low, high = known.bounds(0.1 / len(known.n))
    clearly_less = (high[:, None] < low) & (known.value[:, None] < MATERIAL_RATIO * known.value)
    return bool(clearly_less.any())

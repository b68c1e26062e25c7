"""Undeclared feedback: events that fall short on just the rows that got one action.

A miscalibrated model is off smoothly. An action that hides or prevents events leaves a step where it begins, as in a
regression discontinuity. So the rate of events is fitted along the model's ranking by curves of rising flexibility,
each with and without a step, and the best of each kind are compared.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy import special

from decision_lib.core.arrays import Array, Floats, Ints, Mask
from decision_lib.methods.calibration.logistic import logistic_regression, softplus
from decision_lib.record.feedback import EvidencePoint
from decision_lib.stats.accumulator import Accumulator, Totals
from decision_lib.stats.clusters import stretch

BINS = 280  # tenths of a logit
BINS_IN_A_POINT = 5
FEWEST_IN_A_POINT = 30
PENALTY = 3.0  # in deviance, for each of a curve's parameters
FALL_PENALTY = 100.0  # for each logit by which a curve lies below its highest point so far, on average
SLIGHT_FALL = 0.3
LEAST_EVIDENCE = 9.0  # by which the best curve with a step must beat the best without
MATERIAL_ODDS = 0.8
KNOTS = (1, 2, 3, 5, 8)


def risk_bins(chance: Floats) -> Ints:
    return np.asarray((special.logit(chance) * 10 + BINS / 2).clip(0, BINS - 1).astype(np.intp))


class Acted(NamedTuple):
    """Rows with a known outcome."""

    risk: Ints  # a bin that rises with the model's prediction
    action: Ints
    event: Mask
    expected: Floats | None  # the chance of the event, by a forecast that has not seen these outcomes
    weight: Floats


class Shortfall(NamedTuple):
    action: int
    evidence: float
    seen: float  # the rate of events on that action's rows
    expected: float  # and the rate that the curve gives them without the step


class Shortfalls(Accumulator[Acted, list[Shortfall]]):
    def __init__(self, preventive: tuple[bool, ...]) -> None:
        self.settings = preventive  # for each action
        self._sums = Totals[str]()

    def add(self, rows: Acted) -> None:
        cell, size = rows.risk * len(self.settings) + rows.action, BINS * len(self.settings)
        both = np.bincount(2 * cell + rows.event, rows.weight, 2 * size).reshape(size, 2)
        self._sums.add(weight=both.sum(axis=1), events=both[:, 1], squares=np.bincount(rows.event, rows.weight**2, 2))
        if rows.expected is not None:
            self._sums.add(rows=np.bincount(cell, rows.weight > 0, size))
            self._sums.add(expected=np.bincount(cell, rows.weight * rows.expected, size))

    def result(self, design_effect: float = 1.0) -> list[Shortfall]:
        """Return the actions on whose rows events fall short, clearly and materially.

        People who know more than the model leave alone the rows that have fewer events, but hardly none at all. So an
        action that is not `preventive` is named only where events are absent.
        """
        sums = self._sums
        totals = np.array([sums["weight"].sum() - sums["events"].sum(), sums["events"].sum()])
        if totals.min() <= 0:
            return []
        cells = np.flatnonzero(sums["weight"])
        risk, action = np.divmod(cells, len(self.settings))
        weight, rarer = sums["weight"][cells], totals.argmin()
        curves = _Curves(
            rank=_normal_scores(risk, weight),
            rate=sums["events"][cells] / weight,
            rows=weight
            * totals[rarer]
            / sums["squares"][rarer]
            / design_effect,  # the rarer outcomes carry the evidence
            expected=sums["expected"][cells] / weight if "expected" in sums else None,
        )
        taken = np.unique(action).tolist()
        suspects = [each for each in taken if self.settings[each] or not curves.rate[action == each].any()]
        found = (curves.shortfall(each, action == each) for each in suspects) if len(taken) > 1 else ()
        least = LEAST_EVIDENCE + 2 * np.log(max(len(taken) - 1, 1))  # about Bonferroni's, on the scale of a deviance
        return [each for each in found if each and each.evidence > least]

    def points(self, action: int) -> tuple[EvidencePoint, ...]:
        """Return the rate of events by predicted chance, on the rows that got an action and on the others."""
        if "expected" not in self._sums:
            return ()
        risk, taken = np.divmod(np.arange(BINS * len(self.settings)), len(self.settings))
        code = 2 * (risk // BINS_IN_A_POINT) + (taken == action)
        rows, weight, events, expected = (
            np.bincount(code, self._sums[n]) for n in ("rows", "weight", "events", "expected")
        )
        return tuple(
            EvidencePoint(touched=k % 2 == 1, predicted=expected[k] / weight[k], recorded=events[k] / weight[k])
            for k in np.flatnonzero(rows >= FEWEST_IN_A_POINT).tolist()
        )


def _normal_scores(risk: Ints, weight: Floats) -> Floats:
    share = np.bincount(risk, weight) / weight.sum()
    return np.asarray(special.ndtri((np.cumsum(share) - share / 2).clip(1e-9, 1 - 1e-9))[risk])


class _Fit(NamedTuple):
    deviance: float
    parameters: int  # of the curve
    penalty: float
    logits: Floats
    step: float


class _Curves(NamedTuple):
    """Cells of rows, by their place in the ranking."""

    rank: Floats
    rate: Floats
    rows: Floats
    expected: Floats | None

    def shortfall(self, action: int, own: Mask) -> Shortfall | None:
        families = [features for features in self._families(own) if len(features) + 3 < len(own)]
        if not families:
            return None
        smooth, stepped = ([self._fit(features, step) for features in families] for step in (None, own))
        dispersion = self._dispersion(min(stepped, key=lambda fit: fit.deviance + fit.penalty))

        def score(fit: _Fit) -> float:
            return fit.deviance / dispersion + fit.penalty

        best = min(stepped, key=score)
        if best.step > np.log(MATERIAL_ODDS):
            return None
        rates = (self.rate, special.expit(best.logits - best.step))
        seen, expected = (float(np.average(rate[own], weights=self.rows[own])) for rate in rates)
        return Shortfall(action, min(map(score, smooth)) - score(best), seen, expected)

    def _families(self, own: Mask) -> Iterator[list[Floats]]:
        x = self.rank
        if self.expected is not None:
            yield [special.logit(self.expected.clip(1e-6, 1 - 1e-6))]
        yield from ([x**power for power in range(1, degree + 1)] for degree in (1, 2, 3))
        evidence = self.rows * (self.rate + np.average(self.rate, weights=self.rows))
        for count in KNOTS:
            knots = np.quantile(x, np.arange(1, count + 1) / (count + 1), weights=evidence, method="inverted_cdf")
            yield [x, *(np.maximum(x - knot, 0) for knot in np.unique(knots))]
        border = np.quantile(x, 1 - np.average(own, weights=self.rows), weights=self.rows, method="inverted_cdf")
        yield [x, np.maximum(x - border, 0)]  # a model that bends just where acting begins
        yield from ([np.minimum(x, knot)] for knot in np.unique(knots)[3::2])  # and one that levels off

    def _fit(self, features: list[Floats], own: Mask | None) -> _Fit:
        columns = features if own is None else [*features, own * 1.0]
        coefficients = logistic_regression(columns, self.rate, self.rows)
        logits = coefficients[:-1] @ np.stack(columns) + coefficients[-1]
        step = 0.0 if own is None else float(coefficients[-2])
        deviance = 2 * self.rows @ (softplus(logits) - self.rate * logits)
        falls = self._fall(logits if own is None else logits - step * own) if len(features) > 1 else 0.0
        return _Fit(float(deviance), len(features), PENALTY * len(features) + falls, logits, step)

    def _fall(self, curve: Floats) -> float:
        """Return the penalty for a curve on which the higher predictions have the fewer events.

        Miscalibration seldom does that, and a steep enough fall would pass for any step.
        """
        drop = np.maximum.accumulate(curve) - curve
        weight = self.rows * special.expit(np.maximum.accumulate(curve))
        return FALL_PENALTY * float((drop - SLIGHT_FALL).clip(0, 3) @ weight / weight.sum())

    def _dispersion(self, fit: _Fit) -> float:
        """Return how much more the cells scatter than independent rows would, erring high where they are few.

        A model with few distinct scores does that, when each of them is off in its own way.
        """
        fitted: Array = special.expit(fit.logits)
        variance = self.rows * fitted * (1 - fitted)
        used = variance >= 1
        freedom = np.count_nonzero(used) - fit.parameters - 2
        scatter = np.sum((self.rows * (self.rate - fitted))[used] ** 2 / variance[used]) / max(freedom, 1)
        if scatter <= 1:
            return 1.0
        return float(scatter * stretch(max(int(freedom), 1), 0.9975))

"""Leads on blind spots: slices in which the forecast seems off, each with the calibrator that would mend it."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import count

import numpy as np

from decision_lib.core.arrays import Floats, Mask
from decision_lib.core.cached import cached_property
from decision_lib.core.hashing import draw
from decision_lib.fitting.calibrators import calibration_sample, fit_named_group
from decision_lib.methods.calibration.choosing import FAMILIES, FEWEST_TO_TRUST
from decision_lib.methods.calibration.recalibration import Recalibration
from decision_lib.methods.forecasts.base import Forecast
from decision_lib.methods.forecasts.reading import read_forecast
from decision_lib.methods.problems import Problem
from decision_lib.methods.problems.capabilities import OfOutcome
from decision_lib.methods.slices.columns import LevelColumn, OrderedColumn, SearchedColumn
from decision_lib.methods.slices.reach import Reach
from decision_lib.methods.slices.scan import Scan, Slice, Surprises
from decision_lib.policy.outcomes import KnownOutcomes
from decision_lib.policy.reviewer import by_state
from decision_lib.policy.rules import RuleInputs
from decision_lib.record.blind_spots import Where
from decision_lib.spec import Spec
from decision_lib.spec.columns import Feature, GroupColumn, NamedGroup
from decision_lib.tables import Batch
from decision_lib.tables.groups import in_named_group
from decision_lib.tables.rows import Rows

MOST_ROWS = 100_000  # to search
MOST_LEADS = 5  # from one search
MOST_STATES, MOST_SIGNALS = 20, 3  # of many outcomes: the commonest are scanned, and those that show most are searched
MOST_OVERLAP = 0.25  # of a lead's rows, with those before it
LEAST_SCORE = 3.0  # which pure noise seldom reaches
_TYPICAL_ROWS, _MOST_COSTS = 500, 900


@dataclass(frozen=True)
class Lead:
    where: Where
    group: NamedGroup
    state: int | None  # whose chance was off; None is the one that the decision rests on
    thirds: Floats  # of that chance, within the slice
    calibration: Recalibration


@dataclass(frozen=True)
class Search:
    leads: tuple[Lead, ...]
    common: Recalibration  # what is left to a lead is what this cannot mend, fitted as it is on the same rows
    rows: int
    reach: Reach | None


def searched_features(spec: Spec) -> tuple[Feature, ...]:
    """Return the features, and the groups as if they were such."""
    groups = (group for grouping in spec.columns.groups for group in grouping if isinstance(group, GroupColumn))
    as_features = (Feature(column=group.column, categorical=not group.bins) for group in groups)
    by_name = {feature.column: feature for feature in (*as_features, *spec.columns.features)}
    return tuple(own for name, own in sorted(by_name.items()) if spec.blind_spots and name != spec.columns.outcome)


def signal(problem: Problem, forecast: Forecast, state: int | None) -> tuple[Floats, OfOutcome]:
    """Return a chance, and what it takes for that to come true."""
    if state is None or not (discrete := problem.discrete):
        return problem.promise(forecast)
    return discrete.chances(forecast)[state], lambda outcome: discrete.state(outcome) == state


def search(
    spec: Spec, problem: Problem, rows: Rows, fitted: Recalibration, *, refit: bool, earlier: Sequence[Lead] = ()
) -> Search:
    """Find leads one after the other, each among the rows that those before it leave.

    `fitted` is to be `refit` unless it was fitted on these rows. Else a fault of all rows would show in any slice.
    The first lead is tested however weak it is, since that costs a sound model nothing.
    """
    scanned = _Scanned(spec, problem, rows, fitted, refit)
    if scanned.sample.information < FEWEST_TO_TRUST:
        return Search((), fitted, 0, None)
    leads, free = list(earlier), np.ones(len(scanned.rows), bool)
    for lead in earlier:
        free &= ~in_named_group(lead.group, scanned.rows.batch)
    for turn in range(MOST_LEADS):
        score, state, where = scanned.best_slice(free)
        if not where or (turn and score < LEAST_SCORE):
            break
        group = NamedGroup.model_validate({"name": _name(spec, leads), "where": _as_typed(where)})
        inside = in_named_group(group, scanned.rows.batch)
        if (inside & ~free).sum() <= MOST_OVERLAP * inside.sum() and (new := scanned.lead(where, group, state)):
            leads.append(new)
        if score < LEAST_SCORE:  # the rest can only be weaker
            break
        free &= ~inside
    return Search(tuple(leads[len(earlier) :]), scanned.common, len(scanned.rows), scanned.reach())


def _name(spec: Spec, leads: Sequence[Lead]) -> str:
    groups = [*(group for grouping in spec.columns.groups for group in grouping), *(lead.group for lead in leads)]
    taken = {each.column for each in (*groups, *spec.columns.features)}
    return next(name for n in count(1) if (name := f"blind_spot_{n}") not in taken)


def _as_typed(where: Where) -> dict[str, object]:
    return {column: own if isinstance(own, tuple) else own.model_dump() for column, own in where.items()}


class _Scanned:
    """A sample of the rows is scanned, and calibrators are fitted on all."""

    def __init__(self, spec: Spec, problem: Problem, rows: Rows, fitted: Recalibration, refit: bool) -> None:
        self.spec, self.problem, self._fitted, self._refit = spec, problem, fitted, refit
        self.labelled, self.sample = calibration_sample(spec.prediction, problem.classes, rows)
        useful = rows.take(rows.settled & ~KnownOutcomes(rows).blind & (rows.weights > 0)).evenly()
        self.rows = useful.take(draw(useful.units, "searching") * len(useful) < MOST_ROWS)

    @cached_property
    def common(self) -> Recalibration:
        if not self._refit:
            return self._fitted
        method = type(self._fitted.pooled)
        pooled = self.sample.fit(method if method.can_shift else FAMILIES[type(self.sample.forecast)].plain)
        return Recalibration(pooled=pooled)

    def best_slice(self, free: Mask) -> tuple[float, int | None, Where]:
        fewest = max(FEWEST_TO_TRUST, self.spec.report.min_group_rows)
        scans = [(Scan(self._columns, own.among(free), fewest), state) for state, own in self._surprises.items()]
        scans.sort(key=lambda each: each[0].singles[:1], reverse=True)
        slices = [(best, scan, state) for scan, state in scans[:MOST_SIGNALS] if (best := scan.best())]
        if not slices:
            return -np.inf, None, {}
        best, scan, state = max(slices, key=lambda each: each[0])
        conditions = self._side_at_fault(best, scan, state).conditions
        where = {self._columns[n].name: self._columns[n].condition(bins) for n, bins, _ in conditions}
        return best.score - np.log(len(scans)), state, where

    def _side_at_fault(self, found: Slice, scan: Scan, state: int | None) -> Slice:
        """A calibrator for all rows spreads a wide fault over both sides. Before it, only one was off."""
        raw = self._inputs.raw
        before = self._fitted.apply(raw, self.rows.batch) if self._refit else raw
        if not (before.is_distribution and (other := scan.other_side(found))):
            return found
        own = self._surprises_under(before, state)
        return max(found, other, key=lambda side: abs(scan.total(side, own.value)) / scan.total(side, own.variance))

    def lead(self, where: Where, group: NamedGroup, state: int | None) -> Lead | None:
        """Fit what `calibration.by` would. Return nothing unless that changes a decision."""
        rows = np.flatnonzero(in_named_group(group, self.labelled.batch))
        if (own := fit_named_group(self.common.pooled, self.sample, rows)) is None:
            return None
        batch, raw = self.labelled.batch.take(rows), self.sample.forecast.take(rows)
        problem, before = self.problem.on(batch), self.common.apply(raw, batch)
        if not self.spec.decision.caps and np.array_equal(problem.bayes(before), problem.bayes(own.apply(raw))):
            return None
        thirds = np.quantile(signal(problem, before, state)[0], [1 / 3, 2 / 3])
        return Lead(where, group, state, thirds, Recalibration(pooled=own))

    def reach(self) -> Reach | None:
        problem, weights, states = self.problem, self.rows.weights, list(self._surprises)
        state = states[2] if states[1:] else states[0]  # of many outcomes, the second commonest
        if len(problem.actions) * len(problem.outcomes) > _MOST_COSTS:
            return None
        chance, surprises = signal(self._inputs.problem, self._inputs.forecast, state)[0], self._surprises[state]
        by_chance, middles = np.argsort(chance, kind="stable"), (np.arange(_TYPICAL_ROWS) + 0.5) / _TYPICAL_ROWS
        typical = by_chance[np.searchsorted(np.cumsum(weights[by_chance]), middles * weights.sum())]
        spread = np.maximum(chance * (1 - chance), 1e-4)
        information = (weights @ spread) ** 2 / surprises.variance.sum() / surprises.clustering
        worth = float(information / spread[typical].mean() / len(weights))
        chances, costs = np.array([chance[typical], 1 - chance[typical]]), None
        if discrete := (problem := problem.on(self.rows.batch.take(typical))).discrete:
            order = np.roll(np.arange(len(problem.outcomes)), 0 if state is None else -1 - state)
            actions = (np.full(_TYPICAL_ROWS, action) for action in range(len(problem.actions)))
            costs = np.array([by_state(problem, partial(problem.cost, own), _TYPICAL_ROWS)[order] for own in actions])
            chances = discrete.chances(self._inputs.forecast.take(typical))[order]
        return Reach(chances.clip(1e-9), costs, worth, len(weights), len(self._columns))

    @cached_property
    def _inputs(self) -> RuleInputs:
        batch = self.rows.batch
        raw = read_forecast(self.spec.prediction, self.problem.classes, batch)
        # What a policy knows of its groups is no blind spot, and what it no longer gets right in one is.
        calibration = self._fitted if self._fitted.groups else self.common
        return RuleInputs(self.problem.on(batch), raw, calibration.apply(raw, batch), batch)

    @cached_property
    def _surprises(self) -> dict[int | None, Surprises]:
        return {state: self._surprises_under(self._inputs.forecast, state) for state in _states(self._inputs)}

    def _surprises_under(self, forecast: Forecast, state: int | None) -> Surprises:
        rows, outcomes = self.rows, KnownOutcomes(self.rows, self._inputs)
        chance, happened = signal(self._inputs.problem, forecast, state)
        return Surprises.of(chance, outcomes.value(happened), rows.weights, outcomes.stretch, rows.subjects)

    @cached_property
    def _columns(self) -> list[SearchedColumn]:
        return list(_columns(self.spec, self.rows.batch))


def _states(inputs: RuleInputs) -> list[int | None]:
    problem = inputs.problem
    if problem.two_way or not problem.discrete:
        return [None]
    if len(problem.outcomes) == 2:
        return [1]
    commonest = np.argsort(-problem.discrete.chances(inputs.forecast).sum(axis=1), kind="stable")
    return [None, *commonest[:MOST_STATES].tolist()]


def _columns(spec: Spec, batch: Batch) -> Iterator[SearchedColumn]:
    numbers = batch.with_days(spec.columns.date_features).numbers
    for name, feature in ((feature.column, feature) for feature in searched_features(spec)):
        if feature.categorical:
            yield LevelColumn.of(name, batch.labels[name], spec.report.min_group_rows)
        else:
            yield (OrderedColumn.of_days if feature.date else OrderedColumn.of_numbers)(name, numbers[name])

"""Leads on blind spots: slices in which the forecast seems off, each with the calibrator that would mend it."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import count

import numpy as np

from decision_lib.core.arrays import Floats, Mask
from decision_lib.core.hashing import draw
from decision_lib.fitting.calibrators import calibration_sample, fit_groups
from decision_lib.methods.calibration.choosing import FAMILIES, FEWEST_TO_TRUST
from decision_lib.methods.calibration.recalibration import Recalibration
from decision_lib.methods.forecasts.base import Forecast
from decision_lib.methods.forecasts.reading import read_forecast
from decision_lib.methods.problems import Problem
from decision_lib.methods.problems.capabilities import OfOutcome
from decision_lib.methods.slices.columns import LevelColumn, OrderedColumn, SearchedColumn
from decision_lib.methods.slices.reach import Reach
from decision_lib.methods.slices.scan import Scan, Surprises
from decision_lib.policy.outcomes import KnownOutcomes
from decision_lib.policy.reviewer import by_state
from decision_lib.policy.rules import RuleInputs
from decision_lib.record.blind_spots import Where
from decision_lib.spec import Spec
from decision_lib.spec.columns import Feature, GroupColumn, NamedGroup
from decision_lib.tables import Batch
from decision_lib.tables.groups import grouping_named, in_named_group
from decision_lib.tables.rows import Rows

MOST_ROWS = 100_000  # to search
MOST_LEADS = 5  # from one search
MOST_STATES, MOST_SIGNALS = 20, 3  # of many outcomes: the commonest are scanned, and those that show most are searched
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
) -> Search | None:
    """Find leads one after the other, each among the rows that those before it leave.

    `fitted` is to be `refit` unless it was fitted on these rows. Else a fault of all rows would show in any slice.
    """
    if not searched_features(spec):
        return None
    searched = _Scanned(spec, problem, rows, fitted, refit)
    if searched.sample.information < FEWEST_TO_TRUST:
        return None
    leads, free = list(earlier), np.ones(len(searched.rows), bool)
    for lead in earlier:
        free &= ~in_named_group(lead.group, searched.rows.batch)
    for turn in range(MOST_LEADS):
        score, state, where = searched.best_slice(free)
        if not where or (
            turn and score < LEAST_SCORE
        ):  # The first is tested however weak: that costs a sound model nothing.
            break
        group = NamedGroup.model_validate({"name": _name(spec, leads), "where": _as_typed(where)})
        inside = in_named_group(group, searched.rows.batch)
        if (inside & free).sum() > inside.sum() / 2 and (new := searched.lead(where, group, state, leads)):
            leads.append(new)
        free &= ~inside
    return Search(tuple(leads[len(earlier) :]), searched.common, len(searched.rows), searched.reach())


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
        known = KnownOutcomes(rows)
        useful = rows.take(rows.settled & ~known.blind & (rows.weights > 0))
        self.rows = useful.take(draw(useful.units, "searching") * len(useful) < MOST_ROWS)

    @cached_property
    def common(self) -> Recalibration:
        if not self._refit:
            return self._fitted
        method = type(self._fitted.pooled)
        pooled = self.sample.fit(method if method.can_shift else FAMILIES[type(self.sample.forecast)].plain)
        by = grouping_named(self.spec.calibration.by, self.spec.columns)
        return Recalibration(pooled=pooled, by=by, groups=fit_groups(pooled, by, self.sample, self.labelled.batch))

    def best_slice(self, free: Mask) -> tuple[float, int | None, Where]:
        fewest = max(FEWEST_TO_TRUST, self.spec.report.min_group_rows)
        scans = [(Scan(self._columns, own.among(free), fewest), state) for state, own in self._surprises.items()]
        scans.sort(key=lambda each: each[0].singles[:1], reverse=True)
        slices = [(best, state) for scan, state in scans[:MOST_SIGNALS] if (best := scan.best())]
        if not slices:
            return -np.inf, None, {}
        best, state = max(slices, key=lambda each: each[0])
        where = {self._columns[n].name: self._columns[n].condition(bins) for n, bins, _ in best.conditions}
        return best.score - np.log(len(scans)), state, where

    def lead(self, where: Where, group: NamedGroup, state: int | None, earlier: Sequence[Lead]) -> Lead | None:
        """Fit what `calibration.by` would. Return nothing unless that changes a decision."""
        own = in_named_group(group, self.labelled.batch)
        for lead in earlier:
            own &= ~in_named_group(lead.group, self.labelled.batch)
        common, by, batch = self.common, (*self.common.by, group), self.labelled.batch.take(own)
        groups = fit_groups(common.pooled, by, self.sample, self.labelled.batch, among=own) if own.any() else {}
        if not groups:
            return None
        mended, problem = common.replace(by=by, groups=groups), self.problem.on(batch)
        before, after = (each.apply(self.sample.forecast.take(own), batch) for each in (common, mended))
        if not self.spec.decision.caps and np.array_equal(problem.bayes(before), problem.bayes(after)):
            return None
        return Lead(where, group, state, np.quantile(signal(problem, before, state)[0], [1 / 3, 2 / 3]), mended)

    def reach(self) -> Reach | None:
        problem, weights, state = self.problem, self.rows.weights, list(self._surprises)[:3][-1]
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
        return RuleInputs(self.problem.on(batch), raw, self.common.apply(raw, batch), batch)

    @cached_property
    def _surprises(self) -> dict[int | None, Surprises]:
        inputs, rows = self._inputs, self.rows
        outcomes = KnownOutcomes(rows, inputs)

        def of(state: int | None) -> Surprises:
            chance, happened = signal(inputs.problem, inputs.forecast, state)
            return Surprises.of(chance, outcomes.value(happened), rows.weights, outcomes.stretch, rows.subjects)

        return {state: of(state) for state in _states(inputs)}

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

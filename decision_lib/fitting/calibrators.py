"""The second stage: recalibrating the model and its challengers."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from decision_lib.core.arrays import Floats, Ints
from decision_lib.core.threads import in_threads
from decision_lib.fitting.splits import set_aside
from decision_lib.loading import Loaded
from decision_lib.methods.calibration.base import Method, Unchanged
from decision_lib.methods.calibration.choosing import (
    FAMILIES,
    FEWEST_TO_TRUST,
    Choice,
    Sample,
    choose_calibrator,
)
from decision_lib.methods.calibration.few_events import shifted_platt
from decision_lib.methods.calibration.logistic import Platt
from decision_lib.methods.calibration.recalibration import Recalibration, calibration_cells, key_within
from decision_lib.methods.forecasts.classes import BinaryForecast
from decision_lib.methods.forecasts.reading import read_forecast
from decision_lib.methods.problems import Problem, build_problem
from decision_lib.policy.outcomes import KnownOutcomes
from decision_lib.spec import Spec
from decision_lib.spec.columns import GroupBy, NamedGroup, Prediction
from decision_lib.tables import Batch
from decision_lib.tables.groups import GroupCodes, grouping_named, rows_by_code
from decision_lib.tables.rows import Rows


@dataclass(frozen=True)
class Recalibrated:
    calibration: Recalibration = field(default_factory=Recalibration)
    choice: Choice = field(default_factory=Choice)
    information: int | None = None  # the rows of the rarer outcomes that it had to learn from
    lacking: tuple[str, ...] = ()  # the classes that none of its rows had
    lacking_in_groups: tuple[str, ...] = ()  # those that a group with a calibrator of its own had none of


def recalibrate(loaded: Loaded) -> Recalibrated:
    return fit_calibration(loaded.spec, loaded.problem.classes, loaded.validation_rows)


def fit_calibration(spec: Spec, classes: tuple[str, ...], rows: Rows | None) -> Recalibrated:
    if rows is None:
        return Recalibrated()
    fitting, _ = set_aside(spec, rows)
    labelled, sample = calibration_sample(spec.prediction, classes, fitting)
    level = _deciding_level(build_problem(spec.decision, classes))
    choice = choose_calibrator(spec.calibration.method, replace(sample, level=level))
    by = grouping_named(spec.calibration.by, spec.columns)
    groups = fit_groups(choice.calibrator, by, sample, labelled.batch)
    lacking_in_groups = set[str]()
    if by:
        cells = calibration_cells(by, labelled.batch)
        own = (index for code, index in rows_by_code(cells.codes).items() if cells.keys[code] in groups)
        lacking_in_groups.update(*(_lacking(classes, sample.outcome[index]) for index in own))
    calibration = Recalibration(pooled=choice.calibrator, by=by, groups=groups)
    lacking = _lacking(classes, sample.outcome)
    return Recalibrated(calibration, choice, sample.information, lacking, tuple(sorted(lacking_in_groups - {*lacking})))


def _lacking(classes: tuple[str, ...], outcome: Floats) -> tuple[str, ...]:
    if not classes:
        return ()
    outcome = outcome.clip(max=len(classes) - 1)  # an event may stand for more
    seen = np.bincount(outcome.astype(np.intp), minlength=len(classes))
    return tuple(name for name, rows in zip(classes, seen, strict=True) if not rows)


def _deciding_level(problem: Problem) -> float | None:
    """A chance above c of exceeding a target is a quantile at 1 − c that exceeds it."""
    chance = problem.critical_chance
    if chance is None or not 0 < chance < 1:
        return None
    return 1 - chance if problem.two_way and problem.two_way.rising else chance


def calibration_sample(prediction: Prediction, classes: tuple[str, ...], rows: Rows) -> tuple[Rows, Sample]:
    outcomes = KnownOutcomes(rows)
    _, rows = outcomes.sample()
    rows = rows.take(rows.weights > 0)
    forecast = read_forecast(prediction, classes, rows.batch)
    return rows, Sample(forecast, rows.outcome, rows.weights, rows.units, partial=bool((outcomes.chance < 1).any()))


def fit_groups(pooled: Method, by: Sequence[GroupBy], sample: Sample, batch: Batch) -> dict[str, Method]:
    """Return the calibrators of `calibration.by`."""
    if not by:
        return {}
    cells, named = calibration_cells(by, batch), {key_within(group) for group in by if isinstance(group, NamedGroup)}
    rows, chosen = rows_by_code(cells.codes), type(pooled)
    method = FAMILIES[type(sample.forecast)].plain if chosen is Unchanged else chosen
    groups = fit_each_group(method, sample, cells, [code for code in rows if cells.keys[code] not in named])
    for code in rows:
        if cells.keys[code] in named and (own := fit_named_group(pooled, sample, rows[code])):
            groups[cells.keys[code]] = own
    return groups


def fit_named_group(pooled: Method, every: Sample, rows: Ints) -> Method | None:
    """Someone who names a group means it to have its own.

    So the method must be able to shift the forecast, and enough rows will do even if few of them had the event.
    """
    own, plain = every.take(rows), FAMILIES[type(every.forecast)].plain
    if len(rows) < FEWEST_TO_TRUST or not every.information:
        return None
    if own.information >= FEWEST_TO_TRUST:
        return own.fit(type(pooled) if pooled.can_shift else plain)
    if not isinstance(own.forecast, BinaryForecast):
        return own.fit(plain)  # it has priors of its own
    common = pooled if isinstance(pooled, Platt) else Platt.fit(every.forecast, every.outcome, every.weight)
    return shifted_platt(common, own.forecast, own.outcome, own.weight)


def fit_each_group(
    method: type[Method], sample: Sample, cells: GroupCodes, only: Iterable[int] | None = None
) -> dict[str, Method]:
    """Return a calibrator for each group that has the rows for one."""
    rows = rows_by_code(cells.codes)
    samples = {cells.keys[code]: sample.take(rows[code]) for code in (rows if only is None else only) if code in rows}
    keys = [key for key in sorted(samples) if samples[key].information >= FEWEST_TO_TRUST]
    return dict(zip(keys, in_threads(lambda key: samples[key].fit(method), keys), strict=True))

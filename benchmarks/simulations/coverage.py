"""How often the 95% intervals in an audit's record cover the truth, and how much wider they are than they need be."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from benchmarks.simulations.claim import Claim
from benchmarks.simulations.effort import Effort
from benchmarks.simulations.populations import (
    ACTIONS,
    COST,
    MISSES,
    SAVING,
    SHORTFALLS,
    Demand,
    DownSampled,
    Population,
    Sample,
)
from benchmarks.simulations.traits import Stakes
from benchmarks.simulations.truth import central_range, truth_of
from decision_lib.core.arrays import Floats
from decision_lib.record import Record
from decision_lib.record.figures import Estimate
from decision_lib.stats.ends import ENOUGH_ROWS

LEAST_COVERAGE = 0.94
MOST_WIDTH, ENOUGH_ERRORS = 1.5, 30  # the width has a target only with so many costly errors
HEADINGS = {COST: "Cost", SAVING: "Saving", MISSES: "Miss rate", SHORTFALLS: "Miss rate", ACTIONS: "Action rate"}
ROWS_AT_ONCE, MANY_ROWS = 500_000, 10_000
MORE_ALONE, MORE_AS_GROUPS = 2, 5  # times the runs, since 94% is hard to tell from 95%
RESAMPLES = 400

Estimates = dict[str, Estimate]


@dataclass(frozen=True)
class Coverage:
    population: Population
    group: int | None = None  # whose figures are read; by default those of all rows
    quick: bool = False

    @property
    def as_groups(self) -> bool:
        """Whether runs share an audit, which is fair only where a group gets the interval that it would alone."""
        population = self.population
        shared = isinstance(population, DownSampled) or any(isinstance(trait, Stakes) for trait in population.traits)
        return self.group is None and not shared and (population.rows >= ENOUGH_ROWS or isinstance(population, Demand))

    def claims(self, name: str, rng: np.random.Generator, effort: Effort) -> Iterator[Claim]:
        truth, runs = truth_of(self.population, effort.samples, self.group), list(self._runs(rng, effort.runs))
        most = MOST_WIDTH if truth.costly_errors >= ENOUGH_ERRORS else np.inf
        yield Claim.of_count("Runs", name, len(runs))
        yield Claim.of_count("Costly errors", name, truth.costly_errors)
        for metric, true in truth.values.items():
            # A sample without events has no miss rate.
            low, high = np.transpose([_ends(run[metric]) for run in runs if run[metric].n])
            covered = (low <= true) & (true <= high)
            yield Claim.of_share(f"{HEADINGS[metric]}, covered", name, covered, at_least=LEAST_COVERAGE)
            ratio = _width_ratio(rng, high - low, truth.estimates[metric])
            yield Claim(f"{HEADINGS[metric]}, width", name, *ratio, len(covered), at_most=most, unit="×")

    def _runs(self, rng: np.random.Generator, runs: int) -> Iterator[Estimates]:
        population = self.population
        if not self.as_groups:
            yield from (alone(population, population.draw(rng), self.group) for _ in range(MORE_ALONE * runs))
            return
        runs *= MORE_AS_GROUPS if population.rows <= MANY_ROWS else MORE_ALONE
        at_once = ROWS_AT_ONCE // population.rows
        for done in range(0, runs, at_once):
            yield from as_groups(population, [population.draw(rng) for _ in range(min(at_once, runs - done))])


def alone(population: Population, sample: Sample, group: int | None = None) -> Estimates:
    record = population.audited(sample.columns)
    if group is not None:
        return _of_group(record, sample, group)
    figures, saving = record.policies["audited"], record.policies["current"].difference
    assert saving is not None
    return {metric: saving if metric == SAVING else getattr(figures, metric) for metric in sample.terms}


def as_groups(population: Population, samples: Sequence[Sample]) -> list[Estimates]:
    columns = {name: np.concatenate([sample.columns[name] for sample in samples]) for name in samples[0].columns}
    record = population.audited(columns | {"group": np.repeat(np.arange(len(samples)), population.rows)})
    return [_of_group(record, sample, group) for group, sample in enumerate(samples)]


def _of_group(record: Record, sample: Sample, group: int) -> Estimates:
    [figures] = (each for each in record.groups if each.level == (str(group),))
    return {metric: getattr(figures, metric) for metric in sample.terms}


def _ends(estimate: Estimate) -> tuple[float, float]:
    return -np.inf if estimate.low is None else estimate.low, np.inf if estimate.high is None else estimate.high


def _width_ratio(rng: np.random.Generator, widths: Floats, estimates: Floats) -> tuple[float, float, float]:
    """Return the median width over the estimates' central range, and a bootstrap interval for that."""
    medians = np.median(rng.choice(widths, (RESAMPLES, len(widths))), axis=1)
    ranges = central_range(rng.choice(estimates, (RESAMPLES, len(estimates))))
    low, high = np.quantile(medians / ranges, [0.025, 0.975], method="nearest")
    return float(np.median(widths) / central_range(estimates)), float(low), float(high)

"""How often the 95% intervals in an audit's record cover the truth, and how much wider they are than they need be."""

from collections.abc import Iterator

import numpy as np

from benchmarks.simulations.claim import Claim
from benchmarks.simulations.effort import Effort
from benchmarks.simulations.populations import ACTIONS, COST, MISSES, SAVING, SHORTFALLS, Population
from benchmarks.simulations.settings import INTERVALS, Coverage
from benchmarks.simulations.truth import central_range, truth_of
from decision_lib.core.arrays import Floats
from decision_lib.record import Record
from decision_lib.record.figures import Estimate

LEAST_COVERAGE = 0.94
MOST_WIDTH, ENOUGH_ERRORS = 1.5, 30  # the width has a target only with so many costly errors
HEADINGS = {COST: "Cost", SAVING: "Saving", MISSES: "Miss rate", SHORTFALLS: "Miss rate", ACTIONS: "Action rate"}
ROWS_AT_ONCE = 500_000
MORE_AS_GROUPS = 5  # times the runs, since they come cheaply

Estimates = dict[str, Estimate | None]


def estimates_in(record: Record, group: int | None = None) -> Estimates:
    if group is None:
        figures, saving = record.policies["audited"], record.policies["current"].difference
        return {metric: saving if metric == SAVING else getattr(figures, metric) for metric in HEADINGS}
    [own] = (each for each in record.groups if each.level == (str(group),))
    return {metric: getattr(own, metric) for metric in HEADINGS}


def _as_groups(rng: np.random.Generator, population: Population, runs: int) -> Iterator[Estimates]:
    at_once = ROWS_AT_ONCE // population.rows
    for done in range(0, runs, at_once):
        samples = [population.draw(rng).columns for _ in range(min(at_once, runs - done))]
        columns = {name: np.concatenate([sample[name] for sample in samples]) for name in samples[0]}
        record = population.audited(columns | {"group": np.repeat(np.arange(len(samples)), population.rows)})
        yield from (estimates_in(record, group) for group in range(len(samples)))


def _runs(rng: np.random.Generator, setting: Coverage, runs: int) -> list[Estimates]:
    population = setting.population
    if setting.as_groups:
        return list(_as_groups(rng, population, MORE_AS_GROUPS * runs))
    return [estimates_in(population.audited(population.draw(rng).columns), setting.group) for _ in range(runs)]


def _ends(estimate: Estimate) -> tuple[float, float]:
    return -np.inf if estimate.low is None else estimate.low, np.inf if estimate.high is None else estimate.high


def _width_ratio(rng: np.random.Generator, widths: Floats, estimates: Floats) -> tuple[float, float, float]:
    """Return the median width over the estimates' central range, and a bootstrap interval for that."""
    medians = np.median(rng.choice(widths, (400, len(widths))), axis=1)
    ranges = central_range(rng.choice(estimates, (400, len(estimates))))
    low, high = np.quantile(medians / ranges, [0.025, 0.975], method="nearest")
    return float(np.median(widths) / central_range(estimates)), float(low), float(high)


def claims(effort: Effort) -> Iterator[Claim]:
    for name, setting, rng in effort.among(INTERVALS):
        truth, runs = truth_of(setting.population, effort.samples, setting.group), _runs(rng, setting, effort.runs)
        most = MOST_WIDTH if truth.costly_errors >= ENOUGH_ERRORS else np.inf
        yield Claim.of_count("Runs", name, len(runs))
        yield Claim.of_count("Costly errors", name, truth.costly_errors)
        for metric, true in truth.values.items():
            # A miss rate is undefined in a sample without events, which then claims nothing.
            stated = [estimate for run in runs if (estimate := run[metric]) and estimate.value is not None]
            low, high = np.transpose([_ends(estimate) for estimate in stated])
            covered = (low <= true) & (true <= high)
            yield Claim.of_share(f"{HEADINGS[metric]}, covered", name, covered, at_least=LEAST_COVERAGE)
            ratio = _width_ratio(rng, high - low, truth.estimates[metric])
            yield Claim(f"{HEADINGS[metric]}, width", name, *ratio, len(stated), at_most=most, unit="×")

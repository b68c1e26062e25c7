"""What is true of a population, and how its estimates scatter: from many samples, with no part of the product."""

from dataclasses import dataclass
from functools import cache

import numpy as np

from benchmarks.simulations.populations import Population
from decision_lib.core.arrays import Floats


def central_range(estimates: Floats) -> Floats:
    """Return the width of the central 95%, along the last axis."""
    low, high = np.quantile(estimates, [0.025, 0.975], axis=-1)
    return np.asarray(high - low)


@dataclass(frozen=True)
class Truth:
    values: dict[str, float]  # over all the samples as one, so off by 1/√samples of an estimate's standard error
    estimates: dict[str, Floats]  # of each sample in which the figure is defined
    costly_errors: float  # in the median sample

    def spread(self, metric: str) -> float:
        return float(central_range(self.estimates[metric]))


@cache
def truth_of(population: Population, samples: int, group: int | None = None) -> Truth:
    rng, sums, costly = np.random.default_rng(0), [], []
    for _ in range(samples):
        sample = population.draw(rng)
        sums.append([sample.sums(metric, group) for metric in sample.terms])
        costly.append(np.count_nonzero(sample.costly & sample.within(group)))
    by_metric = dict(zip(sample.terms, np.transpose(sums, (1, 2, 0)), strict=True))
    return Truth(
        {metric: float(total.sum() / weight.sum()) for metric, (total, weight) in by_metric.items()},
        {metric: total[weight > 0] / weight[weight > 0] for metric, (total, weight) in by_metric.items()},
        float(np.median(costly)),
    )

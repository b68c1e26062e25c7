"""One line of the validity table."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, TypeAlias

import numpy as np
from scipy import stats

from decision_lib.core.arrays import Floats, Mask

Unit: TypeAlias = Literal["%", "×", ""]


@dataclass(frozen=True)
class Claim:
    """`low` and `high` are the simulation's own 95% interval."""

    subject: str
    setting: str
    measured: float
    low: float
    high: float
    runs: int
    at_most: float = np.inf
    at_least: float = -np.inf
    unit: Unit = "%"

    @property
    def met(self) -> bool:
        return self.at_least <= self.measured <= self.at_most

    @property
    def holds(self) -> bool:
        """Whether the target is met within the error of the simulation."""
        return self.low <= self.at_most and self.high >= self.at_least

    @classmethod
    def of_count(cls, subject: str, setting: str, count: float) -> "Claim":
        """A fact about the setting, which has no target."""
        return cls(subject, setting, count, count, count, runs=0, unit="")

    @classmethod
    def of_share(cls, subject: str, setting: str, hits: Sequence[bool] | Mask, **target: float) -> "Claim":
        test = stats.binomtest(int(np.sum(hits)), len(hits))
        return cls(subject, setting, test.statistic, *test.proportion_ci(), len(hits), **target)

    @classmethod
    def of_rare_events(cls, subject: str, setting: str, events: int, runs: int, **target: float) -> "Claim":
        """Their number in a run, with a Poisson interval: to see none does not show that there are none."""
        low, high = np.nan_to_num(stats.gamma.ppf([0.025, 0.975], [events, events + 1])) / runs
        return cls(subject, setting, events / runs, float(low), float(high), runs, unit="", **target)

    @classmethod
    def of_mean(cls, subject: str, setting: str, values: Floats, unit: Unit = "%", **target: float) -> "Claim":
        """A table of values has a row of runs for each scenario. The scenarios are fixed, so they add no error."""
        table = np.atleast_2d(values)
        error = np.sqrt(table.var(axis=1, ddof=1).mean() / table.size)
        mean, margin = float(table.mean()), float(stats.t.ppf(0.975, table.size - len(table)) * error)
        return cls(subject, setting, mean, mean - margin, mean + margin, table.size, unit=unit, **target)

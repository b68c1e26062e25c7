"""One line of the validity table."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from decision_lib.arrays import Floats, Mask


@dataclass(frozen=True)
class Claim:
    subject: str
    setting: str
    measured: float
    standard_error: float
    runs: int
    at_most: float | None = None
    at_least: float | None = None

    @property
    def holds(self) -> bool:
        """Whether the figure meets its target within two standard errors of the simulation."""
        slack = 2 * self.standard_error
        under = self.at_most is None or self.measured - slack <= self.at_most
        over = self.at_least is None or self.measured + slack >= self.at_least
        return under and over

    @classmethod
    def of_share(cls, subject: str, setting: str, hits: Sequence[bool] | Mask, **target: float) -> "Claim":
        share = float(np.mean(hits))
        return cls(subject, setting, share, math.sqrt(share * (1 - share) / len(hits)), len(hits), **target)

    @classmethod
    def of_mean(cls, subject: str, setting: str, values: Floats, **target: float) -> "Claim":
        error = values.std(ddof=1) / math.sqrt(len(values))
        return cls(subject, setting, float(values.mean()), float(error), len(values), **target)

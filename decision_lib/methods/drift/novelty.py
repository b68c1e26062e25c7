"""The share of rows whose level is new, against the share that chance alone would bring."""

from typing import Self

import numpy as np

from decision_lib.core.arrays import Floats, Hashes
from decision_lib.core.cached import cached_property
from decision_lib.core.hashing import hash_text
from decision_lib.core.packed import Packed
from decision_lib.core.value import Value
from decision_lib.methods.drift.levels import level_weights
from decision_lib.stats.two_sample import Sizes, rate_test
from decision_lib.tables.batch import Labels


def _marks(labels: Labels) -> Floats:
    """Return a hash of each level, short enough for a float to hold."""
    return (np.array([hash_text(key) for key in labels.rounded().keys], np.uint64) >> np.uint64(11)).astype(float)


class Novelty(Value):
    seen: Packed
    """A hash of each level of the validation rows."""
    share: float
    """Of the rows whose level occurs in one unit only: by Good and Turing, the chance that a new row's is new."""
    worth: float
    """What a unit is worth as evidence on that share, against a trial of a binomial."""

    @classmethod
    def learn(cls, labels: Labels, weight: Floats | None, subject: Hashes | None) -> Self:
        """With f₁ and f₂ the shares in levels of one unit and of two, the error's variance is (f₁(1 − f₁) + f₂) / n.

        Examples
        --------
        >>> Novelty.learn(Labels(np.array([0, 0, 1, 2, -1]), ("a", "b", "c")), None, None).share
        0.4
        """
        weight = np.ones(len(labels.codes)) if weight is None else weight
        counted = (labels.codes >= 0) & (weight > 0)
        marks, of_code = np.unique(_marks(labels), return_inverse=True)
        level = of_code[labels.codes[counted]]
        units = np.bincount(level, minlength=len(marks))
        if subject is not None:
            _, unit = np.unique(subject[counted], return_inverse=True)
            units = np.bincount(np.unique(unit * len(marks) + level) % len(marks), minlength=len(marks))
        shares = np.bincount(level, weight[counted], len(marks)) / weight.sum()
        once, twice = (min(float(shares[units == count].sum()), 1.0) for count in (1, 2))
        binomial = once * (1 - once) + 1 / len(weight)
        return cls(seen=Packed.of(marks[units > 0], "<f8"), share=once, worth=binomial / (binomial + twice))

    @cached_property
    def marks(self) -> Floats:
        return self.seen.unpack()


class NewLevels:
    """The weight of later rows, and of those in levels that the reference lacks."""

    def __init__(self, reference: Novelty) -> None:
        self.reference = reference
        self._weights = np.zeros(2)

    def add(self, labels: Labels, weight: Floats | None) -> None:
        weights = level_weights(labels, weight)
        self._weights += weights.sum(), weights[:-1].sum(where=~np.isin(_marks(labels), self.reference.marks))

    def merge(self, other: Self) -> Self:
        self._weights += other._weights
        return self

    @property
    def share(self) -> float:
        return float(self._weights[1] / (self._weights[0] or 1))

    def p_value(self, sizes: Sizes) -> float:
        return rate_test(self.reference.share, self.share, sizes.part(self.reference.worth, 1))

"""What a gate limits, as sums of group means that should stay at or under zero."""

from dataclasses import dataclass

import numpy as np

from decision_lib.core.arrays import Floats, Ints, Mask
from decision_lib.core.cached import cached_property
from decision_lib.methods.running.days import Moments
from decision_lib.methods.running.weeks import Parts, Weeks
from decision_lib.spec.gates import Gate

MOST_COMPARED = 8  # at each end; the threshold still allows for every pair


def over(top: Floats, bottom: Floats) -> Floats:
    """Divide, with 0 where the divisor is not positive."""
    return np.divide(top, bottom, out=np.zeros(np.broadcast(top, bottom).shape), where=bottom > 0)


@dataclass(frozen=True)
class Addend:
    """A factor times one group's mean. Its arrays are by week and contrast."""

    weeks: Weeks
    factor: float
    groups: Ints  # by contrast

    @cached_property
    def sums(self) -> Moments:
        return Moments(*(column[:, self.groups] for column in self.weeks.sums))

    @cached_property
    def mean(self) -> Floats:
        return over(self.sums.s, self.sums.w)

    @cached_property
    def scale(self) -> Floats:
        """What turns a row's residual into its part of the contrast."""
        return over(np.array(self.factor), self.sums.w)

    @property
    def least(self) -> Floats:
        """The term, with every blind row at its most favourable."""
        s = self.sums
        hits, misses = (-s.fewer_hits, s.more_misses) if self.factor > 0 else (s.more_hits, -s.fewer_misses)
        return self.factor * over(s.s + hits, s.w + hits + misses)

    def worst_row(self, mean: Floats) -> Floats:
        """Return the most that one row, seen or not, could lower the contrast by."""
        value, size = self.weeks.extremes.pseudo_row(upper=self.factor < 0)
        weight = over(self.sums.www.cumsum(axis=0), self.sums.ww.cumsum(axis=0))
        return np.asarray(np.maximum(-self.scale * np.where(size == 1, weight, 1) * (value - mean * size), 0))

    def residuals(self, clusters: Parts) -> Floats:
        return self.scale * (clusters.s[..., self.groups] - self.mean * clusters.w[..., self.groups])

    def shares(self, clusters: Parts) -> Floats:
        return over(clusters.w[..., self.groups], self.sums.w)


@dataclass(frozen=True)
class Contrasts:
    """Each is the sum of its terms, less the limit."""

    terms: tuple[Addend, ...]
    limit: float
    family: int  # how many could have been tested

    @cached_property
    def defined(self) -> Mask:
        return np.asarray(np.all([term.sums.w > 0 for term in self.terms], axis=0))

    @cached_property
    def size(self) -> Floats:
        """The weight of rows for which a plain mean would be as precise."""
        return over(self.defined * 1.0, self.total([term.factor * term.scale for term in self.terms]))

    @cached_property
    def excess(self) -> Floats:
        return self.total([term.least for term in self.terms]) - self.limit * self.defined

    def at_the_limit(self) -> list[tuple[Addend, Floats]]:
        """Return each term with the mean that is nearest to its own, among those that put the contrast at zero."""
        gap = self.total([term.factor * term.mean for term in self.terms]) - self.limit
        return [(term, term.mean - term.scale * self.size * gap) for term in self.terms]

    def total(self, of_terms: list[Floats]) -> Floats:
        return np.asarray(np.sum(of_terms, axis=0) * self.defined)


def contrasts_of(gate: Gate, weeks: Weeks) -> Contrasts:
    """A gap is high − low − limit, a ratio is limit · high − low, and any other gate has one for each group."""
    count = len(weeks.groups)
    if not gate.compare:
        sign = 1 if gate.max is not None else -1
        return Contrasts((Addend(weeks, sign, np.arange(count)),), sign * gate.limit, count)
    factor, limit = (1.0, gate.limit) if gate.compare == "gap" else (gate.limit, 0.0)
    highest, lowest = _standing_out(weeks)
    comparable = gate.compare == "gap" or weeks.sums.s.sum(axis=0).min() >= 0  # a ratio needs values above zero
    high, low = np.array([(a, b) for a in highest for b in lowest if a != b and comparable], np.intp).reshape(-1, 2).T
    return Contrasts((Addend(weeks, factor, high), Addend(weeks, -1, low)), limit, max(count * (count - 1), 1))


def _standing_out(weeks: Weeks) -> tuple[Ints, Ints]:
    """Return the groups that lay furthest above the rest, and below, in some stretch that ends with the last week."""
    w, s = weeks.sums.w, weeks.sums.s
    residuals = s - w * over(s.sum(axis=1), w.sum(axis=1))[:, None]
    scores = over(residuals[::-1].cumsum(axis=0), np.sqrt(np.abs(w[::-1].cumsum(axis=0))))
    return np.argsort(-scores.max(axis=0))[:MOST_COMPARED], np.argsort(scores.min(axis=0))[:MOST_COMPARED]

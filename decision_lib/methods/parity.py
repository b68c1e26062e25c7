"""The cheapest choice of one threshold for each cell of the rows that keeps groups' rates close.

A limit on a gap is linear in the decisions, so a threshold for each group is the best that any rule can do
(Corbett-Davies et al. 2017). A linear programme would draw lots between two thresholds, so this is an integer one.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import combinations
from typing import NamedTuple

import numpy as np
from scipy import optimize, sparse

from decision_lib.core.arrays import Floats, Ints, Mask

STEPS = (1, 1, 0.02, 0)  # how far each round may move the range that rates are allowed
USELESS = 0.05  # of what the free rule saves over the best single action
# A limit on nodes gives the same answer on any machine, as one on time would not. Presolving only slows it down.
_SOLVER = {"mip_rel_gap": 0.005, "node_limit": 100, "presolve": False}
_ROUNDING = 1e-6


class RateLimit(NamedTuple):
    """A gap or a ratio between the rates of some groups of cells."""

    hits: Floats  # by cell and threshold, like `whole`
    whole: Floats
    members: Mask  # by group and cell
    limit: float
    is_ratio: bool

    @np.errstate(divide="ignore", invalid="ignore")
    def rates(self, choice: Ints) -> Floats:
        return np.asarray((self.members @ _chosen(self.hits, choice)) / (self.members @ _chosen(self.whole, choice)))

    @np.errstate(invalid="ignore")
    def spread(self, choice: Ints) -> float:
        rates = self.rates(choice)
        return float(rates.min() / rates.max() if self.is_ratio else np.ptp(rates))

    def highest(self, lowest: float) -> float:
        return lowest / self.limit if self.is_ratio else lowest + self.limit

    def lowest_near(self, choice: Ints) -> float:
        """Return the lower end of the range that is allowed around the middle of a choice's rates."""
        rates = np.nan_to_num(self.rates(choice))
        ends = float(rates.min() + rates.max())
        return ends / (1 + 1 / self.limit) if self.is_ratio else (ends - self.limit) / 2

    def excess(self, choice: Ints) -> float:
        """Above 0 where it is broken; NaN where a rate is undefined."""
        return (self.spread(choice) - self.limit) * (-1 if self.is_ratio else 1)


def _chosen(table: Floats, choice: Ints) -> Floats:
    return table[np.arange(len(choice)), choice]


@dataclass(frozen=True)
class ThresholdChoice:
    """Tables by cell and threshold. The thresholds rise, from acting on all to acting on none."""

    cost: Floats
    open: Mask
    common: int  # the threshold that is best without any limit
    limits: Sequence[RateLimit]
    use: Floats  # of a cap, which is 1 in all

    @property
    def free(self) -> Ints:
        return np.full(len(self.cost), self.common)

    def allows(self, choice: Ints) -> bool:
        excesses = [_chosen(self.use, choice).sum() - 1, *(limit.excess(choice) for limit in self.limits)]
        return all(excess <= _ROUNDING for excess in excesses)

    def cheapest(self) -> Ints | None:
        """Return a threshold for each cell. Where a rate's denominator moves with it, that takes a few rounds.

        Examples
        --------
        Two groups of ten events each, and thresholds that miss 0, 2, 5 or 10 of them, or twice as many:

        >>> missed, cost = np.array([[0, 2, 5, 10], [0, 4, 9, 10]]), np.array([[9, 5, 4, 9], [9, 4, 3, 9]])
        >>> gap = RateLimit(missed, np.full((2, 4), 10), np.eye(2, dtype=bool), limit=0.1, is_ratio=False)
        >>> ThresholdChoice(cost, cost > 0, 2, [gap], 0 * cost).cheapest().tolist()
        [2, 1]
        """
        choice: Ints | None = self.free
        if self.allows(self.free):
            return choice
        if len(self.limits) == 1 and not self.use.any() and self.limits[0].members.sum(axis=1).max() == 1:
            return self._best_in_any_range(self.limits[0])
        for step in STEPS:
            if choice is None or self.allows(choice):
                break
            choice = self._solved(choice, step)
        single = self.single()  # which need not be open to every cell, and so can be cheaper
        found = [choice, None if single is None else np.where(self.open.sum(axis=1) > 1, single, self.common)]
        allowed = [each for each in found if each is not None and self.allows(each)]
        return min(allowed, key=lambda each: _chosen(self.cost, each).sum(), default=None)

    def single(self) -> Ints | None:
        """Return the cheapest threshold that meets the limits when all cells have it."""
        each = (np.full(len(self.cost), place) for place in np.argsort(self.cost.sum(axis=0), kind="stable"))
        return next(filter(self.allows, each), None)

    def is_useful(self, choice: Ints | None) -> bool:
        """Acting on all, or on none, makes most rates equal, and makes no use of the model."""
        if choice is None:
            return False
        constants = [0, -1] if self.use[:, 0].sum() <= 1 else [-1]
        constant, free = self.cost.sum(axis=0)[constants].min(), _chosen(self.cost, self.free).sum()
        return self.allows(self.free) or constant - _chosen(self.cost, choice).sum() >= USELESS * (constant - free)

    def conflict(self) -> tuple[int, ...]:
        """Return one limit, or two, that no useful choice meets; or else all."""
        places = range(len(self.limits))
        for some in (some for size in (1, 2) if size < len(places) for some in combinations(places, size)):
            if not self.is_useful(replace(self, limits=[self.limits[place] for place in some]).cheapest()):
                return some
        return tuple(places)

    @np.errstate(divide="ignore", invalid="ignore")
    def _best_in_any_range(self, limit: RateLimit) -> Ints | None:
        """Under one limit on single cells, the range that rates are allowed is all that ties the cells together."""
        cells = limit.members.argmax(axis=1)
        rates, cost = limit.hits[cells] / limit.whole[cells], self.cost[cells]
        ends = np.unique(rates[self.open[cells] & (rates > 0 if limit.is_ratio else rates >= 0)])
        best, least = None, np.inf
        for lowest in ends.tolist():
            allowed = np.where((rates >= lowest) & (rates <= limit.highest(lowest) + 1e-12), cost, np.inf)
            if (total := allowed.min(axis=1).sum()) < least:
                best, least = self.free, total
                best[cells] = allowed.argmin(axis=1)
        return best

    def _solved(self, near: Ints, step: float) -> Ints | None:
        """The variables are a yes or no for each open threshold, and then how far each limit's range moves.

        A group's rate is at least r where hits − r · whole ≥ 0. That is linear if either r or the whole stays as it is
        `near`, and otherwise nearly so.
        """
        cell, threshold = np.nonzero(self.open)
        moves, none = np.eye(len(self.limits)), np.zeros(len(self.limits))

        def between(of_choices: Floats, of_moves: Floats, low: float, high: float) -> optimize.LinearConstraint:
            rows = np.hstack([of_choices, np.tile(of_moves, (len(of_choices), 1))])
            return optimize.LinearConstraint(sparse.csr_array(rows), low, high)

        each_cell = cell == np.arange(len(self.cost))[:, None]
        constraints = [between(each_cell, none, 1, 1), between(self.use[cell, threshold][None], none, 0, 1)]
        for limit, move in zip(self.limits, moves, strict=True):
            members = limit.members[:, cell] / (limit.members @ _chosen(limit.whole, near))[:, None].clip(1e-300)
            hits, whole = members * limit.hits[cell, threshold], members * limit.whole[cell, threshold]
            lowest, rise = limit.lowest_near(near), limit.highest(1) - limit.highest(0)
            constraints += [
                between(hits - lowest * whole, -move, 0, np.inf),
                between(hits - limit.highest(lowest) * whole, -move * rise, -np.inf, 0),
                between(hits if limit.is_ratio else whole, none, 1e-4, np.inf),  # or it would be undefined
            ]
        regret = (self.cost - self.cost.min(axis=1, keepdims=True))[cell, threshold]
        yes_or_no = np.append(np.ones(len(cell)), none)
        solution = optimize.milp(
            np.append(regret / (regret.max() or 1) * 1000, none),
            constraints=constraints,
            integrality=yes_or_no,
            bounds=optimize.Bounds(np.where(yes_or_no, 0, -step), np.where(yes_or_no, 1, step)),
            options=dict(_SOLVER),
        ).x
        return None if solution is None else threshold[solution[: len(cell)] > 0.5]

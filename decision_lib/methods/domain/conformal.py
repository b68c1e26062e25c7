"""Cuts that a new row from the same source exceeds at a known small rate, whatever the distribution."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from decision_lib.core.arrays import Floats, Ints, Mask

RATE = 0.005  # of in-domain rows, for the ranges and for the categories
TAIL_UNITS = 20
FEWEST_FOR_A_TAIL = 4


@dataclass(frozen=True)
class ConformalCut:
    value: float
    by_chance: Mask  # the rows that the cut would have flagged, had their unit been new


def conformal_cut(
    scores: Floats, unit: Ints, rate: float = RATE, *, least: float = 0, most: float = math.inf
) -> ConformalCut:
    """Return the score that a share `rate` of new rows exceeds, kept between `least` and `most`.

    A unit is a subject, or else a row. One unit's worth of the rate is set aside for the newcomer, which without
    subjects gives the usual rank ⌈(1 − rate)(n + 1)⌉. With too few units for that, the cut is the highest score.

    Examples
    --------
    >>> conformal_cut(np.arange(1.0, 1000), np.arange(999)).value
    995.0
    """
    unit_rows = len(scores) / np.count_nonzero(np.bincount(unit))
    allowed = max(math.floor(rate * (len(scores) + unit_rows) - unit_rows + 1e-9), 0)
    ranked = np.flatnonzero(scores > least)
    ranked = ranked[np.argsort(-scores[ranked])]

    def cut_of(rows: Ints) -> float:
        return min(float(scores[rows[allowed]]), most) if len(rows) > allowed else least

    return _each_left_out(scores, unit, ranked, cut_of, unit[ranked[: allowed + 1]])


def robust_cut(scores: Floats, unit: Ints, rate: float, *, least: float = 0) -> ConformalCut:
    """Return a cut for the same purpose that no one unit can set, however wild it is.

    Of n units' highest scores, a newcomer passes the second with chance 2 / (n + 1). Where that is within the rate, the
    conformal cut serves. Otherwise the tail is taken to be exponential, so that the gaps between ranks are independent
    (Rényi). With S = Σ (i + 1)(xᵢ − xᵢ₊₁) over k ranks from the second, a newcomer passes x₂ + cS with chance
    2 / (n + 1) / (1 + c)ᵏ, which settles c. For other tails, only the bound of 2 / (n + 1) is sure.

    Examples
    --------
    >>> scores = np.append(-np.log(np.arange(2, 100) / 100), 1e6)  # exponential, so 1% lie beyond 4.6
    >>> round(robust_cut(scores, np.arange(99), 0.01).value, 1)
    4.7
    """
    units = len(np.unique(unit))
    # A few giant subjects can fill the sample, and leave no tail.
    if (reach := math.log(2 / ((units + 1) * rate))) <= 0 or units < FEWEST_FOR_A_TAIL:
        return conformal_cut(scores, unit, rate, least=least)
    ranked = np.argsort(-scores)

    def highest_of_units(rows: Ints) -> Ints:
        return rows[np.sort(np.unique(unit[rows], return_index=True)[1])]

    def cut_of(rows: Ints) -> float:
        tail = scores[highest_of_units(rows)[1 : 2 + min(TAIL_UNITS, units // 2)]]
        spacings = -np.diff(tail) * np.arange(3, len(tail) + 2)
        return max(float(tail[0] + math.expm1(reach / len(spacings)) * spacings.sum()), least)

    return _each_left_out(scores, unit, ranked, cut_of, unit[highest_of_units(ranked)[:2]])


def _each_left_out(
    scores: Floats, unit: Ints, ranked: Ints, cut_of: Callable[[Ints], float], highest_units: Ints
) -> ConformalCut:
    """Only the highest units could be flagged by a cut that the others set."""
    by_chance = scores > cut_of(ranked)
    for left_out in np.unique(highest_units):
        own = unit[ranked] == left_out
        by_chance[ranked[own]] = scores[ranked[own]] > cut_of(ranked[~own])
    return ConformalCut(cut_of(ranked), by_chance)


def in_one_unit_only(rows: Mask, unit: Ints) -> Mask:
    """Return `rows` if they all belong to one unit, which would then have been the first of its kind; else none."""
    owners = unit[rows]
    return rows if (owners == owners[:1]).all() else np.zeros_like(rows)

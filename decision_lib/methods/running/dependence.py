"""How much more a contrast varies than independent rows would make it. Each week uses only the weeks up to itself."""

from typing import NamedTuple

import numpy as np
from scipy import special

from decision_lib.core.arrays import Floats
from decision_lib.methods.running.contrasts import Contrasts, over
from decision_lib.methods.running.weeks import Parts, Weeks
from decision_lib.stats.clusters import stretch

SHOWN_AT = 0.1  # clusters count where chance would scatter them so widely less often than this
FAR_TAIL = 0.01  # a false breach comes from that far out, so that is where z is stretched to t
WILD, WEEKS_KEPT = 3, 52


class Inflation(NamedTuple):
    """A variance over that of independent rows, and the degrees of freedom behind it."""

    factor: Floats
    freedom: Floats

    def beyond(self, known: Floats | float) -> Floats:
        """Return the factor, with room for its own error, where the data show it to exceed one that is known."""
        freedom = np.maximum(self.freedom, 0.5)
        shown = special.chdtrc(freedom, freedom * self.factor / known) < SHOWN_AT
        return np.where(shown, self.factor * stretch(freedom, FAR_TAIL), known)


def inflations(contrasts: Contrasts, weeks: Weeks, variance: Floats) -> tuple[Floats, Floats]:
    """Return that within a week, to which days and subjects each add their part; and that between the weeks."""
    days, subjects = (within_weeks(contrasts, clusters).beyond(1) for clusters in (weeks.weekdays, weeks.panels))
    return days + subjects - 1, between_weeks(contrasts, variance).beyond(days + subjects - 1)


def within_weeks(contrasts: Contrasts, clusters: Parts) -> Inflation:
    """Set the scatter of a week's days, or of its panels, against that of its rows."""
    terms, size = contrasts.terms, contrasts.size
    seen = (contrasts.total([term.residuals(clusters) for term in terms]) ** 2).sum(axis=0)
    expected = contrasts.total(
        [t.scale**2 * t.sums.squares(t.mean) * (1 - (t.shares(clusters) ** 2).sum(axis=0)) for t in terms]
    )
    freedom = np.maximum(_occupied(contrasts, clusters).sum(axis=0) - 1, 0)
    seen, expected = ((size * each * (freedom > 0)).cumsum(axis=0) for each in (seen, expected))
    return Inflation(over(seen, expected), freedom.cumsum(axis=0))


def between_weeks(contrasts: Contrasts, variance: Floats) -> Inflation:
    """Use the last year's steps from one week to the next (von Neumann 1941), of which a lasting change moves only one.

    That one would hide the very breach that it begins, and one wild week would hide all that follow. So a step counts
    for at most `WILD` times the usual one.
    """
    paired = contrasts.defined[1:] & contrasts.defined[:-1] & (variance[1:] > 0)
    steps = over(np.diff(contrasts.excess, axis=0) ** 2, variance[1:] + variance[:-1])
    steps = np.pad(np.where(paired, steps, np.inf), ((1, 0), (0, 0)), constant_values=np.inf)
    factor, count = np.zeros((2, *steps.shape))
    for week in range(len(steps)):
        year = np.sort(steps[max(week - WEEKS_KEPT, 0) : week + 1], axis=0)
        count[week] = np.isfinite(year).sum(axis=0)
        usual = np.take_along_axis(year, (count[week, None] // 2).astype(np.intp), axis=0) / special.chdtri(1, 0.5)
        tamed = np.minimum(year, WILD**2 * np.maximum(usual, 1))
        factor[week] = over(tamed.sum(axis=0, where=np.isfinite(year)), count[week])
    return Inflation(factor, count * 2 / 3)


def subject_variance(contrasts: Contrasts, panels: Parts) -> tuple[Floats, Floats]:
    """Return the variance that stays however many weeks are added, since subjects recur; and its degrees of freedom.

    It is the covariance of a panel's residuals in two different weeks, summed over the panels.
    """
    size = contrasts.size
    residuals = size * contrasts.total([term.residuals(panels) for term in contrasts.terms])
    products = (residuals.cumsum(axis=1) ** 2 - (residuals**2).cumsum(axis=1)).sum(axis=0)
    freedom = np.maximum((_occupied(contrasts, panels).cumsum(axis=1) > 0).sum(axis=0) - 1.0, 0)
    pairs = size.cumsum(axis=0) ** 2 - (size**2).cumsum(axis=0)
    return np.maximum(over(products * (freedom + 1), pairs * freedom), 0), freedom


def _occupied(contrasts: Contrasts, clusters: Parts) -> Floats:
    return 1.0 * (contrasts.total([np.abs(term.shares(clusters)) for term in contrasts.terms]) > 0)

"""A measure's mean over all the days counted, with its interval."""

import numpy as np

from decision_lib.core.arrays import Floats
from decision_lib.core.confidence import TAIL
from decision_lib.methods.running.days import Moments
from decision_lib.methods.running.weeks import Weeks
from decision_lib.record.figures import Estimate, Undefined
from decision_lib.stats.adding import Adder
from decision_lib.stats.bounds import PowerSums, gaffke
from decision_lib.stats.clusters import DesignEffect
from decision_lib.stats.means import MATERIAL_WIDTH


@np.errstate(divide="ignore", invalid="ignore")
def mean_to_date(weeks: Weeks) -> Estimate:
    """Return Gaffke's interval on the rows over their design effect, widened by all that blind rows may have been."""
    sums = Moments(*(column.sum() for column in weeks.sums))
    if sums.w <= 0:
        return Estimate(reason=Undefined.NO_OUTCOME)
    mean = sums.s / sums.w
    rows = PowerSums(sums.w, sums.ww, sums.www, sums.s, sums.ws, sums.ss, sums.wws, sums.wss, sums.sss)
    subjects = DesignEffect.of(*_in_one_cell(weeks.panels.w.sum(axis=1), weeks.panels.s.sum(axis=1)), rows)
    periods = (
        DesignEffect.of_periods(*_in_one_cell(*own), rows) for own in (weeks.weekdays, (weeks.sums.w, weeks.sums.s))
    )
    inflation = max(subjects.crossed(effect).inflation(TAIL).item() for effect in periods)
    thinned = rows.times(1 / inflation)
    low = min(gaffke(thinned, weeks.extremes.least_hits, TAIL), mean) - sums.fewer_hits / sums.w
    high = max(gaffke(thinned, weeks.extremes.most_hits, 1 - TAIL), mean) + sums.more_hits / sums.w
    unknown = (sums.fewer_hits + sums.more_hits) / sums.w > MATERIAL_WIDTH * (high - low)
    return Estimate(value=mean, low=low, high=high, n=round(float(sums.n)), approximate=True, bounds_only=bool(unknown))


def _in_one_cell(w: Floats, s: Floats) -> tuple[Adder, Floats, Floats]:
    held = w > 0
    return Adder(np.zeros(held.sum(), np.intp), 1), w[held], s[held]

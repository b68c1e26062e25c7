"""Whether chances came true as often as they said, in each cell of a breakdown."""

import numpy as np
from scipy import special

from decision_lib.core.arrays import Floats
from decision_lib.methods.problems.capabilities import OfOutcome, Rate
from decision_lib.policy.outcomes import KnownOutcomes
from decision_lib.spec.columns import Columns
from decision_lib.stats.group_means import GroupMeans, under
from decision_lib.stats.measure import Measure

LEAST_CHANCE = 1e-9  # a stated 0 or 1 has no odds


def chance_measures(chance: Floats, happened: OfOutcome, outcomes: KnownOutcomes) -> dict[str, Measure]:
    """A row's surprise is how far its outcome lay from its chance."""
    rows, among = outcomes.rows, outcomes.informative
    measures = {"predicted": Measure.mean(chance, among), "observed": outcomes.rate(Rate(happened), among)}
    if rows.weight is None or rows.chance is not None:  # a log's intervals allow for the rows not seen
        return measures
    hit, chance = outcomes.value(happened) * 1.0, chance.clip(LEAST_CHANCE, 1 - LEAST_CHANCE)
    for side, own, gap in (("hits", hit, 1 - chance), ("misses", 1 - hit, chance)):
        weight = own * rows.weight
        terms = {"share": own, "weight": weight, "surprise": own * gap, "scatter": weight * gap**2}
        measures |= under(side, {name: Measure.mean(term, among) for name, term in terms.items()})
    return measures


@np.errstate(divide="ignore", invalid="ignore")
def plausible_rates(table: GroupMeans, tail: float, columns: Columns) -> tuple[Floats, Floats]:
    """Return the bounds of the observed rate that `predicted` is to be held against.

    Where weights depend on the outcome, as under `prevalence`, the rate's own bounds will not do: a cell may lack the
    few heavy rows that belong in it, and those that it has move the mean prediction too. So with weights they are the
    predicted odds times the bounds of Σw(1 − p) over the hits against Σwp over the misses. For true chances that ratio
    is 1. It takes rows for independent, so with subjects or times the rate's own bounds are kept within.
    """
    observed = table.means["observed"]
    if "hits" not in table.headings:
        return observed.bounds(tail)
    low, high = observed.bounds(tail) if columns.subject or columns.time else (observed.value, observed.value)
    hits, misses = (
        {name: means.sums.wx for name, means in table.under(side).means.items()} for side in ("hits", "misses")
    )
    logit = special.logit(table.means["predicted"].value.clip(LEAST_CHANCE, 1 - LEAST_CHANCE))
    least, most = logit + np.log(_least_ratio(hits, misses, tail)), logit - np.log(_least_ratio(misses, hits, tail))
    return np.minimum(low, special.expit(least)), np.maximum(high, special.expit(most))


def _least_ratio(own: dict[str, Floats], other: dict[str, Floats], tail: float) -> Floats:
    """Return the lower bound of one side's surprise over the other's, which gets a pseudo-row.

    Each sum is taken for a gamma variable of the same mean and variance, so their ratio follows an F distribution. The
    pseudo-row is one of the cell's own with the other outcome, and weighs as much more as those do in all cells.
    """
    own_weight, other_weight = (side["weight"].sum() / side["share"].sum() for side in (own, other))
    weight = own["weight"] / own["share"] * np.nan_to_num(other_weight / own_weight, nan=1)
    pseudo = np.fmax(weight * (1 - own["surprise"] / own["share"]), other["scatter"] / other["surprise"])
    total, scatter = other["surprise"] + pseudo, other["scatter"] + pseudo**2
    quantile = special.fdtri(2 * own["surprise"] ** 2 / own["scatter"], 2 * total**2 / scatter, tail)
    return np.where(own["surprise"] > 0, own["surprise"] / total * quantile, 0)

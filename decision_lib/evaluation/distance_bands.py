"""Each side of the domain, divided by the distance to the nearest reference row."""

import math
from itertools import pairwise

import numpy as np

from decision_lib.core.arrays import Floats
from decision_lib.core.hashing import draw
from decision_lib.evaluation.batch import BatchEvaluation
from decision_lib.methods.domain.distances import Distances
from decision_lib.record.domain import DistanceBand
from decision_lib.stats.group_means import GroupMeans
from decision_lib.tables.groups import GroupCodes

FAR_OUTSIDE = (1.5, 3)  # multiples of the distance at which a row is flagged
MOST_MEASURED = 50_000  # a flag needs only one near reference; to measure every row would add an eighth to an audit


def share_measured(rows: int) -> float:
    """Return the share of the rows inside that is drawn for the bands. Those outside are all measured."""
    return MOST_MEASURED / max(rows, MOST_MEASURED)


def band_codes(batch: BatchEvaluation) -> GroupCodes | None:
    domain, flags = batch.fitted.policy.domain, batch.steps.flags
    if not (domain and domain.distances and flags):
        return None
    rows, keys = batch.rows, (*_spans(domain.distances), "not drawn")
    own = rows.units if rows.subjects is None else rows.places if rows.cases is None else rows.cases
    drawn = np.flatnonzero(flags.outside | (draw(own, "distance") < share_measured(batch.overview.rows)))
    passed = domain.distances.edges_passed(rows.batch.with_days(domain.dates).numbers, drawn, _edges(domain.distances))
    # The first band outside also takes the nearer rows that other rules flagged.
    outside = np.maximum(passed, len(domain.distances.usual_distances)) + 1
    codes = np.full(len(rows), len(keys) - 1)
    codes[drawn] = np.where(flags.outside[drawn], outside, passed)
    return GroupCodes(codes, keys)


def bands_in(table: GroupMeans, distances: Distances) -> tuple[DistanceBand, ...]:
    spans = _spans(distances)
    table = table.of([key for key in spans if key in table.keys])
    return tuple(
        DistanceBand(outside=key.startswith("outside"), low=spans[key][0], high=spans[key][1], rows=rows, **figures)
        for key, rows, figures in zip(table.keys, table.rows.tolist(), table.cells(), strict=True)
    )


def _edges(distances: Distances) -> Floats:
    return np.array([*distances.usual_distances, *(distances.neighbour_cut * far for far in FAR_OUTSIDE)])


def _spans(distances: Distances) -> dict[str, tuple[float, float]]:
    """Return each band's ends by its key, in multiples of the cut."""
    inside = (0, *(usual / distances.neighbour_cut for usual in distances.usual_distances), 1)
    return {
        f"{side} {place}": span
        for side, edges in {"inside": inside, "outside": (0, *FAR_OUTSIDE, math.inf)}.items()
        for place, span in enumerate(pairwise(edges))
    }

"""What can be had by adding and subtracting the figures of sets that overlap in any way.

A *combination* gives each set a coefficient, and the total one too, last. Its figure rests on the cells in which those
do not cancel. One that cancels everywhere is an equation. One that rests on few people gives them away.
"""

from collections.abc import Iterator

import numpy as np
import scipy

from decision_lib.core.arrays import Floats, Ints, Mask
from decision_lib.core.census import Census, Sparse

DRAWS = 16

_NOISE = 1e-7
_CELLS_AT_ONCE = 512


def equations_of(census: Census) -> Sparse:
    """Return the sums that the sets must keep, such as a region's with its sites, while the total stays as it is."""
    members = _with_total(census.members)
    combinations, pivots = _eliminated(members, np.flatnonzero(census.rows))
    return combinations[np.flatnonzero(pivots < 0)][:, :-1]


def small_combinations(census: Census, shown: Mask, minimum: int) -> Sparse:
    """Return combinations of the sets shown that rest on fewer than `minimum` people, if the search finds any.

    To find them all is to decode a linear code, so this is Prange's search (1962). Take the people in a random order,
    and eliminate on their cells. That leaves a combination for each pivot, which is 0 on every other pivot. Since few
    people seldom come early, a small combination usually holds just one pivot, and so is among them.
    """
    members, sizes = _with_total(census.members[np.flatnonzero(shown)]), census.people_by_cell
    among_all = scipy.sparse.eye_array(len(shown) + 1, format="csr")[np.flatnonzero(np.append(shown, True))]
    for order in _orders(census, sizes >= minimum):
        combinations, pivots = _eliminated(members, order)
        combinations = combinations[np.flatnonzero((pivots >= 0) & (sizes[pivots] < minimum))]
        small = np.flatnonzero(census.people(abs(combinations @ members) > _NOISE) < minimum)
        if len(small) or not combinations.shape[0]:  # where large cells settle every set, no other order can differ
            break
    return (combinations[small] @ among_all)[:, :-1]


def _with_total(members: Sparse) -> Sparse:
    return scipy.sparse.vstack([members, np.ones((1, members.shape[1]))], format="csr")


def _orders(census: Census, large: Mask) -> Iterator[Ints]:
    """Yield the cells that have rows, each as its first person comes up. No small combination holds a large one."""
    rng, cells = np.random.default_rng(0), np.flatnonzero(census.rows)
    for _ in range(DRAWS):
        if (subjects := census.subjects) is None:
            turn = rng.exponential(1 / census.rows[cells])
        else:
            turn = np.minimum.reduceat(rng.random(subjects.shape[1])[subjects.indices], subjects.indptr[cells])
        yield cells[np.lexsort((turn, ~large[cells]))]


def _eliminated(members: Sparse, order: Ints) -> tuple[Sparse, Ints]:
    """Return the combinations that Gauss–Jordan elimination on these cells leaves, and each one's pivot, or −1."""
    sets, by_cell = members.shape[0], members.T.tocsr()[order]
    # A last, random combination is eliminated along with them: where it is 0, all those without a pivot are.
    combinations = np.vstack([np.eye(sets), np.random.default_rng(0).normal(size=sets)])
    pivots, extent = np.full(sets, -1), np.diff(members.indptr)
    for start in range(0, len(order), _CELLS_AT_ONCE):
        block = by_cell[start : start + _CELLS_AT_ONCE]
        while len(live := np.flatnonzero(np.abs(block @ combinations[-1]) > _NOISE)):
            column = combinations[:, block.indices[block.indptr[live[0]] : block.indptr[live[0] + 1]]].sum(axis=1)
            free = np.flatnonzero((np.abs(column[:-1]) > _NOISE) & (pivots < 0))
            pivot = free[np.argmin(extent[free])]  # the narrowest set keeps the combinations short
            _clear(combinations, column, pivot)
            pivots[pivot] = order[start + live[0]]
    return scipy.sparse.csr_array(np.where(np.abs(combinations[:-1]) > _NOISE, combinations[:-1], 0)), pivots


def _clear(combinations: Floats, column: Floats, pivot: int) -> None:
    others = np.flatnonzero(np.abs(column) > _NOISE)
    others, used = others[others != pivot], np.flatnonzero(combinations[pivot])
    combinations[np.ix_(others, used)] -= np.outer(column[others] / column[pivot], combinations[pivot, used])

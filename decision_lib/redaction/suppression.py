"""Which groups to withhold so that no small one can be had by subtraction (complementary cell suppression).

The figures of groups add up: an intersection's to its margins', sites' to their region's, and every grouping's to the
total. These sums are linear equations. A secret is safe when the withheld groups could be changed so that it moves and
every equation still holds, for then the published figures fit more than one value of it.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from itertools import combinations, compress
from typing import TypeAlias

import numpy as np
import scipy  # Its subpackages load on first use, which most reports never reach.

from decision_lib.core.arrays import Floats, Ints, Mask
from decision_lib.core.census import Census, Key, Sparse
from decision_lib.redaction.combinations import equations_of, small_combinations

MOST_SETS = 3000  # elimination holds the square of their number

_Line: TypeAlias = list[int]
"""The groups of one grouping that make up one margin, or the total."""
_Equation: TypeAlias = tuple[_Line, _Line]
"""Two lines with the same sum. An empty one stands for the total, which is published."""
Nest: TypeAlias = tuple[Key, Sequence[Key]]
"""A group, and those of another grouping that make it up."""

_NOISE = 1e-7


def sets_to_withhold(census: Census, minimum: int, already: Collection[Key] = ()) -> set[Key]:
    """Return the sets of fewer than `minimum` people, those `already` withheld, and enough others to cover for them.

    The secrets are the small sets, and whatever small combination is then found among those that are still shown.
    """
    sizes = census.people(census.members)
    if not 0 < len(sizes) <= MOST_SETS:
        return groups_to_withhold(dict(zip(census.keys, sizes.tolist(), strict=True)), minimum, already)
    small = (sizes > 0) & (sizes < minimum)
    needed = small | np.array([key in already for key in census.keys], bool)
    hidden, secrets = needed.copy(), scipy.sparse.eye_array(len(sizes), format="csr")[np.flatnonzero(small)]
    equations = equations_of(census)
    for _ in census.keys:  # a bound that only rounding could reach
        _cover(equations, secrets, sizes, hidden)
        _release(equations, secrets, sizes, hidden, needed)
        found = small_combinations(census, ~hidden, minimum)
        if not found.nnz:
            break
        secrets = scipy.sparse.vstack([secrets, found], format="csr")
    return set(compress(census.keys, hidden))


def groups_to_withhold(
    rows: Mapping[Key, int], minimum: int, already: Collection[Key] = (), nests: Iterable[Nest] = ()
) -> set[Key]:
    """Like `sets_to_withhold`, without a census: the equations are those that the groups' names imply, and `nests`.

    Examples
    --------
    >>> rows = {frozenset({("site", site)}): n for site, n in {"a": 4, "b": 30, "c": 500}.items()}
    >>> sorted(site for key in groups_to_withhold(rows, minimum=10) for _, site in key)
    ['a', 'b']
    """
    keys = sorted(filter(rows.get, rows), key=lambda key: (rows[key], sorted(map(repr, key))))
    sizes, place = np.array([rows[key] for key in keys]), {key: index for index, key in enumerate(keys)}
    hidden = (sizes < minimum) | np.array([key in already for key in keys], dtype=bool)
    nested = [
        (sorted(place[key] for key in parts if key in place), [place[whole]])
        for whole, parts in nests
        if whole in place
    ]
    equations = [*_equations(keys), *nested]
    if secrets := _secrets(equations, sizes, minimum):
        _pair_up(equations, secrets, hidden)
        if len(equations) > 1:  # A single equation cannot be combined with another.
            _cover(_matrix(equations, len(keys)), _matrix([(line, []) for line in secrets], len(keys)), sizes, hidden)
    return {*compress(keys, hidden), *(key for key in already if key in rows)}


def _equations(keys: list[Key]) -> Iterator[_Equation]:
    groupings: dict[frozenset[str], _Line] = defaultdict(list)
    for index, key in enumerate(keys):
        groupings[frozenset(column for column, _ in key)].append(index)
    yield from ((line, []) for line in groupings.values())
    for first, second in combinations(groupings, 2):
        margins: dict[Key, _Equation] = defaultdict(lambda: ([], []))
        for side, columns in enumerate((first, second) if (shared := first & second) else ()):
            for index in groupings[columns]:
                margins[frozenset(pair for pair in keys[index] if pair[0] in shared)][side].append(index)
        yield from margins.values()


def _secrets(equations: list[_Equation], sizes: Ints, minimum: int) -> list[_Line]:
    """Each small group is a secret, and so are a line's small groups together where they are still too few."""
    small = (sizes > 0) & (sizes < minimum)
    lines = ([index for index in line if small[index]] for equation in equations for line in equation)
    together = [line for line in lines if len(line) > 1 and sizes[line].sum() < minimum]
    return [[int(index)] for index in np.flatnonzero(small)] + together


def _pair_up(equations: list[_Equation], secrets: list[_Line], hidden: Mask) -> None:
    """Where a secret is all that an equation withholds, add its smallest neighbour. This settles most at once."""
    known = set(map(tuple, secrets))
    for left, right in sorted(equations, key=lambda equation: len(equation[0]) + len(equation[1])):
        for line, other in ((left, right), (right, left)):
            if tuple(index for index in line if hidden[index]) in known and not hidden[other].any():
                hidden[[index for index in line + other if not hidden[index]][:1]] = True


def _matrix(equations: list[_Equation], groups: int) -> Sparse:
    entries = [
        (number, index, sign)
        for number, equation in enumerate(equations)
        for line, sign in zip(equation, (1.0, -1.0), strict=True)
        for index in line
    ]
    numbers, indices, signs = zip(*entries, strict=True)
    return scipy.sparse.csr_array((signs, (numbers, indices)), shape=(len(equations), groups))


def _cover(equations: Sparse, secrets: Sparse, sizes: Ints, hidden: Mask) -> None:
    """Withhold more groups, until no secret is exposed.

    Let A x = b be the equations, over the groups' figures x. A secret s · x is covered if some change d of the withheld
    groups alone has A d = 0 and s · d ≠ 0. For each that is not, a linear program finds the cheapest such change over
    all groups, where a large group is dearer, and the groups that it moves are withheld. The set may not be the least.
    """
    while len(exposed := _exposed(equations, secrets, hidden)):
        hidden |= _cheapest_change(equations, secrets[exposed[:1]], np.where(hidden, 1e-3, 1 + np.log1p(sizes)))
        secrets = secrets[exposed[1:]]


def _release(equations: Sparse, secrets: Sparse, sizes: Ints, hidden: Mask, needed: Mask) -> None:
    """Show again, largest first, the groups whose cover later ones have made needless."""
    for index in sorted(np.flatnonzero(hidden & ~needed), key=lambda index: -sizes[index]):
        hidden[index] = False
        hidden[index] = len(_exposed(equations, secrets, hidden)) > 0


def _exposed(equations: Sparse, secrets: Sparse, hidden: Mask) -> Ints:
    """Return the secrets that a random change of the withheld groups, keeping every equation, leaves as they are."""
    change = np.zeros(len(hidden))
    change[hidden] = start = np.random.default_rng(0).normal(size=np.count_nonzero(hidden))
    if (unknown := equations[:, np.flatnonzero(hidden)]).nnz:
        steps = 20 * len(start) + 100
        change[hidden] -= scipy.sparse.linalg.lsqr(unknown, unknown @ start, atol=1e-14, btol=1e-14, iter_lim=steps)[0]
    if np.abs(equations @ change).max(initial=0) > _NOISE / 100:
        return np.arange(secrets.shape[0])
    return np.flatnonzero(np.abs(secrets @ change) < 100 * _NOISE)


def _cheapest_change(equations: Sparse, secret: Sparse, prices: Floats) -> Mask:
    """Return the groups that must move for the secret to move; none where the secret is the total itself."""
    groups, moves = len(prices), scipy.sparse.vstack([equations, secret])
    target = np.append(np.zeros(equations.shape[0]), 1.0)
    best = scipy.optimize.linprog(np.tile(prices, 2), A_eq=scipy.sparse.hstack([moves, -moves]), b_eq=target)
    return np.asarray(np.abs(best.x[:groups] - best.x[groups:]) > _NOISE if best.success else np.zeros(groups, bool))

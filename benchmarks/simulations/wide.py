"""The domain and the drift tests of a table with the most features allowed, of which a policy keeps less."""

from collections.abc import Iterator

import numpy as np

from benchmarks.simulations.claim import Claim
from benchmarks.simulations.domain import Source, as_batch, learn, normal
from decision_lib.core.arrays import Floats
from decision_lib.core.wide import thinned
from decision_lib.methods.drift.numbers import KNOTS, KnotCounts, Quantiles
from decision_lib.spec.limits import MAX_FEATURES
from decision_lib.stats.two_sample import Sizes

ROWS, NEW_ROWS, FACTORS = 3_000, 1_000, 20
LEVEL = 0.05


def embedding(features: int) -> Source:
    """A few factors explain nine tenths of each feature's variance."""
    loadings = np.random.default_rng(0).normal(size=(FACTORS, features)) / np.sqrt(FACTORS)
    return lambda rng, rows: rng.normal(size=(rows, FACTORS)) @ loadings + rng.normal(size=(rows, features)) / 3


def _skewed_with_gaps(rng: np.random.Generator, rows: int, features: int) -> Floats:
    values = np.exp(normal(features, 0.3)(rng, rows))
    return np.where(rng.random(values.shape) < 0.002, np.nan, values)


def _swapped(values: Floats, features: slice) -> Floats:
    """Each value stays ordinary, but some are another row's."""
    values = values.copy()
    values[:, features] = np.roll(values[:, features], 1, axis=0)
    return values


def _domain(rng: np.random.Generator, features: int, runs: int) -> Iterator[Claim]:
    sources: dict[str, Source] = {
        "independent and normal": normal(features),
        "skewed, correlated and partly missing": lambda rng, rows: _skewed_with_gaps(rng, rows, features),
        f"an embedding of {FACTORS} factors": embedding(features),
    }
    for setting, source in sources.items():
        domains = [learn(rng, source(rng, ROWS)) for _ in range(runs)]
        flagged = np.array([own.flags(as_batch(source(rng, NEW_ROWS))).outside.mean() for own in domains])
        yield Claim.of_mean("In-domain rows flagged", setting, flagged, at_most=0.02)
        yield Claim.of_mean("Stated chance rate", setting, np.array([own.chance_rate for own in domains]))
    for setting, swapped, target in (
        ("every 20th feature of the embedding is another row's", slice(None, None, 20), {"at_least": 0.9}),
        ("every 100th is", slice(None, None, 100), {}),
        ("its first half is", slice(features // 2), {}),
    ):
        found = [own.flags(as_batch(_swapped(source(rng, NEW_ROWS), swapped))).outside.mean() for own in domains]
        yield Claim.of_mean("Rows outside the domain flagged", setting, np.array(found), **target)


def _p_value(rng: np.random.Generator, rows: int, shift: float) -> float:
    counts = KnotCounts(Quantiles.learn(rng.normal(size=rows), None, thinned(KNOTS, MAX_FEATURES)))
    counts.add(rng.normal(size=rows) + shift, None)
    moved = counts.shift(Sizes(rows, rows))
    assert moved
    return moved.p_value


def _drift(rng: np.random.Generator, runs: int) -> Iterator[Claim]:
    for rows in (1_000, 3_000, 100_000):
        steady, moved = (np.array([_p_value(rng, rows, shift) for _ in range(runs)]) for shift in (0, 0.3))
        yield Claim.of_share("A steady feature has p < 0.05", f"{rows:,} rows a side", steady < LEVEL, at_most=LEVEL)
        yield Claim.of_share(
            "One moved by 0.3 sd has p < 0.05 / 2,000", f"{rows:,} rows a side", moved < LEVEL / MAX_FEATURES
        )


def claims(quick: bool) -> Iterator[Claim]:
    rng = np.random.default_rng(4)
    if not quick:
        yield from _domain(rng, MAX_FEATURES, 4)
    yield from _drift(rng, 50 if quick else 1_000)

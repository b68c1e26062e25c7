"""The ways in which simulated rows depart from being independent and alike. A population may have several."""

from dataclasses import dataclass, field
from typing import Protocol

import numpy as np

from decision_lib.core.arrays import Array, Floats

FIRST_DAY = np.datetime64("2025-01-06", "s")
NO_RISK = -30.0  # in logits: neither an event nor an action


@dataclass
class Draft:
    """Rows that have no prediction or outcome yet. Shifts are in logits, or for an amount in standard deviations."""

    rows: int
    foreseen: Floats  # moves the prediction, and the outcome with it
    unforeseen: Floats  # moves the outcome alone
    columns: dict[str, Array] = field(default_factory=dict)


class Trait(Protocol):
    def shape(self, rng: np.random.Generator, draft: Draft) -> None: ...


@dataclass(frozen=True)
class Weights:
    """Each row falls into a stratum, which has a weight."""

    values: tuple[float, ...]
    shares: tuple[float, ...] | None = None  # by default equal
    events_only_at: float | None = None  # the weight of the one stratum that has events

    def shape(self, rng: np.random.Generator, draft: Draft) -> None:
        draft.columns["weight"] = weight = rng.choice(self.values, draft.rows, p=self.shares)
        if self.events_only_at is not None:
            draft.unforeseen += NO_RISK * (weight != self.events_only_at)


@dataclass(frozen=True)
class _Clusters:
    """Every sample has new clusters, so the truth is that of all the clusters that there could be."""

    size: int
    foreseen: float = 0  # the standard deviations of a cluster's two shifts
    unforeseen: float = 0

    def _count(self, draft: Draft) -> int:
        return -(-draft.rows // self.size)

    def _shift(self, rng: np.random.Generator, draft: Draft, cluster: Array) -> None:
        draft.foreseen += rng.normal(0, self.foreseen, self._count(draft))[cluster]
        draft.unforeseen += rng.normal(0, self.unforeseen, self._count(draft))[cluster]


@dataclass(frozen=True)
class Subjects(_Clusters):
    inequality: float = 0  # the standard deviation of the log of their sizes
    with_events: float = 1  # the chance that a subject has any

    def shape(self, rng: np.random.Generator, draft: Draft) -> None:
        count, subject = self._count(draft), np.arange(draft.rows) // self.size
        if self.inequality:
            sizes = rng.lognormal(0, self.inequality, count)
            subject = np.repeat(np.arange(count), rng.multinomial(draft.rows, sizes / sizes.sum()))
        draft.columns["subject"] = subject
        draft.unforeseen += NO_RISK * (rng.random(count) >= self.with_events)[subject]
        self._shift(rng, draft, subject)


@dataclass(frozen=True)
class Days(_Clusters):
    """Days cut across subjects and groups."""

    def shape(self, rng: np.random.Generator, draft: Draft) -> None:
        day = np.arange(draft.rows) % self._count(draft)
        draft.columns["time"] = FIRST_DAY + day * np.timedelta64(1, "D")
        self._shift(rng, draft, day)


@dataclass(frozen=True)
class Stakes:
    """A miss costs a log-normal multiple of the usual amount, and in a rare segment far more."""

    dear_share: float = 0
    dear_factor: float = 1

    def shape(self, rng: np.random.Generator, draft: Draft) -> None:
        segment = np.where(rng.random(draft.rows) < self.dear_share, self.dear_factor, 1)
        draft.columns["stake"] = segment * rng.lognormal(-0.5, 1, draft.rows)


@dataclass(frozen=True)
class Groups:
    """Only a share of a group's rows is at any risk, which scales its action rate and its cost by that share."""

    at_risk: tuple[float, ...]
    sizes: tuple[int, ...] | None = None  # relative; by default equal

    def shape(self, rng: np.random.Generator, draft: Draft) -> None:
        ends = np.cumsum(self.sizes or [1] * len(self.at_risk))
        draft.columns["group"] = group = np.searchsorted(ends * draft.rows, np.arange(draft.rows) * ends[-1], "right")
        draft.foreseen += NO_RISK * (rng.random(draft.rows) >= np.array(self.at_risk)[group])


def equal_groups(count: int) -> Groups:
    return Groups((1,) * count)

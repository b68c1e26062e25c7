"""Populations to audit. Each draws rows, and works out in NumPy what the audited rule does to them."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
from scipy.special import expit, logit, ndtr, ndtri

from benchmarks.simulations.traits import Draft, Trait
from decision_lib import audit
from decision_lib.core.arrays import Array, Floats, Mask
from decision_lib.record import Record

COST, SAVING, MISSES, ACTIONS = "cost", "saving", "false_negative_rate", "action_rate"
SHORTFALLS = "shortfall_rate"


class Term(NamedTuple):
    """A figure is the weighted mean of `values`, over the rows that it is `among`."""

    values: Array
    among: Mask | bool = True


@dataclass(frozen=True)
class Sample:
    columns: dict[str, Array]  # all that the audit sees
    terms: dict[str, Term]
    costly: Mask  # the errors on the dear side: misses, or shortfalls
    weight: Floats

    def within(self, group: int | None) -> Mask | bool:
        return True if group is None else self.columns["group"] == group

    def sums(self, metric: str, group: int | None = None) -> tuple[float, float]:
        values, among = self.terms[metric]
        weight = self.weight * (among & self.within(group))
        return float(weight @ values), float(weight.sum())

    def estimate(self, metric: str, group: int | None = None) -> float:
        total, weight = self.sums(metric, group)
        return total / weight if weight else np.nan


@dataclass(frozen=True)
class Population(ABC):
    """The rule is the cheapest one for the prediction as it stands, so nothing is fitted."""

    rows: int
    traits: tuple[Trait, ...] = ()

    @abstractmethod
    def _complete(self, rng: np.random.Generator, draft: Draft) -> Sample: ...

    @abstractmethod
    def _spec(self, columns: dict[str, Array]) -> dict[str, Any]: ...

    def having(self, *traits: Trait) -> Self:
        return replace(self, traits=(*self.traits, *traits))

    def draw(self, rng: np.random.Generator) -> Sample:
        draft = Draft(self.rows, np.zeros(self.rows), np.zeros(self.rows))
        for trait in self.traits:
            trait.shape(rng, draft)
        return self._complete(rng, draft)

    def audited(self, columns: dict[str, Array], **settings: Any) -> Record:
        roles: dict[str, Any] = {name: name for name in ("outcome", "weight", "subject", "time") if name in columns}
        roles["groups"] = ["group"] if "group" in columns else []
        spec = {"name": "simulated", "columns": roles, "calibration": "none", **self._spec(columns), **settings}
        return audit(spec, test=pd.DataFrame(columns)).record


def _two_way(columns: dict[str, Array], event: Mask, acts: Mask, cost: Floats, cost_today: Floats) -> Sample:
    terms = {COST: Term(cost), SAVING: Term(cost_today - cost), MISSES: Term(~acts, event), ACTIONS: Term(acts)}
    return Sample(columns, terms, event & ~acts, columns.get("weight", np.ones(len(cost))))


@dataclass(frozen=True)
class Events(Population):
    """A false alarm costs 1, and a miss `ratio`. Today's rule waits for three times the odds that it should."""

    ratio: float = 10
    centre: float = -3  # of the predicted logits, whose standard deviation is 1.5
    too_low: float = 0  # the prediction, in logits

    @property
    def _cut_today(self) -> float:
        return 3 / (3 + self.ratio)

    def _complete(self, rng: np.random.Generator, draft: Draft) -> Sample:
        logits = rng.normal(self.centre, 1.5, self.rows) + draft.foreseen
        event = rng.random(self.rows) < expit(logits + self.too_low + draft.unforeseen)
        return self._decided(draft, expit(logits), event)

    def _decided(self, draft: Draft, chance: Floats, event: Mask) -> Sample:
        miss = self.ratio * draft.columns.get("stake", np.ones(self.rows))
        acts = chance * miss > 1 - chance
        cost, cost_today = (np.where(each, ~event, miss * event) for each in (acts, chance > self._cut_today))
        columns = draft.columns | {"chance": chance, "outcome": event, "miss": miss}
        return _two_way(columns, event, acts, cost, cost_today)

    def _spec(self, columns: dict[str, Array]) -> dict[str, Any]:
        miss = "miss" if "stake" in columns else self.ratio
        return {
            "prediction": {"probability": "chance"},
            "decision": {"kind": "threshold", "false_positive": 1, "false_negative": miss},
            "current": {"above": self._cut_today},
        }


@dataclass(frozen=True)
class DownSampled(Events):
    """The number of events in the sample is fixed, and the audit is told their true `prevalence`."""

    prevalence: float = 0.01
    sampled_share: float = 0.5  # of events
    separation: float = 2  # of the two classes' normal scores

    def _complete(self, rng: np.random.Generator, draft: Draft) -> Sample:
        event = rng.permutation(self.rows) < round(self.sampled_share * self.rows)
        evidence = self.separation * (rng.normal(self.separation * event) - self.separation / 2)
        sample = self._decided(draft, expit(logit(self.prevalence) + evidence + draft.foreseen), event)
        restoring = np.where(event, self.prevalence / event.mean(), (1 - self.prevalence) / (1 - event.mean()))
        return replace(sample, weight=restoring)

    def _spec(self, columns: dict[str, Array]) -> dict[str, Any]:
        return super()._spec(columns) | {"data": {"test": {"prevalence": self.prevalence}}}


@dataclass(frozen=True)
class Candidates(Population):
    """A try costs 1, and gains `gain` if the outcome is above `bar`. Today, those predicted above it are tried."""

    gain: float = 10
    bar: float = 2

    def _complete(self, rng: np.random.Generator, draft: Draft) -> Sample:
        mean = rng.normal(size=self.rows) + draft.foreseen
        outcome = rng.normal(mean) + draft.unforeseen
        hit, goes = outcome > self.bar, self.gain * ndtr(mean - self.bar) > 1
        cost, cost_today = (each * (1.0 - self.gain * hit) for each in (goes, mean > self.bar))
        columns = draft.columns | {"mean": mean, "sd": np.ones(self.rows), "outcome": outcome}
        return _two_way(columns, hit, goes, cost, cost_today)

    def _spec(self, columns: dict[str, Array]) -> dict[str, Any]:
        return {
            "prediction": {"mean": "mean", "sd": "sd"},
            "decision": {"kind": "go_no_go", "above": self.bar, "gain": self.gain, "cost": 1},
            "current": {"above": self.bar},
        }


@dataclass(frozen=True)
class Demand(Population):
    """A unit too many costs 1, and one too few `ratio`. Today, the forecast's mean is provided."""

    ratio: float = 4
    skewed: bool = False  # log-normal, with a log of standard deviation 1
    scales: tuple[float, ...] = (10,)  # the usual demand in each group

    def _complete(self, rng: np.random.Generator, draft: Draft) -> Sample:
        mean = np.array(self.scales)[draft.columns.get("group", 0)] * rng.uniform(0.8, 1.2, self.rows)
        sd = mean * (np.sqrt(np.e - 1) if self.skewed else 0.2)
        luck = rng.normal(size=self.rows) + draft.unforeseen
        demand = mean * np.exp(luck - 0.5) if self.skewed else np.maximum(mean + sd * luck, 0)
        provided = mean + sd * ndtri(self.ratio / (1 + self.ratio))
        cost, cost_today = (np.maximum(self.ratio * (demand - each), each - demand) for each in (provided, mean))
        short = demand > provided
        terms = {COST: Term(cost), SAVING: Term(cost_today - cost), SHORTFALLS: Term(short)}
        columns = draft.columns | {"mean": mean, "sd": sd, "outcome": demand, "today": mean}
        return Sample(columns, terms, short, columns.get("weight", np.ones(self.rows)))

    def _spec(self, columns: dict[str, Array]) -> dict[str, Any]:
        return {
            "prediction": {"mean": "mean", "sd": "sd"},
            "decision": {"kind": "quantity", "shortfall": self.ratio, "excess": 1},
            "current": {"column": "today"},
        }

"""How often an audit's gates pass what is not sound, fail what is, and conclude when they should."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any, Literal, NamedTuple

import numpy as np

from benchmarks.simulations.claim import Claim
from benchmarks.simulations.coverage import ENOUGH_ERRORS
from benchmarks.simulations.effort import Effort
from benchmarks.simulations.populations import ACTIONS, COST, SAVING, Population, Sample
from benchmarks.simulations.traits import Groups
from benchmarks.simulations.truth import truth_of
from decision_lib.core.arrays import Array
from decision_lib.record.verdict import GateResult

MOST_ERRORS, LEAST_POWER = 0.05, 0.8
FOUR_FIFTHS, THREE_FIFTHS = 0.8, 0.6
MOST_ROWS = 2_000_000  # to ask for more settles nothing
CANDIDATES = 30  # samples, of which the one nearest the truth is audited first

Gate = dict[str, Any]


class CloseCall(NamedTuple):
    """A gate whose limit lies about one standard error from the truth."""

    population: Population
    gate: Gate
    luck: Callable[[Sample], float]  # how far a sample's estimate lies from the truth


@dataclass(frozen=True)
class Level:
    """A limit on one figure. With `groups` it holds for each, and the first group is the worst."""

    population: Population
    metric: str = COST
    side: Literal["max", "min"] = "max"
    groups: Groups | None = None
    min_rows: int = 0
    room: float = 1  # how far a comfortable limit lies from the truth, in central 95% ranges of the estimate
    quick: bool = False

    def claims(self, name: str, rng: np.random.Generator, effort: Effort) -> Iterator[Claim]:
        population = worst = self.population
        if self.groups:
            population = population.having(self.groups)
            worst = replace(worst, rows=int(np.count_nonzero(population.draw(rng).within(0))))
        truth = truth_of(worst, effort.samples)
        true, room = truth.values[self.metric], self.room * truth.spread(self.metric)
        least = LEAST_POWER if truth.costly_errors >= ENOUGH_ERRORS else -np.inf
        yield Claim.of_count("Costly errors", name, truth.costly_errors)
        yield from _at_the_limit(name, _statuses(rng, population, self._gate(true, 0), effort.runs))
        for subject, own_room, right in (("Passes well inside", room, "pass"), ("Fails well outside", -room, "fail")):
            gate = self._gate(true, own_room)
            if self._allows(gate[self.side]):
                statuses = _statuses(rng, population, gate, _fewer(effort))
                yield Claim.of_share(subject, name, statuses == right, at_least=least)

    def close_call(self, sound: bool, effort: Effort) -> CloseCall:
        truth = truth_of(self.population, effort.samples)
        true, error = truth.values[self.metric], truth.spread(self.metric) / 4
        gate = self._gate(true, error if sound else -error)
        return CloseCall(self.population, gate, lambda sample: abs(sample.estimate(self.metric) - true))

    def _gate(self, true: float, room: float) -> Gate:
        """Return a gate that the truth meets with so much room, or breaks where that is negative."""
        grouping = {"by": "group", "min_rows": self.min_rows} if self.groups else {}
        return {"metric": self.metric, self.side: true + room if self.side == "max" else true - room, **grouping}

    def _allows(self, limit: float) -> bool:
        return self.metric == SAVING or 0 < limit < (np.inf if self.metric == COST else 1)


@dataclass(frozen=True)
class Parity:
    """A limit on how far apart two groups of equal size are: four fifths, or the gap that this comes to."""

    population: Population
    compare: Literal["ratio", "gap"] = "ratio"
    metric: str = ACTIONS
    enough_rows: bool = True  # for the best possible test to pass equal groups in 80% of runs
    quick: bool = False

    def claims(self, name: str, rng: np.random.Generator, effort: Effort) -> Iterator[Claim]:
        gate, least = self._gate(effort), LEAST_POWER if self.enough_rows else -np.inf
        yield from _at_the_limit(name, _statuses(rng, self._apart(FOUR_FIFTHS), gate, effort.runs))
        for subject, ratio, right in (("Passes equal groups", 1, "pass"), ("Fails three fifths", THREE_FIFTHS, "fail")):
            statuses = _statuses(rng, self._apart(ratio), gate, _fewer(effort))
            yield Claim.of_share(subject, name, statuses == right, at_least=least)

    def close_call(self, sound: bool, effort: Effort) -> CloseCall:
        ratio = FOUR_FIFTHS + (0.04 if sound else -0.04)
        return CloseCall(
            self._apart(ratio),
            self._gate(effort),
            lambda sample: abs(sample.estimate(self.metric, 1) / sample.estimate(self.metric, 0) - ratio),
        )

    def _apart(self, ratio: float) -> Population:
        return self.population.having(Groups((1, ratio)))

    def _gate(self, effort: Effort) -> Gate:
        gate = {"metric": self.metric, "by": "group", "compare": self.compare}
        if self.compare == "ratio":
            return gate | {"min": FOUR_FIFTHS}
        return gate | {"max": (1 - FOUR_FIFTHS) * truth_of(self.population, effort.samples).values[self.metric]}


@dataclass(frozen=True)
class MoreRows:
    """An inconclusive gate asks for more rows, and a fresh audit has that many more than the first."""

    limit: Level | Parity
    quick: bool = False

    def claims(self, name: str, rng: np.random.Generator, effort: Effort) -> Iterator[Claim]:
        passes, fails = (
            list(_with_more_rows(rng, self.limit.close_call(sound, effort), effort.runs // 2))
            for sound in (True, False)
        )
        yield Claim.of_count("Inconclusive at first", name, len(passes) + len(fails))
        for subject, statuses, right in (("Then passes", passes, "pass"), ("Then fails", fails, "fail")):
            if statuses:
                yield Claim.of_share(subject, name, [each == right for each in statuses], at_least=LEAST_POWER)


@dataclass(frozen=True)
class EqualGroups:
    population: Population
    quick: bool = False

    def claims(self, name: str, rng: np.random.Generator, effort: Effort) -> Iterator[Claim]:
        """The groups of one audit share their highest, so an audit is one run."""
        shares = np.array([self._below_the_highest(rng) for _ in range(_fewer(effort))])
        yield Claim.of_mean("Groups shown as below the highest", name, shares, at_most=MOST_ERRORS)

    def _below_the_highest(self, rng: np.random.Generator) -> float:
        groups = self.population.audited(self.population.draw(rng).columns, current=None).groups
        rates = [group.relative_action_rate for group in groups]
        return float(np.mean([rate is not None and rate.high is not None and rate.high < 1 for rate in rates]))


def _judged(population: Population, sample: Sample, gate: Gate) -> GateResult:
    """Each audit has one gate. Beside others it would be tested at a stricter level, and fail less often."""
    today = {} if gate["metric"] == SAVING else {"current": None}  # for speed
    [result] = population.audited(sample.columns, gates=[gate], **today).gates
    return result


def _statuses(rng: np.random.Generator, population: Population, gate: Gate, runs: int) -> Array:
    return np.array([_judged(population, population.draw(rng), gate).status for _ in range(runs)])


def _fewer(effort: Effort) -> int:
    """Return the runs for a figure that should lie far from its target, and so needs less precision."""
    return max(effort.runs // 4, 2)


def _at_the_limit(name: str, statuses: Array) -> Iterator[Claim]:
    """A hair either way would make a pass or a failure false, so both count."""
    yield Claim.of_share("Passes at the limit", name, statuses == "pass", at_most=MOST_ERRORS)
    yield Claim.of_share("Fails at the limit", name, statuses == "fail", at_most=MOST_ERRORS)


def _with_more_rows(rng: np.random.Generator, call: CloseCall, runs: int) -> Iterator[str]:
    """Yield the second status, of each run whose first was inconclusive.

    The advice supposes that the truth is what was seen, so the first sample is one that lies very near it.
    """
    population, gate, luck = call
    for _ in range(runs):
        first = _judged(population, min((population.draw(rng) for _ in range(CANDIDATES)), key=luck), gate)
        if first.status != "inconclusive":
            continue
        if first.more_rows is None or first.more_rows > MOST_ROWS:
            yield first.status
        else:
            larger = replace(population, rows=population.rows + first.more_rows)
            yield _judged(larger, larger.draw(rng), gate).status

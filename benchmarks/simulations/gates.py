"""How often an audit's gates pass what is not sound, fail what is, and conclude when they should."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from benchmarks.simulations.claim import Claim
from benchmarks.simulations.effort import Effort
from benchmarks.simulations.intervals import ENOUGH_ERRORS
from benchmarks.simulations.populations import COST, SAVING, Population, Sample
from benchmarks.simulations.settings import LEVELS, MORE_ROWS, PARITIES, RELATIVE_RATES, Level, Parity
from benchmarks.simulations.traits import Groups
from benchmarks.simulations.truth import truth_of
from decision_lib.core.arrays import Array, Mask
from decision_lib.record.verdict import GateResult, Status

MOST_ERRORS, LEAST_POWER = 0.05, 0.8
ABOUT_FOUR_IN_FIVE = {"at_least": 0.75, "at_most": 0.9}
FOUR_FIFTHS, FAR_APART = 0.8, 0.6
MOST_ROWS = 2_000_000  # to ask for more settles nothing
FEWER = 4  # times fewer runs where the target is 80%, which needs less precision than 5%

Gate = dict[str, Any]


def _judged(population: Population, sample: Sample, gate: Gate) -> GateResult:
    """Each audit has one gate. Beside others it would be tested at a stricter level, and fail less often."""
    today = {} if gate["metric"] == SAVING else {"current": None}  # a third faster
    [result] = population.audited(sample.columns, gates=[gate], **today).gates
    return result


def _statuses(rng: np.random.Generator, population: Population, gate: Gate, runs: int) -> Array:
    return np.array([_judged(population, population.draw(rng), gate).status for _ in range(runs)])


def _fewer(effort: Effort) -> int:
    return max(effort.runs // FEWER, 20)


def _at_the_limit(rng: np.random.Generator, name: str, population: Population, gate: Gate, runs: int) -> list[Claim]:
    """A hair either way would make a pass or a failure false, so both count."""
    statuses = _statuses(rng, population, gate, runs)
    return [
        Claim.of_share("Passes at the limit", name, statuses == "pass", at_most=MOST_ERRORS),
        Claim.of_share("Fails at the limit", name, statuses == "fail", at_most=MOST_ERRORS),
    ]


def _power(subject: str, name: str, concluded: Mask, expected: bool) -> Claim:
    return Claim.of_share(subject, name, concluded, at_least=LEAST_POWER if expected else -np.inf)


def _level_gate(level: Level, true: float, room: float) -> Gate:
    """Return a gate that the truth meets with so much room, or breaks where that is negative."""
    grouping = {"by": "group", "min_rows": level.min_rows} if level.groups else {}
    return {"metric": level.metric, level.side: true + room if level.side == "max" else true - room, **grouping}


def _parity_gate(parity: Parity, effort: Effort) -> Gate:
    gate = {"metric": parity.metric, "by": "group", "compare": parity.compare}
    if parity.compare == "ratio":
        return gate | {"min": FOUR_FIFTHS}
    return gate | {"max": (1 - FOUR_FIFTHS) * truth_of(parity.population, effort.samples).values[parity.metric]}


def _possible(metric: str, limit: float) -> bool:
    return metric == SAVING or 0 < limit < (np.inf if metric == COST else 1)


def _level(rng: np.random.Generator, name: str, level: Level, effort: Effort) -> Iterator[Claim]:
    population = worst = level.population
    if level.groups:
        population = population.having(level.groups)
        worst = replace(worst, rows=int(np.count_nonzero(population.draw(rng).within(0))))
    truth = truth_of(worst, effort.samples)
    true, room = truth.values[level.metric], level.room * truth.spread(level.metric)
    yield Claim.of_count("Costly errors", name, truth.costly_errors)
    yield from _at_the_limit(rng, name, population, _level_gate(level, true, 0), effort.runs)
    for subject, own_room, status in (("Passes well inside", room, "pass"), ("Fails well outside", -room, "fail")):
        gate = _level_gate(level, true, own_room)
        if _possible(level.metric, gate[level.side]):
            statuses = _statuses(rng, population, gate, _fewer(effort))
            yield _power(subject, name, statuses == status, truth.costly_errors >= ENOUGH_ERRORS)


def _parity(rng: np.random.Generator, name: str, parity: Parity, effort: Effort) -> Iterator[Claim]:
    gate = _parity_gate(parity, effort)
    at_limit, equal, apart = (parity.population.having(Groups((1, ratio))) for ratio in (FOUR_FIFTHS, 1, FAR_APART))
    yield from _at_the_limit(rng, name, at_limit, gate, effort.runs)
    for subject, population, status in (("Passes equal groups", equal, "pass"), ("Fails three fifths", apart, "fail")):
        yield _power(subject, name, _statuses(rng, population, gate, _fewer(effort)) == status, parity.enough_rows)


class CloseCall(NamedTuple):
    """A gate whose limit lies about one standard error from the truth."""

    population: Population
    gate: Gate
    right: Status
    luck: Callable[[Sample], float]  # how far a sample's estimate lies from the truth


def _close_call(setting: Level | Parity, right: Status, effort: Effort) -> CloseCall:
    metric, lax = setting.metric, 1 if right == "pass" else -1
    if isinstance(setting, Parity):
        ratio = FOUR_FIFTHS + lax * 0.04
        return CloseCall(
            setting.population.having(Groups((1, ratio))),
            _parity_gate(setting, effort),
            right,
            lambda sample: abs(sample.estimate(metric, 1) / sample.estimate(metric, 0) - ratio),
        )
    truth = truth_of(setting.population, effort.samples)
    true = truth.values[metric]
    gate = _level_gate(setting, true, lax * truth.spread(metric) / 4)
    return CloseCall(setting.population, gate, right, lambda sample: abs(sample.estimate(metric) - true))


def _settled(rng: np.random.Generator, call: CloseCall) -> bool | None:
    """Return whether a fresh audit of the rows asked for concludes rightly; `None` if the first concluded already.

    The advice supposes that the truth is what was seen, so the first sample is the one of 30 that is nearest to it.
    """
    population = call.population
    first = _judged(population, min((population.draw(rng) for _ in range(30)), key=call.luck), call.gate)
    if first.status != "inconclusive":
        return None
    if first.more_rows is None or first.more_rows > MOST_ROWS:
        return False
    larger = replace(population, rows=population.rows + first.more_rows)
    return _judged(larger, larger.draw(rng), call.gate).status == call.right


def _more_rows(rng: np.random.Generator, name: str, setting: Level | Parity, effort: Effort) -> Iterator[Claim]:
    calls = {"Then passes": _close_call(setting, "pass", effort), "Then fails": _close_call(setting, "fail", effort)}
    for subject, call in calls.items():
        runs = (_settled(rng, call) for _ in range(_fewer(effort)))
        if settled := [each for each in runs if each is not None]:
            yield Claim.of_share(subject, name, settled, **ABOUT_FOUR_IN_FIVE)


def _below_the_highest(rng: np.random.Generator, population: Population) -> float:
    groups = population.audited(population.draw(rng).columns, current=None).groups
    rates = [group.relative_action_rate for group in groups]
    return float(np.mean([rate is not None and rate.high is not None and rate.high < 1 for rate in rates]))


def claims(effort: Effort) -> Iterator[Claim]:
    for name, level, rng in effort.among(LEVELS):
        yield from _level(rng, name, level, effort)
    for name, parity, rng in effort.among(PARITIES):
        yield from _parity(rng, name, parity, effort)
    for name, close, rng in effort.among(MORE_ROWS):
        yield from _more_rows(rng, name, close, effort)
    for name, setting, rng in effort.among(RELATIVE_RATES):
        # The groups of one audit share their highest, so an audit is one run.
        shares = np.array([_below_the_highest(rng, setting.population) for _ in range(max(effort.runs // 10, 5))])
        yield Claim.of_mean("Groups shown as below the highest", name, shares, at_most=MOST_ERRORS)

"""Years of reviews of one policy: false failures, how soon a lasting breach is found, and the saving to date.

One audit judges many years of rows at once, and leaves its sums by day. The product's running test then walks through
each year's weeks, each of which knows only those before it.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from benchmarks.simulations.claim import Claim
from decision_lib import audit
from decision_lib.core.arrays import Array, Floats
from decision_lib.methods.running.contrasts import contrasts_of
from decision_lib.methods.running.days import Day
from decision_lib.methods.running.detector import evidence, standing_since
from decision_lib.methods.running.to_date import mean_to_date
from decision_lib.methods.running.weeks import Weeks
from decision_lib.pipeline import run_stages
from decision_lib.spec import Spec
from decision_lib.spec.gates import Gate
from decision_lib.spec.loading import load_spec
from decision_lib.verdict import RunContext

Year: TypeAlias = tuple[Day, ...]

FIRST_MONDAY, WEEKS, YEARS_AT_ONCE = date(2001, 1, 1), 52, 20
ACTED_ON = 0.2
SURE = (1e-6, 0.98)  # predictions that no row's own cost overturns


@dataclass(frozen=True)
class World:
    """A fifth of the rows are acted on. An effect multiplies the chance of an event by a log-normal with mean 1."""

    rows_a_day: int = 70
    chances: tuple[float, float] = (0.04, 0.3)  # of an event, among the rows left and those acted on
    ratio: float = 9
    day_effect: float = 0
    week_effect: float = 0
    subjects: int = 0  # the same ones all year
    subject_effect: float = 0
    weights: bool = False
    own_costs: bool = False  # a miss costs a log-normal multiple of `ratio`
    let_through: float = 0  # where acting hides the outcome
    groups: int = 1

    @property
    def cost(self) -> float:
        return (1 - ACTED_ON) * self.chances[0] * self.ratio + ACTED_ON * (1 - self.chances[1])

    @property
    def saving(self) -> float:
        """Against never acting."""
        return ACTED_ON * (self.chances[1] * self.ratio - (1 - self.chances[1]))

    @property
    def spec(self) -> Spec:
        columns = {name: name for name, used in (("weight", self.weights), ("subject", self.subjects)) if used}
        spec: dict[str, Any] = {
            "name": "simulated",
            "columns": {"outcome": "y", "time": "time", **columns},
            "prediction": {"probability": "p"},
            "decision": {
                "kind": "threshold",
                "false_positive": 1,
                "false_negative": "miss" if self.own_costs else self.ratio,
            },
            "calibration": "none",
            "current": {"above": 0.99},
            "gates": [{"metric": "cost", "max": self.cost, "by": "group"}],
        }
        logged = {"effect": "hides", "column": "did", "chance": "chance_seen"}
        return load_spec(spec | ({"logged": logged} if self.let_through else {}))

    def rows(self, rng: np.random.Generator, weeks: int, spans: int = 1) -> pd.DataFrame:
        def effect(size: float, of: Array) -> Floats:
            return rng.lognormal(-(size**2) / 2, size, of.max() + 1)[of]

        day = np.repeat(np.arange(7 * weeks * spans), self.rows_a_day)
        subject = day // (7 * weeks) * self.subjects + rng.integers(max(self.subjects, 1), size=len(day))
        acted = rng.random(len(day)) < ACTED_ON
        p, chance_seen = np.take(self.chances, acted), np.where(acted, self.let_through or 1, 1)
        factor = (
            effect(self.day_effect, day) * effect(self.week_effect, day // 7) * effect(self.subject_effect, subject)
        )
        stated = np.take(SURE, acted) if self.own_costs else p
        return pd.DataFrame({
            "time": np.datetime64(FIRST_MONDAY) + day, "p": stated, "y": (rng.random(len(day)) < p * factor) * 1,
            "miss": self.ratio * effect(1, np.arange(len(day))),
            "did": (rng.random(len(day)) >= chance_seen) * 1, "chance_seen": chance_seen, "subject": subject,
            "weight": rng.integers(1, 11, len(day)), "group": rng.integers(self.groups, size=len(day)),
        })  # fmt: skip

    def years(self, rng: np.random.Generator, count: int, weeks: int = WEEKS) -> tuple[list[Year], list[Year]]:
        """Return the days of each year, or of a shorter span: of the cost, by group, and of the saving."""
        spec, costs, savings = self.spec, [], []
        policy = audit(spec, test=self.rows(rng, weeks=1)).policy
        at_once = 1 if self.own_costs else YEARS_AT_ONCE  # such a pseudo-row comes from all the rows of its audit
        for start in range(0, count, at_once):
            frames = {"test": self.rows(rng, weeks, spans=min(count - start, at_once))}
            with TemporaryDirectory() as folder:
                part = partial(_part, Path(folder))
                audited = run_stages(spec, RunContext(), scratch=Path(folder), part=part, policy=policy, frames=frames)
            for years, days in zip((costs, savings), audited.days.series.values(), strict=True):
                years += [days[first : first + weeks * 7] for first in range(0, len(days), weeks * 7)]
        return costs, savings


def _part(folder: Path, number: int) -> Path:
    return folder / f"{number}.parquet"


# setting, world, years in full, years when quick
WORLDS = (
    ("independent rows", World(), 400, 60),
    ("35 rows a week", World(rows_a_day=5), 400, 0),
    ("2 errors a week that cost 200", World(rows_a_day=200, chances=(0.002, 0.05), ratio=200), 400, 0),
    ("weights of 1 to 10", World(weights=True), 400, 0),
    ("costs per row, log-normal", World(own_costs=True), 400, 0),
    ("`hides`, 10% let through", World(let_through=0.1), 400, 0),
    ("a day effect of 0.4", World(day_effect=0.4), 400, 60),
    ("a week effect of 0.3", World(week_effect=0.3), 400, 0),
    ("3,000 recurring subjects, an effect of 0.4", World(subjects=3_000, subject_effect=0.4), 400, 0),
    ("12 recurring subjects, an effect of 0.4", World(subjects=12, subject_effect=0.4), 400, 40),
)
VERY_RARE = ("an error in 5 weeks that costs 1,000", World(chances=(0.0005, 0.01), ratio=1_000), 400, 40)
IN_GROUPS = (
    ("4 equal groups", World(groups=4), 400, 40),
    ("4 equal groups, a day effect of 0.4", World(groups=4, day_effect=0.4), 400, 0),
)


def weeks_to_fail(gate: Gate, years: list[Weeks]) -> Floats:
    """Infinite where no review of the year shows a breach."""
    stands = [(standing_since(evidence(contrasts_of(gate, year), year)) >= 0).any(axis=1) for year in years]
    return np.array([each.argmax() + 1 if each.any() else np.inf for each in stands])


def false_failures(subject: str, setting: str, gate: Gate, years: list[Weeks]) -> Claim:
    return Claim.of_share(f"False failures, {subject}", setting, weeks_to_fail(gate, years) <= WEEKS, at_most=0.05)


def delays(setting: str, world: World, years: list[Weeks]) -> Iterator[Claim]:
    error = float(np.std([year.sums.s / year.sums.w for year in years]))
    found = weeks_to_fail(Gate(metric="cost", max=world.cost - error), years)
    for weeks in (9, 13, 26):
        target = {"at_least": 0.8} if weeks == 26 and not world.subjects else {}
        yield Claim.of_share(f"Found within {weeks} weeks", setting, found <= weeks, **target)


def to_date(setting: str, truth: float, spans: list[Weeks]) -> Iterator[Claim]:
    value, low, high = np.array([(each.value, each.low, each.high) for each in map(mean_to_date, spans)]).T
    weeks, covers = len(spans[0].mondays), (low <= truth) & (truth <= high)
    yield Claim.of_share(f"Saving covered after {weeks} weeks", setting, covers, at_least=0.94)
    yield Claim.of_mean(f"Width after {weeks} weeks", setting, (high - low) / (3.92 * np.std(value, ddof=1)))


def claims(quick: bool) -> Iterator[Claim]:
    rng = np.random.default_rng(15)
    for setting, world, full, few in (*WORLDS, VERY_RARE, *IN_GROUPS):
        if not (count := few if quick else full):
            continue
        cost_days, saving_days = world.years(rng, count)
        costs = list(map(Weeks.of, cost_days))
        if world.groups > 1:
            gate = partial(Gate, metric="cost", by=("group",))
            yield false_failures("each group", setting, gate(max=world.cost), costs)
            yield false_failures("a gap of 0", setting, gate(compare="gap", max=0), costs)
            continue
        savings = list(map(Weeks.of, saving_days))
        yield false_failures("a `max` on the cost", setting, Gate(metric="cost", max=world.cost), costs)
        yield false_failures("a `min` on the saving", setting, Gate(metric="saving", min=world.saving), savings)
        if setting != VERY_RARE[0]:  # its standard error is larger than its cost
            yield from delays(setting, world, costs)
        if not quick:  # the spread of a few years is too unsure a yardstick
            yield from to_date(setting, world.saving, list(map(Weeks.of, world.years(rng, count, weeks=4)[1])))
            yield from to_date(setting, world.saving, savings)

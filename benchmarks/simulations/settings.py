"""The settings in which intervals and gates are measured."""

from dataclasses import dataclass, replace
from typing import Literal

from benchmarks.simulations.populations import (
    ACTIONS,
    COST,
    MISSES,
    SAVING,
    Candidates,
    Demand,
    DownSampled,
    Events,
    Population,
)
from benchmarks.simulations.traits import Days, Groups, Stakes, Subjects, Weights, equal_groups

UNRELATED = Weights((1, 2, 5, 10))
HEAVY_FIFTH = Weights((1, 10), (0.8, 0.2), events_only_at=10)
HEAVY_TWENTIETH = Weights((1, 10), (0.95, 0.05), events_only_at=10)
LIGHT_HALF = Weights((1, 10), events_only_at=1)
SMALL_SUBJECTS = Subjects(5, foreseen=1, unforeseen=1)

PLAIN = Events(2_000)
RARE_DEAR = Events(5_000, ratio=1_000, centre=-8.5)
WEIGHTED = PLAIN.having(UNRELATED)
DOWN_SAMPLED = DownSampled(2_000, ratio=500, prevalence=0.002, separation=2.5)
PATIENTS = PLAIN.having(SMALL_SUBJECTS)
OWN_COSTS = Events(3_000).having(Stakes())
DEAR_SEGMENT = Events(10_000, ratio=20, centre=-3.5).having(Stakes(dear_share=0.02, dear_factor=300))


def missing_often(rows: int) -> Events:
    """The model is far too low, so that a few rows at risk are enough to decide the cost."""
    return Events(rows, ratio=20, centre=-5, too_low=5)


def sites(count: int, effect: float = 0, inequality: float = 0, with_events: float = 1) -> Events:
    return Events(count * 1_000, ratio=50, centre=-4.5).having(Subjects(1_000, effect, effect, inequality, with_events))


def days(count: int, foreseen: float = 0, unforeseen: float = 0, rows: int = 150) -> Events:
    return Events(count * rows, ratio=5, centre=-2.5).having(Days(rows, foreseen, unforeseen))


# Intervals


@dataclass(frozen=True)
class Coverage:
    population: Population
    group: int | None = None  # whose figures are read; by default those of all rows
    as_groups: bool = False  # runs share an audit, which is fair only where no group can learn from the others
    quick: bool = False


INTERVALS = {
    "rows: 100, ratio 10": Coverage(Events(100), as_groups=True, quick=True),
    "rows: 2,000, ratio 2": Coverage(replace(PLAIN, ratio=2), as_groups=True, quick=True),
    "rows: 2,000, ratio 10": Coverage(PLAIN, as_groups=True, quick=True),
    "rows: 5,000, ratio 100": Coverage(Events(5_000, ratio=100, centre=-5.5), as_groups=True),
    "rows: 5,000, ratio 1,000": Coverage(RARE_DEAR, as_groups=True, quick=True),
    "rows: 20,000, ratio 20": Coverage(Events(20_000, ratio=20), as_groups=True),
    "weights: 1 to 10, 200 rows": Coverage(replace(WEIGHTED, rows=200)),
    "weights: 1 to 10, 2,000 rows": Coverage(WEIGHTED, quick=True),
    "weights: events only in the heavy fifth, 10,000 rows": Coverage(Events(10_000).having(HEAVY_FIFTH)),
    "weights: events only in the light half, 4,000 rows": Coverage(Events(4_000).having(LIGHT_HALF)),
    "weights: events only in the heavy twentieth, 200 rows": Coverage(missing_often(200).having(HEAVY_TWENTIETH)),
    "weights: events only in the heavy twentieth, 30 rows": Coverage(
        missing_often(30).having(HEAVY_TWENTIETH), quick=True
    ),
    "`prevalence`: 0.2%, 1,000 rows of each class": Coverage(DOWN_SAMPLED, quick=True),
    "`prevalence`: 0.2%, 50 rows of each class": Coverage(replace(DOWN_SAMPLED, rows=100)),
    "`prevalence`: 2%, 300 events and 2,700 others": Coverage(
        DownSampled(3_000, ratio=20, prevalence=0.02, sampled_share=0.1)
    ),
    "`prevalence`: 0.2%, one of 4 groups of 1,000": Coverage(
        replace(DOWN_SAMPLED, rows=4_000).having(equal_groups(4)), group=0
    ),
    "subjects: 30 of 5 rows": Coverage(replace(PATIENTS, rows=150)),
    "subjects: 400 of 5 rows": Coverage(PATIENTS),
    "subjects: 30 sites, alike": Coverage(sites(30)),
    "subjects: 30 sites, effects of 0.3": Coverage(sites(30, 0.3), quick=True),
    "subjects: 30 sites of unequal size, effects of 0.3": Coverage(sites(30, 0.3, inequality=1)),
    "subjects: 10 sites, effects of 0.3": Coverage(sites(10, 0.3)),
    "subjects: 5 sites, effects of 0.3": Coverage(sites(5, 0.3)),
    "subjects: 30 sites, events only in a tenth": Coverage(sites(30, with_events=0.1)),
    "subjects: 100 of 10 rows, events only in 3%": Coverage(
        missing_often(1_000).having(Subjects(10, with_events=0.03)), quick=True
    ),
    "days: 7, alike": Coverage(days(7, rows=600)),
    "days: 7, 0.3 in the prediction": Coverage(days(7, foreseen=0.3, rows=600)),
    "days: 7, 0.3 in the outcome": Coverage(days(7, unforeseen=0.3, rows=600)),
    "days: 28, alike": Coverage(days(28)),
    "days: 28, 0.3 in the prediction": Coverage(days(28, foreseen=0.3), quick=True),
    "days: 28, 0.3 in the outcome": Coverage(days(28, unforeseen=0.3)),
    "days: 90, 0.3 in both": Coverage(days(90, 0.3, 0.3)),
    "costs per row: log-normal, 300 rows": Coverage(replace(OWN_COSTS, rows=300)),
    "costs per row: log-normal, 3,000 rows": Coverage(OWN_COSTS, quick=True),
    "costs per row: 2% are 300 times as dear, 10,000 rows": Coverage(DEAR_SEGMENT),
    "quantity: normal, 100 rows, ratio 50": Coverage(Demand(100, ratio=50)),
    "quantity: normal, 500 rows, ratio 4": Coverage(Demand(500)),
    "quantity: log-normal, 50 rows, ratio 20": Coverage(Demand(50, ratio=20, skewed=True)),
    "quantity: log-normal, 1,000 rows, ratio 4": Coverage(Demand(1_000, skewed=True)),
    "quantity: an item beside one 200 times as large, 200 rows each": Coverage(
        Demand(400, scales=(10, 2_000)).having(equal_groups(2)), group=0, quick=True
    ),
    "go or no go: 150 rows": Coverage(Candidates(150), as_groups=True, quick=True),
    "go or no go: 3,000 rows": Coverage(Candidates(3_000), as_groups=True),
    "together: quantity, log-normal, 30 subjects of 10 rows": Coverage(
        Demand(300, skewed=True).having(Subjects(10, unforeseen=0.7))
    ),
    "together: weights, subjects, 28 days and costs per row": Coverage(
        days(28, 0.3, 0.3).having(UNRELATED, SMALL_SUBJECTS, Stakes())
    ),
    "together: `prevalence` and 28 days": Coverage(replace(DOWN_SAMPLED, rows=2_800).having(Days(100, foreseen=0.3))),
}


# Gates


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


ONE_OF_FIVE = Groups((1, *[0.3] * 4))
WITH_SMALL_ONES = Groups((1, *[0.3] * 24), sizes=(40,) * 5 + (1,) * 20)

LEVELS = {
    "rows: 2,000, cost": Level(PLAIN, quick=True),
    "rows: 2,000, miss rate": Level(PLAIN, MISSES),
    "rows: 2,000, a `min` on the saving": Level(PLAIN, SAVING, "min"),
    "rows: 5,000, ratio 1,000, cost": Level(RARE_DEAR),
    "weights: 1 to 10, cost": Level(WEIGHTED),
    "weights: events only in the heavy twentieth, 30 rows, cost": Level(
        missing_often(30).having(HEAVY_TWENTIETH), quick=True
    ),
    "weights: events only in the heavy twentieth, 60 rows, cost": Level(missing_often(60).having(HEAVY_TWENTIETH)),
    "`prevalence`: 0.2%, cost": Level(DOWN_SAMPLED),
    "subjects: 400 of 5 rows, cost": Level(PATIENTS),
    "subjects: 10 sites, effects of 0.3, cost": Level(sites(10, 0.3)),
    "subjects: 100 of 10 rows, events only in 3%, cost": Level(
        missing_often(1_000).having(Subjects(10, with_events=0.03))
    ),
    "days: 28, 0.3 in the prediction, action rate": Level(days(28, foreseen=0.3), ACTIONS, quick=True),
    "days: 28, 0.3 in the outcome, cost": Level(days(28, unforeseen=0.3)),
    "costs per row: log-normal, cost": Level(OWN_COSTS),
    "groups: all 50 of 200 rows, cost": Level(Events(10_000), groups=equal_groups(50), room=1.5),
    "groups: all 20 of 500 rows, weights, miss rate": Level(
        replace(WEIGHTED, rows=10_000), MISSES, groups=equal_groups(20), room=1.5
    ),
    "groups: 1 of 5 of 2,000 rows, cost": Level(Events(10_000), groups=ONE_OF_FIVE, room=1.5),
    "groups: 1 of 5 at `min_rows` of 400, with 20 smaller, action rate": Level(
        Events(2_200), ACTIONS, groups=WITH_SMALL_ONES, min_rows=400, room=1.5
    ),
}


@dataclass(frozen=True)
class Parity:
    """A limit on how far apart two groups of equal size are: four fifths, or the gap that this comes to."""

    population: Population
    compare: Literal["ratio", "gap"] = "ratio"
    metric: str = ACTIONS
    enough_rows: bool = True  # for the best possible test to pass equal groups in 80% of runs
    quick: bool = False


HALF_ACTED_ON = Events(2_000, centre=-2.3)

PARITIES = {
    "four fifths: rows": Parity(HALF_ACTED_ON, quick=True),
    "four fifths: rows, a fifth acted on": Parity(Events(2_000, centre=-3.56), enough_rows=False),
    "four fifths: weights of 1 to 10": Parity(HALF_ACTED_ON.having(UNRELATED)),
    "four fifths: `prevalence`": Parity(DownSampled(2_000, ratio=200, prevalence=0.02, sampled_share=0.2)),
    "four fifths: subjects of 5 rows": Parity(HALF_ACTED_ON.having(SMALL_SUBJECTS)),
    "four fifths: 20 days, 0.3 in the prediction": Parity(HALF_ACTED_ON.having(Days(100, foreseen=0.3))),
    "gap: rows": Parity(HALF_ACTED_ON, "gap"),
    "gap: costs per row, in the cost": Parity(HALF_ACTED_ON.having(Stakes()), "gap", COST, enough_rows=False),
}

MORE_ROWS: dict[str, Level | Parity] = {
    "more rows: cost": Level(PLAIN, quick=True),
    "more rows: miss rate, weights": Level(WEIGHTED, MISSES),
    "more rows: cost, `prevalence`": Level(DOWN_SAMPLED),
    "more rows: cost, subjects": Level(PATIENTS),
    "more rows: action rate, days": Level(days(28, foreseen=0.3), ACTIONS),
    "more rows: costs per row": Level(OWN_COSTS),
    "more rows: four fifths": Parity(HALF_ACTED_ON),
}

RELATIVE_RATES = {
    "200 equal groups of 500 rows": Coverage(Events(100_000).having(equal_groups(200)), quick=True),
    "200 equal groups of 500 rows, weights": Coverage(Events(100_000).having(equal_groups(200), UNRELATED)),
}

"""The settings in which gates are measured."""

from benchmarks.simulations.claim import Claim
from benchmarks.simulations.effort import Effort, Setting
from benchmarks.simulations.populations import ACTIONS, COST, MISSES, SAVING, Demand, DownSampled, Events
from benchmarks.simulations.settings import (
    DOWN_SAMPLED,
    HEAVY_TWENTIETH,
    OWN_COSTS,
    PATIENTS,
    PLAIN,
    RARE_DEAR,
    SMALL_SUBJECTS,
    UNRELATED,
    WEIGHTED,
    days,
    missing_often,
    sites,
)
from benchmarks.simulations.traits import Days, Groups, Stakes, Subjects, equal_groups
from benchmarks.simulations.verdicts import EqualGroups, Level, MoreRows, Parity

ONE_OF_FIVE = Groups((1, *[0.3] * 4))
WITH_SMALL_ONES = Groups((1, *[0.3] * 24), sizes=(40,) * 5 + (1,) * 20)
HALF_ACTED_ON = Events(2_000, centre=-2.3)

GATES: dict[str, Setting] = {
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
    "subjects: 10 sites, effects of 0.3, cost": Level(sites(10, 0.3)),
    "subjects: 100 of 10 rows, events only in 3%, cost": Level(
        missing_often(1_000).having(Subjects(10, with_events=0.03))
    ),
    "days: 28, 0.3 in the prediction, action rate": Level(days(28, foreseen=0.3), ACTIONS, quick=True),
    "days: 28, 0.3 in the outcome, cost": Level(days(28, unforeseen=0.3)),
    "costs per row: log-normal, cost": Level(OWN_COSTS),
    "quantity: log-normal, 1,000 rows, cost": Level(Demand(1_000, skewed=True)),
    "groups: all 50 of 200 rows, cost": Level(Events(10_000), groups=equal_groups(50), room=1.5),
    "groups: 1 of 5 of 2,000 rows, cost": Level(Events(10_000), groups=ONE_OF_FIVE, room=1.5),
    "groups: 1 of 5 at `min_rows` of 400, with 20 smaller, action rate": Level(
        Events(2_200), ACTIONS, groups=WITH_SMALL_ONES, min_rows=400, room=1.5
    ),
    "four fifths: rows": Parity(HALF_ACTED_ON, quick=True),
    "four fifths: rows, a fifth acted on": Parity(Events(2_000, centre=-3.56), enough_rows=False),
    "four fifths: `prevalence`": Parity(DownSampled(2_000, ratio=200, prevalence=0.02, sampled_share=0.2)),
    "four fifths: subjects of 5 rows": Parity(HALF_ACTED_ON.having(SMALL_SUBJECTS)),
    "four fifths: 20 days, 0.3 in the prediction": Parity(HALF_ACTED_ON.having(Days(100, foreseen=0.3))),
    "gap: rows": Parity(HALF_ACTED_ON, "gap"),
    "gap: costs per row, in the cost": Parity(HALF_ACTED_ON.having(Stakes()), "gap", COST, enough_rows=False),
    "more rows: cost": MoreRows(Level(PLAIN), quick=True),
    "more rows: cost, `prevalence`": MoreRows(Level(DOWN_SAMPLED)),
    "more rows: cost, subjects": MoreRows(Level(PATIENTS)),
    "more rows: action rate, days": MoreRows(Level(days(28, foreseen=0.3), ACTIONS)),
    "more rows: costs per row": MoreRows(Level(OWN_COSTS)),
    "more rows: four fifths": MoreRows(Parity(HALF_ACTED_ON)),
    "equal groups: 200 of 500 rows": EqualGroups(Events(100_000).having(equal_groups(200)), quick=True),
    "equal groups: 200 of 200 rows, weights": EqualGroups(Events(40_000).having(equal_groups(200), UNRELATED)),
}


def claims(effort: Effort) -> list[Claim]:
    return effort.measure(GATES)

"""The settings in which the coverage and width of intervals are measured."""

from dataclasses import replace

from benchmarks.simulations.claim import Claim
from benchmarks.simulations.coverage import Coverage
from benchmarks.simulations.effort import Effort
from benchmarks.simulations.populations import Candidates, Demand, DownSampled, Events
from benchmarks.simulations.settings import (
    DEAR_SEGMENT,
    DOWN_SAMPLED,
    HEAVY_FIFTH,
    HEAVY_TWENTIETH,
    LIGHT_HALF,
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
from benchmarks.simulations.traits import Days, Stakes, Subjects, equal_groups

INTERVALS = {
    "rows: 100, ratio 10": Coverage(Events(100), quick=True),
    "rows: 2,000, ratio 2": Coverage(replace(PLAIN, ratio=2), quick=True),
    "rows: 2,000, ratio 10": Coverage(PLAIN, quick=True),
    "rows: 5,000, ratio 100": Coverage(Events(5_000, ratio=100, centre=-5.5)),
    "rows: 5,000, ratio 1,000": Coverage(RARE_DEAR, quick=True),
    "rows: 20,000, ratio 20": Coverage(Events(20_000, ratio=20)),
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
    "subjects: 30 sites, effects of 0.3": Coverage(sites(30, 0.3)),
    "subjects: 30 sites of unequal size, effects of 0.3": Coverage(sites(30, 0.3, inequality=1)),
    "subjects: 10 sites, effects of 0.3": Coverage(sites(10, 0.3), quick=True),
    "subjects: 30 sites, events only in a tenth": Coverage(sites(30, with_events=0.1)),
    "subjects: 30 sites, many events only in a tenth": Coverage(
        missing_often(6_000).having(Subjects(200, with_events=0.1))
    ),
    "subjects: 100 of 10 rows, events only in 3%": Coverage(
        missing_often(1_000).having(Subjects(10, with_events=0.03)), quick=True
    ),
    "days: 3, 0.3 in the prediction": Coverage(days(3, foreseen=0.3, rows=600)),
    "days: 7, alike": Coverage(days(7, rows=600)),
    "days: 7, 0.3 in the prediction": Coverage(days(7, foreseen=0.3, rows=600)),
    "days: 28, alike": Coverage(days(28)),
    "days: 28, 0.3 in the prediction": Coverage(days(28, foreseen=0.3), quick=True),
    "days: 28, 0.3 in the outcome": Coverage(days(28, unforeseen=0.3)),
    "costs per row: log-normal, 300 rows": Coverage(replace(OWN_COSTS, rows=300)),
    "costs per row: log-normal, 3,000 rows": Coverage(OWN_COSTS, quick=True),
    "costs per row: 2% are 300 times as dear, 10,000 rows": Coverage(DEAR_SEGMENT),
    "quantity: normal, 500 rows, ratio 4": Coverage(Demand(500)),
    "quantity: log-normal, 50 rows, ratio 20": Coverage(Demand(50, ratio=20, skewed=True)),
    "quantity: log-normal, 1,000 rows, ratio 4": Coverage(Demand(1_000, skewed=True)),
    "quantity: an item beside one 200 times as large, 200 rows each": Coverage(
        Demand(400, scales=(10, 2_000)).having(equal_groups(2)), group=0, quick=True
    ),
    "go or no go: 150 rows": Coverage(Candidates(150), quick=True),
    "go or no go: 3,000 rows": Coverage(Candidates(3_000)),
    "together: quantity, log-normal, 30 subjects of 10 rows": Coverage(
        Demand(300, skewed=True).having(Subjects(10, unforeseen=0.7))
    ),
    "together: weights, subjects, 28 days and costs per row": Coverage(
        days(28, 0.3, 0.3).having(UNRELATED, SMALL_SUBJECTS, Stakes())
    ),
    "together: `prevalence` and 28 days": Coverage(replace(DOWN_SAMPLED, rows=2_800).having(Days(100, foreseen=0.3))),
}


def claims(effort: Effort) -> list[Claim]:
    return effort.measure(INTERVALS)

"""The populations in which both intervals and gates are measured."""

from benchmarks.simulations.populations import DownSampled, Events
from benchmarks.simulations.traits import Days, Stakes, Subjects, Weights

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

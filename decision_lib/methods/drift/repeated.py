"""Drift under a watch that looks again and again: it takes more to open an alarm than to keep one open."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self, TypeAlias

import numpy as np
from scipy import special

from decision_lib.methods.drift.alarm import ALARM_ALPHA, DriftTest, DriftTests
from decision_lib.record.drift import DriftCheck
from decision_lib.stats.multiplicity import holm

Effects: TypeAlias = Mapping[str, float]  # how far some rows lie from the reference, by `key_of` a test

OPENING_ALPHA = 1e-4  # for all tests together
DAYS_KEPT = 56
# Until its own days are known, a model's are taken to differ by most of what is large, with the weight of six steps.
ASSUMED_SPREAD, ASSUMED_STEPS = 0.8, 6
# Steps of an effect that has no sign would have 2(1 − 2/π) of a day's variance. In simulations they have half of that,
# since the noise of a day's rows keeps a small distance from nearing 0.
STEP_VARIANCE = 1 - 2 / np.pi
MOST_STEPS_LEFT_OUT = 4  # so that a drift which came and went does not hide the next
LARGEST_EFFECT = 10  # a cost that rose from nothing has no size
ENOUGH_TO_CLOSE = 200  # rows; or half of those that opened the alarm


def key_of(test: DriftTest) -> str:
    return f"{test.check.kind} {test.check.measure} {test.check.name}"


def kind_and_name_in(key: str) -> tuple[str, str]:
    kind, _, name = key.split(" ", 2)
    return kind, name


def effects_of(evidence: Sequence[DriftTests]) -> dict[str, float]:
    tests = sorted((test for tests in evidence for test in tests), key=lambda test: test.effect)
    return {key_of(test): min(test.effect, LARGEST_EFFECT) for test in tests}


class Weighed(NamedTuple):
    test: DriftTest
    p_value: float  # adjusted for all tests
    usual: float  # the largest effect that ordinary days would give

    @property
    def opens(self) -> bool:
        return self.p_value <= OPENING_ALPHA and self.test.large and self.test.effect >= self.usual

    @property
    def drifted(self) -> bool:
        """By the standard of a single audit."""
        return self.p_value <= ALARM_ALPHA and self.test.large


@dataclass(frozen=True)
class Signs:
    """What one look shows."""

    rows: int
    tests: Sequence[Weighed]

    @classmethod
    def of(cls, evidence: Sequence[DriftTests], rows: int, days: "DaysApart | None") -> Self:
        tests = [test for tests in evidence for test in tests if test.p_value is not None]
        reach = -special.ndtri(OPENING_ALPHA / 2 / max(len(evidence), 1))
        usual = (reach * days.spread(test) if days else 0 for test in tests)
        return cls(rows, list(map(Weighed, tests, holm([test.p_value or 0 for test in tests]), usual)))

    @property
    def causes(self) -> dict[str, float]:
        """The effects that would open an alarm."""
        return effects_of([[each.test for each in self.tests if each.opens]])

    @property
    def drifting(self) -> list[DriftCheck]:
        """Their checks, the largest first."""
        return [each.test.check for each in sorted(self.tests, key=lambda each: -each.test.effect) if each.opens]

    def have_ended(self, causes: Effects, rows: int) -> bool:
        """Return whether the causes of an alarm, which so many rows showed, are clearly gone.

        An alarm from another monitor has none, and lasts while any check has drifted.
        """
        own = [each for each in self.tests if not causes or key_of(each.test) in causes]
        if self.rows < min(rows / 2, ENOUGH_TO_CLOSE) or self.causes or any(each.drifted for each in own):
            return False
        return not causes or all(
            each.test.effect < max(each.test.floor / 2, causes[key_of(each.test)] / 5) for each in own
        )


class DaysApart(NamedTuple):
    """How single days have differed lately, and over how many days the two sides average that out."""

    earlier: Sequence[Effects]  # by day, in order
    in_window: float
    in_reference: float

    def spread(self, test: DriftTest) -> float:
        """Return the standard deviation of the test's effect that days alone would give.

        It comes from the steps between days. A lasting change makes one large step and a wild day two, so the largest
        are left out, and the rest scaled up as normal ones would be.
        """
        key = key_of(test)
        steps = np.sort(np.diff([day[key] for day in self.earlier if key in day]) ** 2)
        kept = steps[: -np.clip(len(steps) // 2, 1, MOST_STEPS_LEFT_OUT)]
        share = len(kept) / max(len(steps), 1)
        seen = kept.sum() * share / special.chdtr(3, special.chdtri(1, 1 - share)) / STEP_VARIANCE if share else 0
        assumed = ASSUMED_STEPS * (ASSUMED_SPREAD * test.floor) ** 2
        variance = (seen + assumed) / self.in_window + seen / self.in_reference
        return float(np.sqrt(variance / (len(kept) + ASSUMED_STEPS)))

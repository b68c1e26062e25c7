"""Years under the drift watch: its false alarms, how soon it finds a drift, and how often it opens for one.

An audit fits the policy. Each block of hours then goes through the product's own drift sums, and each look through its
rules for opening and closing; only the reading of files is left out.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import reduce
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit

from benchmarks.simulations.claim import Claim
from decision_lib import Policy, audit
from decision_lib.core.arrays import Floats
from decision_lib.methods.drift import DriftTally
from decision_lib.methods.drift.repeated import DAYS_KEPT, DaysApart, Effects, Signs, effects_of
from decision_lib.policy.contents import wanted_to_decide
from decision_lib.policy.observing import observe
from decision_lib.policy.outcomes import KnownOutcomes
from decision_lib.policy.steps import steps_of
from decision_lib.rows.outcomes import OutcomeReader
from decision_lib.rows.reader import RowReader
from decision_lib.rows.wanted import for_drift, union
from decision_lib.spec.loading import load_spec
from decision_lib.tables import open_frame
from decision_lib.tables.rows import Rows

LOOKS_A_DAY, YEAR, FITTED_DAYS, QUIET_DAYS, DRIFT_DAYS = 4, 365, 60, 28, 30
FEATURES = ("a", "b", "c")
SPEC: dict[str, Any] = {
    "name": "watched",
    "columns": {"outcome": "y", "time": "time", "features": FEATURES},
    "prediction": {"probability": "p"},
    "decision": {"kind": "threshold", "false_positive": 1, "false_negative": 8},
    "calibration": "platt",
}


@dataclass(frozen=True)
class Log:
    """Shifts are in standard deviations. The prediction follows the first feature."""

    rows_a_day: int = 500
    window: int = 3  # days
    day_effect: float = 0  # in each feature apart
    weekend: float = 0  # in the first

    def rows(self, rng: np.random.Generator, drift: Floats) -> pd.DataFrame:
        """`drift` moves the first feature, by day."""
        day = np.repeat(np.arange(len(drift)), self.rows_a_day)
        shifts = rng.normal(0, self.day_effect, (len(drift), len(FEATURES)))
        shifts[:, 0] += drift + self.weekend * (np.arange(len(drift)) % 7 > 4)
        rows = pd.DataFrame(rng.normal(shifts[day]), columns=FEATURES)
        chance = expit(rows["a"] + rng.normal(-2.5, 1, len(day)))
        return rows.assign(p=chance, y=rng.random(len(day)) < chance, time=np.datetime64("2025-01-06") + day)

    def alarms(self, rng: np.random.Generator, drift: Floats) -> Floats:
        """Return whether an alarm is open after each look, under a new policy."""
        policy = audit(SPEC, validation=self.rows(rng, np.zeros(FITTED_DAYS)), test=self.rows(rng, np.zeros(1))).policy
        blocks, is_open = list(self._blocks(policy, self.rows(rng, drift))), []
        days: list[Effects] = []
        causes: Mapping[str, float] = {}
        for end in range(1, len(blocks) + 1):
            if end % LOOKS_A_DAY == 0:
                days.append(effects_of(_joined(blocks[end - LOOKS_A_DAY : end]).evidence()))
            seen = range(max(end - self.window * LOOKS_A_DAY, 0), end)
            by_day, rows = np.bincount(np.array(seen) // LOOKS_A_DAY), len(seen) * self.rows_a_day // LOOKS_A_DAY
            apart = DaysApart(days[-DAYS_KEPT:], by_day.sum() ** 2 / (by_day**2).sum(), FITTED_DAYS)
            signs = Signs.of(_joined(blocks[seen.start : end]).evidence(), rows, apart)
            causes = {} if causes and signs.have_ended(causes, rows) else signs.causes | dict(causes)
            is_open.append(bool(causes))
        return np.array(is_open, float)

    def _blocks(self, policy: Policy, frame: pd.DataFrame) -> Iterator[DriftTally]:
        assert policy.drift
        wanted = union(wanted_to_decide(policy), for_drift(policy.columns))
        [partition] = open_frame(frame, role="test").partitions
        reader, size = RowReader(load_spec(SPEC), wanted, OutcomeReader("", policy.classes)), self.rows_a_day
        rows = Rows.concatenate(list(reader.read(partition)))
        for block in np.array_split(np.arange(len(rows)), len(rows) // size * LOOKS_A_DAY):
            own, tally = rows.take(block), DriftTally(policy.drift)
            tally.add(observe(policy, steps_of(policy, own.batch), KnownOutcomes(own)))
            yield tally


def _joined(blocks: list[DriftTally]) -> DriftTally:
    return reduce(DriftTally.merge, blocks, DriftTally(blocks[0].settings))


def openings(is_open: Floats) -> int:
    return int(np.sum(np.diff(is_open, prepend=0) > 0))


LOGS = {
    "independent rows": Log(),
    "40 rows a day": Log(rows_a_day=40),
    "a day effect of 0.2": Log(day_effect=0.2),
    "a day effect of 0.2, a window of 1 day": Log(day_effect=0.2, window=1),
    "a day effect of 0.2, a window of 14 days": Log(day_effect=0.2, window=14),
    "a day effect of 0.5": Log(day_effect=0.5),
    "weekends higher by 0.5, a window of 1 day": Log(weekend=0.5, window=1),
}
QUICK = ("a day effect of 0.2",)


def claims(quick: bool) -> Iterator[Claim]:
    rng, (years, drifts) = np.random.default_rng(16), (2, 3) if quick else (10, 20)
    for name in QUICK if quick else LOGS:
        log, start = LOGS[name], QUIET_DAYS * LOOKS_A_DAY
        false = sum(openings(log.alarms(rng, np.zeros(YEAR))) for _ in range(years))
        yield Claim.of_rare_events("False alarms a year", name, false, years, at_most=1)
        for size in (1.5,) if quick else (0.5, 1.5):
            runs = [log.alarms(rng, np.repeat([0, size], [QUIET_DAYS, DRIFT_DAYS]))[start:] for _ in range(drifts)]
            yield Claim.of_share(f"A drift of {size} found", name, [run.any() for run in runs])
            days = [(run.argmax() + 1) / LOOKS_A_DAY if run.any() else DRIFT_DAYS for run in runs]
            yield Claim.of_mean(f"Days to find {size}", name, np.array(days), unit="")
            yield Claim.of_share(f"Opened again for {size}", name, [openings(run) > 1 for run in runs], at_most=0.1)

"""A policy's reviews, kept in memory."""

from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from pathlib import Path

import numpy as np
import pandas as pd

from decision_lib import audit
from decision_lib.methods.running.days import ReviewDays
from decision_lib.pipeline import run_stages
from decision_lib.spec.loading import load_spec
from decision_lib.verdict import RunContext

START = datetime(2025, 6, 2, tzinfo=UTC)  # the Monday of week 23
SPEC = {
    "name": "pumps",
    "columns": {"outcome": "failed", "time": "time", "id": "pump"},
    "prediction": {"probability": "p"},
    "decision": {"kind": "threshold", "false_positive": 1, "false_negative": 9},
    "calibration": "none",
    "current": {"above": 0.99},
    "gates": [{"metric": "cost", "max": 0.5}],  # the true cost is 0.43
}


def pump_rows(weeks, a_week=350, seed=0, worse_from=None, worse_by=0.03):
    """A fifth are acted on. From the week `worse_from`, counted from 0, more of the others fail."""
    random, n = np.random.default_rng(seed), weeks * a_week
    week = np.arange(n) / a_week
    p = np.where(random.random(n) < 0.2, 0.3, 0.04)
    chance = p + worse_by * (p < 0.1) * (week >= (weeks if worse_from is None else worse_from))
    return pd.DataFrame(
        {
            "pump": np.arange(n),
            "time": pd.Timestamp(START) + pd.to_timedelta((week * 7 * 86_400).round(), unit="s"),
            "site": random.choice(["North", "South"], n),
            "p": p,
            "failed": (random.random(n) < chance) * 1.0,
        }
    )


def savings(rows):
    """Against never acting."""
    return (rows["p"] > 0.1) * np.where(rows["failed"] == 1, 9, -1)


def after(weeks, hours=6):
    return START + timedelta(weeks=weeks, hours=hours)


@dataclass
class Reviews:
    folder: Path
    policy: object = field(default_factory=lambda: audit(SPEC, test=pump_rows(1, seed=99).assign(pump="")).policy)
    history: list = field(default_factory=list)
    days: list = field(default_factory=list)

    def review(self, rows, as_of, last="28 days", **changes):
        """A `last` of None reads all the rows."""
        spec = SPEC | ({"data": {"test": {"window": {"last": last}}}} if last else {}) | changes
        context = RunContext(as_of=as_of, history=tuple(self.history), earlier_days=lambda _: self.days)
        audited = run_stages(
            load_spec(spec),
            context,
            scratch=self.folder,
            part=lambda number: self.folder / f"{number}.parquet",
            policy=self.policy,
            frames={} if rows is None else {"test": rows},
        )
        self.history.append(audited.record.as_past_run())
        self.days.append(ReviewDays.from_json(audited.days.to_json(), "days.json"))
        return audited.record

    def at_once(self, rows, weeks, **changes):
        """Review all the rows, after a run that adds nothing."""
        self.review(rows[:50], after(0), last=None, gates=[])
        self.days.clear()
        return self.review(rows, after(weeks), last=None, **changes)

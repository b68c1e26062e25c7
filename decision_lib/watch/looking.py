"""One look at the newest rows."""

from collections.abc import Iterable
from contextlib import suppress
from datetime import UTC, date, datetime, time, timedelta
from pathlib import Path
from typing import ClassVar

import numpy as np

from decision_lib.core.arrays import Ints
from decision_lib.core.errors import InputError
from decision_lib.core.value import Stored
from decision_lib.methods.drift import DriftTally, Observed
from decision_lib.methods.drift.repeated import DAYS_KEPT, DaysApart, Signs, effects_of
from decision_lib.policy import Policy
from decision_lib.policy.choices import Status
from decision_lib.policy.claims import uses
from decision_lib.policy.contents import caps_of, problem_of
from decision_lib.policy.observing import observe
from decision_lib.policy.outcomes import KnownOutcomes
from decision_lib.policy.steps import DecisionSteps, steps_of
from decision_lib.record.alarm import RecentRows
from decision_lib.record.drift import Drift
from decision_lib.spec import Spec
from decision_lib.spec.caps import counted
from decision_lib.stats.accumulator import Totals
from decision_lib.tables import EmptyWindow
from decision_lib.tables.groups import rows_by_code
from decision_lib.tables.rows import Rows
from decision_lib.tables.window import in_utc
from decision_lib.text.drift import with_summaries
from decision_lib.watch.reading import Watched


class RecentDays(Stored):
    """How far each of the last days lay from a policy's reference. It is kept to spare the next look their rows."""

    NOUN: ClassVar[str] = "note of the watch's recent days"

    policy_sha256: str = ""
    until: date = date.min
    effects: dict[date, dict[str, float]] = {}


def look(
    spec: Spec, policy: Policy, as_of: datetime, known: RecentDays, scratch: Path | None = None
) -> tuple[Signs, RecentDays]:
    """Raise `EmptyWindow` if there are no rows to look at."""
    watched = Watched(spec, policy, scratch)
    window = _Window(watched, watched.newest(as_of))
    recent, apart = window.result(), None
    if window.rows_by_day:
        known = _brought_up_to(in_utc(as_of).date(), known, watched)
        apart = DaysApart([known.effects[day] for day in sorted(known.effects)], window.days, _days_fitted_on(policy))
    return Signs.of(window.tally.evidence(), recent.drift.rows, apart), known


def recent_rows(spec: Spec, policy: Policy, as_of: datetime, scratch: Path | None = None) -> RecentRows:
    watched = Watched(spec, policy, scratch)
    return _Window(watched, watched.newest(as_of)).result()


def check_drift(spec: Spec, policy: Policy, *, as_of: datetime | None = None, scratch: Path | None = None) -> Drift:
    """Check the watch's rows once, by the standard of an audit."""
    return recent_rows(spec, policy, as_of or datetime.now(UTC), scratch).drift


class _Window:
    """The sums over the rows of one look."""

    def __init__(self, watched: Watched, batches: Iterable[Rows]) -> None:
        assert watched.policy.drift
        self._watched, self.tally = watched, DriftTally(watched.policy.drift)
        self.rows_by_day, self._totals = Totals[date](), Totals[str]()
        for rows in batches:
            steps = steps_of(watched.policy, rows.batch)
            self.tally.add(observed := observe(watched.policy, steps, KnownOutcomes(rows)))
            self._add_shares(rows, steps, observed)
            self.rows_by_day.merge({day: len(own) for day, own in _by_day(rows, watched.spec).items()})

    def _add_shares(self, rows: Rows, steps: DecisionSteps, observed: Observed) -> None:
        policy, answered = self._watched.policy, steps.final.statuses == Status.ANSWERED
        columns = {"all": np.ones(len(rows)), "outside": observed.outside, "cost": observed.expected_cost}
        if not counted(caps_of(policy).values()):  # which would take ranking all the rows
            acted = uses(steps.final, 1) if problem_of(policy).two_way else None
            columns |= {"answered": answered, "deferred": ~answered, "acted": acted}
        self._totals.merge({name: rows.weights @ column for name, column in columns.items() if column is not None})

    @property
    def days(self) -> float:
        """Their effective number, since a day of few rows averages little out."""
        rows = np.array(list(self.rows_by_day.values()))
        return float(rows.sum() ** 2 / (rows**2).sum())

    def result(self) -> RecentRows:
        def share(name: str, of: str = "all") -> float | None:
            return self._totals.ratio(name, of) if name in self._totals else None

        if not self._totals["all"]:
            raise EmptyWindow(f"{self._watched.spec.name}: none of the watch's rows has a prediction and a weight.")
        return RecentRows(
            first=min(self.rows_by_day, default=None),
            last=max(self.rows_by_day, default=None),
            drift=with_summaries(self.tally.result()),
            action_rate=share("acted", "answered"),
            reject_rate=share("deferred"),
            flag_rate=share("outside"),
            expected_cost=share("cost"),
        )


def _by_day(rows: Rows, spec: Spec) -> dict[date, Ints]:
    if not spec.columns.time:
        return {}
    days, codes = np.unique(rows.batch.times[spec.columns.time].astype("M8[D]"), return_inverse=True)
    return {days[code].item(): own for code, own in rows_by_code(codes).items() if not np.isnat(days[code])}


def _brought_up_to(today: date, known: RecentDays, watched: Watched) -> RecentDays:
    """Add the whole days that are not yet known. Rows from before the fit serve too: they show how days differ."""
    policy, first = watched.policy, today - timedelta(DAYS_KEPT)
    if known.policy_sha256 != policy.sha256 or known.until > today:
        known = RecentDays()
    if known.until == today:
        return known
    assert policy.drift
    tallies: dict[date, DriftTally] = {}
    with suppress(InputError):  # a fault in older rows must not blind the watch to the newest
        for rows in watched.of_days((today - max(first, known.until)).days, datetime.combine(today, time(), UTC)):
            for day, places in _by_day(rows, watched.spec).items():
                own = rows.take(places)
                observed = observe(policy, steps_of(policy, own.batch), KnownOutcomes(own))
                tallies.setdefault(day, DriftTally(policy.drift)).add(observed)
    effects = known.effects | {day: effects_of(tally.evidence()) for day, tally in tallies.items()}
    kept = {day: own for day, own in effects.items() if day >= first}
    return RecentDays(policy_sha256=policy.sha256, until=today, effects=kept)


def _days_fitted_on(policy: Policy) -> float:
    first, last = policy.fitted_on.first_time, policy.fitted_on.last_time
    return (last - first).days + 1 if first and last else np.inf

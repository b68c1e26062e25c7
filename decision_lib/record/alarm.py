"""The part of the record about a drift alarm that was open while the audit ran."""

from datetime import date, datetime

from decision_lib.core.value import Value
from decision_lib.record.drift import Drift
from decision_lib.record.figures import Number


class RecentRows(Value):
    """The rows that the watch sees, and what can be said of them without outcomes."""

    first: date | None = None
    last: date | None = None
    drift: Drift
    action_rate: Number = None
    """Among the rows that the policy answers when no alarm is open. Null under a cap on a count."""
    reject_rate: Number = None
    flag_rate: Number = None
    expected_cost: Number = None
    """Of the rule's actions, if the recalibrated predictions still hold."""


class OpenAlarm(Value):
    opened: datetime
    note: str = ""
    recent: RecentRows | None = None

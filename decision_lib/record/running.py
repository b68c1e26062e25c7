"""The part of the record that adds this review to the earlier ones of its policy."""

from datetime import date
from typing import Literal

from decision_lib.core.value import Value
from decision_lib.record.figures import Estimate, GroupName


class Counted(Value):
    """The rows behind a running figure. Each is counted once."""

    rows: int = 0
    first: date | None = None
    last: date | None = None
    unlabelled: int = 0
    """Those of the rows that had no outcome when a review last saw them."""
    waiting: int = 0
    """Rows that are left for a later review, since their week still lacks outcomes."""


class RunningGate(Counted):
    status: Literal["breached", "no_breach", "too_early", "in_doubt"]
    """`no_breach` does not say that the limit is met."""
    since: date | None = None
    """The Monday of the week in which the breach most likely began."""
    groups: tuple[GroupName, ...] = ()
    """Those in breach, the longest first; for a gap or a ratio, the pair."""


class SavingToDate(Counted):
    against: str
    saving: Estimate
    total: Estimate | None = None
    """Over the `n` rows compared, unless they have weights or the saving has only bounds."""


class Running(Value):
    gates: tuple[RunningGate, ...] = ()
    """One for each of the record's gates."""
    saving: SavingToDate | None = None
    not_added_up: Literal["no_time", "refitted"] | None = None
    """Why this review stands alone: its rows cannot be told from earlier ones, or it fitted a policy of its own."""

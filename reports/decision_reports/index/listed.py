"""What the index is told of a model."""

from dataclasses import dataclass, field
from datetime import datetime

from decision_lib.record import Record
from decision_lib.record.provenance import PastRun, SignOff
from decision_lib.spec.model import About


@dataclass(frozen=True)
class ListedRun:
    past: PastRun
    link: str
    sign_offs: tuple[SignOff, ...] = ()
    """The latest on the audit, and on its proposal."""
    sign_offs_unreadable: bool = False


@dataclass(frozen=True)
class ListedAlarm:
    since: datetime
    snoozed_until: datetime | None = None
    snoozed_by: str = ""
    reason: str = ""


@dataclass(frozen=True)
class ListedModel:
    name: str
    runs: tuple[ListedRun, ...] = ()
    """Oldest data first."""
    latest: Record | None = None
    """The record of the last of them."""
    about: About = field(default_factory=About)
    """From the latest record that can be read, so that an owner finds a damaged model too."""
    language: str | None = None
    latest_unreadable: bool = False
    broke: tuple[datetime, str] | None = None
    """When and why a run broke, if none has taken its place."""
    in_force_since: datetime | None = None
    in_force_unknown: bool = False
    """The sign-offs, the alarm or the policy's file have changed, or cannot be read."""
    is_trial: bool = False
    """A policy is in force, and the latest run judged another."""
    last_review: tuple[ListedRun, Record] | None = None
    """Of the policy in force, where that is not the latest run."""
    alarm: ListedAlarm | None = None
    """One that is open or snoozed."""
    unwatched_since: datetime | None = None
    next_review: datetime | None = None

"""What a shared copy of the record leaves out."""

from typing import Literal, TypeAlias

from decision_lib.core.census import Chart
from decision_lib.core.value import Value
from decision_lib.record.figures import GroupName

Shortage: TypeAlias = Literal["subjects", "outcomes"]
"""What a group with enough rows has too few of."""
Part: TypeAlias = Literal["small_actions", "rates", "comparisons", "logged", "distances", "distances_outside"] | Chart
"""Figures other than those of groups, periods and sides. The manual's page on the report says what each covers."""


class Withholding(Value):
    """What a shared copy must leave out. The audit settles it, since only the rows tell how the groups overlap."""

    min_group_rows: int
    groups: tuple[GroupName, ...] = ()
    shortages: tuple[Shortage, ...] = ()
    periods: tuple[str | None, ...] = ()
    """By their first days. Null is the rows without a date."""
    sides: bool = False
    actions: tuple[str, ...] = ()
    """The audited policy's actions that go to few people."""
    policies: tuple[str, ...] = ()
    """By name, `proposal`, or `challenger NAME`."""
    blind_spots: tuple[str, ...] = ()
    parts: tuple[Part, ...] = ()


class Redaction(Value):
    """What was withheld from a record that is to be shared."""

    min_group_rows: int
    groups: int
    shortages: tuple[Shortage, ...] = ()
    parts: tuple[Part, ...] = ()

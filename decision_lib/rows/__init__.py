"""From a table's columns to the audit's rows: outcomes, weights, groups and identities, checked once."""

from decision_lib.rows.rows import Rows
from decision_lib.rows.wanted import wanted_by

__all__ = ["Rows", "wanted_by"]

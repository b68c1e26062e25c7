"""The evidence from the test rows, a subject to a file: what to add up for each batch, and what that comes to."""

from decision_lib.evidence.survey import Survey, survey_partition
from decision_lib.evidence.tally import Tally, evaluate_partition

__all__ = ["Survey", "Tally", "evaluate_partition", "survey_partition"]

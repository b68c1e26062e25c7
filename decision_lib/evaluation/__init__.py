"""From the test rows to sums, in two passes. There is a file for each subject: what to add up, and what it comes to."""

from decision_lib.evaluation.first_pass import Overview, survey_partition
from decision_lib.evaluation.judged_rows import JudgedRows
from decision_lib.evaluation.ranking import needs_ranking, rank_partition
from decision_lib.evaluation.second_pass import Evidence, evaluate_partition

__all__ = [
    "Evidence",
    "JudgedRows",
    "Overview",
    "evaluate_partition",
    "needs_ranking",
    "rank_partition",
    "survey_partition",
]

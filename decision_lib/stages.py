"""The stages of an audit, each a plain function. Whatever passes between them can be pickled.

load ─ recalibrate ─ choose_rule ─ survey_partition … ─ evaluate_partition … ─ judge
"""

from decision_lib.evidence import Survey, Tally, evaluate_partition, survey_partition
from decision_lib.fitting import Plan, Recalibrated, choose_rule, recalibrate
from decision_lib.judging import Occasion, judge
from decision_lib.loading import Loaded, Part, load
from decision_lib.loading.checking import check_rows

__all__ = [
    "Loaded",
    "Occasion",
    "Part",
    "Plan",
    "Recalibrated",
    "Survey",
    "Tally",
    "check_rows",
    "choose_rule",
    "evaluate_partition",
    "judge",
    "load",
    "recalibrate",
    "survey_partition",
]

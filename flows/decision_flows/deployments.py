"""The names by which runs are set up, and where prefect.yaml is."""

from pathlib import Path

WORK_POOL = TAG = "decision-audit"
REVIEW_QUEUE = "reviews"
SCHEDULE = "review-schedule/decision-audit"
REVIEW = "scheduled-review/decision-audit"
WATCH = "drift-watch/decision-audit"
REAUDIT = "re-audit/decision-audit"
SCHEDULER_VARIABLE = "DECISION_AUDIT_SCHEDULER"

_PACKAGE = Path(__file__).resolve().parent
# A wheel carries a copy. In a clone, the one at the root is used.
PREFECT_FILE = (
    _PACKAGE / "prefect.yaml" if (_PACKAGE / "prefect.yaml").exists() else _PACKAGE.parents[1] / "prefect.yaml"
)

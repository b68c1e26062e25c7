"""Everything that is fitted, chosen or tuned. It sees validation rows, and never a test row."""

from decision_lib.fitting.calibrators import Recalibrated, recalibrate
from decision_lib.fitting.plan import Plan, choose_rule

__all__ = ["Plan", "Recalibrated", "choose_rule", "recalibrate"]

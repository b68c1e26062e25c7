"""The cheap check between audits: have the newest rows drifted from those that a policy was fitted on?"""

from decision_lib.watch.looking import RecentDays, check_drift, look, recent_rows

__all__ = ["RecentDays", "check_drift", "look", "recent_rows"]

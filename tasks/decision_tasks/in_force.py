"""The public check of a policy in force, for programs that decide with one."""

from pathlib import Path

from decision_lib.policy import Policy
from decision_tasks.approval.alarms import open_alarm
from decision_tasks.approval.in_force import archive_in_force_at, policy_of, read_in_force


def check_policy_file(path: Path) -> bool:
    """Return whether a drift alarm is open on the policy at `path`.

    Where that is a model's policy in force, or a link to it, raise `InputError` unless it has the approved hash.
    Any other file is not checked, and has no alarm.
    """
    archive = archive_in_force_at(path)
    return bool(archive and (in_force := read_in_force(archive)) and open_alarm(archive, in_force.adoption.sha256))


def load_checked_policy(path: Path) -> tuple[Policy, bool]:
    """Do `check_policy_file` and `Policy.load` in one reading, so that the file cannot change between the two.

    The policy in force hands the rows of other model versions to the latest approved policy of each.
    """
    archive = archive_in_force_at(path)
    if archive is None or (in_force := read_in_force(archive)) is None:
        return Policy.load(path), False
    return policy_of(archive, in_force), open_alarm(archive, in_force.adoption.sha256) is not None

"""Reviewers' decisions, kept beside a run."""

from typing import ClassVar

from decision_lib.core.value import Stored
from decision_lib.record.provenance import SignOff
from decision_tasks.approval.register import SignOffFolder
from decision_tasks.archive.runs import POLICY, PROPOSAL, Run, archive_of


class StoredSignOff(SignOff, Stored):
    NOUN: ClassVar[str] = "sign-off"

    adopts: bool = False
    """Whether it put a policy in force."""

    @property
    def policy_file(self) -> str:
        """The name of the run's file that holds the policy which this is about."""
        return PROPOSAL if self.proposal else POLICY


def sign_offs_of(run: Run) -> SignOffFolder[StoredSignOff]:
    return SignOffFolder(archive_of(run), run.folder, StoredSignOff)


def read_sign_offs(run: Run) -> list[StoredSignOff]:
    """Return a run's sign-offs, oldest first."""
    return sign_offs_of(run).read()

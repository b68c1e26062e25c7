"""Reviewers' decisions, kept beside a run: one numbered file each, only ever added to."""

from pathlib import Path
from typing import ClassVar

from decision_lib.errors import InputError
from decision_lib.record.provenance import SignOff
from decision_lib.value import Stored
from decision_tasks.archive import POLICY, PROPOSAL, Run
from decision_tasks.files import write_whole

_FOLDER = "sign-offs"


class StoredSignOff(SignOff, Stored):
    NOUN: ClassVar[str] = "sign-off"

    adopts: bool = False
    """Whether it put a policy in force."""

    @property
    def policy_file(self) -> str:
        """The name of the run's file that holds the policy which this is about."""
        return PROPOSAL if self.proposal else POLICY


def read_sign_offs(run: Run) -> list[StoredSignOff]:
    """Return a run's sign-offs, oldest first."""
    paths = _paths(run)
    for number, path in enumerate(paths, start=1):
        if path != _path(run, number):
            raise InputError(f"{_path(run, number)}: this sign-off was removed. Restore it from a backup.")
    return [StoredSignOff.load(path) for path in paths]


def append_sign_off(run: Run, sign_off: StoredSignOff) -> None:
    """Add a sign-off. The caller holds the model's review lock."""
    path = _path(run, len(read_sign_offs(run)) + 1)
    path.parent.mkdir(exist_ok=True)
    write_whole(path, sign_off.to_json().encode())


def _paths(run: Run) -> list[Path]:
    return sorted((run.folder / _FOLDER).glob("[0-9][0-9][0-9][0-9].json"))


def _path(run: Run, number: int) -> Path:
    return run.folder / _FOLDER / f"{number:04}.json"

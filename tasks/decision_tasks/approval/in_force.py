"""The policy in force: the one adopted last, and not declined since.

The sign-offs say which that is. The file at the fixed path is a copy for production, checked against them.
"""

import shlex
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from decision_lib.core.errors import InputError
from decision_lib.core.labels import label_key
from decision_lib.policy import Policy
from decision_lib.rows.versions import has_version
from decision_tasks.approval.alarms import Alarm, open_alarm
from decision_tasks.approval.register import read_register, unregistered
from decision_tasks.approval.sign_offs import StoredSignOff, read_sign_offs
from decision_tasks.archive.checksums import read_if_unchanged
from decision_tasks.archive.runs import RECORD, ModelArchive, Run, archive_of

POLICY_IN_FORCE = "policy-in-force.json"
_CUT_SHORT = "The last `approve` or `decline` was cut short. Repeat it."


@dataclass(frozen=True)
class Adoption:
    """An approval that put a policy in force."""

    run: Run
    sign_off: StoredSignOff
    withdrawn: bool = False

    @property
    def source(self) -> Path:
        return self.run.folder / self.sign_off.policy_file

    @property
    def sha256(self) -> str:
        return self.sign_off.files[self.sign_off.policy_file]

    def approved_content(self) -> bytes | None:
        """Return the policy's file in the run, or None if that was changed or removed."""
        return read_if_unchanged(self.source, self.sha256)


class InForce(NamedTuple):
    """A policy in force: its adoption, and the very bytes that were checked against it."""

    adoption: Adoption
    content: bytes


def policy_path(archive: ModelArchive) -> Path:
    return archive.folder / POLICY_IN_FORCE


def adoptions(archive: ModelArchive) -> list[Adoption]:
    """Return every adoption of a policy for this model, oldest first."""
    found = [adoption for run in archive.runs() for adoption in _adoptions_from(run)]
    return sorted(found, key=lambda adoption: adoption.sign_off.time)


def adoption_in_force(archive: ModelArchive) -> Adoption | None:
    return next(_standing(archive), None)


def adoption_after(run: Run, sign_off: StoredSignOff) -> Adoption | None:
    """Return what would be in force once a run had this sign-off too."""
    if sign_off.adopts:
        return Adoption(run, sign_off)
    return next(
        (own for own in _standing(archive_of(run)) if own.run != run or not _withdraws(sign_off, own.sign_off)), None
    )


def _standing(archive: ModelArchive) -> Iterator[Adoption]:
    """Yield the adoptions that were not withdrawn, the newest first."""
    return (adoption for adoption in reversed(adoptions(archive)) if not adoption.withdrawn)


def was_cut_short(archive: ModelArchive) -> bool:
    """Return whether a sign-off is recorded that may not have been carried out."""
    installed, adoption = read_register(archive).in_force, adoption_in_force(archive)
    removed = installed and not (archive.folder / installed / RECORD).exists()
    return not removed and (bool(unregistered(archive)) or installed != (adoption and adoption.run.run_id))


def approved_policies(archive: ModelArchive) -> list[Policy]:
    """Return the latest approved policy of each model version, the newest first.

    Where that was changed or removed, an older policy of its version must not take its place.
    """
    removed = _removed(archive)
    return [policy for version, (policy, _) in _by_version(archive).items() if version not in removed]


def runs_by_version(archive: ModelArchive, sign_off: StoredSignOff) -> dict[str, str]:
    """Return what the register is to hold after a sign-off. Only an approval of its version replaces a removed run."""
    standing = {version: adoption for version, (_, adoption) in _by_version(archive).items()}
    renewed = {version: own.run.run_id for version, own in standing.items() if own.sign_off == sign_off}
    return {version: own.run.run_id for version, own in standing.items()} | _removed(archive) | renewed


def _by_version(archive: ModelArchive) -> dict[str, tuple[Policy, Adoption]]:
    latest: dict[str, tuple[Policy, Adoption]] = {}
    for adoption in _standing(archive):
        if (content := adoption.approved_content()) is None:
            break
        policy = Policy.from_json(content, str(adoption.source))
        if policy.model_version:
            latest.setdefault(label_key(policy.model_version), (policy, adoption))
    return latest


def _removed(archive: ModelArchive) -> dict[str, str]:
    runs = read_register(archive).by_version
    return {version: run_id for version, run_id in runs.items() if not (archive.folder / run_id / RECORD).exists()}


def last_run_in_force(archive: ModelArchive, adoption: Adoption) -> Run:
    """Return the newest run of an adopted policy. Unlike a trial's, its spec says who is to be told."""
    for run in reversed(archive.runs()):
        with suppress(InputError):
            if run == adoption.run or run.record().provenance.policy_sha256 == adoption.sha256:
                return run
    return adoption.run


def policy_of(archive: ModelArchive, in_force: InForce) -> Policy:
    """Return the policy in force, which hands the rows of other model versions to the policy of each."""
    policy = Policy.from_json(in_force.content, str(policy_path(archive)))
    if not ((column := policy.columns.model_version) and (version := policy.model_version)):
        return policy
    others = (own for own in approved_policies(archive) if not has_version(own.model_version, [version]))
    return policy.with_earlier(own for own in others if own.columns.model_version == column)


def read_in_force(archive: ModelArchive) -> InForce | None:
    """Return the policy in force, having checked that the fixed path holds exactly the policy approved."""
    path, adoption = policy_path(archive), adoption_in_force(archive)
    if (run_id := read_register(archive).in_force) and not (archive.folder / run_id / RECORD).exists():
        raise InputError(
            f"{path}: no approval backs this policy, since run {run_id} was removed. Restore it, or approve another."
        )
    if adoption is None:
        if path.exists():
            mend = _CUT_SHORT if was_cut_short(archive) else "Restore the approved run, or approve another."
            raise InputError(f"{path}: no approval backs this policy. {mend}")
        return None
    if (content := read_if_unchanged(path, adoption.sha256)) is None:
        raise InputError(f"{path}: {_CUT_SHORT}") if was_cut_short(archive) else _mismatch(path, adoption)
    return InForce(adoption, content)


def current_alarm(archive: ModelArchive) -> Alarm | None:
    """Return the alarm that is open on the policy in force."""
    adoption = adoption_in_force(archive)
    return open_alarm(archive, adoption.sha256) if adoption else None


def archive_in_force_at(path: Path) -> ModelArchive | None:
    """Return the model whose policy in force is at `path`, or is what that links to."""
    path = _followed_to_policy_in_force(path)
    archive = ModelArchive(path.parent.parent, path.parent.name)
    return archive if path.name == POLICY_IN_FORCE and (archive.runs() or read_register(archive).sign_offs) else None


def _followed_to_policy_in_force(path: Path) -> Path:
    """Follow production's link to the fixed path, but not a link that was put in its place."""
    unfollowed = path.parent.resolve() / path.name
    in_archive = path.name == POLICY_IN_FORCE and any(path.parent.glob("*/audit.json"))
    return unfollowed if in_archive else path.resolve()


def _adoptions_from(run: Run) -> list[Adoption]:
    sign_offs = read_sign_offs(run)
    return [
        Adoption(run, sign_off, withdrawn=any(_withdraws(later, sign_off) for later in sign_offs[position:]))
        for position, sign_off in enumerate(sign_offs)
        if sign_off.adopts
    ]


def _withdraws(later: StoredSignOff, approval: StoredSignOff) -> bool:
    return later.decision == "declined" and later.proposal == approval.proposal


def _mismatch(path: Path, adoption: Adoption) -> InputError:
    fault = "does not match the hash of" if path.exists() else "is missing, and should hold"
    mend = f"restore it: {shlex.join(['cp', str(adoption.source), str(path)])}"
    if adoption.approved_content() is None:
        mend = "restore both it and that run from a backup, or approve another run."
    return InputError(
        f"{path}: this file {fault} the policy approved in run {adoption.run.run_id}.\n"
        f"Find out who changed it, then {mend}"
    )

"""Approving, declining and verifying a run."""

import json
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from datetime import UTC, datetime
from typing import Literal

from decision_lib.core.errors import InputError
from decision_lib.record import Record
from decision_tasks.approval.alarms import clear_alarm, review_lock
from decision_tasks.approval.in_force import (
    Adoption,
    adoption_after,
    adoption_in_force,
    adoptions,
    policy_path,
    runs_by_version,
    was_cut_short,
)
from decision_tasks.approval.register import update_register
from decision_tasks.approval.sign_offs import StoredSignOff, read_sign_offs, sign_offs_of
from decision_tasks.archive.checksums import differences, hash_run_files, sealed_hashes, unchanged_record
from decision_tasks.archive.files import flush_to_disk, replacing
from decision_tasks.archive.runs import POLICY, PROPOSAL, ModelArchive, Run, archive_of


def changes_to(run: Run) -> list[str]:
    """Say which of a run's files differ from when it was written, or from what a reviewer signed."""
    return _changes(run, hash_run_files(run.folder))


def approve(run: Run, *, by: str, reason: str = "", proposal: bool = False) -> StoredSignOff:
    """Record an approval and, where it adopts a policy, put that in force."""
    sign_off = _drafted(run, "approved", by, reason, proposal)
    if changes := _changes(run, sign_off.files):
        raise InputError(f"{run.folder}: {'; '.join(changes)}. A changed run cannot be approved; audit again.")
    record = unchanged_record(run)
    _check_approvable(run, record, sign_off)
    with review_lock(archive_of(run)):
        return _enter(run, sign_off.replace(adopts=_adopts(run, record, sign_off)))


def decline(run: Run, *, by: str, reason: str, proposal: bool = False) -> StoredSignOff:
    """Record a refusal. It withdraws an earlier approval of the same thing, and the policy before that returns."""
    sign_off = _drafted(run, "declined", by, reason, proposal)
    if not sign_off.reason:
        raise InputError('Say why the run is declined: add --reason "…".')
    _check_at_home(run)
    with review_lock(archive_of(run)):
        return _enter(run, sign_off)


def _changes(run: Run, now: dict[str, str]) -> list[str]:
    approved = [sign_off.files for sign_off in read_sign_offs(run) if sign_off.decision == "approved"]
    found = (change for before in [sealed_hashes(run.folder), *approved] for change in differences(before, now))
    return list(dict.fromkeys(found))


def _drafted(
    run: Run, decision: Literal["approved", "declined"], by: str, reason: str, proposal: bool
) -> StoredSignOff:
    if not by.strip():
        raise InputError("A sign-off needs a name: add --by NAME.")
    files = hash_run_files(run.folder)
    if proposal and PROPOSAL not in files and not any(past.proposal for past in read_sign_offs(run)):
        raise InputError(
            f"{run.folder}: this run proposes no refit. Only an audit of a frozen policy does, and only where the "
            "validation rows give another policy and neither outcomes nor costs are in doubt. Leave out --proposal."
        )
    return StoredSignOff(
        decision=decision, by=by.strip(), time=datetime.now(UTC), reason=reason.strip(), proposal=proposal, files=files
    )


def _check_at_home(run: Run) -> None:
    try:
        name = run.record().name
    except InputError:
        return  # a damaged run can still be declined
    if not archive_of(run).is_named(name):
        raise InputError(
            f"{run.folder}: this run of {name} lies outside its model's folder, where the policy in force is kept. "
            f"Sign it off in OUT/{name}/."
        )


def _check_approvable(run: Run, record: Record, sign_off: StoredSignOff) -> None:
    _check_at_home(run)
    judged = record.proposal if sign_off.proposal and record.proposal else record
    if judged.verdict == "fail" and not sign_off.reason:
        subject = "the proposed refit" if sign_off.proposal else "this audit"
        raise InputError(f'{run.folder}: {subject} failed a gate. To approve it all the same, add --reason "…".')


def _adopts(run: Run, record: Record, sign_off: StoredSignOff) -> bool:
    """Accepting a review adopts nothing, or approving an old one late would bring back a policy since replaced."""
    archive = archive_of(run)
    if sign_off.proposal or not record.provenance.frozen_policy or adoption_in_force(archive) is None:
        return True
    known = any(_adopted(adoption, run, sign_off) for adoption in adoptions(archive))
    return record.provenance.trigger.kind == "manual" and not known


def _adopted(adoption: Adoption, run: Run, sign_off: StoredSignOff) -> bool:
    """Return whether it adopted the run's policy. A minified copy has another hash, but must not close an alarm."""
    if adoption.sha256 == sign_off.files[POLICY]:
        return True
    content = adoption.approved_content()
    return content is not None and json.loads(content) == json.loads((run.folder / POLICY).read_bytes())


def _enter(run: Run, sign_off: StoredSignOff) -> StoredSignOff:
    """Record it, and put in force what then should be. That also finishes a sign-off that was cut short."""
    archive, earlier = archive_of(run), read_sign_offs(run)
    before, unfinished = adoption_in_force(archive), was_cut_short(archive)
    repeated = unfinished and earlier and _same_decision(earlier[-1], sign_off)
    # The time is taken under the lock, so that times give the order.
    sign_off = earlier[-1] if repeated else sign_off.replace(time=datetime.now(UTC))
    after = before if repeated else adoption_after(run, sign_off)
    changes = unfinished or after != before
    with _installing(archive, after) if changes else nullcontext():
        if not repeated:
            sign_offs_of(run).append(sign_off)
    if (before and before.sha256) != (after and after.sha256):
        clear_alarm(archive)
    in_force = {"in_force": after.run.run_id if after else None} if changes else {}
    update_register(archive, by_version=runs_by_version(archive, sign_off), **in_force)
    return sign_off


def _same_decision(one: StoredSignOff, other: StoredSignOff) -> bool:
    return one.replace(time=other.time, adopts=other.adopts) == other


@contextmanager
def _installing(archive: ModelArchive, adoption: Adoption | None) -> Iterator[None]:
    """Write the policy before the block and put it in place after, so that a full disk stops both."""
    if adoption and (content := adoption.approved_content()):
        with replacing(policy_path(archive)) as draft:
            draft.write_bytes(content)
            flush_to_disk(draft)
            yield
    else:  # production stops, sooner than go on with a policy that was declined
        yield
        policy_path(archive).unlink(missing_ok=True)

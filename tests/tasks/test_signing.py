import errno
import json
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from decision_lib.core.errors import InputError
from decision_tasks.approval.alerts import Alert
from decision_tasks.approval.in_force import adoption_in_force, read_in_force, was_cut_short
from decision_tasks.approval.sign_offs import read_sign_offs
from decision_tasks.approval.signing import approve, changes_to, decline
from decision_tasks.archive.checksums import hash_run_files
from decision_tasks.archive.runs import Run
from decision_tasks.in_force import check_policy_file
from decision_tasks.review.reaudits import take_alert
from tests.pumps import Pumps

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def audited(tmp_path_factory):
    pumps = Pumps(tmp_path_factory.mktemp("audited")).create()
    pumps.audit()
    return pumps


@pytest.fixture
def pumps(audited, tmp_path):
    return audited.copied_to(tmp_path)


@pytest.fixture
def run(pumps):
    [unsigned] = pumps.archive.runs()
    return unsigned


@pytest.fixture
def first(run):
    approve(run, by="reviewer-a")
    return run


@pytest.fixture
def review(pumps, first):
    """A review of the frozen policy, whose refit differs from it."""
    pumps.heat_up()
    return pumps.review()


def holds(pumps, run, file="policy.json"):
    return read_in_force(pumps.archive) and pumps.in_force.read_bytes() == (run.folder / file).read_bytes()


def test_an_approval_records_who_and_why_and_leaves_the_run_as_it_was(pumps, run):
    before = hash_run_files(run.folder)
    approve(run, by=" Zoë ", reason="Costs confirmed")
    [sign_off] = read_sign_offs(run)
    assert (sign_off.decision, sign_off.by, sign_off.reason) == ("approved", "Zoë", "Costs confirmed")
    assert sign_off.files == before == hash_run_files(run.folder)
    assert set(before) == {"audit.json", "report.html", "spec.yaml", "policy.json", "decisions.parquet"}
    assert holds(pumps, run)


def test_sign_offs_made_at_once_are_all_kept(first):
    earliest = (first.folder / "sign-offs/0001.json").read_bytes()
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda n: approve(first, by=f"reviewer-{n}"), range(8)))
    assert len({sign_off.by for sign_off in read_sign_offs(first)}) == 9
    assert (first.folder / "sign-offs/0001.json").read_bytes() == earliest


def test_approving_a_failed_audit_needs_a_reason(tmp_path):
    pumps = Pumps(tmp_path).create(gates=[{"metric": "cost", "max": 0.001}])
    run = pumps.audit()
    with pytest.raises(InputError, match="this audit failed a gate"):
        approve(run, by="reviewer-a", reason=" ")
    assert not read_sign_offs(run) and not pumps.in_force.exists()
    approve(run, by="reviewer-a", reason="Still cheaper than today")
    pumps.heat_up()
    with pytest.raises(InputError, match="the proposed refit failed a gate"):
        approve(pumps.review(), by="reviewer-a", proposal=True)


def test_a_sign_off_needs_a_name_a_decline_a_reason_and_a_proposal_a_refit(first):
    with pytest.raises(InputError, match="needs a name"):
        approve(first, by=" ")
    with pytest.raises(InputError, match="Say why"):
        decline(first, by="reviewer-b", reason="")
    with pytest.raises(InputError, match="proposes no refit"):
        approve(first, by="reviewer-b", proposal=True)
    assert len(read_sign_offs(first)) == 1


@pytest.mark.parametrize("name", ["report.html", "audit.json", "policy.json", "spec.yaml", "decisions.parquet"])
def test_a_run_that_changed_before_anyone_signed_cannot_be_approved(pumps, run, name):
    with (run.folder / name).open("ab") as file:
        file.write(b" ")
    with pytest.raises(InputError, match=f"{name} was changed"):
        approve(run, by="reviewer-a")
    decline(run, by="reviewer-a", reason="Somebody edited it")
    assert changes_to(run) == [f"{name} was changed"] and not pumps.in_force.exists()


def test_a_change_is_seen_against_the_approval_even_with_fresh_checksums(first):
    (first.folder / "notes.txt").write_text("Discussed on Monday")
    assert changes_to(first) == []
    (first.folder / "report.html").unlink()
    (first.folder / "checksums.json").write_text(json.dumps({"format": 1, "files": hash_run_files(first.folder)}))
    assert changes_to(first) == ["report.html was removed"]


def test_a_removed_or_newer_sign_off_is_refused(first):
    decline(first, by="reviewer-b", reason="Wrong costs")
    (first.folder / "sign-offs/0003.json").write_text('{"format": 2}')
    with pytest.raises(InputError, match="Upgrade"):
        read_sign_offs(first)
    (first.folder / "sign-offs/0002.json").unlink()
    with pytest.raises(InputError, match=r"0002\.json: this sign-off was removed"):
        read_sign_offs(first)


def test_a_run_copied_out_of_its_archive_is_not_approved_there(first, tmp_path):
    copy = Run.at(shutil.copytree(first.folder, tmp_path / "downloads" / first.run_id))
    assert changes_to(copy) == []
    with pytest.raises(InputError, match="outside its model's folder"):
        approve(copy, by="reviewer-b")


def test_declining_the_only_approval_leaves_no_policy_in_force(pumps, first):
    decline(first, by="reviewer-b", reason="Wrong costs")
    assert [sign_off.decision for sign_off in read_sign_offs(first)] == ["approved", "declined"]
    assert read_in_force(pumps.archive) is None and not pumps.in_force.exists()
    approve(first, by="reviewer-b", reason="The costs were right after all")
    assert holds(pumps, first)


def test_a_proposal_is_adopted_and_declining_it_brings_back_the_policy_before(pumps, first, review):
    approve(review, by="reviewer-a", proposal=True)
    assert holds(pumps, review, "proposal.json") and not holds(pumps, first)
    decline(review, by="reviewer-b", reason="The old policy is too dear")
    assert holds(pumps, review, "proposal.json")
    decline(review, by="reviewer-b", reason="Too few rows", proposal=True)
    assert holds(pumps, first)


def test_approving_an_old_review_late_does_not_bring_back_its_policy(pumps, first, review):
    approve(pumps.review(), by="reviewer-a", proposal=True)
    adopted = adoption_in_force(pumps.archive)
    approve(review, by="reviewer-b")
    assert adoption_in_force(pumps.archive) == adopted
    approve(first, by="reviewer-b", reason="Roll back")
    assert holds(pumps, first)


def test_a_policy_audited_by_hand_comes_into_force(pumps, review):
    candidate = pumps.audit(review.folder / "proposal.json")
    approve(candidate, by="reviewer-a")
    assert holds(pumps, review, "proposal.json")


def test_only_a_new_policy_closes_an_alarm(pumps, first, review):
    take_alert(pumps.spec, pumps.archive, Alert(pumps.name, "a"), review.record().provenance.time)
    approve(review, by="reviewer-a")
    approve(first, by="reviewer-b")
    assert check_policy_file(pumps.in_force) is True
    approve(review, by="reviewer-a", proposal=True)
    assert check_policy_file(pumps.in_force) is False


def test_the_policy_in_force_is_checked_through_a_link_and_a_copy_is_not(pumps, first, tmp_path):
    link = tmp_path / "production.json"
    link.symlink_to(pumps.in_force)
    pumps.in_force.write_bytes(pumps.in_force.read_bytes() + b" ")
    for path in (pumps.in_force, link):
        with pytest.raises(InputError, match=f"does not match the hash of the policy approved in run {first.run_id}"):
            check_policy_file(path)
    assert check_policy_file(shutil.copy(pumps.in_force, tmp_path / pumps.in_force.name)) is False


def test_a_link_in_place_of_the_policy_in_force_is_checked_too(pumps, review):
    pumps.in_force.unlink()
    pumps.in_force.symlink_to(review.folder / "proposal.json")
    with pytest.raises(InputError, match="does not match"):
        check_policy_file(pumps.in_force)


def test_a_missing_policy_or_a_pruned_approval_is_never_taken_for_none_approved(pumps, first, review):
    pumps.in_force.unlink()
    with pytest.raises(InputError, match="is missing"):
        read_in_force(pumps.archive)
    approve(first, by="reviewer-a")
    assert holds(pumps, first)
    shutil.rmtree(first.folder)
    with pytest.raises(InputError, match="no approval backs this policy"):
        read_in_force(pumps.archive)


def test_a_copied_run_is_not_declined_there_either(first, tmp_path):
    copy = Run.at(shutil.copytree(first.folder, tmp_path / "downloads" / first.run_id))
    with pytest.raises(InputError, match="outside its model's folder"):
        decline(copy, by="reviewer-b", reason="Wrong costs")


def test_an_edited_sign_off_and_a_removed_last_one_are_noticed(first):
    decline(first, by="reviewer-b", reason="Wrong costs")
    last = first.folder / "sign-offs/0002.json"
    last.write_text(last.read_text().replace("reviewer-b", "reviewer-c"))
    with pytest.raises(InputError, match="this sign-off was changed"):
        changes_to(first)
    last.unlink()
    with pytest.raises(InputError, match="this sign-off was removed"):
        changes_to(first)


def test_pruning_the_run_in_force_is_no_rollback(pumps, first, review):
    approve(review, by="reviewer-a", proposal=True)
    shutil.rmtree(review.folder)
    with pytest.raises(InputError, match=f"run {review.run_id} was removed"):
        check_policy_file(pumps.in_force)
    approve(first, by="reviewer-a", reason="Roll back")
    assert holds(pumps, first)
    shutil.rmtree(first.folder)
    with pytest.raises(InputError, match=f"run {first.run_id} was removed"):
        check_policy_file(pumps.in_force)


def test_a_review_is_repeated_with_the_policy_that_it_judged(review):
    assert f"--policy {review.folder / 'policy.json'}" in review.record().provenance.command


@pytest.mark.parametrize("lost", ["policy-in-force.json", "0001.json", "0002.json", "register.json"])
@pytest.mark.parametrize("step", ["touch", "write_bytes", "replace"])
def test_a_sign_off_that_was_cut_short_is_healed_by_repeating_it(pumps, first, review, lost, step, monkeypatch):
    def full_disk(path, *arguments, **named):
        if lost in path.name:
            raise OSError(errno.ENOSPC, "No space left on device")
        return getattr(Path, step)(path, *arguments, **named)

    for sign, in_force in ((approve, review.folder / "proposal.json"), (decline, first.folder / "policy.json")):
        signed, before = len(read_sign_offs(review)), pumps.in_force.read_bytes()
        with monkeypatch.context() as patched:
            patched.setattr(type(pumps.in_force), step, full_disk)
            try:
                sign(review, by="reviewer-b", reason="Agreed", proposal=True)
            except OSError:
                patched.undo()
                if len(read_sign_offs(review)) == signed:
                    assert read_in_force(pumps.archive).content == before
                sign(review, by="reviewer-b", reason="Agreed", proposal=True)
        assert read_in_force(pumps.archive).content == in_force.read_bytes()
        assert len(read_sign_offs(review)) == signed + 1 and not was_cut_short(pumps.archive)


def test_a_damaged_register_names_a_remedy_that_works(pumps, first, review):
    register = pumps.archive.folder / "register.json"
    register.write_text("{")
    with pytest.raises(InputError, match="Or delete it"):
        read_in_force(pumps.archive)
    register.unlink()
    assert holds(pumps, first)
    approve(review, by="reviewer-b")
    (first.folder / "sign-offs" / "0001.json").unlink()
    with pytest.raises(InputError, match="this sign-off was removed"):
        read_in_force(pumps.archive)

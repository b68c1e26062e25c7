"""The stages that an archived run adds to those of the library."""

import logging
from pathlib import Path

from decision_lib import stages
from decision_lib.policy import Policy
from decision_lib.record import Record
from decision_lib.spec import Spec
from decision_lib.spec.loading import dump_spec
from decision_lib.stages import Loaded, Occasion, Plan
from decision_reports import render_report
from decision_tasks.archive import POLICY, PROPOSAL, RECORD, REPORT, SPEC, Run
from decision_tasks.checksums import seal
from decision_tasks.in_force import check_policy_file
from decision_tasks.index import refresh_index
from decision_tasks.staging import Draft

log = logging.getLogger(__name__)


def load(spec: Spec, policy_path: Path | None, occasion: Occasion, draft: Draft) -> Loaded:
    policy = None
    if policy_path:
        check_policy_file(policy_path)
        policy = Policy.load(policy_path)
    return stages.load(spec, as_of=occasion.as_of, policy=policy, scratch=draft.scratch)


def render(record: Record, draft: Draft) -> None:
    (draft.folder / REPORT).write_text(render_report(record), encoding="utf-8")


def archive(spec: Spec, loaded: Loaded, plan: Plan, record: Record, draft: Draft) -> Run:
    loaded.check_unchanged()
    record.save(draft.folder / RECORD)
    plan.policy.save(draft.folder / POLICY)
    if plan.proposal:
        plan.proposal.save(draft.folder / PROPOSAL)
    (draft.folder / SPEC).write_text(dump_spec(spec), encoding="utf-8")
    draft.gather_decisions(len(loaded.partitions))
    seal(draft.folder)
    run = draft.commit()
    try:
        refresh_index(draft.root.parent)
    except OSError as error:
        log.warning("The run is kept, but the index still lacks it: %s", error)
    return run

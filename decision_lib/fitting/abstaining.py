"""Fitting a policy's abstention."""

from typing import Literal

import numpy as np

from decision_lib.core.arrays import Array, Floats, Mask
from decision_lib.core.hashing import draw
from decision_lib.fitting.certification import CertifiedCut, certify, rows_needed
from decision_lib.fitting.cuts import coverage_cut
from decision_lib.policy import Policy
from decision_lib.policy.abstention import Abstention, doubt_of
from decision_lib.policy.choices import Status
from decision_lib.policy.outcomes import KnownOutcomes
from decision_lib.policy.rules import RuleInputs
from decision_lib.policy.steps import apply_policy, flags_of, rule_inputs
from decision_lib.record.decision import Certificate, GroupCertificate
from decision_lib.rows.spellings import Spellings
from decision_lib.tables.groups import group_cells, rows_by_code
from decision_lib.tables.rows import Rows


def with_coverage(plain: Abstention, inputs: RuleInputs, action: Array, weight: Floats) -> Abstention:
    """Return the abstention that reaches the coverage."""
    coverage = plain.settings.coverage
    assert coverage
    doubt, cells = doubt_of(inputs, action), group_cells(plain.by, inputs.batch)
    groups = rows_by_code(cells.codes) if plain.by else {}
    cuts = {cells.keys[code]: coverage_cut(doubt[own], weight[own], coverage) for code, own in groups.items()}
    return plain.replace(max_doubt=coverage_cut(doubt, weight, coverage), max_doubts=cuts)


def certified(plain: Abstention, policy: Policy, rows: Rows) -> Abstention:
    """Return the abstention that certifies the error rate of a policy, which so far has none, on unseen rows."""
    risk, by = plain.settings.max_error_rate, plain.by
    assert risk
    rows = KnownOutcomes(rows).even_sample(tolerated=risk / 4)
    void, rows = _void(rows), rows.evenly()
    doubt, error, answered = _doubts_and_errors(policy, rows)
    cells = group_cells(by, rows.batch)
    groups = {cells.keys[code]: own[answered[own]] for code, own in rows_by_code(cells.codes).items()}
    delta = (1 - plain.settings.confidence) / max(len(groups), 1)
    found = {
        key: CertifiedCut() if void else certify(doubt[own], error[own], risk, delta) for key, own in groups.items()
    }
    spellings = Spellings(by, rows.batch)
    certificate = Certificate(
        certified=bool(found) and all(each.holds for each in found.values()),
        max_error_rate=risk,
        confidence=plain.settings.confidence,
        rows=int(answered.sum()),
        coverage=sum(found[key].coverage * len(own) for key, own in groups.items()) / max(answered.sum(), 1),
        rows_needed=rows_needed(risk, delta),
        void=void,
        groups=tuple(
            GroupCertificate(
                **dict(spellings.name(by, key)), certified=each.holds, rows=len(groups[key]), coverage=each.coverage
            )
            for key, each in sorted(found.items() if by else ())
        ),
    )
    cuts = {key: each.max_doubt for key, each in sorted(found.items())}
    return plain.replace(
        max_doubt=-np.inf if by else cuts.get("", -np.inf), max_doubts=cuts if by else {}, guarantee=certificate
    )


def _doubts_and_errors(policy: Policy, rows: Rows) -> tuple[Floats, Mask, Mask]:
    inputs, flags = rule_inputs(policy, rows.batch), flags_of(policy, rows.batch)
    final = apply_policy(policy, inputs, flags).final
    doubt = doubt_of(inputs, final.action)
    if flags and policy.domain_action.kind == "default":
        doubt[flags.outside] = -np.inf  # they are answered at any cut, so their errors always count
    action = final.drawn(draw(rows.units, "certified holdout")).action  # not by the lots that made the log
    error = inputs.problem.error(action, np.nan_to_num(rows.outcome)) | ~rows.labelled
    return doubt, error, final.statuses == Status.ANSWERED


def _void(rows: Rows) -> Literal["unequal_weights", "repeated_subjects"] | None:
    """The binomial test needs independent rows of equal weight."""
    if len(rows) and np.ptp(rows.own_weights):
        return "unequal_weights"
    if rows.subjects is not None and len(np.unique(rows.subjects)) < len(rows):
        return "repeated_subjects"
    return None

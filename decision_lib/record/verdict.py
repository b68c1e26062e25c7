"""The part of the record that concludes."""

from typing import Literal, TypeAlias

from decision_lib.core.value import Value
from decision_lib.record.figures import Estimate, GroupName, Number, PolicyFigures
from decision_lib.record.sentences import Sentence
from decision_lib.spec.gates import Gate

Status: TypeAlias = Literal["pass", "fail", "inconclusive"]
Verdict: TypeAlias = Literal["pass", "fail", "inconclusive", "no_gates"]
Severity: TypeAlias = Literal["critical", "warning", "note"]


class Finding(Value):
    code: str
    severity: Severity
    message: Sentence
    advice: Sentence = ""
    """What to do about it."""
    mend: Sentence = ""
    """The end of the advice, where that names keys of the spec or commands. The page folds it away."""
    groups: tuple[GroupName, ...] = ()
    """Every group that the message names."""


class GroupCheck(GroupName):
    rows: int
    status: Status
    estimate: Estimate
    pooled: bool = False
    """Under `min_rows`: it can fail, and passes only as part of the pool."""


class GateResult(Gate):
    status: Status
    reason: Sentence
    """It names no group; `groups` does."""
    estimate: Estimate
    """Overall; or the gap or ratio. With `by` alone, see `groups` too."""
    bound: Number = None
    """The one-sided 95% bound that must clear the limit, for a gate on one figure."""
    more_rows: int | None = None
    """With about so many more rows, 4 of 5 audits would settle an inconclusive gate, if the figures seen are true."""
    groups: tuple[GroupCheck, ...] = ()
    uncovered_groups: int = 0
    """The groups under `min_rows`, for which a pass does not speak."""
    deferred: Number = None
    """For a miss or false alarm rate: the share of rows that it leaves out, since the policy does not answer them."""


class Proposal(Value):
    """A refit on fresh validation rows, judged on the same test rows and gates as the frozen policy."""

    figures: PolicyFigures
    saving: Estimate
    calibration: str
    rule_in_words: tuple[Sentence, ...]
    verdict: Verdict
    gates: tuple[GateResult, ...] = ()

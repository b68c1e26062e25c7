"""Fail when a Holm-adjusted test shows a breach; pass when every bound clears its limit; else inconclusive."""

from bisect import bisect_left
from collections.abc import Sequence

import numpy as np

from decision_lib.core.arrays import Mask
from decision_lib.core.confidence import ALPHA
from decision_lib.evaluation.gates import GateEvidence
from decision_lib.record.figures import GroupName
from decision_lib.record.verdict import GateResult, GroupCheck, Status
from decision_lib.spec.gates import Gate
from decision_lib.stats.group_means import why_undefined
from decision_lib.stats.multiplicity import holm
from decision_lib.stats.units import Distributions
from decision_lib.text.gates import FEW_WEIGHTED, IN_DOUBT, gate_reason, why_unchecked
from decision_lib.text.words import Words
from decision_lib.verdict.gate_tests import FEW_WEIGHTED_ROWS, Bounded, GateTest, LevelTest, SpreadTest

MOST_TIMES_THE_ROWS = 100_000
POWER = 0.85  # by the normal approximation, which flatters it: 80% is what it comes to


def judge_gates(
    evidence: Sequence[GateEvidence], words: Words, *, outcomes_in_doubt: bool = False
) -> tuple[GateResult, ...]:
    """Outcomes that are in doubt can neither clear a gate nor break it."""
    if not evidence:
        return ()
    gate_tests = [gate_test_of(each.gate, each.groups) for each in evidence]
    breaches, tests = find_breaches(gate_tests)
    results = (_result(*each, tests, words) for each in zip(gate_tests, breaches, evidence, strict=True))
    return tuple(_in_doubt(each, words) if outcomes_in_doubt and each.needs_outcomes else each for each in results)


def _in_doubt(result: GateResult, words: Words) -> GateResult:
    groups = tuple(check.replace(status="inconclusive") for check in result.groups)
    result = result.replace(status="inconclusive", bound=None, more_rows=None, groups=groups)
    return result.replace(reason=gate_reason(result, IN_DOUBT, words))


def gate_test_of(gate: Gate, groups: Distributions) -> GateTest:
    rows, test = groups.table.rows, SpreadTest if gate.compare else LevelTest
    return test(gate, rows, groups.means, groups.units(), groups.pooled(rows < gate.min_rows))


def find_breaches(gate_tests: Sequence[GateTest]) -> tuple[list[Mask], int]:
    """Return which of each gate's tests show a breach, and how many tests the family has."""
    p_values = [test.p_values() for test in gate_tests]
    family = np.concatenate(p_values)
    tested, breached = ~np.isnan(family), np.zeros(len(family), bool)
    breached[tested] = holm(family[tested]) <= ALPHA
    return np.split(breached, np.cumsum(list(map(len, p_values)))[:-1]), int(tested.sum())


def _result(test: GateTest, breached: Mask, evidence: GateEvidence, tests: int, words: Words) -> GateResult:
    gate = test.gate
    status: Status = "fail" if breached.any() else "pass" if test.clears() else "inconclusive"
    estimate = test.estimate(pooled=status != "fail") if isinstance(test, SpreadTest) else evidence.overall
    checks = _checks(test, breached, evidence.names, status)
    bound = test.bounds(Bounded.of(test.groups, ALPHA))[0] if isinstance(test, LevelTest) and not gate.by else None
    result = GateResult(
        **dict(gate),
        status=status,
        reason="",
        estimate=estimate,
        bound=None if estimate.value is None else bound,
        more_rows=_more_rows(test, ALPHA / max(tests, 1)) if status == "inconclusive" else None,
        groups=checks,
        uncovered_groups=sum(check.pooled for check in checks),
        deferred=evidence.deferred,
    )
    unchecked = why_unchecked(result, test.undefined) if test.undefined else None
    if test.lacks_rows:
        unchecked = FEW_WEIGHTED
    if gate.compare and estimate.value is None:
        result = result.replace(estimate=estimate.replace(reason=unchecked))
    return result.replace(reason=gate_reason(result, unchecked, words, FEW_WEIGHTED_ROWS))


def _checks(test: GateTest, breached: Mask, names: list[GroupName], status: Status) -> tuple[GroupCheck, ...]:
    if not names:
        return ()
    pooled, statuses = test.rows < test.gate.min_rows, np.full(len(names), status)
    if isinstance(test, LevelTest):
        cleared = np.where(pooled, test.cleared(test.to_clear)[-1], test.cleared(test.groups))
        statuses = np.select([breached, cleared], ["fail", "pass"], "inconclusive")
    columns = (names, test.rows.tolist(), statuses.tolist(), test.groups.estimates(why_undefined(test.gate.metric)))
    return tuple(
        GroupCheck(**dict(name), rows=rows, status=own, estimate=estimate, pooled=small)
        for name, rows, own, estimate, small in zip(*columns, pooled.tolist(), strict=True)
    )


def _more_rows(test: GateTest, level: float) -> int | None:
    """Return with how many more rows like these an audit would clear the gate, or show its breach, 4 times in 5."""
    rows = int(test.rows.sum())

    def settled(total: int) -> bool:
        return test.chance_of_settling(total / rows, level) >= POWER

    totals = range(rows + 1, rows * MOST_TIMES_THE_ROWS)
    return 1 + bisect_left(totals, True, key=settled) if settled(totals[-1]) else None

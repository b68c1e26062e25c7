"""Fail when a Holm-adjusted test shows a breach; pass when every bound clears its limit; else inconclusive."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Sequence
from typing import Any

import numpy as np

from decision_lib.arrays import Mask
from decision_lib.evidence.gates import GateMetrics
from decision_lib.intervals.means import Means
from decision_lib.intervals.tails import holm
from decision_lib.judging.gate_words import reason
from decision_lib.judging.trials import ALPHA, LevelTrial, SpreadTrial, Trial
from decision_lib.record.figures import Estimate
from decision_lib.record.verdict import GateResult, GroupCheck, Status
from decision_lib.rows.groups import grouping_named
from decision_lib.rows.spellings import Spellings
from decision_lib.spec import Spec
from decision_lib.spec.gates import Gate
from decision_lib.tally.table import why_undefined
from decision_lib.tally.units import UnitTally
from decision_lib.wording import Words

MOST_TIMES_THE_ROWS = 100_000


def judge_gates(spec: Spec, metrics: GateMetrics, policy: str, spellings: Spellings) -> tuple[GateResult, ...]:
    if not spec.gates:
        return ()
    trials, names = [], []
    for place, gate in enumerate(spec.gates):
        tally, grouping = metrics.units[policy, place], grouping_named(gate.by, spec.columns)
        keys = spellings.in_order(grouping, tally.keys)
        trials.append(trial_of(gate, tally, keys))
        names.append([spellings.name(grouping, key) for key in keys] if grouping else [])
    breaches, tests = find_breaches(trials)
    overall = [metrics.overall[policy, place].result().column(gate.metric)[0] for place, gate in enumerate(spec.gates)]
    results = (_result(*each, tests) for each in zip(trials, breaches, overall, names, strict=True))
    words = Words(spec.report.names, spec.about.cost_unit)
    return tuple(
        result.replace(reason=reason(result, trial.undefined, words))
        for result, trial in zip(results, trials, strict=True)
    )


def trial_of(gate: Gate, tally: UnitTally, keys: list[str]) -> Trial:
    table = tally.table(keys)
    groups, small = table.means["metric"], table.rows < gate.min_rows
    pool = [tally.pooled(np.array(keys)[small].tolist(), groups.take(small))] if small.any() else []
    kind = SpreadTrial if gate.compare else LevelTrial
    return kind(gate, table.rows, groups, tally.units(keys, groups), Means.concatenate([groups.take(~small), *pool]))


def find_breaches(trials: Sequence[Trial]) -> tuple[list[Mask], int]:
    """Return which of each trial's tests show a breach, and how many tests the family has."""
    p_values = [trial.p_values() for trial in trials]
    family = np.concatenate(p_values)
    tested, breached = ~np.isnan(family), np.zeros(len(family), bool)
    breached[tested] = holm(family[tested]) <= ALPHA
    return np.split(breached, np.cumsum(list(map(len, p_values)))[:-1]), int(tested.sum())


def _result(trial: Trial, breached: Mask, overall: Estimate, names: list[dict[str, Any]], tests: int) -> GateResult:
    gate = trial.gate
    status: Status = "fail" if breached.any() else "pass" if trial.clears() else "inconclusive"
    estimate = trial.estimate(pooled=status != "fail") if isinstance(trial, SpreadTrial) else overall
    checks = _checks(trial, breached, names, status)
    bound = trial.bounds(trial.groups)[0] if isinstance(trial, LevelTrial) and not gate.by else None
    return GateResult(
        **dict(gate),
        status=status,
        reason="",
        estimate=estimate,
        bound=None if estimate.value is None else bound,
        more_rows=_more_rows(trial, ALPHA / max(tests, 1)) if status == "inconclusive" else None,
        groups=checks,
        uncovered_groups=sum(check.pooled for check in checks),
    )


def _checks(trial: Trial, breached: Mask, names: list[dict[str, Any]], status: Status) -> tuple[GroupCheck, ...]:
    if not names:
        return ()
    pooled, statuses = trial.rows < trial.gate.min_rows, np.full(len(names), status)
    if isinstance(trial, LevelTrial):
        cleared = np.where(pooled, trial.cleared(trial.to_clear)[-1], trial.cleared(trial.groups))
        statuses = np.select([breached, cleared], ["fail", "pass"], "inconclusive")
    columns = (names, trial.rows.tolist(), statuses.tolist(), trial.groups.estimates(why_undefined(trial.gate.metric)))
    return tuple(
        GroupCheck(**name, rows=rows, status=own, estimate=estimate, pooled=small)
        for name, rows, own, estimate, small in zip(*columns, pooled.tolist(), strict=True)
    )


def _more_rows(trial: Trial, level: float) -> int | None:
    """Return how many more rows like these would clear the gate, or show its breach."""
    rows = int(trial.rows.sum())

    def settled(total: int) -> bool:
        return trial.clears(total / rows) or trial.would_breach(total / rows, level)

    totals = range(rows + 1, rows * MOST_TIMES_THE_ROWS)
    return 1 + bisect_left(totals, True, key=settled) if settled(totals[-1]) else None

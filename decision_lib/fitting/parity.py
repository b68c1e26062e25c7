"""The rules that meet the gates on a gap or a ratio: with a threshold for each group, and with one for all."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np

from decision_lib.core.arrays import Floats, Ints, Mask
from decision_lib.core.cached import cached_property
from decision_lib.methods.parity import RateLimit, ThresholdChoice
from decision_lib.policy import Policy
from decision_lib.policy.claims import uses
from decision_lib.policy.contents import problem_of
from decision_lib.policy.ledger import Ledger, reviewers_of
from decision_lib.policy.outcomes import KnownOutcomes
from decision_lib.policy.rationing import DEFER
from decision_lib.policy.rules import Rule, Thresholds
from decision_lib.policy.steps import apply_policy, flags_of, rule_inputs
from decision_lib.record.parity import Scale
from decision_lib.spec import Spec
from decision_lib.spec.gates import Gate
from decision_lib.tables.groups import group_cells, grouping_named
from decision_lib.tables.rows import Rows

PARITY_POLICIES = ("parity", "single_threshold")
FEWEST_TO_FIT = 30  # rows in a rate's denominator
MOST_CELLS = 50  # with a threshold of their own: the largest
THRESHOLDS, MOST_OPEN, MOST_OPEN_IN_ALL = 500, 150, 1500
CURVE = (0.1, 0.3, 0.5, 0.75)  # the shares of the free rule's gap that are allowed
_SCALES: dict[str, Scale] = {
    "false_negative_rate": "gain_per_event",
    "recall": "gain_per_event",
    "false_positive_rate": "gain_per_non_event",
}


@dataclass(frozen=True)
class ParityRules:
    free: Thresholds  # the cheapest, whatever the gates say
    by_group: Thresholds | None
    single: Thresholds | None = None
    varied: Gate | None = None  # the gate that the free rule breaks most
    free_spread: float = np.nan
    curve: Mapping[float, tuple[float, Thresholds]] = field(default_factory=dict)  # a limit and its rule
    conflict: tuple[Gate, ...] = ()

    @property
    def by_name(self) -> dict[str, Thresholds]:
        rules = {"free": self.free, "parity": self.by_group, "single_threshold": self.single}
        rules |= {f"curve {share}": rule for share, (_, rule) in self.curve.items()}
        return {name: rule for name, rule in rules.items() if rule}


def with_rule(policy: Policy, rule: Rule) -> Policy:
    """Thresholds keep to a cap on actions by themselves."""
    return policy.replace(rule=rule, cutoffs=tuple(cutoff for cutoff in policy.cutoffs if cutoff.option == DEFER))


def fit_parity(spec: Spec, policy: Policy, rows: Rows, curve: Sequence[float]) -> ParityRules | None:
    """Return nothing unless some gate has two groups that are large enough."""
    tables = _Tables(spec, policy, rows)
    if not tables.limits:
        return None
    gates, choice = list(tables.limits), tables.choice
    best, varied = choice.cheapest(), int(np.argmax(np.nan_to_num([own.excess(choice.free) for own in choice.limits])))
    conflict = () if choice.is_useful(best) else tuple(gates[place] for place in choice.conflict())
    rules = ParityRules(tables.rule(choice.free), None if best is None else tables.rule(best), conflict=conflict)
    limit, single = choice.limits[varied], choice.single()
    spread, at_other_limits = limit.spread(choice.free), {}
    for share in curve if spread > 0 else ():
        allowed = float(f"{1 - share * (1 - spread) if limit.is_ratio else share * spread:.3g}")
        limits = [own._replace(limit=allowed) if own is limit else own for own in choice.limits]
        if (looser := replace(choice, limits=limits).cheapest()) is not None:
            at_other_limits[share] = allowed, tables.rule(looser)
    single_rule = None if single is None else rules.free.replace(common=float(tables.cuts[single[0]]), by=(), groups={})
    return replace(rules, single=single_rule, varied=gates[varied], free_spread=spread, curve=at_other_limits)


class _Tables:
    """What each cell of the gates' groups, crossed, would come to at each threshold, after all the policy's steps.

    Rates are counted, as the gates will count them. Costs are the forecast's, which are less noisy.
    """

    def __init__(self, spec: Spec, policy: Policy, rows: Rows) -> None:
        self.spec, self.rows, gates = spec, rows, spec.parity_gates
        self.by = tuple(dict.fromkeys(group for gate in gates for group in grouping_named(gate.by, spec.columns)))
        self.cells, inputs = group_cells(self.by, rows.batch), rule_inputs(policy, rows.batch)
        self.threshold = problem_of(policy).critical_chance
        by_gain = "gain" if spec.decision.caps else _SCALES.get(gates[0].metric, "gain")
        self.scale: Scale = by_gain if self.threshold is None else "probability"
        self.score = Thresholds(scale=self.scale, common=0).score(inputs)
        flags = flags_of(policy, rows.batch) if policy.domain_action.kind != "flag" else None
        never_and_always = (Thresholds(scale=self.scale, common=cut) for cut in (np.inf, -np.inf))
        self.ends = [apply_policy(with_rule(policy, own), inputs, flags).final for own in never_and_always]
        reviewers = reviewers_of(
            inputs, policy.abstention.settings if policy.abstention else None, policy.domain_action.measure
        )
        ledger = Ledger(inputs.problem, KnownOutcomes(rows, inputs), reviewers)
        self.figures = [ledger.figures(own) for own in self.ends]
        self.costs = [rows.weights * ledger.expected_costs(own, inputs.forecast) for own in self.ends]

    def rule(self, choice: Ints) -> Thresholds:
        own = {
            key: float(self.cuts[n])
            for key, n, fitted in zip(self.cells.keys, choice, self.fitted, strict=True)
            if fitted
        }
        return Thresholds(
            scale=self.scale, common=float(self.cuts[self.common]), by=self.by, groups=dict(sorted(own.items()))
        )

    @cached_property
    def choice(self) -> ThresholdChoice:
        steps = min(MOST_OPEN, MOST_OPEN_IN_ALL // self.fitted.sum())
        passed = np.floor(self._table(self._mass, 0 * self._mass) * steps)
        opens = (np.diff(passed, axis=1, prepend=-1) > 0) & self.fitted[:, None]
        opens[:, self.common], opens[:, -1] = True, opens[:, -1] | self.fitted
        return ThresholdChoice(self._table(*self.costs), opens, self.common, list(self.limits.values()), self._use)

    @cached_property
    def cuts(self) -> Floats:
        order = np.argsort(self.score)
        reached = np.cumsum(self._mass[order])
        marks = self.score[order][np.searchsorted(reached, np.arange(THRESHOLDS) / THRESHOLDS * reached[-1])]
        return np.unique([-np.inf, *(float(f"{mark:.4g}") for mark in marks), self.threshold or 0, np.inf])

    @cached_property
    def common(self) -> int:
        """The cost-based threshold, raised as far as a cap needs."""
        within = (self._use.sum(axis=0) <= 1) & (self.cuts >= (self.threshold or 0))
        return int(np.argmax(within)) if within.any() else len(self.cuts) - 1

    @cached_property
    def limits(self) -> dict[Gate, RateLimit]:
        limits = {}
        for gate in self.spec.parity_gates:
            measures = [own[gate.metric] for own in self.figures]
            whole = [own.weights(self.rows) for own in measures]
            members = self._members(gate, np.where(self.score > self.cuts[self.common], whole[1], whole[0]) > 0)
            if len(members) > 1:
                hits = self._table(*(own.x * self.rows.weights for own in measures))
                limit = gate.limit if gate.aim is None else gate.aim
                limits[gate] = RateLimit(hits, self._table(*whole), members, limit, gate.compare == "ratio")
        return limits

    @cached_property
    def fitted(self) -> Mask:
        """The cells that get a threshold of their own."""
        return np.asarray(self._large & np.vstack([limit.members for limit in self.limits.values()]).any(axis=0))

    @cached_property
    def _large(self) -> Mask:
        rows = np.bincount(self.cells.codes, self.rows.stands_for, len(self.cells.keys))
        largest = np.isin(np.arange(len(rows)), np.lexsort((np.array(self.cells.keys), -rows))[:MOST_CELLS])
        return np.asarray(largest & (rows >= max(FEWEST_TO_FIT, self.spec.report.min_group_rows)))

    def _members(self, gate: Gate, counted: Mask) -> Mask:
        """Return the cells of each of the gate's groups that can be fitted."""
        groups = group_cells(grouping_named(gate.by, self.spec.columns), self.rows.batch).codes
        sizes = np.bincount(groups, self.rows.stands_for)
        enough = (np.bincount(groups, counted) >= FEWEST_TO_FIT) & (sizes >= gate.min_rows)
        of_cell = np.full(len(self.cells.keys), -1)
        of_cell[self.cells.codes] = groups
        return np.asarray(of_cell == np.intersect1d(np.flatnonzero(enough), of_cell[self._large])[:, None])

    @cached_property
    def _use(self) -> Floats:
        share = next((cap.share for cap in self.spec.decision.caps), None)
        weights = self.rows.weights / self.rows.weights.sum() / (share or np.inf)
        return self._table(*(weights * own.expected(partial(uses, option=1)) for own in self.ends))

    @cached_property
    def _mass(self) -> Floats:
        """How much each row can move its cell's rates. It is 1 for each cell, so small ones get fine thresholds too."""
        metrics = dict.fromkeys(("action_rate", *(gate.metric for gate in self.spec.parity_gates)))
        moves = (
            np.abs(self.figures[1][name].x * 1.0 - self.figures[0][name].x) * self.rows.weights for name in metrics
        )
        codes = self.cells.codes
        mass = np.sum([move / np.maximum(np.bincount(codes, move), 1e-300)[codes] for move in moves], axis=0)
        return np.asarray(mass * self._large[codes] / len(metrics))

    @cached_property
    def _places(self) -> Ints:
        """Of a cell, and of the first threshold that leaves the row alone."""
        return self.cells.codes * len(self.cuts) + np.searchsorted(self.cuts, self.score)

    def _table(self, if_left: Floats, if_acted_on: Floats) -> Floats:
        shape = len(self.cells.keys), len(self.cuts)
        left, acted = (np.bincount(self._places, own, np.prod(shape)).reshape(shape) for own in (if_left, if_acted_on))
        later = np.cumsum(acted[:, ::-1], axis=1)[:, ::-1] - acted
        return np.asarray(np.cumsum(left, axis=1) + later)

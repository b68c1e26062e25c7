"""The table of actions by outcomes, with each cell's share of the cost."""

from itertools import product

import numpy as np

from decision_lib.evaluation.batch import BatchEvaluation, Topic
from decision_lib.policy.output import action_labels, action_names
from decision_lib.record.decision import Cell
from decision_lib.stats.accumulator import Totals

MOST_CELLS = 2500  # beyond that, empty ones are left out


class ActionsByOutcomes(Topic[tuple[Cell, ...]]):
    def start(self) -> None:
        self._sums = Totals[str]()

    def add(self, batch: BatchEvaluation) -> None:
        problem = batch.inputs.problem
        if not problem.discrete:
            return
        audited, weight, width = batch.audited, batch.rows.weights, len(problem.outcomes)
        size, branches = len(action_names(problem.actions)) * width, list(audited.branches())
        for (chance, choices), (share, outcome) in product(branches, batch.outcomes.terms()):
            action = action_labels(problem.actions, choices).codes.astype(np.intp)
            cell = action * width + problem.discrete.state(outcome)
            rows, cost = chance * share, batch.ledger.priced(choices, outcome)
            self._sums.add(rows=np.bincount(cell, rows, size), costs=np.bincount(cell, weight * rows * cost, size))
        if (more := batch.ledger.unprevented_costs(audited)) is not None:  # they are events on rows acted on
            self._sums.add(costs=np.bincount([width + 1], [more @ batch.outcomes.weights], size))

    def result(self) -> tuple[Cell, ...]:
        if not self._sums:
            return ()
        problem, counts, costs = self.plan.problem, self._sums["rows"].clip(0).round(), self._sums["costs"]
        total = costs.sum() if costs.min() >= 0 else 0  # a share of gains and losses that cancel would mislead
        names = product(action_names(problem.actions), problem.outcomes)
        return tuple(
            Cell(action=action, outcome=outcome, rows=rows, cost=cost, cost_share=cost / total if total else None)
            for (action, outcome), rows, cost in zip(names, counts.tolist(), costs.tolist(), strict=True)
            if rows or (len(counts) <= MOST_CELLS and action in problem.actions)
        )

"""Each gate's metric, in each of the gate's groups."""

from __future__ import annotations

from collections import defaultdict

import numpy as np

from decision_lib.evidence.scene import Scene
from decision_lib.policy.model import Ruling
from decision_lib.rows.groups import check_levels, grouping_named
from decision_lib.tally.accumulator import Accumulator
from decision_lib.tally.breakdown import Breakdown
from decision_lib.tally.measure import Measure
from decision_lib.tally.units import UnitTally


class GateMetrics(Accumulator):
    """Keyed by the policy, `audited` or `proposal`, and the gate's place in the spec."""

    def __init__(self) -> None:
        self.overall: dict[tuple[str, int], Breakdown] = defaultdict(Breakdown)
        self.units: dict[tuple[str, int], UnitTally] = defaultdict(UnitTally)

    def add(self, scene: Scene) -> None:
        spec = scene.plan.spec
        for name, ruling in (("audited", scene.ruling), ("proposal", scene.proposed)):
            for place, gate in enumerate(spec.gates) if ruling else ():
                measure, grouping = (
                    _measure(scene, ruling or scene.ruling, gate.metric),
                    grouping_named(gate.by, spec.columns),
                )
                self.overall[name, place].add(scene.cells(), {gate.metric: measure}, scene.rows)
                self.units[name, place].add(scene.cells(grouping), measure, scene.rows)
                check_levels(grouping, len(self.units[name, place]))


def _measure(scene: Scene, ruling: Ruling, metric: str) -> Measure:
    if metric == "saving":
        return scene.saving(ruling.final, against=scene.policies["current"])
    if metric == "flag_rate":
        nowhere = np.zeros(len(scene.rows), bool)  # a frozen policy may have no domain
        return Measure(ruling.flags.outside) if ruling.flags else Measure(nowhere, nowhere)
    return scene.figures(ruling.final)[metric]

"""How the policy fares inside the applicability domain, and outside it."""

from __future__ import annotations

import numpy as np

from decision_lib.domain import Domain
from decision_lib.evidence.scene import Scene
from decision_lib.numerals import value
from decision_lib.policy import Policy
from decision_lib.record.domain import DomainSummary, FlagCount
from decision_lib.record.figures import Figures
from decision_lib.rows.groups import Cells
from decision_lib.spec import Spec
from decision_lib.tally.accumulator import Accumulator, Totals
from decision_lib.tally.breakdown import Breakdown
from decision_lib.tally.measure import Measure
from decision_lib.tally.table import under
from decision_lib.wording import Words

SIDES = ("inside", "outside")


class Sides(Accumulator):
    def __init__(self) -> None:
        self._overall, self._by_side = Breakdown(), Breakdown()
        self._flags = Totals()

    def add(self, scene: Scene) -> None:
        if (flags := scene.ruling.flags) is None:
            return
        at, rows = scene.at, scene.rows
        measures = under("audited", scene.figures(scene.audited)) | scene.yardstick
        measures |= under("as usual", scene.figures(scene.ruling.with_abstention))
        if at.forecast.is_distribution:
            wrong = at.problem.confidently_wrong(at.forecast, scene.ruling.by_rule.action, rows.filled_outcome)
            measures["confident_and_wrong"] = Measure(wrong, scene.ledger.labelled)
        self._by_side.add(Cells(flags.outside.astype(np.intp), SIDES), measures, rows)
        self._overall.add(scene.cells(), scene.flagged, rows)
        self._flags.add(flags.counts())

    def result(self, spec: Spec, policy: Policy, words: Words) -> DomainSummary | None:
        if (domain := policy.domain) is None:
            return None
        table = self._by_side.result(SIDES)
        yardstick = table.means.get("yardstick")
        inside, outside = (Figures(**fields) for fields in table.under("audited").figures(yardstick))
        as_usual = Figures(**table.under("as usual").figures(yardstick)[1])
        flags = sorted(self._flags.items(), key=lambda item: (-item[1], item[0]))
        return DomainSummary(
            statement=_statement(spec, policy, domain, inside, as_usual, words),
            learned_from=domain.learned_from,
            learned_rows=domain.learned_rows,
            features=domain.extents(),
            skipped_rules=domain.skipped_rules,
            flag_rate=self._overall.result().column("flag_rate")[0],
            chance_rate=domain.chance_rate if domain.learned_rows else None,
            flags=tuple(FlagCount(rule=rule, feature=feature, rows=rows) for (rule, feature), rows in flags),
            inside=inside,
            outside=outside,
            outside_as_usual=as_usual,
            confident_and_wrong=table.column(name)[1] if (name := "confident_and_wrong") in table.means else None,
            action=str(policy.domain_action),
            actions=policy.domain_prices,
            on_drift=str(policy.on_drift),
        )


def _statement(
    spec: Spec, policy: Policy, domain: Domain, inside: Figures, outside: Figures, words: Words
) -> tuple[str, ...]:
    covered = "The spec does not say what the validation did and did not cover."
    if spec.domain.validated_on:
        covered = f"What the validation covered: {spec.domain.validated_on}"
    fate = f"For any {words.row} outside the domain, the policy says: {policy.domain_action}."
    held = f"The policy file holds the inputs of some {domain.learned_from} {words.rows}, so treat it as data."
    fate = f"{fate} {held}" if domain.holds_rows else fate
    return (*domain.in_words(), covered, _comparison(inside, outside, words), fate)


def _comparison(inside: Figures, outside: Figures, words: Words) -> str:
    if not outside.rows:
        return f"No audited {words.row} lay outside the domain, so this audit says nothing of how the model does there."
    if outside.cost.value is None:
        return f"No {words.row} outside the domain has an outcome yet, so how the model does there is not known."
    there = f"Decided as usual, the {words.rows} outside cost {words.per_row(outside.cost)}"
    if inside.cost.value is None:
        return f"{there}. None inside has an outcome to compare with."
    errors = f"{value(outside.error_rate, rate=True)} outside and {value(inside.error_rate, rate=True)} inside"
    rate = "shortfall rate" if inside.shortfall_rate else "error rate"
    return f"{there}, against {value(inside.cost)} inside. The {rate} is {errors}."

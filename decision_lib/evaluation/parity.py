"""The price of equal treatment, and who pays it."""

from collections.abc import Iterator

from decision_lib.evaluation.batch import BatchEvaluation, Topic
from decision_lib.policy.rules import Thresholds
from decision_lib.record.parity import BeforeAndAfter, Parity, ParityGroup, PriceAtLimit, PricedRule, SingleThreshold
from decision_lib.rows.spellings import Spellings
from decision_lib.stats.breakdown import Breakdown
from decision_lib.stats.group_means import under


class ParityPrices(Topic[Parity | None]):
    def start(self) -> None:
        self._overall, self._groups, self._spellings = Breakdown(), Breakdown(), Spellings()

    def add(self, batch: BatchEvaluation) -> None:
        if not (rules := self.plan.fitted.parity):
            return
        choices = {name: steps.final for name, steps in batch.parity.items()}
        prices = {name: batch.saving(choices["free"], against=own) for name, own in choices.items()}
        self._overall.add(batch.measured(prices))
        if rules.by_group:
            before, after = (batch.figures(choices[name]) for name in ("free", "parity"))
            measures = {"extra_cost": prices["parity"]}
            for metric in dict.fromkeys(("action_rate", *(gate.metric for gate in self.plan.spec.parity_gates))):
                measures |= under(metric, {"before": before[metric], "after": after[metric]})
            self._groups.add(batch.measured(measures, rules.by_group.by))
            self._spellings.merge(Spellings(rules.by_group.by, batch.rows.batch))

    def result(self) -> Parity | None:
        if not (rules := self.plan.fitted.parity):
            return None
        [prices] = self._overall.result().cells()
        curve = [PriceAtLimit(allowed=at, price=prices[f"curve {share}"]) for share, (at, _) in rules.curve.items()]
        return Parity(
            by=tuple(group.column for group in rules.free.by),
            scale=rules.free.scale,
            common_threshold=rules.free.common,
            by_group=rules.by_group and PricedRule(price=prices["parity"]),
            groups=tuple(self._each_group(rules.by_group)) if rules.by_group else (),
            single=rules.single and SingleThreshold(price=prices["single_threshold"], threshold=rules.single.common),
            varied=rules.varied,
            free_spread=rules.free_spread,
            curve=tuple(curve),
            conflict=rules.conflict,
        )

    def _each_group(self, rule: Thresholds) -> Iterator[ParityGroup]:
        names, table = self._spellings.arranged(rule.by, self._groups.result())
        rates = {metric: table.under(metric).cells() for metric in filter(None, table.headings)}
        columns = names, table.keys, table.rows.tolist(), table.estimates("extra_cost")
        for n, (name, key, rows, extra_cost) in enumerate(zip(*columns, strict=True)):
            yield ParityGroup(
                **dict(name),
                rows=rows,
                own_threshold=key in rule.groups,
                threshold=rule.groups.get(key, rule.common),
                extra_cost=extra_cost,
                rates={metric: BeforeAndAfter(**cells[n]) for metric, cells in rates.items()},
            )

"""Policies as they would be at other costs, at another fee, or without one of their caps."""

from typing import NamedTuple, Self

from decision_lib.methods.domain import Flags
from decision_lib.policy import Policy
from decision_lib.policy.contents import caps_of
from decision_lib.policy.rationing import DEFER
from decision_lib.policy.rules import Bayes, RuleInputs
from decision_lib.policy.steps import as_it_defers
from decision_lib.spec.caps import Cap
from decision_lib.spec.decision import Abstain

FACTORS = (1 / 10, 1 / 5, 1 / 3, 1 / 2, 2 / 3, 1.0, 3 / 2, 2.0, 3.0, 5.0, 10.0)
FEE_FACTORS = (1 / 5, 1 / 2, 1.0, 2.0, 5.0)


class Variant(NamedTuple):
    """A policy on some rows, and the caps that it must keep to, by option."""

    policy: Policy
    caps: dict[int, Cap]
    inputs: RuleInputs
    flags: Flags | None

    @classmethod
    def of(cls, policy: Policy, inputs: RuleInputs, flags: Flags | None) -> Self:
        return cls(policy, caps_of(policy), inputs, flags)

    def answering(self) -> Self:
        """Return the rule with nobody to defer to, under the same caps on actions."""
        return self.of(self.policy.replace(abstention=None, cutoffs=()), self.inputs, self.flags)

    def without(self, option: int) -> Self:
        cutoffs = tuple(cutoff for cutoff in self.policy.cutoffs if cutoff.option != option)
        caps = {other: cap for other, cap in self.caps.items() if other != option}
        policy = (self.policy if option == DEFER else as_it_defers(self.policy)).replace(cutoffs=cutoffs)
        if option == DEFER and policy.abstention:
            policy = policy.replace(abstention=policy.abstention.replace(min_saving=0.0))
        return self._replace(policy=policy, caps=caps)


def at_other_ratios(policy: Policy, inputs: RuleInputs) -> dict[float, Variant]:
    """Return the rule of least expected cost under the policy's caps on actions, and with none of its later steps."""
    if not inputs.forecast.is_distribution:
        return {}
    plain = policy.replace(rule=Bayes(), cutoffs=(), abstention=None, holdout=None)
    return {f: Variant.of(plain, inputs._replace(problem=inputs.problem.rescaled(f)), None) for f in FACTORS}


def at_other_fees(
    policy: Policy, stated: Abstain | None, inputs: RuleInputs, flags: Flags | None
) -> dict[float, Variant]:
    """Return the whole policy, where it defers by cost."""
    if not (stated and (abstention := policy.abstention) and abstention.max_doubt is None):
        return {}
    settings = abstention.settings.replace(cost=stated.cost, accuracy=stated.accuracy)
    own = (abstention.corrected().replace(settings=settings, fee_factor=factor) for factor in FEE_FACTORS)
    return {each.fee_factor: Variant.of(policy.replace(abstention=each, cutoffs=()), inputs, flags) for each in own}

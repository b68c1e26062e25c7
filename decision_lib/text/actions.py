"""What a policy does outside the domain, or under a drift alarm, in words."""

from decision_lib.spec.domain import DomainAction
from decision_lib.text.words import Words

_ACTIONS = {
    "flag": "flag it, and decide as usual",
    "abstain": "hand it to a person",
    "default": "take the default, “{default:action}”",
    "measure": "measure it, at a cost of {fee:price}",
}


def domain_action(action: DomainAction | str, words: Words) -> str:
    """A policy of format 1 has some in words already.

    >>> domain_action(DomainAction(measure=2.5), Words({}))
    'measure it, at a cost of 2.5'
    """
    if isinstance(action, str):
        return action
    return words.say(_ACTIONS[action.kind], default=action.default, fee=action.measure)

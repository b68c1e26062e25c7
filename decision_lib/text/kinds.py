"""Each kind of decision in words: its costs, its rules, and the cost that the sensitivity table varies."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

from decision_lib.core.said import tr
from decision_lib.spec.decision import Decision, GoNoGoDecision, MatrixDecision, QuantityDecision, ThresholdDecision
from decision_lib.text.words import Words


@dataclass(frozen=True)
class DecisionText(ABC):
    decision: Decision
    classes: Sequence[str]
    words: Words

    compared: ClassVar[str]

    def promise(self) -> str:
        """Say what a group's calibration compares."""
        return self.words.say(self.compared)

    @abstractmethod
    def costs(self) -> tuple[str, ...]: ...

    @abstractmethod
    def bayes(self, chance: float | None) -> str:
        """`chance` is the threshold, or the quantile to provide, where one holds for all rows."""

    @abstractmethod
    def naive(self) -> str: ...

    @abstractmethod
    def ratio(self, outcome: str | None) -> tuple[str, str]:
        """Name the cost that is varied, and its ratio to another."""


class ThresholdText(DecisionText):
    decision: ThresholdDecision
    compared = "the predicted chance of {event}, against how often it happened"

    def costs(self) -> tuple[str, ...]:
        d, say = self.decision, self.words.say
        if d.action_cost is None:
            cells = {
                "A false alarm (acting when there is no need) costs {cost}.": d.false_positive,
                "A miss (not acting when {event} occurs) costs {cost}.": d.false_negative,
                "Acting when {event} occurs costs {cost}.": d.true_positive,
                "Not acting when there is no need costs {cost}.": d.true_negative,
            }
            return tuple(say(cell, cost=say("{x:price}" if c else "nothing", x=c)) for cell, c in cells.items())
        if d.effectiveness is None:
            effect = say("Acting always prevents it.")
        elif isinstance(d.effectiveness, str):
            effect = say("Acting prevents the share in “{column:name}” of the {events}.", column=d.effectiveness)
        else:
            effect = say("Acting prevents {part:share} of the {events}.", part=d.effectiveness)
        event = say("{event:capital} costs {cost:price}.", cost=d.event_cost or 0.0)
        return say("Acting costs {cost:price}.", cost=d.action_cost), event, effect

    def bayes(self, chance: float | None) -> str:
        if chance is None:
            return self.words.say("{act:action} when that has the lower expected cost for the {row}.", act="act")
        return self.words.say("{act:action} when the chance of {event} is above {p:share}.", act="act", p=chance)

    def naive(self) -> str:
        return self.words.say("{act:action} when the model's own probability is above 50%.", act="act")

    def ratio(self, outcome: str | None) -> tuple[str, str]:
        if self.decision.action_cost is None:
            return tr("the cost of a miss"), tr("the cost of a miss over the cost of a false alarm")
        return self.words.say("the cost of {event}"), self.words.say("the cost of {event} over the cost of acting")


class GoNoGoText(DecisionText):
    decision: GoNoGoDecision
    compared = "the predicted chance of a hit, against how often it was one"

    def costs(self) -> tuple[str, ...]:
        return (
            self._say("Each try costs {cost:price}.", cost=self.decision.cost),
            self._say("A hit, an outcome {beyond}, gains {gain:price}.", gain=self.decision.gain),
            self._say("Not trying costs nothing. A gain counts as a negative cost."),
        )

    def bayes(self, chance: float | None) -> str:
        if chance is None:
            return self._say("{go} when the chance of an outcome {beyond} makes the expected gain exceed the cost.")
        return self._say("{go} when the chance of an outcome {beyond} is above {chance:share}.", chance=chance)

    def naive(self) -> str:
        return self._say("{go} when the predicted value is {beyond}.")

    def ratio(self, outcome: str | None) -> tuple[str, str]:
        return tr("the gain of a hit"), tr("the gain of a hit over the cost of a try")

    def _say(self, sentence: str, **values: object) -> str:
        side, target = self.decision.target
        beyond = self.words.say("above {x:stated}" if side == "above" else "below {x:stated}", x=target)
        return self.words.say(sentence, go=self.words.action("go"), beyond=beyond, **values)


class MatrixText(DecisionText):
    decision: MatrixDecision
    compared = "the predicted chance of the likeliest class, against how often it was the outcome"

    def costs(self) -> tuple[str, ...]:
        say = self.words.say
        if (error := self.decision.error) is not None:
            return (say("Naming a wrong class costs {cost:price}; the right one costs nothing.", cost=error),)

        def cell(outcome: str, cost: float | str) -> str:
            return say("{cost:price} for “{outcome:name}”", cost=cost, outcome=outcome)

        return tuple(
            say(
                "“{action:action}” costs, by outcome, {costs:list.12}.", action=a, costs=[*map(cell, self.classes, row)]
            )
            for a, row in self.decision.by_class(self.classes).items()
        )

    def bayes(self, chance: float | None) -> str:
        if self.decision.costs is None:
            return self.words.say("Give each {row} its likeliest class.")
        sentence = "Of {actions:quoted_list}, take the one with the least expected cost for the {row}."
        return self.words.say(sentence, actions=list(map(self.words.action, self.decision.costs)))

    def naive(self) -> str:
        return self.words.say("Act as if the model's likeliest class were certain.")

    def ratio(self, outcome: str | None) -> tuple[str, str]:
        cost = self.words.say("the cost of the worst mistake when the outcome is “{outcome:name}”", outcome=outcome)
        by_row = self.decision.cost_columns
        ratio = "{cost}, over its stated cost" if by_row else "{cost} over that of the dearest other mistake"
        return cost, self.words.say(ratio, cost=cost)


class QuantityText(DecisionText):
    decision: QuantityDecision
    compared = "the service level that the forecast promised, against the one delivered"

    def costs(self) -> tuple[str, ...]:
        return (
            self.words.say("Each unit short costs {cost:price}.", cost=self.decision.shortfall),
            self.words.say("Each unit too many costs {cost:price}.", cost=self.decision.excess),
        )

    def bayes(self, chance: float | None) -> str:
        d, say = self.decision, self.words.say
        stated = {"at least {x}": d.min, "at most {x}": d.max, "in steps of {x}": d.step}
        limits = [
            say(limit, x=say("its “{x:name}”" if isinstance(x, str) else "{x:stated}", x=x))
            for limit, x in stated.items()
            if x is not None
        ]
        aim = say(
            "the chance that the {row}'s own costs call for" if chance is None else "a chance of {p:share}", p=chance
        )
        if limits:
            text = "Provide enough to cover the outcome with {chance} ({limits:commas})."
            return say(text, chance=aim, limits=limits)
        return say("Provide enough to cover the outcome with {chance}.", chance=aim)

    def naive(self) -> str:
        return self.words.say("Provide the predicted value.")

    def ratio(self, outcome: str | None) -> tuple[str, str]:
        return tr("the cost of a unit short"), tr("the cost of a unit short over the cost of a unit too many")


_TEXTS: dict[str, type[DecisionText]] = {
    "threshold": ThresholdText,
    "matrix": MatrixText,
    "go_no_go": GoNoGoText,
    "quantity": QuantityText,
}


def decision_text(decision: Decision, classes: Sequence[str], words: Words) -> DecisionText:
    return _TEXTS[decision.kind](decision, classes, words)

"""Decisions that affect their own outcomes: what was done at the time, and how a policy keeps itself auditable."""

from typing import Annotated, Literal, Self, TypeAlias

from pydantic import Field, model_validator

from decision_lib.core.value import Keys
from decision_lib.spec.decision import Current
from decision_lib.spec.fields import Finite, Share, Text, Texts

Effect: TypeAlias = Literal["none", "hides", "prevents"]
PastRule: TypeAlias = Literal["column", "current", "policy"]


class Logged(Keys):
    """What was done at the time, and what that did to the outcomes. An outcome is what happens to a case left alone."""

    effect: Effect | None = None
    """`hides`: the outcome is unknown, whatever its cell says. `prevents`: some events did not happen."""
    column: Text | None = None
    """The actions that were taken. Default: today's rule, which is `current` or else the policy in force."""
    means: dict[Text, Text] = {}
    """The action that each of that column's labels stands for, where they are not the actions' names."""
    after: Texts = ()
    """The actions that have the effect. Default: `act`, or `no_go`."""
    chance: Text | None = None
    """A column: the chance that the row's outcome was left to be seen. Alone, it describes a labelled sample."""

    @property
    def acts(self) -> bool:
        """Whether the actions taken affected the outcomes."""
        return self.effect in ("hides", "prevents")

    @property
    def corrects(self) -> bool:
        return self.acts or self.chance is not None

    def past_rule(self, current: Current | None) -> PastRule:
        """Return what says which actions were taken."""
        return "column" if self.column else "current" if current else "policy"

    @model_validator(mode="after")
    def _says_something(self) -> Self:
        if self.effect is None and (self.chance is None or self.column or self.after):
            raise ValueError("say what the actions did to the outcomes: `effect` is `hides`, `prevents` or `none`")
        if self.after and not self.acts:
            raise ValueError("`after` names the actions that have an effect, and `effect` is `none`")
        if self.means and not self.column:
            raise ValueError("`means` explains the labels of a `column`")
        return self


class Holdout(Keys):
    """The policy leaves a random share of its actions undone, so that their outcomes can be seen."""

    share: Share
    max_loss: Annotated[Finite, Field(gt=0)] | None = None
    """Hold out only rows on which the worst outcome would cost at most so much more."""
    max_expected_loss: Annotated[Finite, Field(gt=0)] | None = None
    """Hold out only rows on which that is expected to cost at most so much."""

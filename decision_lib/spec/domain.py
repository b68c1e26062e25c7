"""Where the model may be used, and what happens elsewhere."""

from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from decision_lib.core.value import Keys
from decision_lib.spec.fields import Cost, Finite, Text, as_list


class DomainAction(Keys):
    """Written as `flag`, `abstain`, `{default: ACTION}` or `{measure: COST}`."""

    kind: Literal["flag", "abstain", "default", "measure"] = "flag"
    default: Text | None = None
    """Take this action, whatever the model says."""
    measure: Cost | None = None
    """Find out the outcome instead, at this cost."""

    @model_validator(mode="before")
    @classmethod
    def _from_short_form(cls, value: Any) -> Any:
        if isinstance(value, str):
            return {"kind": value}
        if isinstance(value, dict) and value and "kind" not in value:
            return {"kind": "default" if "default" in value else "measure", **value}
        return value

    @model_validator(mode="after")
    def _complete(self) -> Self:
        if (self.default is not None, self.measure is not None) != (self.kind == "default", self.kind == "measure"):
            raise ValueError("write `flag`, `abstain`, `{default: ACTION}` or `{measure: COST}`")
        return self


class DomainSettings(Keys):
    ranges: dict[Text, tuple[Finite | None, Finite | None]] = {}
    """Declared limits, inclusive, by feature; null leaves one side open."""
    distances: bool = True
    """False leaves out the two distance rules, which SQL cannot express."""
    action: Annotated[tuple[DomainAction, ...], BeforeValidator(as_list), Field(min_length=1)] = (DomainAction(),)
    """What a row outside the domain gets. Of a list, the cheapest where that is known, and else the first."""
    on_drift: DomainAction = DomainAction()
    """What every row gets while a drift alarm is open."""
    validated_on: Text | None = None
    """In words: what the validation did and did not cover."""

    @model_validator(mode="after")
    def _ordered(self) -> Self:
        for name, (low, high) in self.ranges.items():
            if low is not None and high is not None and low > high:
                raise ValueError(f'the range of "{name}" starts above its end')
        return self

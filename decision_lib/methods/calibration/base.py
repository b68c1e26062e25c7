"""The interface of a calibrator, and the one that changes nothing."""

from abc import abstractmethod
from typing import ClassVar, Literal, Self

from pydantic import JsonValue

from decision_lib.core.arrays import Floats
from decision_lib.core.value import Value
from decision_lib.methods.forecasts.base import Forecast


class Method(Value):
    """A map from forecasts to forecasts, fitted on labelled rows. Its fields are what a policy stores of it."""

    method: str
    can_shift: ClassVar[bool] = True  # it can move all forecasts one way, and not only sharpen them

    @classmethod
    def suits(cls, forecast: Forecast, outcome: Floats) -> bool:
        """Whether `auto` should try it on these rows."""
        return True

    @classmethod
    @abstractmethod
    def fit(cls, forecast: Forecast, outcome: Floats, weight: Floats) -> Self: ...

    @abstractmethod
    def apply(self, forecast: Forecast) -> Forecast: ...

    @property
    def parameters(self) -> dict[str, JsonValue]:
        """What the record shows of the fit: its single numbers and short lists."""
        fields = self.model_dump(mode="json", exclude={"method"})
        return {name: value for name, value in fields.items() if len(str(value)) <= 400}


class Unchanged(Method):
    method: Literal["none"] = "none"
    can_shift = False

    @classmethod
    def suits(cls, forecast: Forecast, outcome: Floats) -> bool:
        return forecast.is_distribution

    @classmethod
    def fit(cls, forecast: Forecast, outcome: Floats, weight: Floats) -> Self:
        return cls()

    def apply(self, forecast: Forecast) -> Forecast:
        return forecast

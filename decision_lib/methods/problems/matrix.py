"""One of several actions, on the chances of several classes."""

from typing import Self

import numpy as np

from decision_lib.core.arrays import Array, Floats, Ints, Mask, as_array
from decision_lib.core.cached import cached_property
from decision_lib.core.errors import InputError
from decision_lib.core.labels import label_key
from decision_lib.core.prose import listed
from decision_lib.methods.forecasts.base import CategoricalForecast, Forecast, first_true
from decision_lib.methods.forecasts.classes import BinaryForecast
from decision_lib.methods.problems.base import TIE, CostRatio, Problem
from decision_lib.methods.problems.capabilities import OfOutcome
from decision_lib.spec.decision import MatrixDecision

_CACHED_ROWS = 8_192  # of a few classes, so many rows' expected costs stay in the processor's cache
_FEW_CLASSES = 50  # with more, a product with the whole table takes longer than a few passes over the chances


class Matrix(Problem):
    decision: MatrixDecision

    @property
    def discrete(self) -> Self:
        return self

    @cached_property
    def _stated(self) -> list[list[float | str]]:
        return list(self.decision.by_class(self.classes).values())

    @property
    def actions(self) -> tuple[str, ...]:
        return tuple(self.decision.costs or self.classes)

    @property
    def outcomes(self) -> tuple[str, ...]:
        return self.classes

    def action_named(self, name: str) -> float | None:
        return self._action_by_key.get(label_key(name))

    @cached_property
    def _action_by_key(self) -> dict[str, int]:
        return {label_key(action): index for index, action in enumerate(self.actions)}

    def check_costs(self) -> None:
        classes = {label_key(name): name for name in self.classes}
        if len(self._action_by_key) < len(self.actions):
            raise InputError("decision.costs: two actions have the same name, apart from letter case or spelling.")
        for action, row in (self.decision.costs or {}).items():
            if strange := [name for name in row if label_key(name) not in classes]:
                known = listed(self.classes, 20)
                raise InputError(f'decision.costs.{action}: "{strange[0]}" is not a class. The classes are {known}.')
            if gaps := [name for key, name in classes.items() if key not in map(label_key, row)]:
                raise InputError(f'decision.costs.{action}: no cost for the outcome "{gaps[0]}". Give one, even if 0.')
            if len(row) > len(classes):
                raise InputError(f"decision.costs.{action}: an outcome is listed twice, in two spellings.")
        if all(row == self._stated[0] for row in self._stated):
            raise InputError("decision: all actions cost the same whatever happens, so there is nothing to decide.")
        if isinstance(self.decision.error, float) and self.decision.error < 0:
            raise InputError("decision.error: the cost of an error must be above 0.")

    @cached_property
    def _fixed(self) -> Floats:
        """The stated numbers, NaN for a column. No batch can change what is judged by them."""
        if isinstance(error := self.decision.error, float):  # a thousand classes have a million cells
            return np.where(np.eye(len(self.classes), dtype=bool), 0.0, error)
        return np.array([[np.nan if isinstance(cost, str) else cost for cost in row] for row in self._stated])

    @cached_property
    def _varied_class(self) -> int:
        """The class whose mistakes are dearest."""
        return int(np.argmax(np.nan_to_num(np.ptp(self._fixed, axis=0), nan=np.inf)))

    @cached_property
    def table(self) -> Floats:
        """Costs by row, action and class; one row stands for all where no cost is a column."""
        if self.cost_columns:
            rows = len(self.numbers[self.cost_columns[0]])
            cells = [np.broadcast_to(self.price(cost), rows) for row in self._stated for cost in row]
            table = np.stack(cells).astype(float).reshape(len(self._stated), len(self.classes), rows)
        else:
            table = self._fixed[:, :, None].copy()
        varied = table[:, self._varied_class]
        varied += (self.factor - 1) * (varied - varied.min(axis=0))
        return np.moveaxis(table, 2, 0)

    @cached_property
    def _wrong(self) -> Mask:
        """An action that names a class errs on every other class; any other errs where it is not the cheapest."""
        wrong = self.table > self.table.min(axis=1, keepdims=True)
        for k, name in enumerate(self.classes):
            if (action := self._action_by_key.get(label_key(name))) is not None:
                wrong[:, action] = np.arange(len(self.classes)) != k
        return as_array(wrong)

    def _expected(self, table: Array, forecast: Forecast, rows: slice = slice(None)) -> Floats:
        """Return the table's expectation, by action and row."""
        chances = CategoricalForecast.expect(forecast).probabilities[rows]
        return as_array(table[0] @ chances.T if len(table) == 1 else np.einsum("nak,nk->an", table[rows], chances))

    def state(self, outcome: Floats) -> Ints:
        return outcome.astype(np.intp)

    @property
    def examples(self) -> tuple[float, ...]:
        return tuple(map(float, range(len(self.classes))))

    def chances(self, forecast: Forecast) -> Floats:
        return CategoricalForecast.expect(forecast).probabilities.T

    def leaning(self, raw: Forecast) -> Floats:
        return raw.ranking if isinstance(raw, BinaryForecast) else self.chances(raw)[-1]

    def cheapest(self, outcome: Floats) -> Array:
        return as_array(self._cheapest[np.arange(len(self.table)), self.state(outcome)])

    @cached_property
    def _cheapest(self) -> Ints:
        return as_array(self.table.argmin(axis=1))

    def best_action(self, state: int) -> int:
        return int(np.argmin(np.nan_to_num(self._fixed[:, state], nan=np.inf)))

    def _cell(self, table: Array, action: Array, outcome: Floats) -> Array:
        row = 0 if len(table) == 1 else np.arange(len(action))
        return as_array(np.asanyarray(table, like=action)[row, action, self.state(outcome)])

    def bayes(self, forecast: Forecast) -> Array:
        rows = len(CategoricalForecast.expect(forecast).probabilities)
        blocks = (slice(start, start + _CACHED_ROWS) for start in range(0, max(rows, 1), _CACHED_ROWS))
        return as_array(np.concatenate([self._bayes(forecast, block) for block in blocks]))

    def _bayes(self, forecast: Forecast, rows: slice) -> Ints:
        if isinstance(self.decision.error, float) and len(self.classes) > _FEW_CLASSES:
            # To name a class saves just its own cost. The rounding of the difference is far less than a tie.
            at_stake = self.chances(forecast)[:, rows] * self.table[0].max(axis=0)[:, None]
            expected = at_stake.sum(axis=0) - at_stake
        else:
            expected = self._expected(self.table, forecast, rows)
        least = expected.min(axis=0)
        return first_true(expected <= least + TIE * np.abs(least))

    def naive(self, forecast: Forecast) -> Array:
        likeliest = CategoricalForecast.expect(forecast).likeliest
        named = np.array([self._action_by_key.get(label_key(name), -1) for name in self.classes])[likeliest]
        return np.where(named >= 0, named, self.cheapest(likeliest * 1.0))

    def expected_cost(self, forecast: Forecast, action: Array) -> Floats:
        return self._expected(self.table, forecast)[action, np.arange(len(action))]

    def doubt(self, forecast: Forecast, action: Array) -> Floats:
        return self._expected(self._wrong.astype(float), forecast)[action, np.arange(len(action))]

    def cost(self, action: Array, outcome: Floats) -> Floats:
        return self._cell(self.table, action, outcome)

    def error(self, action: Array, outcome: Floats) -> Mask:
        return self._cell(self._wrong, action, outcome)

    def cost_range(self) -> tuple[float, float]:
        return float(self.table.min()), float(self.table.max())

    def widest_difference(self) -> float:
        return float(np.ptp(self.table, axis=1).max())

    def promise(self, forecast: Forecast) -> tuple[Floats, OfOutcome]:
        chances = CategoricalForecast.expect(forecast)
        return chances.probabilities.max(axis=1), lambda outcome: chances.likeliest == outcome

    @property
    def always_best(self) -> str | None:
        if self.cost_columns:
            return None
        best = np.flatnonzero((self.table[0] == self.table[0].min(axis=0)).all(axis=1))
        return self.actions[best[0]] if len(best) else None

    @property
    def ratio(self) -> CostRatio:
        outcome = self.classes[self._varied_class]
        if self.cost_columns:
            return CostRatio(None, outcome)
        dearest = np.ptp(self.table[0], axis=0)
        others = float(np.delete(dearest, self._varied_class).max())
        return CostRatio.between(float(dearest[self._varied_class]), others, outcome)

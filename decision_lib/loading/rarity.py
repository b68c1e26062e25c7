"""How rare each validation row is, in the ways that matter to a fit."""

from collections.abc import Iterable, Iterator
from functools import reduce

import numpy as np

from decision_lib.core.arrays import Floats, Hashes, Ints
from decision_lib.core.hashing import mix
from decision_lib.methods.calibration.recalibration import calibration_cells
from decision_lib.methods.forecasts.classes import BinaryForecast
from decision_lib.methods.forecasts.reading import has_prediction, read_forecast
from decision_lib.methods.problems import Problem
from decision_lib.policy.outcomes import KnownOutcomes
from decision_lib.spec import Spec
from decision_lib.stats.accumulator import Each, Totals
from decision_lib.tables.groups import group_cells, grouping_named, occurring
from decision_lib.tables.rows import Rows

WIDEST_BAND = 64  # in doublings, to either side of 1


class Rarity:
    """The rows are divided into cells in several ways: by their outcome, and by that with one more thing.

    A row's rank is log₂ of its cell's rows times the number of cells, in the division where that is least. So each
    division claims the same room in a sample, and one with many cells cannot crowd out a rare outcome.
    """

    def __init__(self, spec: Spec, problem: Problem, batches: Iterable[Rows]) -> None:
        self._spec, self._problem, self._counts = spec, problem, Each[int, Totals[int]]()
        for rows in batches:
            for division, (cells, codes) in enumerate(self._divisions(rows)):
                counts = dict(zip(cells.tolist(), np.bincount(codes), strict=True))
                self._counts.setdefault(division, Totals()).merge(counts)

    def ranks(self, rows: Rows) -> Ints:
        """The lower, the rarer."""
        sizes = (
            np.array([counts[cell] * len(counts) for cell in cells.tolist()])[codes]
            for counts, (cells, codes) in zip(self._counts.values(), self._divisions(rows), strict=True)
        )
        return np.asarray(np.ceil(np.log2(reduce(np.minimum, sizes))), np.intp)

    def _divisions(self, rows: Rows) -> Iterator[tuple[Hashes, Ints]]:
        """Yield the cells that these rows are in, by names that hold in any batch, and each row's place among them."""
        seen, known = KnownOutcomes(rows).sample()
        outcome, weight = rows.settled.astype(np.intp), rows.weights.copy()  # 0 waits for its outcome, 1 never has one
        outcome[seen] = 2 + known.outcome.clip(0, max(len(self._problem.classes) - 1, 0))  # amounts are all alike
        weight[seen] = known.weights
        width = len(self._problem.classes) + 3
        for names, codes in self._traits(rows, weight):
            pairs, places = occurring(codes * width + outcome)
            yield mix(pairs % width, names[pairs // width]), places

    def _traits(self, rows: Rows, weight: Floats) -> Iterator[tuple[Hashes, Ints]]:
        spec, batch = self._spec, rows.batch
        sizes = [np.ones(len(rows)), weight, *(batch.numbers[column] for column in spec.decision.cost_columns)]
        sizes += [has_prediction(challenger, batch) * 1.0 for challenger in spec.challengers.values()]
        raw = read_forecast(spec.prediction, self._problem.classes, batch)
        if isinstance(raw, BinaryForecast) and raw.is_distribution:  # a threshold may lie where rows are few
            sizes.append(np.exp(raw.logit.clip(-WIDEST_BAND, WIDEST_BAND)))
        yield from map(_bands, sizes)
        gated = dict.fromkeys(group for gate in spec.parity_gates for group in grouping_named(gate.by, spec.columns))
        deferring = grouping_named(spec.abstain.by if spec.abstain else None, spec.columns)
        groups = [group_cells(by, batch) for by in dict.fromkeys((*spec.columns.groups, tuple(gated), deferring)) if by]
        groups.append(calibration_cells(grouping_named(spec.calibration.by, spec.columns), batch))
        yield from ((cells.hashes, cells.codes) for cells in groups)


def _bands(sizes: Floats) -> tuple[Hashes, Ints]:
    """Each band holds sizes twice those of the one before."""
    doublings = np.log2(np.nan_to_num(np.abs(sizes)).clip(2.0**-WIDEST_BAND, 2.0**WIDEST_BAND))
    return mix(np.arange(2 * WIDEST_BAND + 1), np.uint64(1)), (doublings + WIDEST_BAND).astype(np.intp)

"""The one place that decides what a row's outcome contributes to a figure, a score or a fit."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np

from decision_lib.core.arrays import Array, Floats, Ints, Mask
from decision_lib.core.cached import cached_property
from decision_lib.core.hashing import draw
from decision_lib.methods.problems.capabilities import OfOutcome, Rate
from decision_lib.policy.correction import Contribution, Correction
from decision_lib.policy.rules import RuleInputs
from decision_lib.stats.measure import Measure, both
from decision_lib.stats.support import NOTHING, SHARES, Range
from decision_lib.stats.unseen import Possible
from decision_lib.tables.rows import Rows

_CLASSES = np.array([[0.0], [1.0]])


def _range_of(rate: Rate, outcome: Floats) -> Range:
    """Return what a row with one outcome can add to a rate. What turns on the outcome alone gives one value for all."""
    if rate.given:
        return SHARES if rate.given(outcome).any() else NOTHING
    return Range.of(happened) if (happened := rate.happened(outcome)).size == 1 else SHARES


@dataclass(frozen=True)
class KnownOutcomes:
    """Whatever depends on outcomes is handed over as a function of the outcome, so nothing else needs to read one.

    A row with an outcome contributes that, and one that waits for it is left out. Under `logged`, a row may also be:

    - *drawn*: lots decided whether it was seen. Those that were stand for the others, by `Correction`.
    - *thinned*: it was sure to be acted on, which prevents a stated share e of events. An event that happened all the
      same had the chance 1 − e of being seen, so it stands for 1 / (1 − e).
    - *blind*: nothing can be learned. It contributes the forecast, and widens intervals by all that it could have been.
    """

    rows: Rows
    inputs: RuleInputs | None = None  # needed under `logged`, except for samples
    _given: dict[OfOutcome, Contribution] = field(default_factory=dict)

    # Which rows

    @cached_property
    def counted(self) -> Mask | None:
        """The rows that contribute; None is all."""
        return None if self.rows.settled.all() else self.rows.settled

    @cached_property
    def weights(self) -> Floats:
        """0 for the rows that are left out."""
        return self.rows.weights if self.counted is None else self.rows.weights * self.counted

    @cached_property
    def chance(self) -> Floats:
        return np.ones(len(self.rows)) if self.rows.chance is None else self.rows.chance

    @cached_property
    def drawn(self) -> Mask:
        return (self.chance > 0) & (self.chance < 1)

    @cached_property
    def thinned(self) -> Mask:
        stated = self.rows.effectiveness
        return np.asarray((self.chance == 0) & (stated is not None and stated < 1))

    @cached_property
    def blind(self) -> Mask:
        return np.asarray((self.chance == 0) & ~self.thinned)

    @cached_property
    def seen(self) -> Mask:
        """The rows whose own record says something."""
        return self.rows.labelled | (self.thinned & self.rows.settled)

    @cached_property
    def informative(self) -> Mask | None:
        """The rows that can test a forecast: the blind ones would only repeat it."""
        return self.counted if self.rows.chance is None else both(self.counted, ~self.blind)

    @cached_property
    def stretch(self) -> Floats:
        """How many rows an outcome stands for, where one is seen."""
        survives = 1 if self.rows.effectiveness is None else 1 - self.rows.effectiveness
        return np.asarray(1 / np.select([self.thinned, self.blind], [survives, 1], self.chance))

    # Figures

    def value(self, of: OfOutcome) -> Array:
        """Return what each row contributes to the mean of a function of its outcome. Ignore the rows left out."""
        return of(self._filled) if self.rows.chance is None else self._left.values(of)

    def rate(self, rate: Rate, among: Mask | None = None) -> Measure:
        happened, given, among = rate.happened, rate.given, both(self.counted, among)
        if self.rows.chance is None:
            measure = Measure.share(self.value(happened), both(among, given and self.value(given)))
            return measure if self.rows.portion is None else measure.by_class(map(partial(_range_of, rate), _CLASSES))
        if given is None:
            hits = self._of(happened)
            return Measure(hits.values, among).estimated(self.possible(hits))
        if given not in self._given:  # the same for every policy
            self._given[given] = self._of(given)
        every = self._given[given]
        hits = every.times(happened(self._filled), self._corrected)
        return Measure(hits.values, among).estimated(self.possible(hits, over=every), every.values)

    def ratio(self, part: OfOutcome, whole: OfOutcome, among: Mask | None = None) -> Measure:
        """Return the positives' part in a whole that a row may be in only by chance."""
        hits, every, among = self._of(part), self._of(whole), both(self.counted, among)
        if self.rows.chance is not None:
            return Measure(hits.values, among).estimated(self.possible(hits, over=every), every.values)
        measure = Measure.share(hits.values, both(among, every.values > 0)).by_class([Range(0, 0), Range(0, 1)])
        return measure if every.values.dtype == bool else replace(measure, denominators=every.values)

    def cost(self, of: OfOutcome, at_stake: Floats | None = None) -> Contribution:
        """Like `value`, but where acting was tried it is priced by what then happened, not by its stated effect.

        `at_stake` is what an event costs each row if it happens although the policy acts; 0 where that does not act.
        """
        stated = self._of(of)
        if at_stake is None or self.unprevented is None:
            return stated
        more = self.unprevented.times(at_stake, self._corrected)
        assert stated.possible is not None and more.possible is not None
        if_acted_on = [self._left.mean(stated.possible)] * 2
        return Contribution(stated.values + more.values, np.vstack([stated.possible, *if_acted_on]) + more.possible)

    @cached_property
    def unprevented(self) -> Contribution | None:
        """The events that happen despite acting, less those that its stated effectiveness leaves.

        That is 0 for a thinned row, and is not known for one that nobody would have acted on. A row can be found left
        alone, without the event or with it, or acted on, likewise; the arm that it does not show takes the forecast.
        """
        if (stated := self.rows.effectiveness) is None or not (tried := self.drawn | self.blind).any():
            return None
        left = self._left.of(lambda event: tried * (1 - stated) * event)
        acted = self._after_acting.of(lambda event: tried * event)
        assert left.possible is not None and acted.possible is not None
        arms = self._after_acting.mean(acted.possible) - left.possible, acted.possible - self._left.mean(left.possible)
        return Contribution(acted.values - left.values, np.vstack(arms))

    def possible(self, hits: Contribution, over: Contribution | None = None) -> Possible | None:
        if hits.possible is None:
            return None
        misses = None if over is None or over.possible is None else over.possible - hits.possible
        return Possible(self._corrected, self.blind[self._corrected], hits.possible, misses)

    def events_after_acting(self, among: Mask) -> Measure:
        """Return the rate of events among some rows when they are acted on. Each must have had a chance of that."""
        events = self._after_acting.of(lambda outcome: outcome)
        assert events.possible is not None
        possible = Possible(self._corrected, np.zeros(len(self._corrected), bool), events.possible)
        return Measure(events.values, both(self.counted, among)).estimated(possible)

    def terms(self) -> Iterator[tuple[Floats, Floats]]:
        """Yield shares and outcomes such that a row contributes Σ share · of(outcome). A share may be negative."""
        for share, outcome in [(1.0, self._filled)] if self.rows.chance is None else self._left.terms:
            yield share * self.rows.settled, np.broadcast_to(outcome, len(self.rows))

    # Samples

    def sample(self) -> tuple[Mask, Rows]:
        """Return which rows to fit on or to score, and those rows, with the outcomes and weights to use.

        A drawn row weighs 1 / π as much, and a thinned event's outcome is 1 / (1 − e). Blind rows are left out.
        """
        rows = self.rows
        if rows.chance is None:
            return rows.labelled, rows.take(rows.labelled)
        outcome = np.where(self.thinned, self._filled * self.stretch, self._filled)
        weight = rows.weights * np.where(self.drawn, self.stretch, 1)
        return self.seen, replace(rows, outcome=outcome, weight=weight).take(self.seen)

    def even_sample(self, tolerated: float) -> Rows:
        """Return rows that all had one chance of being taken, for a test that allows no weights.

        That chance is the highest that all but a `tolerated` share of the drawn rows had of being seen. The rest, and
        the rows that had none, are taken as often, seen or not: the test must assume the worst of an unknown outcome.
        """
        rows = self.rows.take(self.rows.settled)
        if rows.chance is None or not len(rows):
            return rows
        chances = rows.chance[rows.even]
        even = np.quantile(np.where(chances > 0, chances, 1), tolerated, method="lower")
        lot, sampled = draw(rows.units, "even sample"), rows.chance >= even
        return rows.take(np.where(sampled, rows.labelled & (lot * rows.chance < even), lot < even))

    # The corrections

    def _of(self, function: OfOutcome) -> Contribution:
        return Contribution(function(self._filled)) if self.rows.chance is None else self._left.of(function)

    @cached_property
    def _filled(self) -> Floats:
        rows = self.rows
        outcome = rows.outcome if rows.after_acting is None else np.where(self.thinned, rows.after_acting, rows.outcome)
        return np.where(np.isnan(outcome), 0.0, outcome)

    @cached_property
    def _corrected(self) -> Ints:
        return np.flatnonzero((self.chance < 1) & self.rows.settled)

    @cached_property
    def chances(self) -> Floats:
        """By state and row: the forecast. A bare score has none, and gets no event, or an even chance where blind."""
        assert self.inputs and self.inputs.problem.discrete
        if self.inputs.forecast.is_distribution:
            return self.inputs.problem.discrete.chances(self.inputs.forecast)
        return np.array([1 - self.blind / 2, self.blind / 2])

    @cached_property
    def _left(self) -> Correction:
        assert self.inputs and self.inputs.problem.discrete
        rows, examples = self._corrected, self.inputs.problem.discrete.examples
        chances = self.chances.take(rows, axis=1)
        chances[:, self.thinned[rows]] = np.eye(len(examples), 1)  # what is not seen to be an event was taken for none
        return Correction(self._filled, rows, examples, chances, self.stretch[rows], self.seen[rows])

    @cached_property
    def _after_acting(self) -> Correction:
        """The same estimate for what happens to a row that is acted on. Where that was certain, it is known."""
        assert self.rows.after_acting is not None
        rows, outcome, stated = self._corrected, np.nan_to_num(self.rows.after_acting), self.rows.effectiveness
        expected = self.chances[1] * (1 if stated is None else 1 - stated)
        event = np.where(self.drawn, expected, outcome)[rows]
        stretch = (self.drawn / (1 - self.chance * self.drawn))[rows]
        return Correction(outcome, rows, (0.0, 1.0), np.array([1 - event, event]), stretch, ~self.rows.labelled[rows])

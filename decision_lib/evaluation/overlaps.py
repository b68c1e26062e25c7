"""How the sets of rows that have figures overlap, and how many people each holds. Redaction rests on it."""

from collections.abc import Iterator, Sequence
from functools import reduce
from itertools import combinations

import numpy as np
import scipy

from decision_lib.core.arrays import Array
from decision_lib.core.census import BAND, PERIOD, SIDE, Census, Key, Overlaps, Sparse, Split
from decision_lib.evaluation.batch import BatchEvaluation, Topic
from decision_lib.evaluation.curve import thresholds_passed
from decision_lib.evaluation.distance_bands import band_codes
from decision_lib.evaluation.domain import sides_of
from decision_lib.evaluation.trend import trend_periods
from decision_lib.methods.forecasts.classes import BinaryForecast
from decision_lib.policy.abstention import doubt_of
from decision_lib.policy.output import action_labels
from decision_lib.rows.spellings import Spellings
from decision_lib.spec.columns import GroupBy, Grouping
from decision_lib.stats.accumulator import Each
from decision_lib.stats.cell_counts import CellCounts
from decision_lib.tables.groups import GroupCodes, grouping_named, level_keys


class OverlapCounts(Topic[Overlaps | None]):
    """It counts nothing unless the spec withholds small groups."""

    def start(self) -> None:
        self._people, self._splits = Each[str, CellCounts](), Each[Split, CellCounts]()
        self._spellings = Spellings()

    @property
    def _groupings(self) -> list[Grouping]:
        spec = self.plan.spec
        return [*spec.columns.groups, *(grouping_named(gate.by, spec.columns) for gate in spec.gates if gate.by)]

    @property
    def _columns(self) -> tuple[GroupBy, ...]:
        return tuple(dict.fromkeys(column for grouping in self._groupings for column in grouping))

    def add(self, batch: BatchEvaluation) -> None:
        if not self.plan.spec.report.min_group_rows:
            return
        rows, known, whole = batch.rows, batch.outcomes.seen, batch.groups(())
        groups = batch.groups(self._columns)
        cells = reduce(GroupCodes.crossed, (trend_periods(batch) or whole, sides_of(batch) or whole), groups)
        actions = action_labels(self.plan.problem.actions, batch.audited)
        counted = {
            "everyone": (cells, np.ones(len(rows), bool)),
            "known": (cells, known),
            "groups": (groups, known),
            "actions": (GroupCodes(actions.codes.astype(np.intp), tuple(actions.levels)), known),
        }
        if bands := band_codes(batch):
            banded = cells.crossed(bands)
            counted |= {f"{name} by band": (banded, counted[name][1]) for name in ("everyone", "known")}
        units = whole.codes if rows.subjects is None else rows.subjects
        for name, (own, among) in counted.items():
            self._people.setdefault(name, CellCounts()).add(own, units, among)
        self._spellings.merge(batch.spellings)
        if not self._columns:
            return
        for split, parts in (*_by_policy(batch), *_by_step(batch), *_by_prediction(batch)):
            self._splits.setdefault(split, CellCounts()).add(groups, parts, known)
        for name, (_, confirming) in batch.leads.items():
            self._splits.setdefault(("slice", name), CellCounts()).add(groups, confirming, known)
        if (flags := batch.steps.flags) and batch.fitted.policy.domain_action.kind != "flag":
            self._splits.setdefault(("overruled",), CellCounts()).add(groups, whole.codes, known & flags.outside)

    def result(self) -> Overlaps | None:
        if not self._people:
            return None
        every_set, actions = self._sets(self._people["everyone"].keys, PERIOD, SIDE), self._people["actions"].keys
        return Overlaps(
            everyone=self._census("everyone", *every_set),
            known=self._census("known", *every_set),
            groups=self._census("groups", *self._sets(self._people["groups"].keys)),
            splits={split: counts.result() for split, counts in self._splits.items()},
            people_by_action=dict(zip(actions, self._census("actions", [], None).people_by_cell.tolist(), strict=True)),
            with_bands=tuple(
                self._census(name, *self._sets(self._people[name].keys, PERIOD, SIDE, BAND))
                for name in ("everyone by band", "known by band")
                if name in self._people
            ),
        )

    def _census(self, name: str, keys: list[Key], members: Sparse) -> Census:
        counts = self._people[name].result()
        return Census(keys, members, counts.sum(axis=1), counts if self.plan.spec.columns.subject else None)

    def _sets(self, cells: Sequence[str], *further: str) -> tuple[list[Key], Sparse]:
        """Return the sets, and which cells each holds. A cell's key has its groups' levels, then those of `further`."""
        levels, sets = np.array([*map(level_keys, cells)], object), dict[Key, Array]()
        for grouping in self._groupings:
            own = levels[:, [*map(self._columns.index, grouping)]]
            for name, held in _places([*map(tuple, own)]).items():
                sets[self._spellings.named(grouping, name).key] = held
        for column, own in zip(reversed(further), levels.T[::-1], strict=False):
            if any(own):
                sets |= {frozenset({(column, level or None)}): held for (level,), held in _places([*zip(own)]).items()}
        held = np.concatenate([np.empty(0, np.intp), *sets.values()])
        starts = np.cumsum([0, *map(len, sets.values())])
        return list(sets), scipy.sparse.csr_array((np.ones(len(held)), held, starts), shape=(len(sets), len(cells)))


def _places(levels: Sequence[tuple[str, ...]]) -> dict[tuple[str, ...], Array]:
    places: dict[tuple[str, ...], list[int]] = {}
    for place, level in enumerate(levels):
        places.setdefault(level, []).append(place)
    return {level: np.array(own) for level, own in places.items()}


def _by_policy(batch: BatchEvaluation) -> Iterator[tuple[Split, Array]]:
    """A policy's rates tell its actions' rows apart, and two policies' costs differ only where their actions do."""
    actions = batch.plan.problem.actions
    for name, choices in batch.entrants.items():
        labels = action_labels(actions, choices).codes + 1
        yield ("policy", name), labels if choices.covered is None else labels * choices.covered
    for (first, one), (second, other) in combinations(batch.entrants.items(), 2):
        yield ("pair", first, second), one.differ(other)


def _by_step(batch: BatchEvaluation) -> Iterator[tuple[Split, Array]]:
    steps, chance = batch.steps, batch.rows.chance
    yield ("step", "capacity"), steps.by_rule.differ(batch.answering)
    yield ("step", "abstention"), batch.answering.differ(steps.with_abstention)
    yield ("step", "domain"), steps.with_abstention.differ(steps.with_domain)
    if lottery := steps.final.lottery:
        yield ("step", "holdout"), lottery.chance > 0
    if chance is not None:
        yield ("logged",), (chance > 0).astype(np.intp) + (chance == 1)


def _by_prediction(batch: BatchEvaluation) -> Iterator[tuple[Split, Array]]:
    inputs, overview = batch.inputs, batch.overview
    for name, scores in overview.scores.items():
        for points, _, _ in scores.probes(inputs.raw if name == "raw" else inputs.forecast):
            if scores.reliability_of != "quantile":  # each of those points is of all rows
                yield ("chart", "reliability", name), points.codes
            if scores.reliability_of == "top_class" and name == "raw":
                yield ("chart", "histogram"), points.codes
    if isinstance(raw := inputs.raw, BinaryForecast) and (histogram := overview.scores["raw"].histogram):
        values = raw.probability.round(12) if raw.is_distribution else -raw.logit if raw.turned else raw.logit
        yield ("chart", "histogram"), np.digitize(values, histogram.edges[1:-1])
    if inputs.problem.two_way:
        yield ("chart", "curve"), thresholds_passed(batch)
    if overview.doubts:
        doubt = doubt_of(inputs, batch.policies["bayes"].action)
        yield ("chart", "coverage"), np.searchsorted(overview.doubts.cuts[::-1], doubt)

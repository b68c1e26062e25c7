"""The rows that everything is fitted on."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from operator import attrgetter
from typing import NamedTuple

import numpy as np

from decision_lib.core.arrays import Ints, Mask
from decision_lib.core.errors import InputError
from decision_lib.core.labels import label_key
from decision_lib.loading.feeds import RowPartition
from decision_lib.loading.roll import Roll, call_roll
from decision_lib.loading.sampling import draw_sample, most_rows
from decision_lib.methods.forecasts.reading import has_prediction
from decision_lib.methods.problems import Problem
from decision_lib.policy.outcomes import KnownOutcomes
from decision_lib.rows.reader import in_validation_half
from decision_lib.spec import Spec
from decision_lib.stats.accumulator import Totals
from decision_lib.tables.groups import group_cells, grouping_named
from decision_lib.tables.rows import Rows

FEWEST_OUTCOMES_TO_SPLIT = 1000
MATERIAL_LOSS = 0.005  # the share of the rows that lie in groups of which none would be judged


@dataclass(frozen=True)
class Validation:
    rows: Rows  # each has a prediction, by one version of the model; some may lack an outcome
    roll: Roll  # of all such rows, of which `rows` may be a sample
    model_version: str | None
    no_prediction: int
    other_version: int


@dataclass(frozen=True)
class Streamed:
    """Batches that are read afresh each time they are gone through."""

    read: Callable[[], Iterator[Rows]]

    def __iter__(self) -> Iterator[Rows]:
        return self.read()


def _streamed(parts: Sequence[RowPartition], chosen: Callable[[Rows], Mask] | None = None) -> Streamed:
    return Streamed(lambda: (rows.take(chosen(rows)) if chosen else rows for part in parts for rows in part.rows()))


def read_all(parts: Sequence[RowPartition], most: int) -> Iterable[Rows]:
    """The batches are held, unless their rows are too many."""
    batches, held = [], 0
    for rows in _streamed(parts):
        if (held := held + len(rows)) > most:
            return _streamed(parts)
        batches.append(rows)
    return batches


class Share(NamedTuple):
    """One table's validation rows."""

    batches: Iterable[Rows]
    cross_fit: bool  # they are all its labelled rows
    groups_left_out: int = 0


def read_share(spec: Spec, parts: Sequence[RowPartition], cross_fit: bool | None, most: int) -> Share:
    """Split, or cross-fit where the rows are few, or where a split by subject would leave whole groups out."""
    batches, held, outcomes, whole, sides = [], 0, 0, False, Totals[tuple[int, str]]()
    groupings = [*spec.columns.groups, *(grouping_named(gate.by, spec.columns) for gate in spec.gates)]
    for rows in _streamed(parts):
        outcomes += int(KnownOutcomes(rows).seen.sum())
        whole = outcomes < FEWEST_OUTCOMES_TO_SPLIT if cross_fit is None else cross_fit
        fitted = in_validation_half(rows)
        batches.append(rows.take(rows.settled if whole else fitted))
        if (held := held + len(batches[-1])) > most:
            batches.clear()
        for place, grouping in enumerate(dict.fromkeys(groupings) if spec.columns.subject else ()):
            cells = group_cells(grouping, rows.batch)
            counts = (np.bincount(cells.codes, side, len(cells.keys)) for side in (fitted, ~fitted & rows.settled))
            sides.merge({(place, key): own for key, *own in zip(cells.keys, *counts, strict=True)})
    if not (batches or held):
        return Share([], False)
    lost = [] if whole else [fitted for fitted, judged in sides.values() if fitted and not judged]
    if cross_fit is None and lost and sum(lost) >= MATERIAL_LOSS * outcomes:
        return read_share(spec, parts, True, most)
    chosen = attrgetter("settled") if whole else in_validation_half
    kept = _streamed(parts, chosen) if held > most else [rows.take(chosen(rows)) for rows in batches]
    return Share(kept, whole, len(lost))


def usable(spec: Spec, problem: Problem, batches: Iterable[Rows], *, shares_a_file: bool) -> Validation:
    """`shares_a_file` says that the test rows come from one of the same files."""
    counts = Counter[str]()

    def predicted() -> Iterator[Rows]:
        counts.clear()
        for rows in batches:
            own = rows.take(has_prediction(spec.prediction, rows.batch))
            weights = own.weights[own.labelled]
            counts.update(all=len(rows), predicted=len(own), labelled=len(weights), weighty=int(weights.any()))
            yield own

    version = _latest_version(spec, predicted())
    own = Streamed(lambda: (_of_version(spec, version, rows) for rows in predicted()))
    roll = call_roll(own, spec.columns.time, with_places=shares_a_file)
    if counts["labelled"] and not counts["weighty"]:
        raise InputError(
            f'{next(iter(batches)).batch.origin}, column "{spec.columns.weight}": every validation row with an outcome '
            "weighs 0.\nGive some a weight above 0."
        )
    if roll.rows > most_rows(spec, problem):
        rows = draw_sample(spec, problem, Streamed(lambda: filter(len, own)), roll)
    else:
        rows = Rows.concatenate(list(own))
    return Validation(rows, roll, version, counts["all"] - counts["predicted"], counts["predicted"] - roll.rows)


def _of_version(spec: Spec, version: str | None, rows: Rows) -> Rows:
    if not (spec.columns.model_version and version):
        return rows
    versions = rows.batch.labels[spec.columns.model_version]
    return rows.take(versions.look_up({label_key(version): True}, unknown=False, empty=False))


def _latest_version(spec: Spec, batches: Iterable[Rows]) -> str | None:
    """Return the `model_version` of all the batches together. One row speaks for each."""
    latest = []
    for rows in batches if spec.columns.model_version else ():
        own = _of_version(spec, model_version(spec, [rows]), rows)
        latest.append(own.take(_oldest_first(spec, own)[-1:]))
    return model_version(spec, [Rows.concatenate(latest)] if latest else [])


def _oldest_first(spec: Spec, rows: Rows) -> Ints:
    time = spec.columns.time
    return rows.batch.times[time].view(np.int64).argsort(kind="stable") if time else np.arange(len(rows))


def model_version(spec: Spec, batches: Iterable[Rows]) -> str | None:
    """Return the spec's version where the rows have it, or have none; else that of the latest row."""
    stated = spec.about.model_version
    for rows in batches if spec.columns.model_version else ():
        versions = rows.batch.labels[str(spec.columns.model_version)]
        known = versions.codes >= 0
        if stated and versions.look_up({label_key(stated): True}, unknown=False, empty=False).any():
            return stated
        if known.any():
            order = _oldest_first(spec, rows)
            return str(versions.levels[versions.codes[order[known[order]][-1]]])
    return None if spec.columns.model_version else stated

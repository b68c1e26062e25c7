"""Whether two audits judged the same rows, and on the same terms."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from decision_lib.core.arrays import Array
from decision_lib.core.labels import label_key
from decision_lib.core.prose import quoted
from decision_lib.evaluation import JudgedRows
from decision_lib.record import Record
from decision_lib.spec import Spec

_TELLING_CHANGES = 40  # outcomes that change so often from row to row do not agree by chance, as sorted ones may
_NAME_AN_ID = "If they are the same, name `columns.id` in both."


class NotPaired(Exception):
    """Its message is the reason."""


@dataclass(frozen=True)
class Pairable:
    spec: Spec
    record: Record
    judged: JudgedRows
    index: pd.Index | None  # of the frame that was judged

    def without_columns(self, names: Collection[str]) -> Self:
        """Return it without taking these columns for a sign of which rows it has."""
        digests = {key: digest for key, digest in self.judged.digests.items() if key[0] not in names}
        return replace(self, judged=replace(self.judged, digests=digests))


def row_by_row(first: Pairable, other: Pairable) -> tuple[JudgedRows, JudgedRows]:
    """Return the rows of both in one order: by id where each has its own, else by place."""
    both = first.judged, other.judged
    by_id = all(map(_has_ids, both))
    keys, theirs = (np.asarray(own.rows.cases if by_id else own.rows.batch.position) for own in both)
    if not np.array_equal(np.sort(keys), np.sort(theirs)):
        raise NotPaired("Other rows were judged. Give both the same test rows, or the same table, `seed` and ids.")
    one, two = first.judged.take(np.argsort(keys)), other.judged.take(np.argsort(theirs))
    if not _equal(one.rows.outcome, two.rows.outcome) or _events(one) != _events(two):
        raise NotPaired("The outcomes differ row by row, so these are other rows, or other classes.")
    if not by_id:
        _check_same_places(first, other, one.rows.outcome)
    for what, own, its in (
        ("weights", one.rows.weights, two.rows.weights),
        ("samples of the classes", one.rows.portion, two.rows.portion),
        ("subjects", _clusters(one.rows.subjects), _clusters(two.rows.subjects)),
    ):
        if not _equal(own, its):
            raise NotPaired(f"The rows have other {what}.")
    return one, two


def _has_ids(judged: JudgedRows) -> bool:
    return judged.rows.cases is not None and len(np.unique(judged.rows.cases)) == len(judged.rows)


def _events(judged: JudgedRows) -> list[str]:
    """The first class is whatever the others are not, and goes by many names."""
    return [label_key(name) for name in judged.problem.outcomes[1:]]


def _clusters(subjects: Array | None) -> Array | None:
    return None if subjects is None else pd.factorize(subjects)[0]


def _equal(one: Any, other: Any) -> bool:
    return one is other if one is None or other is None else np.array_equal(one, other, equal_nan=True)


def _check_same_places(first: Pairable, other: Pairable, outcomes: Array) -> None:
    """Equal places hold the same rows only if nothing says otherwise, and something says so."""
    if not (first.index is None or other.index is None or first.index.equals(other.index)):
        raise NotPaired(f"The frames' indexes differ, so these may be other rows. {_NAME_AN_ID}")
    digests, theirs = first.judged.digests, other.judged.digests
    shared = [key for key in digests if key in theirs]
    for name, _ in (key for key in shared if digests[key] != theirs[key]):
        raise NotPaired(f"The column {quoted(name)} differs, so these may be other rows. {_NAME_AN_ID}")
    changes = np.count_nonzero(np.diff(outcomes[~np.isnan(outcomes)]))
    if not (shared or changes >= _TELLING_CHANGES or _judged_files(first) == _judged_files(other)):
        raise NotPaired(f"Nothing shows that these are the same rows. {_NAME_AN_ID}")


def _judged_files(own: Pairable) -> list[str]:
    return [each.sha256 for each in own.record.provenance.inputs if each.role in ("test", "table")]


def check_may_be_shown(*both: Pairable) -> None:
    """The rows on which two rules differ can single out a small group, and neither audit has looked at those."""
    if any(own.record.withholding and own.record.withholding.groups for own in both):
        raise NotPaired("Small groups are withheld, and a difference could give one away.")


def check_outcomes_stand(*both: Pairable) -> None:
    if any(own.judged.rows.chance is not None for own in both):
        raise NotPaired(
            "Under `logged`, each audit estimates the unseen outcomes by its own model. "
            "To compare models on them, list one under the other's `challengers`."
        )
    if any(own.record.feedback and own.record.feedback.outcomes_in_doubt for own in both):
        raise NotPaired("The outcomes look changed by past actions. Declare that under `logged`.")


def check_same_prices(first: Pairable, other: Pairable, one: JudgedRows, two: JudgedRows) -> None:
    """A rule that is charged less for its errors would seem the better one. A fee that only one pays is its own."""
    if any(own.record.feedback and own.record.feedback.revealing_costs for own in (first, other)):
        raise NotPaired("A cost gives the outcome away, so the costs are in doubt.")
    terms = [(own.spec.decision.terms, own.judged.problem.actions, own.spec.about.cost_unit) for own in (first, other)]
    ledgers = one.ledger, two.ledger
    fees = [[own.reviewers[status] for own in ledgers] for status in ledgers[0].reviewers.keys() & ledgers[1].reviewers]
    if not (
        terms[0] == terms[1]
        and all(_equal(one.rows.batch.numbers[name], two.rows.batch.numbers[name]) for name in one.problem.cost_columns)
        and all(np.all(own.fee == theirs.fee) and own.accuracy == theirs.accuracy for own, theirs in fees)
    ):
        raise NotPaired(
            "The costs or fees differ, so a lower cost need not mean a better rule. "
            "To price both rules alike, audit this one's `policy` under the first one's costs."
        )

"""Several audits side by side, each set against the first."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from decision_lib.core.value import Value
from decision_lib.evaluation import JudgedRows
from decision_lib.notebook import pairing
from decision_lib.notebook.pairing import NotPaired, Pairable
from decision_lib.notebook.tidy import tidy
from decision_lib.record import Record
from decision_lib.record.figures import Estimate
from decision_lib.record.verdict import Verdict
from decision_lib.redaction import redact
from decision_lib.stats.breakdown import Breakdown
from decision_lib.stats.measure import Measure, Measured
from decision_lib.tables.groups import group_cells

_RATES = ("error_rate", "action_rate", "recall", "reject_rate")


class ComparedAudit(Value):
    """One line of the comparison. A difference is this audit's figure less the first one's, paired by row."""

    verdict: Verdict
    critical: str
    """The codes of its critical findings."""
    rows: int
    cost: Estimate
    difference: Estimate | None = None
    changed: Estimate | None = None
    """The share of the rows that it decides otherwise."""
    error_rate: Estimate
    error_rate_difference: Estimate | None = None
    action_rate: Estimate | None
    action_rate_difference: Estimate | None = None
    recall: Estimate | None
    recall_difference: Estimate | None = None
    reject_rate: Estimate
    reject_rate_difference: Estimate | None = None
    not_paired: str | None = None
    """Why there is no `difference`."""


class Entrant(NamedTuple):
    record: Record
    rows: Pairable | None


def side_by_side(audits: Mapping[str, Entrant]) -> pd.DataFrame:
    first, *others = audits.values()
    lines = [_alone(first.record), *(_alone(own.record).replace(**_against(first.rows, own.rows)) for own in others)]
    return tidy(ComparedAudit, lines).set_axis(pd.Index(list(audits), name="audit"))


def _alone(record: Record) -> ComparedAudit:
    audited = redact(record).policies["audited"]
    critical = dict.fromkeys(finding.code for finding in record.findings if finding.severity == "critical")
    figures = {name: getattr(audited, name) for name in ("rows", "cost", *_RATES)}
    return ComparedAudit(verdict=record.verdict, critical=", ".join(critical), **figures)


def _against(first: Pairable | None, other: Pairable | None) -> dict[str, object]:
    """Return as many differences as can be had, and why there are no more."""
    if not (first and other):
        return {"not_paired": "A result that was put together from its parts no longer has its rows."}
    measures: dict[str, Measure] = {}
    try:
        pairing.check_may_be_shown(first, other)
        one, two = pairing.row_by_row(first, other)
        if one.problem.actions == two.problem.actions:
            measures["changed"] = Measure(one.choices.differ(two.choices))
        pairing.check_outcomes_stand(first, other)
        measures |= _rate_differences(one, two)
        pairing.check_same_prices(first, other, one, two)
        measures["difference"], reason = _cost_difference(one, two), None
    except NotPaired as refusal:
        reason = str(refusal)
    return {"not_paired": reason} | (_estimated(measures, one, two) if measures else {})


def _cost_difference(one: JudgedRows, two: JudgedRows) -> Measure:
    """It is priced as a challenger is within one audit, so a holdout counts by its chances and not by its draw."""
    ledger = replace(one.ledger, reviewers={**two.ledger.reviewers, **one.ledger.reviewers})
    return ledger.difference(two.choices, less=one.choices)


def _rate_differences(one: JudgedRows, two: JudgedRows) -> Iterator[tuple[str, Measure]]:
    """Two rates pair only if they are among the same rows, which those of rules that defer other rows are not."""
    before, after = (own.ledger.figures(own.choices) for own in (one, two))
    for name in (name for name in _RATES if name in before and name in after):
        if np.array_equal(before[name].own_weights(one.rows), after[name].own_weights(two.rows)):
            values = after[name].values.astype(float) - before[name].values
            yield f"{name}_difference", Measure.amount(values, before[name].among, -1.0, 1.0)


def _estimated(measures: Mapping[str, Measure], one: JudgedRows, two: JudgedRows) -> dict[str, object]:
    """The intervals allow for weights, subjects and periods, as those of an audit do."""
    sums = Breakdown()
    sums.add(Measured(one.rows, measures, group_cells((), one.rows.batch), one.periods or two.periods))
    return sums.result().cells()[0]

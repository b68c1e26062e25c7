"""Taking out the figures of the whole audit that tell a few rows from the rest: by action, by policy or by bin."""

from collections.abc import Callable
from typing import TypeVar

from decision_lib.core.said import tr
from decision_lib.record.decision import Selective, Step
from decision_lib.record.domain import DistanceBand
from decision_lib.record.figures import WITHHELD, Figures, Group, PolicyFigures
from decision_lib.record.model import Record
from decision_lib.record.withholding import Part, Withholding
from decision_lib.text.redaction import WHY_LEFT_OUT

RATES = (
    "error_rate",
    "false_positive_rate",
    "false_negative_rate",
    "recall",
    "precision",
    "shortfall_rate",
    "service_level",
)
"""Each counts the outcomes of the rows that got some actions, and so of the others too."""

_Figures = TypeVar("_Figures", bound=Figures)


def without_telling_figures(record: Record, withholding: Withholding) -> tuple[Record, tuple[Part, ...]]:
    """Return the record without them, and the parts that it lost."""
    screened = _without_small_actions(record, withholding)
    parts: tuple[Part, ...] = withholding.parts if screened == record else ("small_actions", *withholding.parts)
    # The bands add up to the sides, hold error rates, and price the rule without its last steps.
    if record.domain and record.domain.by_distance and (withholding.sides or {"rates", "comparisons"} & {*parts}):
        parts = (*(part for part in parts if part not in ("distances", "distances_outside")), "distances")
    for part in filter(_SCREENS.__contains__, parts):
        screened = _SCREENS[part](screened)
    if withholding.policies:
        screened = _without_policies(screened, withholding.policies)
    return screened, parts


def _without_small_actions(record: Record, withholding: Withholding) -> Record:
    """Take out each figure that is of a few rows alone, whoever they are."""
    actions, selective, feedback = withholding.actions, record.selective, record.feedback

    def few(rows: int | None) -> bool:
        return 0 < (rows or 0) < withholding.min_group_rows

    cells = tuple(cell for cell in record.decision.cells if cell.action not in actions)
    known = {action: share for action, share in record.outcomes.known_by_action.items() if action not in actions}
    forecast = None if few(record.rows.unlabelled) else record.decision.forecast
    record = record.replace(
        decision=record.decision.replace(cells=cells, forecast=forecast),
        outcomes=record.outcomes.replace(known_by_action=known),
    )
    if selective and selective.caseload and ("abstain" in actions or few(selective.caseload.rate.count)):
        record = _in_one_step(record.replace(selective=_without_caseload_saving(selective)))
    if withholding.sides and any(step.step == "domain" for step in record.waterfall):
        record = _in_one_step(record)
    if feedback and few(feedback.drawn_seen):
        record = _without_logged(record)
    return record


def _in_one_step(record: Record) -> Record:
    """One step's saving is the difference of the costs on either side, so none can go alone."""
    if len(steps := record.waterfall) < 2:
        return record
    saving = record.policies[steps[0].step].difference
    return record.replace(waterfall=(steps[0], Step(step="rule", cost=steps[-1].cost, saving=saving)))


def _without_caseload_saving(selective: Selective) -> Selective:
    return selective.replace(caseload=selective.caseload and selective.caseload.replace(saving=WITHHELD))


def _without_rates(record: Record) -> Record:
    """Groups, periods and sides add up to the whole, so they lose theirs too; earlier runs may share its rows."""
    domain, trend, audited = record.domain, record.trend, record.policies["audited"]
    sides = {side: _no_rates(getattr(domain, side)) for side in ("inside", "outside", "outside_as_usual") if domain}
    return record.replace(
        policies=record.policies | {"audited": _no_counts(_no_rates(audited))},
        decision=record.decision.replace(cells=()),
        groups=tuple(map(_no_rates, record.groups)),
        trend=trend and trend.replace(periods=tuple(map(_no_rates, trend.periods))),
        domain=domain and domain.replace(**sides),
        history=tuple(run.replace(error_rate=WITHHELD) for run in record.history),
    )


def _no_rates(figures: _Figures) -> _Figures:
    return figures.replace(**{name: WITHHELD for name in RATES if getattr(figures, name)})


def _no_counts(figures: PolicyFigures) -> PolicyFigures:
    return figures.replace(tried=None, found=None, missed=None, net_benefit=None)


def _without_comparisons(record: Record) -> Record:
    """Each of these prices the audited rule without some step, or at other costs."""
    decision, calibration, feedback = record.decision, record.calibration, record.feedback
    record = _without_coverage(_without_curve(_in_one_step(record)))
    return record.replace(
        sensitivity=None,
        selective=record.selective and _without_caseload_saving(record.selective),
        decision=decision.replace(capacities=tuple(cap.replace(cost=WITHHELD) for cap in decision.capacities)),
        calibration=calibration.replace(cost_of_miscalibration=calibration.cost_of_miscalibration and WITHHELD),
        feedback=feedback and feedback.replace(holdout=feedback.holdout and feedback.holdout.replace(price=WITHHELD)),
    )


def _without_policies(record: Record, names: tuple[str, ...]) -> Record:
    """Each stays listed, without what depends on outcomes."""

    def screened(name: str, figures: PolicyFigures) -> PolicyFigures:
        if name not in names:
            return figures
        costs = {"cost": WITHHELD, "difference": WITHHELD, "total_cost": None, "normalized_cost": None, "utility": None}
        return _no_counts(_no_rates(figures)).replace(**costs)

    def in_group(group: Group) -> Group:
        others = {name: WITHHELD if f"challenger {name}" in names else own for name, own in group.challengers.items()}
        return group.replace(challengers=others, saving=WITHHELD if "current" in names else group.saving)

    proposal, running, steps = record.proposal, record.running, record.waterfall
    if proposal and "proposal" in names:
        proposal = proposal.replace(figures=screened("proposal", proposal.figures), saving=WITHHELD)
    if running and running.saving and running.saving.against in names:
        running = running.replace(saving=None)
    left_out = {name: tr(WHY_LEFT_OUT) for name in names if name in record.policies}
    return record.replace(
        policies={name: screened(name, figures) for name, figures in record.policies.items()},
        challengers=tuple(screened(f"challenger {other.name}", other) for other in record.challengers),
        decision=record.decision.replace(left_out=record.decision.left_out | left_out),
        groups=tuple(map(in_group, record.groups)),
        waterfall=() if steps and steps[0].step in names else steps,
        proposal=proposal,
        running=running,
    )


def _without_logged(record: Record) -> Record:
    if (feedback := record.feedback) is None:
        return record
    effectiveness = feedback.effectiveness and WITHHELD
    return record.replace(feedback=feedback.replace(points=(), effectiveness=effectiveness, most_effectiveness=None))


def _without_curve(record: Record) -> Record:
    """The cost at another ratio is that at another threshold: a point of the same curve."""
    if sensitivity := record.sensitivity:
        sensitivity = sensitivity.replace(table=tuple(row.replace(cost=None) for row in sensitivity.table))
    return record.replace(curve=(), sensitivity=sensitivity)


def _without_coverage(record: Record) -> Record:
    if (selective := record.selective) is None:
        return record
    table = tuple(row.replace(risk=WITHHELD) for row in selective.table)
    return record.replace(selective=selective.replace(table=table, curve=(), area=None))


def _without_distances(record: Record) -> Record:
    return record.replace(domain=record.domain and record.domain.replace(by_distance=()))


def _with_one_band_outside(record: Record) -> Record:
    if (domain := record.domain) is None:
        return record
    side, inside = domain.outside_as_usual, (band for band in domain.by_distance if not band.outside)
    whole = DistanceBand(outside=True, low=0, high=None, rows=side.rows, cost=side.cost, error_rate=side.error_rate)
    return record.replace(domain=domain.replace(by_distance=(*inside, whole)))


_SCREENS: dict[Part, Callable[[Record], Record]] = {
    "rates": _without_rates,
    "comparisons": _without_comparisons,
    "logged": _without_logged,
    "distances": _without_distances,
    "distances_outside": _with_one_band_outside,
    "curve": _without_curve,
    "coverage": _without_coverage,
    "reliability": lambda record: record.replace(calibration=record.calibration.replace(reliability=None)),
    "histogram": lambda record: record.replace(calibration=record.calibration.replace(histogram=None)),
}

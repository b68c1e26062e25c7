"""What `policy.json` holds."""

from typing import Any, ClassVar, Literal

from decision_lib.core.cached import cached_property
from decision_lib.core.value import Stored, Value
from decision_lib.methods.calibration.recalibration import Recalibration
from decision_lib.methods.domain import Domain
from decision_lib.methods.drift import DriftReference
from decision_lib.methods.forecasts.reading import for_prediction
from decision_lib.methods.problems import Problem, build_problem
from decision_lib.policy.abstention import Abstention
from decision_lib.policy.fitted_rows import FittedOn
from decision_lib.policy.holdout import HoldoutRule
from decision_lib.policy.rationing import DEFER, Cutoff
from decision_lib.policy.rules import FromColumn, Rule, Thresholds
from decision_lib.record.figures import Number
from decision_lib.rows.wanted import for_actions, for_features, for_groups, named, union
from decision_lib.spec.caps import Cap
from decision_lib.spec.columns import Columns, Prediction
from decision_lib.spec.decision import Decision
from decision_lib.spec.domain import DomainAction
from decision_lib.tables.batch import Wanted


class DomainOption(Value):
    action: DomainAction | str
    """Format 1 kept it in words."""
    cost: Number
    """Per validation row outside the domain; null where too few lay outside, other than by chance."""
    chosen: bool


class PolicyContents(Stored):
    NOUN: ClassVar[str] = "policy"
    NEWEST_FORMAT: ClassVar[int] = 2

    format: int = NEWEST_FORMAT
    name: str
    model_version: str | None = None
    columns: Columns
    missing: tuple[str, ...] = ()
    """The cells that meant "empty" in a number column of the audit's rows, and so do in new ones."""
    date_formats: dict[str, str] = {}
    """By column, how the audit's dates were written: a `date_format`, or an order such as `mdy` that they proved."""
    prediction: Prediction
    classes: tuple[str, ...] = ()
    decision: Decision
    calibration: Recalibration = Recalibration()
    rule_name: Literal["bayes", "tuned", "current", "parity"] = "bayes"
    rule: Rule
    cutoffs: tuple[Cutoff, ...] = ()
    """Of the caps on a share that bind, in the order in which their options are handed out."""
    breaks_ties: bool = False
    """Under a cap, the raw prediction ranks the rows that a calibrator has tied. In format 1 they stay tied."""
    timezone: str = "UTC"
    """Whose days, weeks and months a capacity goes by."""
    abstention: Abstention | None = None
    domain: Domain | None = None
    """Its nearest-neighbour rule holds rows of features: treat the file as data."""
    domain_action: DomainAction = DomainAction()
    domain_prices: tuple[DomainOption, ...] = ()
    on_drift: DomainAction = DomainAction()
    holdout: HoldoutRule | None = None
    drift: DriftReference | None = None
    fitted_on: FittedOn = FittedOn()

    @classmethod
    def migrated(cls, fields: dict[str, Any]) -> dict[str, Any]:
        """In format 1, bins had exact edges, and the one cap on actions had its cutoff in `min_priority`."""
        binned = fields.keys() & {"columns", "calibration", "abstention"} if fields["format"] == 1 else ()
        fields = fields | {key: _exact(fields[key]) for key in binned} | {"format": cls.NEWEST_FORMAT}
        if (least := fields.pop("min_priority", None)) is not None:
            fields["cutoffs"] = [{"option": 1, "advantage": least}]
        return fields

    @property
    def min_priority(self) -> float | None:
        """Where a cap on the one action binds: the expected saving, else the score, that a row must exceed."""
        return next((each.advantage for each in self.cutoffs if each.option == 1 and self._problem.two_way), None)

    @cached_property
    def _problem(self) -> Problem:
        return build_problem(self.decision, self.classes)

    @cached_property
    def _wanted(self) -> Wanted:
        return union(self._needed, for_features(self.columns.features if self.domain else ()))

    @cached_property
    def _needed(self) -> Wanted:
        return union(
            for_prediction(self.prediction),
            Wanted(numbers=own_costs(self)),
            Wanted(labels=named(self.columns.model_version if self.model_version else None)),
            Wanted(times=named(any(cap.per for cap in caps_of(self).values()) and self.columns.time)),
            Wanted(identifiers=named(self.holdout and self.holdout.id_column)),
            for_groups((*self.calibration.by, *(self.abstention.by if self.abstention else ()))),
            for_groups(self.rule.by if isinstance(self.rule, Thresholds) else ()),
            for_features(self.columns.features if acts_on_domain(self) else ()),
            for_actions(self.rule.column if isinstance(self.rule, FromColumn) else None, self._problem),
        )


def _exact(part: Any) -> Any:
    """Return part of a file with `exact_edges` beside all `bins`."""
    if isinstance(part, dict):
        binned = {"exact_edges": True} if part.keys() == {"column", "bins"} and part["bins"] else {}
        return {key: _exact(value) for key, value in part.items()} | binned
    return list(map(_exact, part)) if isinstance(part, list) else part


def problem_of(policy: PolicyContents) -> Problem:
    return policy._problem


def caps_of(policy: PolicyContents) -> dict[int, Cap]:
    """Return the caps that are handed out, by option."""
    caps = {int(policy._problem.action_named(str(cap.action)) or 0): cap for cap in policy.decision.caps}
    reviews = policy.abstention.settings.caps if policy.abstention and policy.abstention.competes else ()
    return caps | ({DEFER: reviews[0]} if reviews else {})


def own_costs(policy: PolicyContents) -> tuple[str, ...]:
    """Return the columns that give each row a cost, a limit or a fee of its own."""
    return *policy._problem.cost_columns, *named(policy.abstention and policy.abstention.settings.cost)


def acts_on_domain(policy: PolicyContents) -> bool:
    return bool(policy.domain and policy.domain_action.kind != "flag")


def needed_to_decide(policy: PolicyContents) -> Wanted:
    """Return the columns that an action depends on. Features that could only flag are not among them."""
    return policy._needed


def wanted_to_decide(policy: PolicyContents) -> Wanted:
    return policy._wanted

"""The keys of a spec. `coherence.Spec` adds the checks between them."""

from typing import Annotated, Literal

from pydantic import AfterValidator, BeforeValidator, Field

from decision_lib.core.language import checked_language
from decision_lib.core.names import MOST_BYTES, MOST_LETTERS, composed, is_name
from decision_lib.core.value import Keys
from decision_lib.spec.caps import Cap
from decision_lib.spec.columns import Columns, Prediction
from decision_lib.spec.data import Data
from decision_lib.spec.decision import Abstain, Calibration, Current, Decision
from decision_lib.spec.domain import DomainSettings
from decision_lib.spec.feedback import Holdout, Logged
from decision_lib.spec.fields import Text, as_list
from decision_lib.spec.gates import Gate
from decision_lib.spec.limits import MAX_CHALLENGERS, MAX_GATES
from decision_lib.spec.review import Review

NEWEST_FORMAT = 1


def _slug(name: str) -> str:
    if not is_name(name := composed(name)):
        in_bytes = f" ({MOST_BYTES} bytes, which is {MOST_BYTES // 3} letters in Hangul)" * (not name.isascii())
        raise ValueError(
            f"it names a folder, so write up to {MOST_LETTERS} letters, digits, - and _{in_bytes}, as in pump-faults; "
            "free text goes under `about.title`"
        )
    return name


class About(Keys):
    title: Text | None = None
    """The report's heading."""
    purpose: Text | None = None
    """What the model is used to decide."""
    owner: Text | None = None
    """Who answers for the model."""
    model_version: Text | None = None
    """The version under audit."""
    cost_unit: Text | None = None
    """What costs are counted in: EUR, hours."""
    costs_set_by: Text | None = None
    """Who chose the costs."""
    current_rule: Text | None = None
    """Today's rule in words, for the report to show where it is compared."""


class ReportSettings(Keys):
    min_group_rows: int = Field(default=0, ge=0)
    """Groups with fewer rows are withheld from the page and from what is published."""
    names: dict[Text, Text] = {}
    """Readable names for actions, outcomes and columns; `row` and `event` name what a row and the event are."""
    language: Annotated[str, AfterValidator(checked_language)] | None = None
    """Of the report, the summary and notices: `en`, the default, or `ko`."""


class SpecKeys(Keys):
    format: Annotated[int, Field(ge=1, le=NEWEST_FORMAT)] = 1
    """The version of the spec's layout."""
    name: Annotated[Text, AfterValidator(_slug)]
    """Letters of any script, digits, - and _. It names the run folder, the history and the drift alerts."""
    about: About = About()
    """Words for the report. They change no figure."""
    data: Data = Data()
    """Where the rows come from. Paths are relative to this file."""
    columns: Columns
    """What each column is."""
    prediction: Prediction
    """What the model said, in exactly one form."""
    decision: Decision
    """What can be done, and what it costs. Any single cost may be a column's name."""
    calibration: Calibration = Calibration()
    """How predictions are corrected on the validation rows."""
    rule: Literal["bayes", "tuned", "current", "parity"] = "bayes"
    """The rule under audit."""
    current: Current | None = None
    """What runs today, to compare with."""
    logged: Logged | None = None
    """What was done at the time, and what that did to the outcomes."""
    holdout: Holdout | None = None
    """Leave a random share of the actions undone, so that later audits can see their outcomes."""
    challengers: dict[Text, Prediction] = Field(default={}, max_length=MAX_CHALLENGERS)
    """Other models, scored on the same rows."""
    abstain: Abstain | None = None
    """When to hand a row to a person."""
    domain: DomainSettings = DomainSettings()
    """Where the model may be used, and what happens elsewhere."""
    blind_spots: bool = True
    """Search the features and the groups for slices in which deciding otherwise would be cheaper."""
    gates: Annotated[tuple[Gate, ...], Field(max_length=MAX_GATES), BeforeValidator(as_list)] = ()
    """The limits that the audit must meet."""
    report: ReportSettings = ReportSettings()
    """How the report words and withholds things."""
    review: Review = Review()
    """When the model is reviewed, and who hears of it."""
    seed: int = Field(default=0, ge=0, lt=2**63)
    """Fixes the split, the folds and the holdout's draw."""

    @property
    def caps(self) -> tuple[Cap, ...]:
        return *self.decision.caps, *(self.abstain.caps if self.abstain else ())

    @property
    def effective_actions(self) -> tuple[str, ...]:
        """The actions that hide or prevent outcomes, where any do."""
        return (self.logged and self.logged.after) or self.decision.effective_actions

    @property
    def parity_gates(self) -> tuple[Gate, ...]:
        return tuple(gate for gate in self.gates if gate.asks_for_parity)

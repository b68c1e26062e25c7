"""The whole spec, whose parts must fit each other."""

from collections.abc import Iterator
from typing import Self

from pydantic import model_validator

from decision_lib.core.labels import label_key
from decision_lib.spec.caps import counted
from decision_lib.spec.columns import Prediction
from decision_lib.spec.model import SpecKeys

Conflict = tuple[tuple[str | int, ...], str]  # the path of the key to blame, and what is wrong

_BINARY = ("probability", "logit", "score")
_CLASSES = ("probabilities", "logits")
_CONTINUOUS = ("mean", "quantiles")
_FORMS = {"threshold": _BINARY, "matrix": _CLASSES + _BINARY, "go_no_go": _CONTINUOUS, "quantity": _CONTINUOUS}
CALIBRATORS = {
    **dict.fromkeys(_BINARY, ("platt", "beta", "isotonic")),
    **dict.fromkeys(_CLASSES, ("temperature", "temperature_bias", "dirichlet")),
    "mean": ("scale", "residual", "counts"),
    "quantiles": ("remap",),
}
_TWO_WAY = ("threshold", "go_no_go")
_METRIC_KINDS = {
    **dict.fromkeys(("action_rate", "false_positive_rate", "false_negative_rate", "recall", "precision"), _TWO_WAY),
    "shortfall_rate": ("quantity",),
}


class IncoherentSpec(ValueError):
    def __init__(self, conflicts: list[Conflict]) -> None:
        super().__init__("; ".join(f"{'.'.join(map(str, path))}: {message}" for path, message in conflicts))
        self.conflicts = conflicts


class Spec(SpecKeys):
    """What to audit: the contents of `audit.yaml`."""

    @model_validator(mode="after")
    def _coherent(self) -> Self:
        vars(self).update(_with_the_event_named(self))
        if conflicts := [conflict for check in _CHECKS for conflict in check(self)]:
            raise IncoherentSpec(conflicts)
        return self


def _with_the_event_named(spec: Spec) -> dict[str, object]:
    """Where an event is predicted, a list of two classes is read as that event's chance."""
    positive = spec.prediction.positive or "1"
    of_an_event = spec.decision.kind == "threshold" or spec.prediction.form in _BINARY

    def named(prediction: Prediction) -> Prediction:
        classes = {label_key(name): name for name in prediction.classes or ()}
        fits = of_an_event and not prediction.positive and len(classes) == 2 and label_key(positive) in classes
        return prediction.replace(positive=classes[label_key(positive)]) if fits else prediction

    challengers = {name: named(challenger) for name, challenger in spec.challengers.items()}
    return {"prediction": named(spec.prediction), "challengers": challengers}


def _either(keys: tuple[str, ...]) -> str:
    return " or ".join(f"`{key}`" for key in keys)


def _predictions(spec: Spec) -> Iterator[Conflict]:
    kind, form, method = spec.decision.kind, spec.prediction.form, spec.calibration.method
    written, positive = spec.prediction.key, label_key(spec.prediction.positive or "1")
    if kind == "threshold" and form in _CLASSES and len(spec.prediction.classes or ()) == 2:
        yield ("prediction",), "say with `positive` which of the two `classes` is the event"
    elif form not in _FORMS[kind]:
        needed = _either(_FORMS[kind])
        yield ("decision", "kind"), f"a `{kind}` decision needs a prediction of {needed}, not `{written}`"
    if method not in ("auto", "none", *CALIBRATORS[form]):
        yield ("calibration",), f"`{method}` does not fit a `{form}` prediction; use {_either(CALIBRATORS[form])}"
    if method == "scale" and form == "mean" and len(spec.prediction.columns) == 1:
        yield ("calibration",), "`scale` needs an `sd` or a `variance` to scale; use `residual`"
    if method == "none" and spec.calibration.by:
        yield ("calibration", "by"), "there is nothing to fit per group with the method `none`"
    family = next(forms for forms in (_BINARY, _CLASSES, _CONTINUOUS) if form in forms)
    for name, challenger in spec.challengers.items():
        if challenger.form not in family:
            yield ("challengers", name), f"it must predict the same thing as the model: {_either(family)}"
        elif challenger.negative or label_key(challenger.positive or positive) != positive:
            yield ("challengers", name), "`positive` and `negative` are set once, under `prediction`"


def _outcome(spec: Spec) -> Iterator[Conflict]:
    outcome = spec.columns.outcome
    if outcome in spec.prediction.columns:
        yield ("prediction",), f'"{outcome}" is the outcome; name the column that the model wrote'
    if any(feature.column == outcome for feature in spec.columns.features):
        yield ("columns", "features"), f'"{outcome}" is the outcome, which is not known when deciding; remove it'


def _classes(spec: Spec) -> Iterator[Conflict]:
    def keys(prediction: Prediction) -> list[str]:
        return sorted(map(label_key, prediction.class_names))

    classes = keys(spec.prediction)
    if len(set(classes)) < len(classes):
        yield ("prediction",), "two classes have the same name, apart from letter case or spelling"
    for name, challenger in spec.challengers.items():
        if keys(challenger) != classes and not (challenger.form in _BINARY and spec.prediction.form in _BINARY):
            yield ("challengers", name), "it must have the same classes as `prediction`"
    if label_key(spec.prediction.positive or "1") in map(label_key, spec.prediction.negative):
        yield ("prediction", "negative"), "an outcome cannot be both positive and negative"


def _rules(spec: Spec) -> Iterator[Conflict]:
    kind = spec.decision.kind
    if spec.rule == "current" and not spec.current:
        yield ("rule",), "`rule: current` needs today's rule under `current`"
    if spec.rule in ("tuned", "parity") and kind not in _TWO_WAY:
        yield ("rule",), f"a `{kind}` decision has no threshold to tune; use `bayes`"
    if spec.rule == "parity" and not spec.parity_gates:
        example = "{metric: false_negative_rate, by: sex, compare: gap, max: 0.05}"
        yield ("rule",), f"`rule: parity` needs a gate on a gap or a ratio of a rate, such as {example}"
    if spec.rule == "parity" and spec.abstain and (spec.decision.caps or spec.abstain.max_error_rate):
        yield ("rule",), "`rule: parity` can defer rows, but not beside a cap on actions or `max_error_rate`"
    if spec.rule == "parity" and counted(spec.caps):
        yield ("rule",), "a `capacity` goes to those with most to gain, whatever their group; state it as a share"
    if spec.current and not spec.current.column and kind not in _TWO_WAY:
        yield ("current",), f"a `{kind}` decision has no threshold; give today's actions as `column`"
    for key, cut in spec.current if spec.current and spec.prediction.form == "probability" else ():
        if isinstance(cut, float) and not 0 <= cut <= 1:
            yield ("current", key), "a cut on a probability lies between 0 and 1: write 0.05, not 5"
    if spec.abstain and spec.abstain.max_error_rate and kind == "quantity":
        yield ("abstain", "max_error_rate"), "nothing is certified for a `quantity`; use `coverage` or `cost`"


def _caps(spec: Spec) -> Iterator[Conflict]:
    judged = spec.data.test or spec.data.table
    for cap in (cap for cap in spec.caps if cap.share is None):
        path = ("abstain" if cap.action is None else "decision", "capacity")
        if cap.per and not spec.columns.time:
            yield path, f"a capacity per {cap.per} needs each row's time; name that column as `columns.time`"
        if judged and judged.prevalence:
            share = "max_rate" if cap.action is None else "max_action_rate"
            yield path, f"it counts rows, and under `prevalence` some are missing; give a share as `{share}`"
        if cap.action is not None and spec.abstain and spec.abstain.max_error_rate:
            mend = "give a share as `max_action_rate`"
            yield path, f"it makes one row's action depend on the others, so no error rate can be certified; {mend}"


def _watch(spec: Spec) -> Iterator[Conflict]:
    if spec.review.watch.last and not spec.columns.time:
        yield ("review", "watch"), "a window needs `columns.time`"


def _sources(spec: Spec) -> Iterator[Conflict]:
    for role in ("table", "training", "validation", "test", "outcomes"):
        if (source := getattr(spec.data, role)) is None:
            continue
        if source.window and not spec.columns.time:
            yield ("data", role, "window"), "a window needs `columns.time`"
        if source.prevalence and (spec.prediction.form not in _BINARY or role in ("training", "outcomes")):
            yield ("data", role, "prevalence"), "it applies to the validation or test rows of a binary prediction"
    if outcomes := spec.data.outcomes:
        if not spec.columns.id:
            yield ("data", "outcomes"), "outcomes are joined by `columns.id`, which is not set"
        if outcomes.after and not spec.columns.time:
            yield ("data", "outcomes", "after"), "a row's age needs `columns.time`"
        if outcomes.absent == "negative" and spec.prediction.form not in _BINARY:
            yield ("data", "outcomes", "absent"), "only a binary prediction has a negative outcome"
    groupings = [tuple(part.column for part in grouping) for grouping in spec.columns.groups]
    if () in groupings or len(set(groupings)) < len(groupings):
        yield ("columns", "groups"), "each grouping names at least one column, and is listed once"


def _named_groups(spec: Spec) -> Iterator[Conflict]:
    groups = {group for grouping in spec.columns.groups for group in grouping}
    names = [group.column for group in groups] + [feature.column for feature in spec.columns.features]
    for group in sorted(spec.columns.named_groups, key=lambda group: group.name):
        if names.count(group.name) > 1:
            yield ("columns", "groups"), f'another group or a feature is called "{group.name}" too; rename the group'
        if spec.columns.outcome in group.where:
            yield ("columns", "groups"), f'"{group.name}" rests on the outcome, which is not known when deciding'


def _corrected(spec: Spec) -> Iterator[Conflict]:
    corrects = spec.logged and spec.logged.corrects
    for role in ("table", "training", "validation", "test", "outcomes"):
        source = getattr(spec.data, role)
        if source and source.untouched and not (corrects and role in ("validation", "test")):
            yield ("data", role, "untouched"), "it exempts the validation or the test rows from `logged`"
        if source and source.prevalence and corrects and not source.untouched:
            mend = "give each row its sampling weight as `columns.weight`"
            yield ("data", role, "prevalence"), f"under `logged` not every row's class is known; {mend}"


def _logged(spec: Spec) -> Iterator[Conflict]:
    logged, kind = spec.logged, spec.decision.kind
    if logged is None:
        return
    if kind == "quantity" and (logged.corrects or logged.column):
        yield ("logged",), "a `quantity` has no named actions, so only `effect: none` fits it"
    elif logged.effect == "prevents" and kind != "threshold":
        yield ("logged", "effect"), f"`prevents` needs a `threshold` decision; a `{kind}` decision can take `hides`"
    elif logged.effect == "prevents" and not (spec.decision.prices_prevention or logged.chance):
        needs = "a holdout's `chance`, or costs given as `action_cost`, `event_cost` and `effectiveness`"
        yield ("logged", "effect"), f"to undo it, `prevents` needs {needs}; with neither, write `hides`"
    elif logged.acts and not spec.effective_actions:
        yield ("logged",), f"a `{kind}` decision needs `after`: the actions that hide the outcome"
    if logged.acts and logged.chance and not logged.column and spec.current and not spec.current.column:
        yield ("logged",), "a cut cannot say which rows were let through by lot; name the actions taken as `column`"
    if spec.columns.outcome in (logged.column, logged.chance):
        yield ("logged",), f'"{spec.columns.outcome}" is the outcome; name the columns that were written when deciding'


def _holdout(spec: Spec) -> Iterator[Conflict]:
    if not spec.holdout:
        return
    if not spec.columns.id:
        yield ("holdout",), "the draw is a hash of `columns.id`, which is not set"
    if spec.decision.kind == "quantity":
        yield ("holdout",), "a `quantity` has no action to leave undone"
    elif not spec.effective_actions:
        yield ("holdout",), "name the actions to leave undone: those that hide the outcome, as `logged.after`"


def _domain(spec: Spec) -> Iterator[Conflict]:
    features = {feature.column: feature for feature in spec.columns.features}
    if len(features) < len(spec.columns.features):
        yield ("columns", "features"), "a feature is listed twice"
    for name in spec.domain.ranges:
        if name not in features:
            yield ("domain", "ranges", name), f'"{name}" is not listed under `columns.features`'
        elif features[name].categorical:
            yield ("domain", "ranges", name), f'"{name}" is categorical, and has no range'
        elif features[name].date:
            yield ("domain", "ranges", name), f'"{name}" holds dates, whose range is learned; remove it here'
    if spec.data.training and not features:
        yield ("data", "training"), "training rows serve to learn the domain of `columns.features`, which is empty"
    if not features and any(action.kind != "flag" for action in spec.domain.action):
        yield ("domain", "action"), "no row can lie outside the domain without `columns.features`"
    for key, actions in (("action", spec.domain.action), ("on_drift", (spec.domain.on_drift,))):
        if not spec.abstain and any(action.kind == "abstain" for action in actions):
            yield ("domain", key), "abstaining is never free: set `abstain.cost`, or write `{measure: COST}`"


def _gates(spec: Spec) -> Iterator[Conflict]:
    kind = spec.decision.kind
    for index, gate in enumerate(spec.gates):
        if kind not in _METRIC_KINDS.get(gate.metric, (kind,)):
            yield ("gates", index, "metric"), f"a `{kind}` decision has no `{gate.metric}`"
        if gate.metric == "saving" and not spec.current:
            yield ("gates", index, "metric"), "`saving` is measured against today's rule; give it under `current`"
        if gate.metric == "flag_rate" and not spec.columns.features:
            yield ("gates", index, "metric"), "`flag_rate` needs `columns.features`"


_CHECKS = (
    _predictions,
    _outcome,
    _classes,
    _rules,
    _caps,
    _sources,
    _watch,
    _named_groups,
    _corrected,
    _logged,
    _holdout,
    _domain,
    _gates,
)

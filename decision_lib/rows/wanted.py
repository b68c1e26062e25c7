"""Which columns to read, and as what."""

from collections.abc import Collection, Iterable

from decision_lib.methods.forecasts.reading import for_prediction
from decision_lib.methods.problems import Problem, build_problem
from decision_lib.spec import Spec
from decision_lib.spec.columns import Columns, Feature, GroupBy, NamedGroup
from decision_lib.tables.batch import Wanted
from decision_lib.tables.groups import grouping_named
from decision_lib.tables.selection import conditions_of


def union(*parts: Wanted) -> Wanted:
    def all_of(kind: str) -> tuple[str, ...]:
        return tuple(dict.fromkeys(name for part in parts for name in getattr(part, kind)))

    numbers, labels, identifiers, times, lists = map(all_of, ("numbers", "labels", "identifiers", "times", "lists"))
    optional, logarithms = frozenset(all_of("optional")), frozenset(all_of("logarithms"))
    return Wanted(numbers, labels, identifiers, times, optional, lists, logarithms)


def named(*columns: object) -> tuple[str, ...]:
    """Return those that are a column's name, not a number or unset."""
    return tuple(column for column in columns if isinstance(column, str))


def for_groups(groups: Iterable[GroupBy]) -> Wanted:
    def one(group: GroupBy) -> Wanted:
        if isinstance(group, NamedGroup):
            return union(*(condition.wanted for condition in conditions_of(group.where)))
        return Wanted(numbers=(group.column,)) if group.bins else Wanted(labels=(group.column,))

    return union(*map(one, groups))


def for_features(features: Iterable[Feature]) -> Wanted:
    def one(feature: Feature) -> Wanted:
        name = (feature.column,)
        return Wanted(labels=name) if feature.categorical else Wanted(times=name) if feature.date else Wanted(name)

    return union(*map(one, features))


def for_actions(column: str | None, problem: Problem) -> Wanted:
    return Wanted(numbers=named(column)) if problem.amounts else Wanted(labels=named(column))


def for_drift(columns: Columns) -> Wanted:
    return union(for_features(columns.features), *map(for_groups, columns.groups))


def for_identity(columns: Columns) -> Wanted:
    return Wanted(identifiers=named(columns.id, columns.subject))


def for_outcome(spec: Spec, *, needed: bool = True) -> Wanted:
    outcome = (spec.columns.outcome,)
    optional = frozenset(outcome if spec.data.outcomes or not needed else ())
    if spec.prediction.form in ("mean", "quantiles"):
        return Wanted(numbers=outcome, optional=optional)
    return Wanted(labels=outcome, optional=optional)


def needs_outcome_column(spec: Spec, role: str, roles: Collection[str]) -> bool:
    """A file of candidates has none. Elsewhere a missing one is more likely a misspelt name."""
    has_budget = any(not (cap.share or cap.per) for cap in spec.decision.caps)
    return role == "validation" or not (has_budget or "validation" in roles)


def for_forecast(spec: Spec) -> Wanted:
    """The columns behind the recalibrated forecast and its costs."""
    costs = spec.decision.cost_columns
    return union(
        for_prediction(spec.prediction),
        Wanted(numbers=(*costs, *named(spec.columns.weight)), times=named(spec.columns.time)),
        for_groups(grouping_named(spec.calibration.by, spec.columns)),
    )


def wanted_by(spec: Spec) -> Wanted:
    """Return all that an audit reads. A feature not yet known to be categorical counts as a number."""
    bys = (spec.abstain.by if spec.abstain else None, *(gate.by for gate in spec.gates))
    return union(
        for_forecast(spec),
        for_outcome(spec),
        for_drift(spec.columns),
        for_identity(spec.columns),
        for_actions(spec.current.column if spec.current else None, build_problem(spec.decision)),
        Wanted(labels=named(spec.logged and not spec.logged.acts and spec.logged.column)),
        *(for_groups(grouping_named(by, spec.columns)) for by in bys),
        *map(for_prediction, spec.challengers.values()),
        Wanted(numbers=named(spec.abstain and spec.abstain.cost, *(action.measure for action in spec.domain.action))),
        Wanted(labels=named(spec.columns.model_version)),
    )

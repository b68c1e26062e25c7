"""A policy as one SELECT."""

import json
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from decision_lib.core.errors import InputError
from decision_lib.core.prose import quoted, quoted_list
from decision_lib.formulas import operations as op
from decision_lib.formulas.building import build, choose_among_alike, first_of
from decision_lib.formulas.pruning import pruned
from decision_lib.formulas.sql.dialects import DIALECTS, Dialect
from decision_lib.formulas.sql.statement import select
from decision_lib.formulas.terms import LARGEST, Formula, NoFormula, Term
from decision_lib.formulas.traced import formula_of, traced
from decision_lib.methods.calibration.recalibration import Recalibration
from decision_lib.methods.domain import Flags
from decision_lib.methods.forecasts.reading import for_prediction
from decision_lib.policy.choices import Choices, Status
from decision_lib.policy.contents import (
    PolicyContents,
    acts_on_domain,
    caps_of,
    needed_to_decide,
    own_costs,
    problem_of,
)
from decision_lib.policy.cuts import bands_of
from decision_lib.policy.output import action_labels, action_names
from decision_lib.policy.ranks import ranked_in_the_table
from decision_lib.policy.rationing import DEFER
from decision_lib.policy.steps import DecisionSteps
from decision_lib.policy.tracing import AnyRow, as_formula
from decision_lib.spec.caps import counted

Columns = Sequence[str] | Mapping[str, str]


def to_sql(policy: PolicyContents, table: str | Sequence[str], dialect: str, columns: Columns) -> str:
    parts = table.split(".") if isinstance(table, str) else table
    if not (parts and all(parts)):
        raise InputError(f"{quoted(table)} is not the name of a table. Write it as TABLE or SCHEMA.TABLE.")
    renamed = columns if isinstance(columns, Mapping) else {name: name for name in np.atleast_1d(columns).tolist()}
    if len({*renamed.values()}) < len(renamed):
        raise InputError(f"`columns` gives two of them one name: {quoted_list(renamed.values())}.")
    try:
        statement = _statement(policy, parts, _dialect(dialect), renamed)
    except NoFormula as why:
        raise InputError(
            f"This policy cannot be written as SQL: {why}.\n`decision-audit decide` applies it, and can read a query."
        ) from None
    return "".join(f"-- {line}\n" for line in _comments(policy)) + statement + "\n"


def _dialect(name: str) -> Dialect:
    if (dialect := DIALECTS.get(str(name).lower().replace("postgresql", "postgres"))) is None:
        raise InputError(f"{quoted(name)} is not a dialect. They are {quoted_list(DIALECTS)}.")
    return dialect


def _comments(policy: PolicyContents) -> list[str]:
    return [
        f"The policy {json.dumps(policy.name, ensure_ascii=False)}, written by decision-audit.",
        f"SHA-256 of its policy.json: {policy.sha256}",
        "A row gets no action if its prediction is empty, or a cell that is read here is bad.",
        *["The domain only flags, and is not checked here."] * bool(policy.domain and not acts_on_domain(policy)),
        *["The capacity is filled from the table's rows, so it must hold whole periods."]
        * counted(caps_of(policy).values()),
    ]


def _statement(policy: PolicyContents, table: Sequence[str], dialect: Dialect, columns: Mapping[str, str]) -> str:
    if acts_on_domain(policy) and policy.domain and policy.domain.distances:
        raise NoFormula(
            "its action depends on the domain's distance rules, which hold rows of data. "
            "Audit it with `domain: {distances: false}`, or with the action `flag`"
        )
    row = AnyRow(policy)
    flags = Flags(row.outside) if acts_on_domain(policy) else None
    bad = pruned(formula_of(row.bad | _too_large(row)), {formula_of(row.unpredicted): False})
    undecided = row.unpredicted | traced(bad)
    rationing = ranked_in_the_table(row, flags, undecided, has_zones=dialect.name != "sqlite")
    formulas = row.columns(steps := row.steps(flags, rationing))
    formulas.pop("domain_flags", None)
    if not columns or columns.keys() - formulas.keys():
        raise InputError(f"`columns` must name some of {quoted_list(formulas)}, and has {quoted_list(columns)}.")
    meanings = {
        own: name for name, own in (*_landmarks(steps), *formulas.items()) if name not in ("action", "status", "reason")
    }
    meanings[formula_of(undecided)] = "undecided"
    if not rationing and (by_bands := _by_bands(row, flags)) is not None:
        formulas["action"] = by_bands

    def if_decided(name: str) -> Formula:
        if name in ("status", "reason"):
            cases = [(formula_of(row.unpredicted), "no_prediction"), (formula_of(undecided), "bad_row")]
            return first_of(cases, formulas[name])
        return first_of([(formula_of(undecided), None)], formulas[name])

    required = {*for_prediction(policy.prediction).numbers, *own_costs(policy)}
    outputs = {new_name: pruned(if_decided(name)) for name, new_name in columns.items()}
    return select(table, outputs, dialect, meanings=meanings, required=required)


def _landmarks(steps: DecisionSteps) -> Iterator[tuple[str, Formula]]:
    """Yield names for what a reader would look for."""
    if steps.inputs.problem.two_way:
        yield "worth_acting", formula_of(steps.by_rule.acted)
        yield "acts_within_cap", formula_of(steps.within_capacity.acted) if steps.bars else None
    if steps.options:
        yield "gain_of_deferring", formula_of(steps.options.gains[DEFER])
    yield "deferred", formula_of(steps.with_abstention.statuses == Status.ABSTAINED)


def _too_large(row: AnyRow) -> Any:
    """The reader refuses an infinite number, and a formula knows of none. A probability has a check of its own."""
    wanted, found = needed_to_decide(row.policy), traced(False)
    for column in wanted.numbers:
        if column not in (*wanted.logarithms, row.policy.prediction.probability):
            size = build(op.ABSOLUTE, formula_of(row.batch.numbers[column]))
            found = found | traced(Term.of(op.EXCEEDS, size, LARGEST))
    return found


def _by_bands(row: AnyRow, flags: Flags | None) -> Formula:
    """Return the action by bands of the raw prediction, where there are such: they are plainer, and exact."""
    policy, problem = row.policy, problem_of(row.policy)
    calibration, names = policy.calibration, action_names(problem.actions)
    one_column = policy.prediction.columns == (policy.prediction.point_name,)
    value = row.batch.numbers[policy.prediction.point_name] if one_column else None
    actions = []
    for calibrator in (calibration.pooled, *calibration.groups.values()):
        if not (bands := policy.classes and bands_of(policy.replace(calibration=Recalibration(pooled=calibrator)))):
            return None
        value = row.inputs.raw.point if value is None else value
        below = [(formula_of(value <= float(band.high or 0)), names.index(band.action)) for band in bands[:-1]]
        actions.append(first_of(below, names.index(bands[-1].action)))
    choice = formula_of(calibration.choice(row.batch)) if calibration.groups else 0
    choices = Choices(traced(choose_among_alike(choice, actions)))
    overruled = choices.overruled(flags.outside, policy.domain_action, problem) if flags else choices
    return as_formula(action_labels(problem.actions, overruled))

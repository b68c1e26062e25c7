"""The third stage: the policy, and all else that judging the test rows needs."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from decision_lib.core.arrays import Hashes, Mask
from decision_lib.core.cached import cached_property
from decision_lib.core.errors import InputError
from decision_lib.core.hashing import is_among
from decision_lib.core.threads import at_once
from decision_lib.fitting.calibrators import Recalibrated, fit_calibration
from decision_lib.fitting.comparisons import FittedPolicies, fit_comparisons
from decision_lib.fitting.leads import Search, search, searched_features
from decision_lib.fitting.policies import fit_domain, fit_policy, with_drift_reference
from decision_lib.fitting.rules import margin_for
from decision_lib.fitting.splits import cross_fold
from decision_lib.loading import Loaded
from decision_lib.loading.conventions import date_formats, missing_codes
from decision_lib.loading.validation import Validation
from decision_lib.methods.calibration.recalibration import Recalibration
from decision_lib.methods.problems import Problem
from decision_lib.policy import Policy
from decision_lib.policy.contents import caps_of, wanted_to_decide
from decision_lib.policy.cuts import stated_bands
from decision_lib.policy.fitted_rows import FittedOn, FittedRowSample
from decision_lib.policy.rules import Cut
from decision_lib.rows.logged import LogReader
from decision_lib.spec import Spec
from decision_lib.spec.decision import Abstain, Decision
from decision_lib.tables import Table
from decision_lib.tables.groups import rows_by_code
from decision_lib.tables.rows import Rows

_NONE: Hashes = np.empty(0, np.uint64)


@dataclass(frozen=True)
class Seen:
    """The validation rows' identities, sorted, where test rows could share them."""

    places: Hashes = field(default_factory=_NONE.copy)
    cases: Hashes = field(default_factory=_NONE.copy)
    subjects: Hashes = field(default_factory=_NONE.copy)

    def holds(self, rows: Rows) -> Mask:
        same_place = is_among(rows.places, self.places)
        return same_place if rows.cases is None else same_place | is_among(rows.cases, self.cases)


@dataclass(frozen=True)
class Plan:
    spec: Spec
    problem: Problem  # at the spec's costs, which price every policy
    recalibrated: Recalibrated
    fitted: FittedPolicies
    folds: dict[int, FittedPolicies]  # where rows are cross-fitted: by the fold that each was fitted without
    proposal: Policy | None
    seen: Seen
    seen_by_frozen: Seen  # a sample of them
    frozen: bool
    log: LogReader | None  # of the test rows
    resampled: bool  # their weights restore a `prevalence`
    other_half: int  # where one table was split: the rows that are not judged
    search: Search | None  # of the validation rows, for blind spots
    searches_test_rows: bool
    keeps_rows: bool = False  # for a comparison with another audit

    @property
    def policy(self) -> Policy:
        return self.fitted.policy

    @property
    def weighted(self) -> bool:
        return bool(self.spec.columns.weight or self.resampled)

    @property
    def recalibrates(self) -> bool:
        calibrations = (fitted.policy.calibration for fitted in (self.fitted, *self.folds.values()))
        return any(each.pooled.method != "none" or each.groups for each in calibrations)

    @property
    def abstain(self) -> Abstain | None:
        return self.spec.abstain or (self.policy.abstention.settings if self.policy.abstention else None)

    @property
    def measure(self) -> float | str | None:
        """What measuring a row costs: as the spec says, else as a frozen policy does."""
        own = self.policy.domain_action
        actions = (own,) if own in self.spec.domain.action else ()
        fees = (action.measure for action in (*actions, *self.spec.domain.action, own))
        return next((fee for fee in fees if fee is not None), None)

    @cached_property
    def edges(self) -> tuple[float, ...]:
        """The values of the raw prediction at which the record will say that an action changes."""
        policies = [policy for policy in (self.policy, self.proposal) if policy]
        rules = (*self.fitted.rules.values(), *(policy.rule for policy in policies))
        bands = (band for policy in policies for band in stated_bands(policy) or ())
        edges = {rule.edge for rule in rules if isinstance(rule, Cut)} | {band.high for band in bands}
        return tuple(sorted(edge for edge in edges if edge is not None))

    def assign(self, rows: Rows) -> Iterator[tuple[FittedPolicies, Rows]]:
        """Yield the rows with the policies that have not seen them."""
        if not self.folds:
            yield self.fitted, rows
            return
        for code, own in rows_by_code(cross_fold(rows) + 1).items():
            yield self.folds.get(code - 1, self.fitted), rows.take(own)


def choose_rule(loaded: Loaded, recalibrated: Recalibrated) -> Plan:
    spec, problem, frozen = loaded.spec, loaded.problem, loaded.frozen
    rows = loaded.validation_rows
    searching = _can_search(spec, (frozen or recalibrated).calibration, (frozen or spec).decision)
    (fitted, policy), found = at_once(
        lambda: _comparisons_and_policy(loaded, recalibrated, rows),
        lambda: _search(loaded, recalibrated, rows) if searching else None,
    )
    fitted = replace(fitted, policy=frozen or policy)
    proposal = policy if frozen and not (_alike(policy, frozen) or loaded.refit_lacks_rows) else None
    folds = _cross_fitted(loaded, fitted, rows) if rows is not None and loaded.cross_fit else {}
    if problem.amounts and rows is None:
        fitted = fitted.with_rule("fixed_margin", margin_for(spec, problem, loaded.partitions))
    test = loaded.partitions[0]
    return Plan(
        spec=spec,
        problem=problem,
        recalibrated=recalibrated,
        fitted=fitted,
        folds=folds,
        proposal=proposal,
        seen=_seen(loaded),
        seen_by_frozen=_seen_by_frozen(loaded),
        frozen=frozen is not None,
        log=test.reader.log,
        resampled=test.reader.class_weights is not None,
        other_half=loaded.validation.roll.rows if test.split and loaded.validation else 0,
        search=found,
        searches_test_rows=searching and (frozen is not None or loaded.cross_fit),
    )


def _comparisons_and_policy(
    loaded: Loaded, recalibrated: Recalibrated, rows: Rows | None
) -> tuple[FittedPolicies, Policy]:
    frozen = loaded.frozen
    unfitted = _corrected(frozen) if frozen and rows is None else None
    draft = unfitted or _fitted(loaded, recalibrated, rows)
    # The comparisons use nothing that the export adds, so they need not wait for it.
    comparisons, policy = at_once(
        lambda: fit_comparisons(frozen or draft, loaded.spec, loaded.problem, rows),
        lambda: unfitted or _exported(loaded, draft),
    )
    return comparisons, policy


def _can_search(spec: Spec, calibration: Recalibration, decision: Decision) -> bool:
    """A cap on a bare score sets no price on the rows that a mended slice would displace."""
    bare = spec.prediction.form == "score" and calibration.pooled.method == "none"
    return bool(searched_features(spec)) and not (bare and decision.caps)


def _search(loaded: Loaded, recalibrated: Recalibrated, rows: Rows | None) -> Search | None:
    if not rows or loaded.cross_fit or loaded.refit_lacks_rows:
        return None
    refit = loaded.spec.calibration.method == "none"
    return search(loaded.spec, loaded.problem, rows, recalibrated.calibration, refit=refit)


def _corrected(frozen: Policy) -> Policy:
    """Return what can be proposed without validation rows: to defer by the whole cost, where no cap needs a refit."""
    abstention = frozen.abstention
    if not abstention or abstention.max_doubt is not None or abstention.settings.caps or caps_of(frozen):
        return frozen
    return frozen.replace(abstention=abstention.corrected())


def _fitted(loaded: Loaded, recalibrated: Recalibrated, rows: Rows | None) -> Policy:
    domain = fit_domain(loaded.spec, loaded.training, rows)
    return fit_policy(loaded.spec, loaded.problem, recalibrated.calibration, domain, rows)


def _exported(loaded: Loaded, policy: Policy) -> Policy:
    """Add what production needs beside the steps: how to read rows, and what to compare them with."""
    if loaded.validation and loaded.validation_table:
        policy = with_drift_reference(policy, loaded.validation.rows.evenly())
        policy = policy.replace(fitted_on=_fitted_on(loaded, loaded.validation_table, loaded.validation))
    fitted_on = policy.fitted_on.replace(as_stored=bool(loaded.read_as_stored))
    formats = date_formats(loaded, wanted_to_decide(policy).times)
    return policy.replace(
        missing=missing_codes(loaded), date_formats=formats, model_version=loaded.model_version, fitted_on=fitted_on
    )


def _fitted_on(loaded: Loaded, table: Table, validation: Validation) -> FittedOn:
    rows, roll = validation.rows.take(validation.rows.settled).evenly(), validation.roll
    return FittedOn(
        inputs=table.inputs,
        rows=len(rows),
        split_seed=loaded.spec.seed if loaded.partitions[0].split else None,
        first_time=roll.first_time,
        last_time=roll.last_time,
        witnesses=FittedRowSample.of(table, rows),
    )


def _cross_fitted(loaded: Loaded, whole: FittedPolicies, rows: Rows) -> dict[int, FittedPolicies]:
    spec, problem, fold = loaded.spec, loaded.problem, cross_fold(rows)
    fits = {}
    for held_out in np.unique(fold).tolist():
        others = rows.take(fold != held_out)
        _check_rows_remain(loaded, others)
        calibration = fit_calibration(spec, problem.classes, others).calibration
        domain = whole.policy.domain if loaded.training is not None else fit_domain(spec, None, others)
        policy = fit_policy(spec, problem, calibration, domain, others, outside=whole.policy.domain_action)
        fitted = fit_comparisons(policy, spec, problem, others, of_a_fold=True)
        challengers = {name: _like(own, whole.challengers.get(name, own)) for name, own in fitted.challengers.items()}
        fits[held_out] = replace(fitted, policy=_like(fitted.policy, whole.policy), challengers=challengers)
    return fits


def _like(fold: Policy, exported: Policy) -> Policy:
    """A certificate holds or fails by a few rows. A fold's own would describe another policy than the exported one."""
    return (
        fold.replace(abstention=exported.abstention) if exported.abstention and exported.abstention.guarantee else fold
    )


def _check_rows_remain(loaded: Loaded, others: Rows) -> None:
    if not len(others):
        raise InputError(
            f"{loaded.test_table.name}: too few rows, or subjects, have an outcome to fit on some and judge on others."
            "\nGive more; or name the table as `test`, with `calibration: none`."
        )


def _alike(policy: Policy, other: Policy) -> bool:
    """Where the rows came from makes no difference, nor do the notes on how it was fitted."""
    notes: dict[str, Any] = {"fitted_on": True, "domain_prices": True, "breaks_ties": True, "rule": {"typed"}}
    notes["abstention"] = {"guarantee": {"reason", "void"}, "fee_alone": True}
    if policy.abstention and other.abstention and policy.abstention.competes != other.abstention.competes:
        return False
    return policy.model_dump_json(exclude=notes) == other.model_dump_json(exclude=notes)


def _seen(loaded: Loaded) -> Seen:
    if loaded.validation is None or loaded.cross_fit:
        return Seen()
    roll = loaded.validation.roll
    return Seen(roll.places, roll.cases, roll.subjects)


def _seen_by_frozen(loaded: Loaded) -> Seen:
    if loaded.frozen is None:
        return Seen()
    witnesses = loaded.frozen.fitted_on.witnesses
    return Seen(witnesses.sorted_places(loaded.test_table), witnesses.sorted_cases())

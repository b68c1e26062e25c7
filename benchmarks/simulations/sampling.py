"""Simulated rows as the product's own values, for simulations that fit a policy without an audit."""

from typing import Any

import numpy as np

from decision_lib.core.arrays import Floats, Hashes, Ints
from decision_lib.fitting.calibrators import fit_calibration
from decision_lib.fitting.policies import fit_policy
from decision_lib.methods.problems import build_problem
from decision_lib.policy import Policy
from decision_lib.policy.choices import Choices
from decision_lib.policy.steps import apply_policy, rule_inputs
from decision_lib.spec import Spec
from decision_lib.spec.loading import load_spec
from decision_lib.tables.batch import Batch
from decision_lib.tables.rows import Rows


def hashes(rng: np.random.Generator, count: int) -> Hashes:
    return rng.integers(2**64, size=count, dtype=np.uint64)


def rows_of(outcome: Floats, weight: Floats | None = None, subject: Ints | None = None, **numbers: Floats) -> Rows:
    position = np.arange(len(outcome))
    places, subjects = position.astype(np.uint64), None if subject is None else subject.astype(np.uint64)
    batch = Batch("simulated", position, numbers=numbers)
    return Rows(batch, outcome.astype(float), places, places, weight=weight, subjects=subjects)


def spec_of(prediction: dict[str, Any], decision: dict[str, Any], **settings: Any) -> Spec:
    columns = {"outcome": "y", "groups": ["site"]}
    return load_spec(
        {"name": "simulated", "columns": columns, "prediction": prediction, "decision": decision} | settings
    )


def fit(spec: Spec, classes: tuple[str, ...], validation: Rows) -> Policy:
    calibration = fit_calibration(spec, classes, validation).calibration
    return fit_policy(spec, build_problem(spec.decision, classes), calibration, None, validation)


def decide(policy: Policy, batch: Batch) -> Choices:
    return apply_policy(policy, rule_inputs(policy, batch), None).final

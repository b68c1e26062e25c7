"""Drift: what changed between the validation rows and later ones."""

from decision_lib.drift.observed import Observed
from decision_lib.drift.reference import DriftReference, learn_reference
from decision_lib.drift.tally import DriftTally

__all__ = ["DriftReference", "DriftTally", "Observed", "learn_reference"]

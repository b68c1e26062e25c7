"""The last stage: from the evidence to the record, with its gates and its verdict."""

from decision_lib.verdict.provenance import RunContext
from decision_lib.verdict.record import judge
from decision_lib.verdict.running import OwnReview

__all__ = ["OwnReview", "RunContext", "judge"]

"""The last stage: from the evidence to the record, with its gates and its verdict."""

from decision_lib.judging.record import Occasion, judge

__all__ = ["Occasion", "judge"]

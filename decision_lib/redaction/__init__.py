"""The record as it may be shared."""

from decision_lib.redaction.choosing import withholding_for
from decision_lib.redaction.sharing import redact

__all__ = ["redact", "withholding_for"]

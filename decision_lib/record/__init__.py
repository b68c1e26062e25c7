"""The record of an audit: the one source of truth."""

from decision_lib.record.model import Record

__all__ = ["Record"]

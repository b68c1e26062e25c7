"""The index: one static page that lists every model, those that need attention first."""

from decision_reports.index.listed import ListedAlarm, ListedModel, ListedRun
from decision_reports.index.page import render_index
from decision_reports.index.row import Row

__all__ = ["ListedAlarm", "ListedModel", "ListedRun", "Row", "render_index"]

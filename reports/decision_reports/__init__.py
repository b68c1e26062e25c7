"""Show a record: as a page, as a few lines for the terminal, and as Markdown."""

from decision_reports.page import render_report
from decision_reports.summary import summary_lines, summary_markdown

__all__ = ["render_report", "summary_lines", "summary_markdown"]

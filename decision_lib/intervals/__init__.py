"""Intervals and tests for means and rates, from sums alone."""

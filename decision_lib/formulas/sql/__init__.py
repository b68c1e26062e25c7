"""Formulas as one SELECT."""

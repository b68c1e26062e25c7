"""Audit the decisions made from a model's predictions."""

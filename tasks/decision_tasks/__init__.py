"""Prefect tasks, the run archive, publishing and notifying."""

"""A policy: all that deciding needs, frozen. The audit, a re-audit and production all apply the same one."""

from decision_lib.policy.model import Policy

__all__ = ["Policy"]

"""The spec: what users write, checked once."""

from decision_lib.spec.model import Spec

__all__ = ["Spec"]

"""Audit the decisions made from a model's predictions. The names in `__all__` are the public interface."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from decision_lib.core.errors import InputError

if TYPE_CHECKING:
    from decision_lib.api import AuditResult, audit, audit_model, compare
    from decision_lib.policy import Policy
    from decision_lib.record import Record
    from decision_lib.spec import Spec

    __version__: str

__all__ = ["AuditResult", "InputError", "Policy", "Record", "Spec", "audit", "audit_model", "compare"]

_MODULES = {"Policy": "policy", "Record": "record", "Spec": "spec"}


def __getattr__(name: str) -> Any:
    """Import on first use, so that `--help` does not wait for NumPy."""
    if name == "__version__":
        return import_module("importlib.metadata").version("decision-audit")
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULES.get(name, 'api')}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]

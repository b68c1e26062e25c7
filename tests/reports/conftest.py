from tests.small_audit import command

__all__ = ["command"]

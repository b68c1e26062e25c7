from tests.prefect_server import prefect_api
from tests.small_audit import command

__all__ = ["command", "prefect_api"]

from tests.prefect_server import prefect_api
from tests.servers import postgres, s3
from tests.small_audit import command

__all__ = ["command", "postgres", "prefect_api", "s3"]

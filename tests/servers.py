"""PostgreSQL and an S3 server on loopback, each started by the first test that asks for it and shared by the rest."""

import atexit
import os
import shutil
import signal
import subprocess
import tempfile
from functools import cache
from pathlib import Path
from uuid import uuid4

import fsspec
import pytest

from tests.prefect_server import free_port, wait_until

PASSWORD = "tr0ub4dor"


@cache
def _start_postgres(programs):
    home, port = Path(tempfile.mkdtemp(prefix="postgres-")), free_port()
    atexit.register(shutil.rmtree, home, ignore_errors=True)
    (home / "password").write_text(PASSWORD)
    options = {"cwd": home, "user": "nobody" if os.geteuid() == 0 else None}  # it refuses to run as root
    if options["user"]:
        for path in (home, home / "password"):
            shutil.chown(path, options["user"])
    setup = ["--username=auditor", "--pwfile=password", "--auth=scram-sha-256", "--encoding=UTF8", "--no-locale"]
    subprocess.run([programs / "initdb", "--no-sync", *setup, "data"], check=True, capture_output=True, **options)
    command = [programs / "postgres", "-D", "data", "-F", "-h", "127.0.0.1", "-p", str(port), "-k", ""]
    with (home / "server.log").open("w") as log:
        server = subprocess.Popen([*command, "--timezone=Asia/Tokyo"], stdout=log, stderr=log, **options)
    atexit.register(lambda: (server.send_signal(signal.SIGQUIT), server.wait()))
    ready = [programs / "pg_isready", "--quiet", "-h", "127.0.0.1", "-p", str(port)]
    wait_until(lambda: server.poll() is not None or subprocess.run(ready).returncode == 0)
    assert server.poll() is None, (home / "server.log").read_text()
    return f"postgresql://auditor:{PASSWORD}@127.0.0.1:{port}"


@pytest.fixture
def postgres():
    """Return the URL, with its password, of a new database. The server's time zone is not UTC."""
    initdb = shutil.which("initdb") or max(Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None)
    if initdb is None:
        pytest.skip("PostgreSQL is not installed")
    import psycopg

    server, database = _start_postgres(Path(initdb).resolve().parent), f"test_{uuid4().hex}"
    with psycopg.connect(f"{server}/postgres", autocommit=True) as connection:
        connection.execute(f"create database {database}")
    return f"{server}/{database}"


@cache
def _start_s3():
    from moto.server import ThreadedMotoServer

    server = ThreadedMotoServer("127.0.0.1", port=0, verbose=False)
    server.start()
    return f"http://127.0.0.1:{server.get_host_and_port()[1]}"


@pytest.fixture
def s3(monkeypatch):
    """Yield the URL of a new bucket, with the environment set so that this process and its children reach it."""
    for name in [name for name in os.environ if name.startswith(("AWS_", "FSSPEC_"))]:
        monkeypatch.delenv(name)
    settings = {
        "ENDPOINT_URL": _start_s3(),
        "ACCESS_KEY_ID": "auditor",
        "SECRET_ACCESS_KEY": PASSWORD,
        "DEFAULT_REGION": "us-east-1",
        "CONFIG_FILE": os.devnull,
        "SHARED_CREDENTIALS_FILE": os.devnull,
        "EC2_METADATA_DISABLED": "true",
    }
    for name, value in settings.items():
        monkeypatch.setenv(f"AWS_{name}", value)
    file_systems, bucket = fsspec.get_filesystem_class("s3"), f"test-{uuid4().hex}"
    file_systems.clear_instance_cache()
    file_systems().mkdir(bucket)
    yield f"s3://{bucket}"
    file_systems.clear_instance_cache()

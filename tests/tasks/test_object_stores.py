"""The real clients of Google's and Azure's stores, against a server on loopback that only notes what is uploaded."""

import threading
from base64 import b64encode
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import fsspec.config
import pytest

from decision_tasks.delivery.errors import DeliveryError
from decision_tasks.delivery.publishing import publish
from tests.small_audit import run_directly, write_audit

pytestmark = pytest.mark.slow


class Store(BaseHTTPRequestHandler):
    def do_PUT(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        # Azure has the type in a header of its own, and Google in that of the last part.
        in_part = body.partition(b"Content-Type: application/json; charset=UTF-8")[2].partition(b"Content-Type: ")[2]
        self.server.types.append(self.headers["x-ms-blob-content-type"] or in_part.splitlines()[0].decode())
        self.answer(201, b"{}")

    do_POST = do_PUT

    def do_GET(self):
        self.answer(404, b"")

    do_HEAD = do_GET

    def answer(self, status, body):
        self.send_response(status)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *details):
        pass


@pytest.mark.parametrize("protocol", ["gs", "abfs"])
def test_a_browser_is_told_the_type_of_each_file(protocol, tmp_path, monkeypatch):
    run = run_directly(write_audit(tmp_path), tmp_path / "out")
    with ThreadingHTTPServer(("127.0.0.1", 0), Store) as server:
        server.types, address = [], f"http://127.0.0.1:{server.server_port}"
        key = b64encode(b"none").decode()
        settings = {
            "gs": {"token": "anon", "project": "audits", "endpoint_url": address},
            "abfs": {"connection_string": f"AccountName=audits;AccountKey={key};BlobEndpoint={address}/audits"},
        }
        monkeypatch.setenv("GCSFS_EXPERIMENTAL_ZB_HNS_SUPPORT", "false")  # which would ask Google for the bucket's kind
        monkeypatch.setitem(fsspec.config.conf, protocol, settings[protocol])
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        with suppress(DeliveryError):  # It lists nothing, so no index can be made.
            publish(run, f"{protocol}://audits/reports")
        server.shutdown()

    assert server.types[:2] == ["text/html; charset=utf-8", "application/json"]

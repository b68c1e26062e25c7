"""A mail server and a webhook on loopback, which keep what they are sent."""

import email
import email.policy
import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer

from aiosmtpd.controller import Controller

from tests.prefect_server import free_port


class Mailbox:
    def __init__(self):
        self.messages, self.recipients, self.refusals = [], [], 0
        self.named = []

    async def handle_RCPT(self, server, session, envelope, address, options):
        self.named.append(address)
        if address.startswith("greylisted@") and self.named.count(address) == 1:
            return "450 Try again later"
        if address.startswith("unknown@"):
            return "550 No such user"
        envelope.rcpt_tos.append(address)
        return "250 OK"

    async def handle_DATA(self, server, session, envelope):
        if b"spam" in envelope.content[:200]:
            return "554 Refused"
        if self.refusals:
            self.refusals -= 1
            return "451 Try again later"
        self.messages.append(email.message_from_bytes(envelope.content, policy=email.policy.default))
        self.recipients.append(envelope.rcpt_tos)
        return "250 OK"


@contextmanager
def mail_server(monkeypatch, security="none", **options):
    """Yield a mailbox, with the environment set to send to it."""
    mailbox = Mailbox()
    server = Controller(
        mailbox, hostname="127.0.0.1", port=free_port(), server_hostname="localhost", ready_timeout=60, **options
    )
    settings = {"HOST": "127.0.0.1", "PORT": str(server.port), "FROM": "audits@example.org", "SECURITY": security}
    for name, value in settings.items():
        monkeypatch.setenv(f"DECISION_AUDIT_SMTP_{name}", value)
    server.start()
    try:
        yield mailbox
    finally:
        server.stop()


class _Hook(BaseHTTPRequestHandler):
    def do_POST(self):
        self.server.posts.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
        self.send_response(self.server.status)
        self.end_headers()

    def log_message(self, *details):
        pass


@contextmanager
def webhook(status=200):
    with HTTPServer(("127.0.0.1", 0), _Hook) as server:
        server.posts, server.status, server.url = [], status, f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()

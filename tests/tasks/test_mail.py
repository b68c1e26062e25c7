import ipaddress
import ssl
from dataclasses import replace
from datetime import UTC, datetime, timedelta

import pytest
from aiosmtpd.smtp import AuthResult
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from decision_lib.core.errors import InputError
from decision_tasks.delivery.errors import DeliveryError
from decision_tasks.delivery.mail import MailServer
from decision_tasks.delivery.notices import Notice
from tests.listeners import mail_server

NOTICE = Notice("Audit of pumps: passed", "Cost per row: −0.5", frozenset())
PASSWORD = "correct-horse"


@pytest.fixture
def certificate(tmp_path):
    key, name = ec.generate_private_key(ec.SECP256R1()), x509.Name.from_rfc4514_string("CN=test")
    now, day = datetime.now(UTC), timedelta(days=1)
    loopback = x509.SubjectAlternativeName([x509.IPAddress(ipaddress.ip_address("127.0.0.1"))])
    signed = (
        x509.CertificateBuilder(name, name, key.public_key(), 1, now - day, now + day)
        .add_extension(loopback, critical=False)
        .sign(key, hashes.SHA256())
    )
    pem, path = serialization.Encoding.PEM, tmp_path / "server.pem"
    private = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    path.write_bytes(private + signed.public_bytes(pem))
    return path


@pytest.fixture(params=["starttls", "tls"])
def guarded_mailbox(request, certificate, monkeypatch):
    def check(server, session, envelope, mechanism, given):
        return AuthResult(success=(given.login, given.password) == (b"audits", PASSWORD.encode()), handled=False)

    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    context.load_cert_chain(certificate)
    tls = (
        {"tls_context": context} if request.param == "starttls" else {"ssl_context": context, "auth_require_tls": False}
    )
    monkeypatch.setenv("DECISION_AUDIT_SMTP_USER", "audits")
    monkeypatch.setenv("DECISION_AUDIT_SMTP_PASSWORD", PASSWORD)
    with mail_server(monkeypatch, request.param, authenticator=check, **tls) as mailbox:
        yield mailbox


def send(*recipients, notice=None):
    MailServer.from_environment().send(notice or replace(NOTICE, replies={}), recipients or ["a@example.org"])


def test_mail_needs_a_trusted_certificate_and_the_right_password(guarded_mailbox, certificate, monkeypatch):
    with pytest.raises(DeliveryError, match="SSLCertVerificationError"):
        send()
    monkeypatch.setenv("SSL_CERT_FILE", str(certificate))
    send()
    monkeypatch.setenv("DECISION_AUDIT_SMTP_PASSWORD", "wrong-horse")
    with pytest.raises(InputError, match="SMTPAuthenticationError 535") as refusal:
        send()

    assert [message.get_content().strip() for message in guarded_mailbox.messages] == [NOTICE.body]
    assert "horse" not in str(refusal.value) + repr(MailServer.from_environment())


def test_one_refused_address_is_reported_and_the_others_get_the_mail(monkeypatch):
    with mail_server(monkeypatch) as mailbox, pytest.raises(InputError, match="refused unknown@example"):
        send("a@example.org", "unknown@example.org")
    assert mailbox.recipients == [["a@example.org"]]


@pytest.mark.parametrize("others", [[], ["a@example.org"]])
def test_an_address_that_is_put_off_is_tried_again_and_nobody_else_is(monkeypatch, others):
    notice, everyone = replace(NOTICE, replies={}), [*others, "greylisted@example.org", "unknown@example.org"]
    with mail_server(monkeypatch) as mailbox:
        with pytest.raises(DeliveryError, match=r"greylisted@example.org \(450\)"):
            send(*everyone, notice=notice)
        with pytest.raises(InputError, match=r"refused unknown@example.org \(550\)"):
            send(*everyone, notice=notice)

    assert [address for batch in mailbox.recipients for address in batch] == [*others, "greylisted@example.org"]
    assert mailbox.named.count("unknown@example.org") == 1
    assert mailbox.messages[-1]["To"] == ", ".join(everyone)


def test_only_a_reply_that_may_pass_asks_for_another_try(monkeypatch):
    with mail_server(monkeypatch) as mailbox:
        with pytest.raises(InputError, match="550"):
            send("unknown@example.org")
        with pytest.raises(InputError, match="554"):
            send(notice=Notice("spam", "", frozenset()))
        mailbox.refusals = 1
        with pytest.raises(DeliveryError, match="451"):
            send()


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"FROM": ""}, "set DECISION_AUDIT_SMTP_HOST and DECISION_AUDIT_SMTP_FROM"),
        ({"PORT": "smtp"}, "such as 587"),
        ({"SECURITY": "ssl"}, "one of starttls, tls, none"),
        ({"USER": "audits"}, "go together"),
        ({"USER": "audits", "PASSWORD": PASSWORD, "SECURITY": "none"}, "never sent in the clear"),
    ],
)
def test_wrong_settings_are_named(monkeypatch, settings, words):
    for name, value in ({"HOST": "127.0.0.1", "FROM": "audits@example.org"} | settings).items():
        monkeypatch.setenv(f"DECISION_AUDIT_SMTP_{name}", value)
    with pytest.raises(InputError, match=words):
        MailServer.from_environment()

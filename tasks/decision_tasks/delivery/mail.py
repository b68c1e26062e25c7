"""Sending a notice by e-mail, through the server that the environment names."""

import os
import smtplib
import ssl
from collections.abc import Sequence
from contextlib import closing, suppress
from dataclasses import dataclass, field
from email.message import EmailMessage
from email.policy import default
from email.utils import formatdate, make_msgid
from typing import Self

from decision_lib.core.errors import InputError
from decision_tasks.delivery.errors import DeliveryError
from decision_tasks.delivery.notices import Notice

PREFIX = "DECISION_AUDIT_SMTP_"
PORTS = {"starttls": 587, "tls": 465, "none": 25}
TIMEOUT_SECONDS = 30
ACCEPTED, _UNTRIED = 250, 421


@dataclass(frozen=True)
class MailServer:
    host: str
    port: int
    security: str
    sender: str
    user: str = field(repr=False)
    password: str = field(repr=False)

    @classmethod
    def from_environment(cls) -> Self:
        host, port, security, sender, user, password = (
            os.environ.get(PREFIX + name, "") for name in ("HOST", "PORT", "SECURITY", "FROM", "USER", "PASSWORD")
        )
        security = security.lower() or "starttls"
        if not host or not sender:
            raise InputError(f"review.notify: to send e-mail, set {PREFIX}HOST and {PREFIX}FROM.")
        if security not in PORTS:
            raise InputError(f"{PREFIX}SECURITY must be one of {', '.join(PORTS)}.")
        if port and not (port.isdecimal() and int(port) < 2**16):
            raise InputError(f"{PREFIX}PORT must be a port's number, such as {PORTS[security]}.")
        if bool(user) != bool(password):
            raise InputError(f"{PREFIX}USER and {PREFIX}PASSWORD go together.")
        if user and security == "none":
            raise InputError(f"A password is never sent in the clear: set {PREFIX}SECURITY to starttls or tls.")
        return cls(host, int(port or PORTS[security]), security, sender, user, password)

    def send(self, notice: Notice, recipients: Sequence[str]) -> None:
        """A reply of 4xx may pass, and one of 5xx is final. Another try goes only to those who got the first kind."""
        if waiting := [each for each in recipients if _may_pass(notice.replies.get(each, _UNTRIED))]:
            refused = self._hand_over(_message(notice, self.sender, recipients), waiting)
            notice.replies.update({each: refused[each][0] if each in refused else ACCEPTED for each in waiting})
        if codes := {each: code for each in recipients if (code := notice.replies[each]) != ACCEPTED}:
            listed = ", ".join(f"{each} ({code})" for each, code in codes.items())
            if any(map(_may_pass, codes.values())):
                raise DeliveryError(f"The mail server did not take the notice for {listed}.")
            raise InputError(f"review.notify: the mail server refused {listed}. Check the address.")

    def _hand_over(self, message: EmailMessage, recipients: Sequence[str]) -> dict[str, tuple[int, bytes]]:
        """Return the reply for each recipient who was refused."""
        failed = f"Could not send e-mail through {self.host}:{self.port}"
        try:
            with closing(self._connect()) as connection:
                if self.security == "starttls":
                    connection.starttls(context=ssl.create_default_context())
                if self.user:
                    connection.login(self.user, self.password)
                refused = connection.send_message(message, to_addrs=recipients)
                with suppress(OSError):  # The mail is taken, whatever the answer to a goodbye.
                    connection.quit()
                return refused
        except smtplib.SMTPRecipientsRefused as error:  # A 421 ends the talk before the others are named.
            return dict.fromkeys(recipients, (_UNTRIED, b"")) | error.recipients
        except smtplib.SMTPResponseException as error:
            kind = DeliveryError if _may_pass(error.smtp_code) else InputError
            raise kind(f"{failed} ({type(error).__name__} {error.smtp_code}).") from None
        except (OSError, UnicodeError) as error:
            raise DeliveryError(f"{failed} ({type(error).__name__}).") from None

    def _connect(self) -> smtplib.SMTP:
        if self.security == "tls":
            return smtplib.SMTP_SSL(self.host, self.port, timeout=TIMEOUT_SECONDS, context=ssl.create_default_context())
        return smtplib.SMTP(self.host, self.port, timeout=TIMEOUT_SECONDS)


def _may_pass(code: int) -> bool:
    return code != ACCEPTED and code < 500


def _message(notice: Notice, sender: str, recipients: Sequence[str]) -> EmailMessage:
    message = EmailMessage(default.clone(cte_type="7bit"))  # a server need not take other bytes than ASCII
    message["Subject"], message["From"], message["To"] = notice.subject, sender, ", ".join(recipients)
    message["Date"] = formatdate(usegmt=True)
    message["Message-ID"] = make_msgid(domain=sender.rpartition("@")[2].rstrip(">"))
    message.set_content(notice.body)
    if report := notice.report:
        name = f"{report.parents[1].name}-{report.parent.name}.html"
        message.add_attachment(report.read_bytes(), maintype="text", subtype="html", filename=name)
    return message

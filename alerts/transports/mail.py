"""Mail by SMTP: to the people a rule names, or to a fixed list."""

import smtplib
import socket
import ssl
from collections.abc import Sequence
from contextlib import closing, suppress
from email.headerregistry import Address
from email.message import EmailMessage
from email.utils import formatdate
from typing import Annotated, Literal

from pydantic import AfterValidator, Field

from alerts.transports import network
from alerts.transports.base import (
    MOST_RECIPIENTS,
    Asked,
    Parcel,
    Recipients,
    Server,
    Transport,
    Undelivered,
    clean_email,
)
from alerts.transports.fields import Credential, Line, Password
from headrace.core.messages import Message
from headrace.sources.addresses import endpoint
from headrace.sources.specs import Host

_USUAL_PORTS = {"starttls": 587, "tls": 465, "none": 25}
_SECURITY = {
    "starttls": Message.verbatim("STARTTLS"),
    "tls": Message.verbatim("SSL/TLS"),
    "none": Message("Not encrypted"),
}
EmailAddress = Annotated[Line, AfterValidator(clean_email)]


class Email(Transport):
    kind = "email"
    label = Message("E-mail")
    summary = Message("To the people a rule names.")
    icon = "mail"

    host: Annotated[Host, Asked(Message("SMTP server"))]
    security: Annotated[
        Literal["starttls", "tls", "none"], Asked(Message("Encryption"), choices=_SECURITY)
    ] = "starttls"
    port: Annotated[
        Annotated[int, Field(ge=1, le=65535)] | None,
        Asked(Message("Port"), Message("If empty: 587 for STARTTLS, 465 for SSL/TLS, else 25.")),
    ] = None
    sender: Annotated[EmailAddress, Asked(Message("Sender's address"))]
    user: Annotated[Credential, Asked(Message("User name"))] = ""
    password: Annotated[
        Password,
        Asked(Message("Password"), secret=True, tied_to=("host", "port", "security", "user")),
    ] = ""

    @property
    def destination(self) -> str:
        return endpoint(self.host, self._port)

    @property
    def server(self) -> Server:
        return Server("host", self.host, self._port)

    @property
    def recipients(self) -> Recipients:
        hint = Message("Each gets a mail of their own.")
        return Recipients("required", by_email=True, label=Message("E-mail addresses"), hint=hint)

    def send(self, parcel: Parcel) -> None:
        with network.Deadline() as deadline:
            try:
                with closing(_Client(deadline, self.host, self._port, self.security)) as client:
                    self._hand_over(client, parcel)
            except smtplib.SMTPRecipientsRefused as error:
                raise self._refusal(*next(iter(error.recipients.values()))) from None
            except smtplib.SMTPResponseException as error:
                if deadline.passed:  # what came of the reply is not all of it
                    raise network.unreachable(self.destination, error, deadline) from None
                raise self._refusal(error.smtp_code, error.smtp_error) from None
            except OSError as error:
                raise network.unreachable(self.destination, error, deadline) from None

    @property
    def _port(self) -> int:
        return self.port or _USUAL_PORTS[self.security]

    def _hand_over(self, client: smtplib.SMTP, parcel: Parcel) -> None:
        client.ehlo_or_helo_if_needed()
        if self.security == "starttls":
            if not client.has_extn("starttls"):
                raise Undelivered(
                    Message("%(server)s does not offer STARTTLS.", server=self.destination)
                )
            client.starttls(context=ssl.create_default_context())
            client.ehlo()
        if self.user or self.password:
            if not {"PLAIN", "LOGIN", "CRAM-MD5"} & {
                *client.esmtp_features.get("auth", "").split()
            }:
                message = Message(
                    "%(server)s offers no login by password. Choose encryption, or remove the "
                    "user name and password.",
                    server=self.destination,
                )
                raise Undelivered(message)
            client.login(self.user or self.sender, self.password)
        client.send_message(self._mail(parcel), self.sender, list(parcel.recipients))
        with suppress(OSError):  # the mail is accepted, and must not be sent again
            client.quit()

    def _mail(self, parcel: Parcel) -> EmailMessage:
        mail = EmailMessage()
        # "=?" would begin an encoded word, which can spell a line break.
        mail["Subject"] = " ".join(parcel.subject.replace("=?", "= ?").split())
        name, _, domain = self.sender.rpartition("@")
        mail["From"] = Address("Headrace", name, domain)
        mail["To"] = ", ".join(parcel.recipients)
        mail["Date"] = formatdate(usegmt=True)
        mail["Message-ID"] = f"<{parcel.key}@{domain}>"
        mail["Auto-Submitted"] = "auto-generated"
        mail.set_content(parcel.body, cte="quoted-printable")
        return mail

    def _refusal(self, code: int, words: bytes | str) -> Undelivered:
        if code < 0:  # what another kind of service says is not shown
            return Undelivered(Message("%(server)s is not a mail server.", server=self.destination))
        refusal = Message(
            "%(server)s answered with error %(code)s: %(words)s",
            server=self.destination,
            code=code,
            words=words.decode(errors="replace") if isinstance(words, bytes) else words,
        )
        if code in (530, 535):
            advice = Message("Check the user name, the password and the encryption.")
            refusal = Message("%(advice)s %(refusal)s", advice=advice, refusal=refusal)
        return Undelivered(refusal, retry=code < 500)


class MailGroup(Email):
    kind = "mail_group"
    label = Message("Mail group")
    summary = Message("To a list of addresses that is kept here.")
    icon = "users-group"

    addresses: Annotated[
        list[EmailAddress],
        Field(min_length=1, max_length=MOST_RECIPIENTS),
        Asked(Message("E-mail addresses"), Message("One on each line.")),
    ]

    @property
    def recipients(self) -> Recipients:
        return Recipients("none")

    def split(self, recipients: Sequence[str]) -> list[list[str]]:
        return super().split(list(dict.fromkeys(self.addresses)))


class _Client(smtplib.SMTP):
    def __init__(self, deadline: network.Deadline, host: str, port: int, security: str) -> None:
        self._deadline = deadline
        self._security = security
        # Without a name, smtplib asks DNS for this machine's, which can take long.
        super().__init__(host, port, socket.gethostname(), network.SILENCE_SECONDS)

    def _get_socket(self, host: str, port: int, timeout: float) -> socket.socket:
        connected = self._deadline.connect(host, port)
        if self._security == "tls":
            return ssl.create_default_context().wrap_socket(connected, server_hostname=host)
        return connected

"""JSON to any address, for services that have no kind of their own."""

import hmac
import time
from collections.abc import Sequence
from typing import Annotated

from alerts.transports import http
from alerts.transports.base import Asked, Parcel, Server, Transport
from alerts.transports.fields import Credential, Line, WebAddress
from headrace.core.http import host_and_port
from headrace.core.messages import Message


class Webhook(Transport):
    kind = "webhook"
    label = Message("Webhook")
    summary = Message("As JSON, to a service of your own.")
    icon = "webhook"

    url: Annotated[
        WebAddress,
        Asked(Message("Webhook address"), Message("Each alert is posted here."), secret=True),
    ]
    secret: Annotated[
        Line,
        Asked(
            Message("Signing secret"),
            Message("Signs each request in the header X-Headrace-Signature."),
            secret=True,
        ),
    ] = ""
    token: Annotated[
        Credential,
        Asked(
            Message("Bearer token"),
            Message("Sent in the header Authorization."),
            secret=True,
            tied_to=("url",),
        ),
    ] = ""

    @property
    def destination(self) -> str:
        return http.server_of(self.url)

    @property
    def server(self) -> Server:
        return Server("url", *host_and_port(self.url))

    def split(self, recipients: Sequence[str]) -> list[list[str]]:
        return [[]]

    def send(self, parcel: Parcel) -> None:
        key, now = str(parcel.key), str(int(time.time()))
        payload = {"id": key, "subject": parcel.subject, "body": parcel.body, **parcel.facts}
        headers = {"X-Headrace-Delivery": key, "X-Headrace-Timestamp": now}
        if self.secret:
            signed = f"{now}.".encode() + http.encode(payload)
            digest = hmac.digest(self.secret.encode(), signed, "sha256")
            headers["X-Headrace-Signature"] = f"sha256={digest.hex()}"
        # The body of the reply is never shown: it could be that of any service on this network.
        http.post(self.url, payload, headers | http.bearer(self.token)).require_success()

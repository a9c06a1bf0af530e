"""A Webex bot, which writes to a room, to people, or to both."""

from collections.abc import Sequence
from http import HTTPStatus
from typing import Annotated

from alerts.transports import chat, http
from alerts.transports.base import Asked, Parcel, Recipients, Server, Transport
from alerts.transports.fields import ApiAddress, Credential
from headrace.core.http import host_and_port
from headrace.core.messages import Message

_LONGEST_TEXT = 7_439


class Webex(Transport):
    kind = "webex"
    label = Message("Webex")
    summary = Message("To a room or to people, from a bot.")
    icon = "message-circle"

    token: Annotated[Credential, Asked(Message("Bot token"), secret=True, tied_to=("api_url",))]
    room_id: Annotated[
        Credential,
        Asked(
            Message("Room ID"),
            Message("The bot must be in the room. Without one, only the people named are told."),
        ),
    ] = ""
    api_url: Annotated[ApiAddress, Asked(Message("API address"))] = "https://webexapis.com"

    @property
    def destination(self) -> str:
        return http.server_of(self.api_url)

    @property
    def server(self) -> Server:
        return Server("api_url", *host_and_port(self.api_url))

    @property
    def recipients(self) -> Recipients:
        return Recipients(
            "optional" if self.room_id else "required",
            by_email=True,
            label=Message("Recipients"),
            hint=Message("The e-mail addresses of their Webex accounts."),
        )

    def split(self, recipients: Sequence[str]) -> list[list[str]]:
        room: list[list[str]] = [[]] if self.room_id else []
        return room + super().split(recipients)

    def send(self, parcel: Parcel) -> None:
        people = parcel.recipients
        target = {"toPersonEmail": people[0]} if people else {"roomId": self.room_id}
        text = chat.shortened(chat.plain(parcel.text), _LONGEST_TEXT)
        reply = http.post(
            f"{self.api_url}/v1/messages", target | {"text": text}, http.bearer(self.token)
        )
        reply.require_success(reply.data.get("message"))
        if reply.status != HTTPStatus.NO_CONTENT and "id" not in reply.data:
            raise chat.unconfirmed(reply)

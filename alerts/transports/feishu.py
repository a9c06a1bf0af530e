"""Feishu and Lark: a group's custom bot, and an app's bot that writes to people."""

import json
import re
import time
from typing import Annotated

from alerts.transports import chat, http
from alerts.transports.base import (
    Asked,
    Parcel,
    Recipients,
    Server,
    Transport,
    Undelivered,
    clean_email,
)
from alerts.transports.fields import ApiAddress, Credential
from headrace.core.http import host_and_port
from headrace.core.messages import Message
from headrace.core.specs import Invalid

_OPEN_ID = re.compile(r"ou_\w{1,64}", re.ASCII)
_LONGEST_PERSONAL_TEXT = 30_000
_BOT_ERRORS = {
    11232: chat.throttled(10),
    19001: chat.UNKNOWN_BOT,
    19021: chat.Meaning(Message("Check the signing secret and this server's clock.")),
    19022: chat.Meaning(Message("Add this server's IP address to those that the bot allows.")),
    19024: chat.Meaning(Message("Give the channel one of the bot's keywords.")),
}
_BAD_LOGIN = chat.Meaning(Message("Check the app's ID and secret."))
_APP_ERRORS = {
    10003: _BAD_LOGIN,
    10014: _BAD_LOGIN,
    230006: chat.Meaning(Message("Switch on the app's bot, and publish the app.")),
    230013: chat.Meaning(Message("Make the app available to this person.")),
    230020: chat.throttled(10),
    99991400: chat.throttled(10),
    99991663: chat.BUSY,  # a fresh token is now and then refused
}


def sign(secret: str, seconds: int) -> str:
    return chat.signature(key=f"{seconds}\n{secret}", message="")


class FeishuGroup(chat.GroupBot):
    kind = "feishu_group"
    label = Message("Feishu group")
    summary = Message("To a group, through its custom bot.")
    icon = "messages"
    gap = 0.7  # 100 a minute
    longest = 9_500  # a request takes 20 KB, and JSON's escapes can double a text

    secret: chat.SigningSecret = ""
    keyword: chat.BotKeyword = ""

    @property
    def recipients(self) -> Recipients:
        hint = Message("Open IDs, which begin with ou_, or all for everyone.")
        return Recipients("optional", label=Message("Mention"), hint=hint)

    def clean_recipient(self, text: str) -> str:
        if text != chat.EVERYONE and not _OPEN_ID.fullmatch(text):
            raise Invalid(Message("%(text)s is neither an open ID (ou_…) nor all.", text=text))
        return text

    def mention(self, recipient: str) -> str:
        return f'<at user_id="{recipient}"></at>'

    def send(self, parcel: Parcel) -> None:
        payload = {"msg_type": "text", "content": {"text": self.text_of(parcel)}}
        if self.secret:
            now = int(time.time())
            payload |= {"timestamp": str(now), "sign": sign(self.secret, now)}
        chat.require_code_zero(http.post(self.url, payload), "code", "msg", _BOT_ERRORS)


class FeishuPerson(Transport):
    kind = "feishu"
    label = Message("Feishu")
    summary = Message("To the people a rule names, from an app's bot.")
    icon = "message"

    app_id: Annotated[
        Credential,
        Asked(
            Message("App ID"),
            Message("Of a custom app that has a bot and the right im:message:send_as_bot."),
        ),
    ]
    secret: Annotated[
        Credential, Asked(Message("App secret"), secret=True, tied_to=("api_url", "app_id"))
    ]
    api_url: Annotated[
        ApiAddress,
        Asked(Message("API address"), Message("For Lark, use https://open.larksuite.com.")),
    ] = "https://open.feishu.cn"

    @property
    def destination(self) -> str:
        return http.server_of(self.api_url)

    @property
    def server(self) -> Server:
        return Server("api_url", *host_and_port(self.api_url))

    @property
    def recipients(self) -> Recipients:
        hint = Message("The e-mail addresses of their Feishu accounts, or open IDs (ou_…).")
        return Recipients("required", by_email=True, label=Message("Recipients"), hint=hint)

    def clean_recipient(self, text: str) -> str:
        return text if _OPEN_ID.fullmatch(text) else clean_email(text)

    def send(self, parcel: Parcel) -> None:
        (person,) = parcel.recipients
        text = chat.shortened(chat.plain(parcel.text), _LONGEST_PERSONAL_TEXT)
        id_type = "email" if "@" in person else "open_id"
        reply = http.post(
            f"{self.api_url}/open-apis/im/v1/messages?receive_id_type={id_type}",
            {
                "receive_id": person,
                "msg_type": "text",
                "content": json.dumps({"text": text}, ensure_ascii=False),
                "uuid": str(parcel.key),
            },
            http.bearer(self._token()),
        )
        chat.require_code_zero(reply, "code", "msg", _APP_ERRORS)

    def _token(self) -> str:
        reply = http.post(
            f"{self.api_url}/open-apis/auth/v3/tenant_access_token/internal",
            {"app_id": self.app_id, "app_secret": self.secret},
        )
        chat.require_code_zero(reply, "code", "msg", _APP_ERRORS)
        token = reply.data.get("tenant_access_token")
        if not isinstance(token, str) or not re.fullmatch(r"[!-~]+", token):
            raise Undelivered(Message("%(server)s gave no access token.", server=reply.server))
        return token

"""A DingTalk group's custom robot."""

import re
import time
from urllib.parse import parse_qsl, urlencode, urlsplit

from alerts.transports import chat, http
from alerts.transports.base import Parcel, Recipients
from headrace.core.messages import Message
from headrace.core.specs import Invalid

_MOBILE_NUMBER = re.compile(r"(\+[0-9]{1,4}-?)?[0-9]{6,15}")
_BLOCKED = chat.throttled(600)
_ERRORS = {
    -1: chat.BUSY,
    130101: _BLOCKED,
    310000: chat.Meaning(
        Message("Check the signing secret, the keyword and the IP addresses that the bot allows.")
    ),
    400101: chat.UNKNOWN_BOT,
    400102: chat.Meaning(Message("Switch the bot on again.")),
    410100: _BLOCKED,
}


def sign(secret: str, milliseconds: int) -> str:
    return chat.signature(key=secret, message=f"{milliseconds}\n{secret}")


class DingTalk(chat.GroupBot):
    kind = "dingtalk"
    label = Message("DingTalk")
    summary = Message("To a group, through its custom bot.")
    icon = "brand-dingtalk"
    gap = 3.2  # more than 20 a minute block the robot for ten minutes
    longest = 4_000  # the service's own limit is not confirmed, so this is on the safe side

    secret: chat.SigningSecret = ""
    keyword: chat.BotKeyword = ""

    @property
    def recipients(self) -> Recipients:
        hint = Message("Mobile numbers, or all for everyone.")
        return Recipients("optional", label=Message("Mention"), hint=hint)

    def clean_recipient(self, text: str) -> str:
        if text != chat.EVERYONE and not _MOBILE_NUMBER.fullmatch(text):
            raise Invalid(Message("%(text)s is neither a mobile number nor all.", text=text))
        return text

    def mention(self, recipient: str) -> str:
        return "" if recipient == chat.EVERYONE else f"@{recipient}"

    def send(self, parcel: Parcel) -> None:
        payload = {
            "msgtype": "text",
            "text": {"content": self.text_of(parcel)},
            "at": {
                "atMobiles": [one for one in parcel.recipients if one != chat.EVERYONE],
                "isAtAll": chat.EVERYONE in parcel.recipients,
            },
        }
        chat.require_code_zero(http.post(self._signed_url(), payload), "errcode", "errmsg", _ERRORS)

    def _signed_url(self) -> str:
        if not self.secret:
            return self.url
        now = int(time.time() * 1000)
        parts = urlsplit(self.url)
        query = dict(parse_qsl(parts.query), timestamp=str(now), sign=sign(self.secret, now))
        return parts._replace(query=urlencode(query)).geturl()

"""A WeCom group's robot."""

import re

from alerts.transports import chat, http
from alerts.transports.base import Parcel, Recipients
from headrace.core.messages import Message
from headrace.core.specs import Invalid

_USER_ID = re.compile(r"[A-Za-z0-9][\w.@-]{0,63}", re.ASCII)
# User IDs are often staff numbers, so digits alone do not make a mobile number.
_MOBILE_NUMBER = re.compile(r"1[0-9]{10}|\+[0-9-]{7,20}")
_ERRORS = {
    -1: chat.BUSY,
    40058: chat.Meaning(Message("The message is too long for the service.")),
    45009: chat.throttled(60),
    93000: chat.UNKNOWN_BOT,
}


class WeCom(chat.GroupBot):
    kind = "wecom"
    label = Message("WeCom")
    summary = Message("To a group, through its custom bot.")
    icon = "brand-wechat"
    gap = 3.2  # 20 a minute
    longest = 2_048

    @property
    def recipients(self) -> Recipients:
        hint = Message("User IDs or mobile numbers, or all for everyone.")
        return Recipients("optional", label=Message("Mention"), hint=hint)

    def clean_recipient(self, text: str) -> str:
        if not (_USER_ID.fullmatch(text) or _MOBILE_NUMBER.fullmatch(text)):
            raise Invalid(Message("%(text)s is not a user ID, a mobile number or all.", text=text))
        return text

    def send(self, parcel: Parcel) -> None:
        mobiles = [one for one in parcel.recipients if _MOBILE_NUMBER.fullmatch(one)]
        users = [one for one in parcel.recipients if one not in mobiles]
        text = {
            "content": self.text_of(parcel),
            "mentioned_list": ["@all" if one == chat.EVERYONE else one for one in users],
            "mentioned_mobile_list": mobiles,
        }
        reply = http.post(self.url, {"msgtype": "text", "text": text})
        chat.require_code_zero(reply, "errcode", "errmsg", _ERRORS)

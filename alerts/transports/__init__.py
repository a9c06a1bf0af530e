"""The kinds of channel. Each knows its settings, its recipients and how to send one message."""

from alerts.transports.base import Transport
from alerts.transports.dingtalk import DingTalk
from alerts.transports.feishu import FeishuGroup, FeishuPerson
from alerts.transports.mail import Email, MailGroup
from alerts.transports.webex import Webex
from alerts.transports.webhook import Webhook
from alerts.transports.wecom import WeCom

_ALL: list[type[Transport]] = [
    Email,
    MailGroup,
    FeishuPerson,
    FeishuGroup,
    DingTalk,
    WeCom,
    Webex,
    Webhook,
]
TRANSPORTS = {transport.kind: transport for transport in _ALL}

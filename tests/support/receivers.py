"""Servers on loopback that take what channels send: real SMTP, and stand-ins for chat services."""

import base64
import hashlib
import hmac
import ipaddress
import json
import ssl
import threading
import time
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from email import message_from_bytes, policy
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

from aiosmtpd.controller import Controller
from aiosmtpd.smtp import AuthResult
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from headrace.local.processes import free_port

TOKEN = "token-0f3a9c71d2"
SECRET = "secret-77be01aa45"


class MailServer:
    """`refusals` maps an address to the reply that it gets."""

    def __init__(self, **options):
        self.mails, self.logins, self.refusals = [], [], {}
        self.port = free_port()
        self._controller = Controller(
            self, "127.0.0.1", self.port, authenticator=self._log_in, ready_timeout=60, **options
        )

    def __enter__(self):
        self._controller.start()
        return self

    def __exit__(self, *_):
        self._controller.stop()

    def _log_in(self, server, session, envelope, mechanism, given):
        self.logins.append(given.login.decode())
        return AuthResult(success=given.password.decode() == SECRET, handled=False)

    async def handle_RCPT(self, server, session, envelope, address, options):
        if address in self.refusals:
            return self.refusals[address]
        envelope.rcpt_tos.append(address)
        return "250 OK"

    async def handle_DATA(self, server, session, envelope):
        mail = message_from_bytes(envelope.content, policy=policy.default)
        mail["X-Envelope-To"] = ", ".join(envelope.rcpt_tos)
        self.mails.append(mail)
        return "250 OK"


@dataclass
class Received:
    service: str
    query: dict
    headers: dict
    raw: bytes

    @property
    def json(self):
        return json.loads(self.raw)

    @property
    def text(self):
        data = self.json
        match self.service:
            case "feishu_group":
                return data["content"]["text"]
            case "feishu":
                return json.loads(data["content"])["text"]
            case "dingtalk" | "wecom":
                return data["text"]["content"]
            case "webex":
                return data["text"]
        return f"{data['subject']}\n{data['body']}"


class ChatServer:
    """Checks tokens, signatures and sizes as each service does, and answers in its format.

    `requests` holds all that came, and `messages` what was accepted. Each of `replies`, a status,
    a body and perhaps headers, answers one request instead. While `open` is clear, requests hang.
    """

    def __init__(self, tls=None):
        self.requests, self.messages, self.replies = [], [], []
        self.open = threading.Event()
        self.open.set()
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.chat = self
        if tls:
            self._server.socket = tls.wrap_socket(self._server.socket, server_side=True)
        self.url = f"{'https' if tls else 'http'}://127.0.0.1:{self._server.server_port}"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=[0.01], daemon=True).start()
        return self

    def __exit__(self, *_):
        self.open.set()
        self._server.shutdown()
        self._server.server_close()

    def settings(self, kind):
        """What a channel of this kind needs to be accepted here."""
        return {
            "feishu": {"api_url": f"{self.url}/feishu", "app_id": "cli_a1", "secret": SECRET},
            "feishu_group": {"url": f"{self.url}/feishu_group/{TOKEN}", "secret": SECRET},
            "dingtalk": {"url": f"{self.url}/dingtalk?access_token={TOKEN}", "secret": SECRET},
            "wecom": {"url": f"{self.url}/wecom?key={TOKEN}"},
            "webex": {"api_url": f"{self.url}/webex", "token": TOKEN, "room_id": "room-1"},
            "webhook": {"url": f"{self.url}/webhook/{TOKEN}", "secret": SECRET},
        }[kind]

    def answer(self, path, request):
        self.requests.append(request)
        self.open.wait(120)
        if self.replies:
            return self.replies.pop(0)
        if path.endswith("/open-apis/auth/v3/tenant_access_token/internal"):
            if request.json != {"app_id": "cli_a1", "app_secret": SECRET}:
                return 200, {"code": 10014, "msg": "app secret invalid"}
            return 200, {"code": 0, "msg": "ok", "tenant_access_token": TOKEN, "expire": 7200}
        refusal, acceptance = _SERVICES[request.service]
        if reply := refusal(path, request):
            return reply
        self.messages.append(request)
        return acceptance


def _is_signed(signature, key, message, seconds):
    expected = base64.b64encode(hmac.new(key.encode(), message.encode(), hashlib.sha256).digest())
    return signature == expected.decode() and abs(time.time() - seconds) < 3600


def _has_bearer(request):
    return request.headers.get("Authorization") == f"Bearer {TOKEN}"


def _feishu_group(path, request):
    stamp = request.json.get("timestamp", "0")
    if not path.endswith(TOKEN):
        return 200, {"code": 19001, "msg": "param invalid: incoming webhook access token invalid"}
    if not _is_signed(request.json.get("sign"), f"{stamp}\n{SECRET}", "", int(stamp)):
        return 200, {"code": 19021, "msg": "sign match fail", "StatusCode": 0}
    if len(request.raw) > 20_000:
        return 200, {"code": 9499, "msg": "Bad Request"}
    return None


def _feishu(path, request):
    if not _has_bearer(request):
        return 400, {"code": 99991663, "msg": "Invalid access token for authorization."}
    id_type = "open_id" if request.json["receive_id"].startswith("ou_") else "email"
    if path != "/feishu/open-apis/im/v1/messages" or request.query["receive_id_type"] != id_type:
        return 400, {"code": 230001, "msg": "invalid request parameter"}
    return None


def _dingtalk(path, request):
    stamp = request.query.get("timestamp", "0")
    if request.query.get("access_token") != TOKEN:
        return 200, {"errcode": 400101, "errmsg": "access_token is not exist"}
    if not _is_signed(request.query.get("sign"), SECRET, f"{stamp}\n{SECRET}", int(stamp) / 1000):
        return 200, {"errcode": 310000, "errmsg": "sign not match"}
    return None


def _wecom(path, request):
    if request.query.get("key") != TOKEN:
        return 200, {"errcode": 93000, "errmsg": "invalid webhook url"}
    if len(request.text.encode()) > 2048:
        return 200, {"errcode": 40058, "errmsg": "text.content exceed max length 2048"}
    return None


def _webex(path, request):
    if not _has_bearer(request):
        return 401, {"message": "The request requires a valid access token."}
    targets = request.json.keys() & {"roomId", "toPersonEmail"}
    if path != "/webex/v1/messages" or len(targets) != 1 or len(request.text.encode()) > 7439:
        return 400, {"message": "Unable to post message"}
    return None


def _webhook(path, request):
    signed = request.headers["X-Headrace-Timestamp"].encode() + b"." + request.raw
    expected = "sha256=" + hmac.new(SECRET.encode(), signed, hashlib.sha256).hexdigest()
    return None if request.headers.get("X-Headrace-Signature") == expected else (403, "forged")


_SERVICES = {
    "feishu_group": (_feishu_group, (200, {"code": 0, "msg": "success", "data": {}})),
    "feishu": (_feishu, (200, {"code": 0, "msg": "success", "data": {"message_id": "om_1"}})),
    "dingtalk": (_dingtalk, (200, {"errcode": 0, "errmsg": "ok"})),
    "wecom": (_wecom, (200, {"errcode": 0, "errmsg": "ok"})),
    "webex": (_webex, (200, {"id": "message-1"})),
    "webhook": (_webhook, (204, "")),
}


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        url = urlsplit(self.path)
        raw = self.rfile.read(int(self.headers["Content-Length"]))
        request = Received(url.path.split("/")[1], dict(parse_qsl(url.query)), self.headers, raw)
        status, body, *headers = self.server.chat.answer(url.path, request)
        content = (body if isinstance(body, str) else json.dumps(body)).encode()
        with suppress(OSError):  # the sender may have given up
            self.send_response(status)
            for name, value in dict(*headers, **{"Content-Length": len(content)}).items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(content)

    def log_message(self, *_):
        pass


def self_signed(folder, host=None):
    """A server's TLS context for `host`, else 127.0.0.1, and the file by which to trust it."""
    key = ec.generate_private_key(ec.SECP256R1())
    name = x509.Name.from_rfc4514_string("CN=127.0.0.1")
    now, day = datetime.now(UTC), timedelta(days=1)
    address = x509.DNSName(host) if host else x509.IPAddress(ipaddress.ip_address("127.0.0.1"))
    certificate = (
        x509.CertificateBuilder(name, name, key.public_key(), 1, now - day, now + day)
        .add_extension(x509.SubjectAlternativeName([address]), critical=False)
        .sign(key, hashes.SHA256())
    )
    pem, path = serialization.Encoding.PEM, folder / "server.pem"
    private = key.private_bytes(
        pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    )
    path.write_bytes(certificate.public_bytes(pem) + private)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(path)
    return context, path

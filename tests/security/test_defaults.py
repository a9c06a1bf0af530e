"""Production settings, CSRF, the content security policy, proxies and guessing passwords."""

import json
import os
import re
import subprocess
import sys
from ipaddress import ip_network

import pytest
from django.contrib.admindocs.views import extract_views_from_urlpatterns, simplify_regex
from django.test import Client, RequestFactory, override_settings

from headrace import urls
from headrace.spaces.api.unknown import unknown_route
from headrace.spaces.middleware import see_past_proxies
from tests.support import PASSWORD

BACKEND = "django.contrib.auth.backends.ModelBackend"
BEHIND_HTTPS = """
import django, json, os
del os.environ["DJANGO_ALLOW_ASYNC_UNSAFE"]
django.setup()
from django.core.management import call_command
from django.test import Client

call_command("check", deploy=True, fail_level="DEBUG")
local = Client(headers={"Host": "127.0.0.1:8700"})
proxied = Client(headers={"Host": "data.example.com", "X-Forwarded-Proto": "https"})
page = proxied.get("/sign-in/")
print(json.dumps({
    "plain page": local.get("/sign-in/?next=/x").headers.get("Location"),
    "plain API": local.get("/api/v1/me/").status_code,
    "plain probe": list(local.get("/healthz").json())[0],
    "page": page.status_code,
    "HSTS": page.headers["Strict-Transport-Security"].split(";")[0],
    "secure cookie": page.cookies["csrftoken"]["secure"],
}))
"""


@pytest.mark.slow
def test_an_https_address_gives_settings_that_pass_the_deployment_check(stores):
    production = {
        "DJANGO_SETTINGS_MODULE": "headrace.settings",
        "HEADRACE_PUBLIC_URL": "https://data.example.com/",
    }
    done = subprocess.run(
        [sys.executable, "-c", BEHIND_HTTPS],
        env=os.environ | production,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    verdict, seen = done.stdout.splitlines()
    assert verdict == "System check identified no issues (0 silenced)."
    assert json.loads(seen) == {
        "plain page": "https://data.example.com/sign-in/?next=/x",
        "plain API": 401,
        "plain probe": "database",
        "page": 200,
        "HSTS": "max-age=31536000",
        "secure cookie": True,
    }


@pytest.mark.parametrize(
    ("name", "value"), [("HEADRACE_PUBLIC_URL", "example.com"), ("HEADRACE_PROXIES", "nginx")]
)
def test_a_mistaken_setting_is_named_before_anything_starts(own_home, name, value):
    assert name in own_home.command("up", status=1, **{name: value}).stderr


def _changing_methods(view):
    """Django's middleware guards every method of a page. DRF guards those that a view has."""
    if view is unknown_route:
        return []
    if not hasattr(view, "cls"):
        return ["post"]
    actions = getattr(view, "actions", {})
    return [m for m in ("post", "put", "patch", "delete") if m in actions or hasattr(view.cls, m)]


@pytest.mark.slow
def test_every_route_refuses_a_change_by_session_without_the_csrf_token(actor):
    actor.user.is_staff = actor.user.is_superuser = True
    actor.user.save()
    client = Client(enforce_csrf_checks=True)
    client.force_login(actor.user, BACKEND)
    tried, let_through = 0, []
    for view, pattern, *_ in extract_views_from_urlpatterns(urls.urlpatterns):
        path = re.sub(r"<(slug:)?(space|key)>", actor.space.key, simplify_regex(pattern))
        path = re.sub(r"<[^>]+>", "1", path)
        for method in _changing_methods(view):
            reply = client.generic(method.upper(), path)
            tried += 1
            if reply.status_code != 403 or not re.search(b"CSRF|form has expired", reply.content):
                let_through.append((method, path, reply.status_code))
    assert tried > 100
    assert let_through == []


def test_a_change_needs_the_token_and_this_origin(actor):
    client = Client(enforce_csrf_checks=True)
    client.force_login(actor.user, BACKEND)
    token = client.get("/account/").cookies["csrftoken"].value

    def change(origin):
        headers = {"X-CSRFToken": token, "Origin": origin}
        return client.patch("/api/v1/me/", {"email": ""}, "application/json", headers=headers)

    assert change("http://testserver").status_code == 200
    assert change("http://elsewhere.example").status_code == 403


def test_every_kind_of_reply_carries_the_content_security_policy(actor):
    client = Client()
    client.force_login(actor.user, BACKEND)
    home = f"/s/{actor.space.key}/"
    for path in home, "/admin/login/", "/api/v1/docs/", "/none/", "/static/img/logo.svg":
        policy = client.get(path).headers["Content-Security-Policy"]
        assert "default-src 'self';" in policy
        assert "script-src" not in policy
        assert "frame-ancestors 'none'" in policy


@pytest.mark.parametrize(
    ("peer", "forwarded", "client"),
    [
        ("192.0.2.9", "192.0.2.1", "192.0.2.9"),
        ("127.0.0.1", "192.0.2.66, 192.0.2.1", "192.0.2.1"),
        ("::ffff:127.0.0.1", "2001:db8::1, 127.0.0.2", "2001:db8::1"),
        ("127.0.0.1", "192.0.2.66, unknown", "127.0.0.1"),
        ("127.0.0.1", "", "127.0.0.1"),
    ],
)
def test_only_listed_proxies_are_believed_about_the_client(peer, forwarded, client):
    request = RequestFactory().get("/", REMOTE_ADDR=peer, HTTP_X_FORWARDED_FOR=forwarded)
    with override_settings(PROXIES=[ip_network("127.0.0.0/8")]):
        assert see_past_proxies(lambda seen: seen.META["REMOTE_ADDR"])(request) == client


def test_guessing_the_current_password_is_locked_out_as_at_sign_in(api, actor):
    def change(current, new="a new passphrase"):
        return api.post("/api/v1/me/password/", {"current": current, "new": new})

    assert [change("wrong").status_code for _ in range(4)] == [400] * 4
    assert change(PASSWORD, "short").status_code == 400  # no guess
    assert change(PASSWORD, PASSWORD).status_code == 204  # starts the count again
    assert [change("wrong").status_code for _ in range(5)] == [400] * 5
    locked = change(PASSWORD)
    assert locked.status_code == 429
    assert locked.json()["detail"] == "Too many wrong passwords. Wait 5 minutes, then try again."
    form = {"username": actor.user.username, "password": PASSWORD}
    assert Client().post("/sign-in/", form).status_code == 429

"""An OpenID provider on loopback: oidc-provider-mock, which checks clients and their secrets."""

import secrets
import warnings
from threading import Thread

import pytest
import requests

from headrace.core.specs import parse
from headrace.signin import providers
from headrace.signin.models import Provider


class OpenIdServer:
    def __init__(self, url):
        self.url = url

    def settings(self, site, method="client_secret_basic"):
        """Register a client for the Headrace at `site`, and return what Headrace must be told."""
        key = f"p{secrets.token_hex(4)}"
        client = requests.post(
            f"{self.url}/oauth2/clients",
            json={
                "redirect_uris": [f"{site}/sign-in/{key}/callback/"],
                "token_endpoint_auth_method": method,
            },
        ).json()
        return {
            "key": key,
            "name": "Company",
            "issuer": self.url,
            "client_id": client["client_id"],
            "secret": client["client_secret"],
        }

    def provider(self, site="http://testserver", method="client_secret_basic", **changes):
        spec = parse(providers.ProviderSpec, self.settings(site, method) | changes)
        return providers.save(Provider(), spec)

    def person(self, subject=None, **claims):
        subject = subject or secrets.token_hex(8)
        requests.put(f"{self.url}/users/{subject}", json=claims).raise_for_status()
        return subject


@pytest.fixture(scope="session")
def _openid_server():
    with warnings.catch_warnings(record=True):  # Authlib announces its deprecations on import
        from oidc_provider_mock import app
        from werkzeug.serving import make_server

    server = make_server("127.0.0.1", 0, app(require_client_registration=True), threaded=True)
    Thread(target=server.serve_forever, daemon=True).start()
    yield OpenIdServer(f"http://127.0.0.1:{server.server_port}")
    server.shutdown()


@pytest.fixture
def openid(stores, _openid_server, monkeypatch):
    monkeypatch.setenv("AUTHLIB_INSECURE_TRANSPORT", "1")
    yield _openid_server
    Provider.objects.all().delete()  # or every later sign-in page would offer them

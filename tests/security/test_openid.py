"""Signing in through an OpenID provider on loopback."""

import html
import secrets
from urllib.parse import parse_qs, urlsplit

import pytest
import requests
from allauth.socialaccount.providers.openid_connect.views import OpenIDConnectOAuth2Adapter
from django.contrib import admin
from django.test import Client

from audit.models import Entry
from headrace.local.processes import free_port
from headrace.signin.discovery import is_protected
from headrace.signin.models import Identity, Provider
from headrace.spaces.models import User
from headrace.spaces.secrets import decrypt
from tests.support.spaces import session_of

PROVIDERS = "/api/v1/openid-providers/"


def who(client):
    return client.get("/api/v1/me/").json().get("username")


def text(reply):
    return html.unescape(reply.content.decode())


def way_out(client, provider, action="", **form):
    return client.post(f"/sign-in/{provider.key}/{action}", form)["Refresh"].partition("url=")[2]


def way_back(client, provider, subject, action="", **form):
    """Go to the provider, sign in there, and return the address to which it sends the browser."""
    address = way_out(client, provider, action, **form)
    return requests.post(address, {"sub": subject}, allow_redirects=False).headers["Location"]


def visit(client, *journey, **form):
    return client.get(way_back(client, *journey, **form))


@pytest.fixture
def provider(openid):
    return openid.provider()


@pytest.fixture
def name():
    return f"user_{secrets.token_hex(4)}"


@pytest.fixture
def superuser(actor):
    actor.user.is_staff = actor.user.is_superuser = True
    actor.user.save()
    return actor.user


def test_a_first_sign_in_makes_an_account_that_later_ones_find_by_subject(openid, provider, name):
    subject = openid.person(preferred_username=name, email="a@example.com", email_verified=True)
    client = Client()
    assert visit(client, provider, subject, next="/account/").url == "/account/"
    user = User.objects.get(username=who(client))
    assert (user.username, user.email) == (name, "a@example.com")
    assert not any([user.is_staff, user.has_usable_password(), user.memberships.exists()])

    openid.person(subject, preferred_username="renamed")
    client = Client()
    assert visit(client, provider, subject, next="//elsewhere.example/").url == "/"
    assert who(client) == name


@pytest.mark.parametrize(
    ("claims", "username"),
    [
        ({"preferred_username": "张 三<{}>"}, "张_三_{}_"),
        ({"email": "{}@example.com", "email_verified": True}, "{}@example.com"),
        ({"email": "{}@example.com", "preferred_username": "a\0b"}, "id-{}"),
    ],
)
def test_the_user_name_is_made_from_what_the_provider_vouches_for(
    openid, provider, name, claims, username
):
    claims = {k: v.format(name) if isinstance(v, str) else v for k, v in claims.items()}
    visit(client := Client(), provider, openid.person(f"id-{name}", **claims))
    assert who(client) == username.format(name)


def test_a_matching_name_or_address_opens_no_existing_account(openid, provider, actor, name):
    User.objects.filter(pk=actor.user.pk).update(email=f"{name}@example.com")
    namesake = openid.person(preferred_username=actor.user.username.upper())
    refusal = visit(client := Client(), provider, namesake)
    assert refusal.status_code == 403
    assert "already an account named" in text(refusal)
    assert namesake in text(refusal)
    assert who(client) is None

    claims = {"email": f"{name}@example.com", "email_verified": True}
    visit(client, provider, openid.person(preferred_username=name, **claims))
    assert who(client) == name
    assert not actor.user.identities.exists()


def test_a_signed_in_user_links_and_unlinks_an_identity(openid, actor, outsider, api, api_as):
    provider, subject = openid.provider(makes_accounts=False), openid.person()
    assert "No account is linked" in text(visit(Client(), provider, subject))
    assert visit(session_of(actor.user), provider, subject, "link/").url == "/account/"
    visit(client := Client(), provider, subject)
    assert who(client) == actor.user.username

    taken = visit(session_of(outsider.user), provider, subject, "link/")
    assert "linked to another account" in text(taken)
    assert "Linking to Company did not work" in text(taken)
    assert "Unlink them first" in text(visit(client, provider, openid.person(), "link/"))

    (identity,) = api.get("/api/v1/identities/").json()["results"]
    path = f"/api/v1/identities/{identity['id']}/"
    assert api_as(outsider).delete(path).status_code == 404
    assert api.delete(path).status_code == 204
    assert visit(Client(), provider, subject).status_code == 403

    entries = Entry.objects.filter(user=actor.user.username)
    assert {
        (f"Created linked identity {actor.user} (Company)",),
        ("Signed in", "with OpenID Connect"),
    } < {(str(entry), *entry.details) for entry in entries}
    assert subject in Entry.objects.filter(user="", name="Company").first().details[0]


def test_the_only_way_in_cannot_be_unlinked(openid, provider):
    visit(client := Client(), provider, openid.person())
    reply = client.delete(f"/api/v1/identities/{provider.identities.get().pk}/")
    assert reply.status_code == 409
    assert "only way to sign in" in reply.json()["detail"]


def test_a_disabled_user_or_provider_lets_nobody_in(openid, provider, name):
    subject = openid.person(preferred_username=name)
    visit(Client(), provider, subject)
    User.objects.filter(username=name).update(is_active=False)
    client = Client()
    assert "is disabled" in text(visit(client, provider, subject))
    assert "_auth_user_id" not in client.session

    address = way_back(client, provider, openid.person())
    Provider.objects.update(enabled=False)
    assert client.get(address).status_code == 404
    assert "Company" not in text(client.get("/sign-in/"))


def test_an_answer_counts_once_and_only_in_the_browser_that_asked(openid, provider):
    address = way_back(client := Client(), provider, openid.person())
    assert "began in another browser" in text(Client().get(address))
    assert client.get(address).status_code == 302
    assert client.get(address).status_code == 400


def test_a_link_is_not_made_for_whoever_is_signed_in_later(openid, provider, actor, outsider):
    address = way_back(client := session_of(actor.user), provider, openid.person(), "link/")
    client.force_login(outsider.user, "django.contrib.auth.backends.ModelBackend")
    assert client.get(address).status_code == 400
    assert not Identity.objects.exists()


def test_the_request_carries_a_code_challenge_and_no_secret(provider):
    address = way_out(Client(), provider)
    assert parse_qs(urlsplit(address).query)["code_challenge_method"] == ["S256"]
    assert decrypt(provider.encrypted_secret) not in address


@pytest.mark.parametrize("info", [{"sub": "someone else"}, {}, ["no object"]])
def test_user_info_that_does_not_match_the_id_token_is_refused(openid, provider, monkeypatch, info):
    monkeypatch.setattr(OpenIDConnectOAuth2Adapter, "_fetch_user_info", lambda *_: info)
    assert "cannot be accepted" in text(visit(Client(), provider, openid.person()))
    assert not Identity.objects.exists()


def test_trouble_at_the_provider_is_explained(openid, caplog):
    provider, client = openid.provider(secret="not the secret"), Client()
    assert "answered invalid_client" in text(visit(client, provider, openid.person()))
    assert "not the secret" not in caplog.text
    assert "you cancelled" in text(client.get(provider.callback_path, {"error": "access_denied"}))
    Provider.objects.update(issuer=f"http://127.0.0.1:{free_port()}")
    assert "cannot be reached" in text(client.post(f"/sign-in/{provider.key}/"))


def test_the_secret_can_be_sent_in_the_form(openid):
    provider = openid.provider(method="client_secret_post", posts_secret=True)
    assert visit(Client(), provider, openid.person()).status_code == 302


def test_none_of_allauths_own_pages_is_exposed(stores):
    for path in "/accounts/login/", "/accounts/signup/", "/sign-in/none/callback/":
        assert Client().get(path).status_code == 404
    assert not {one._meta.app_label for one in admin.site._registry} & {"account", "socialaccount"}


def test_a_superuser_sets_up_a_provider_whose_secret_is_never_shown(openid, api, superuser):
    given = openid.settings("http://testserver")
    created = api.post(PROVIDERS, given | {"issuer": f"{openid.url}/"})
    assert created.status_code == 201
    assert api.post(PROVIDERS, given).json()["problems"][0]["place"] == "key"
    changed = api.put(f"{PROVIDERS}{created.json()['id']}/", given | {"secret": "", "name": "Ours"})
    provider = Provider.objects.get()
    assert (provider.name, decrypt(provider.encrypted_secret)) == ("Ours", given["secret"])
    page = session_of(superuser).get(f"/admin/signin/provider/{provider.pk}/change/")
    assert f"http://testserver{provider.callback_path}" in text(page)
    for shown in *map(text, [created, changed, page]), str(Provider.objects.values().get()):
        assert given["secret"] not in shown
    assert api.delete(f"{PROVIDERS}{created.json()['id']}/").status_code == 204


def test_a_wrong_issuer_is_refused_with_the_cause(openid, api, superuser):
    given = openid.settings("http://testserver")
    for issuer, cause in [
        ("id.example.com", "begins with https://"),
        (f"http://127.0.0.1:{free_port()}", "cannot be reached"),
        (f"{openid.url}/nothing", "does not describe an OpenID provider"),
        (openid.url.replace("http:", "https:"), "No trusted TLS connection"),
    ]:
        (problem,) = api.post(PROVIDERS, given | {"issuer": issuer}).json()["problems"]
        assert problem["place"] == "issuer"
        assert cause in problem["message"]


def test_only_loopback_may_do_without_tls():
    assert all(map(is_protected, ["https://id.example", "http://localhost:1", "http://[::1]/x"]))
    unsafe = ["http://id.example", "http://192.0.2.1", "javascript:x", "https://a:b@id.example"]
    assert not any(map(is_protected, unsafe))


def test_a_new_issuer_needs_the_secret_and_a_word_on_linked_people(
    openid, provider, api, superuser
):
    provider.identities.create(user=superuser, subject="1")
    moved = openid.settings("http://testserver") | {
        "key": provider.key,
        "issuer": openid.url.replace("127.0.0.1", "localhost"),
    }
    path = f"{PROVIDERS}{provider.pk}/"
    assert api.put(path, moved | {"secret": ""}).json()["problems"][0]["place"] == "secret"
    assert api.put(path, moved).json()["problems"][0]["place"] == "same_people"
    assert api.put(path, moved | {"same_people": True}).json()["issuer"] == moved["issuer"]


def test_a_superuser_links_someone_who_has_no_password(openid, provider, superuser, outsider):
    subject, client = openid.person(), session_of(superuser)
    form = {"user": outsider.user.pk, "provider": provider.pk, "subject": subject}
    assert client.post("/admin/signin/identity/add/", form).status_code == 302
    assert "already exists" in text(client.post("/admin/signin/identity/add/", form))
    visit(client := Client(), provider, subject)
    assert who(client) == outsider.user.username

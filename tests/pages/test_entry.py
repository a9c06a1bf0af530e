import pytest
from django.conf import settings
from django.template.loader import render_to_string
from django.test import Client

from headrace.spaces import members
from headrace.spaces.models import Role
from tests.support import PASSWORD
from tests.support.spaces import new_user


def sign_in(client, user, password=PASSWORD, **more):
    return client.post("/sign-in/", {"username": user.username, "password": password, **more})


def test_a_wrong_password_is_explained_and_the_name_is_kept(client_as, actor):
    reply = sign_in(client_as(None), actor.user, "not the password")
    assert "The user name or password is wrong." in reply.text
    assert f'value="{actor.user.username}"' in reply.text
    assert "not the password" not in reply.text


def test_repeated_wrong_passwords_lock_out_that_user_alone(client_as, actor, outsider):
    visitor = client_as(None)
    for _ in range(settings.AXES_FAILURE_LIMIT):
        sign_in(visitor, actor.user, "not the password")
    locked = sign_in(visitor, actor.user)
    assert locked.status_code == 429
    assert "Too many wrong passwords. Wait 5 minutes, then try again." in locked.text
    assert sign_in(visitor, outsider.user).status_code == 302


@pytest.mark.parametrize("username", ["", "a\0b", "x" * 1000])
def test_an_impossible_user_name_is_refused_like_a_wrong_one(client_as, username):
    reply = client_as(None).post("/sign-in/", {"username": username, "password": "anything"})
    assert "The user name or password is wrong." in reply.text


def test_signing_in_never_leads_to_another_site(client_as, actor):
    assert sign_in(client_as(None), actor.user, next="https://elsewhere.invalid/").url == "/"


def test_the_root_leads_to_the_last_space_while_the_user_belongs_to_it(client, actor, outsider):
    client.cookies["headrace_space"] = outsider.space.key
    assert client.get("/").url == f"/s/{actor.space.key}/"
    members.grant(outsider.space, actor.user, Role.VIEWER)
    assert client.get("/").url == f"/s/{outsider.space.key}/"


def test_a_user_without_a_space_is_told_what_to_do(client_as):
    user = new_user("newcomer")
    client = client_as(user)
    assert f"to add “{user.username}”" in client.get("/").text
    assert client.get("/account/").status_code == 200
    user.is_superuser = True
    user.save()
    assert "Create one to begin." in client.get("/").text


def test_a_missing_page_and_an_expired_form_are_explained(client):
    missing = client.get("/no/such/page/")
    assert (missing.status_code, "Page not found" in missing.text) == (404, True)
    expired = Client(enforce_csrf_checks=True).post("/sign-in/")
    assert (expired.status_code, "This form has expired" in expired.text) == (403, True)


def test_the_page_for_a_fault_needs_no_request():
    assert "Something went wrong" in render_to_string("500.html")


def test_django_admin_is_offered_to_superusers_under_the_products_name(client, actor):
    assert "/admin/" not in client.get("/account/").text
    actor.user.is_superuser = True
    actor.user.save()
    assert "/admin/" in client.get("/account/").text
    admin = client.get("/admin/").text
    assert "Headrace" in admin
    assert "Django administration" not in admin

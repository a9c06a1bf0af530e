import secrets

import pytest
from django.http import Http404
from rest_framework.test import APIClient

from headrace.core.errors import Forbidden
from headrace.spaces import members
from tests.support import PASSWORD


def with_token(token):
    client = APIClient()
    client.default_format = "json"
    client.credentials(HTTP_AUTHORIZATION=f"Bearer {token}")
    return client


def path_of(api, member):
    rows = api.get("members/").json()["results"]
    return next(f"members/{row['id']}/" for row in rows if row["username"] == member.user.username)


def test_a_token_issued_with_a_membership_opens_that_space_alone(api, actor, outsider):
    body = {"username": outsider.user.username, "role": "viewer", "issue_token": True}
    client = with_token(api.post("members/", body).json()["token"])
    assert client.get(f"{api.root}jobs/").status_code == 200
    assert [s["key"] for s in client.get("/api/v1/spaces/").json()["results"]] == [actor.space.key]
    assert client.get(f"/api/v1/spaces/{outsider.space.key}/jobs/").status_code == 404
    assert client.get(f"/api/v1/spaces/{outsider.space.key}/").status_code == 404
    assert client.post("/api/v1/tokens/", {"name": "wider"}).status_code == 403
    assert client.get("/api/v1/tokens/").status_code == 403


def test_adding_someone_cannot_set_the_password_of_an_existing_account(api, outsider):
    body = {"username": outsider.user.username, "role": "viewer", "password": "a-new-passphrase"}
    assert api.post("members/", body).status_code == 400
    outsider.user.refresh_from_db()
    assert outsider.user.check_password(PASSWORD)


@pytest.mark.parametrize(
    ("fields", "place"),
    [
        ({"username": "a b"}, "username"),
        ({"password": "123"}, "password"),
        ({"role": "x"}, "role"),
        ({"username": "ﬃ" * 60}, "username"),
    ],
)
def test_a_bad_new_member_is_refused_at_its_field(api, fields, place):
    reply = api.post("members/", {"username": secrets.token_hex(4), "role": "viewer"} | fields)
    assert (reply.status_code, reply.json()["problems"][0]["place"]) == (400, place)


def test_only_administrators_manage_members_and_only_owners_manage_owners(actor, api_as, member):
    developer, administrator = member("developer"), member("administrator")
    new = {"username": secrets.token_hex(4), "role": "owner"}
    assert api_as(developer).post("members/", new | {"role": "viewer"}).status_code == 403
    api = api_as(administrator)
    assert api.post("members/", new).status_code == 403
    assert api.patch(path_of(api, administrator), {"role": "owner"}).status_code == 403
    assert api.delete(path_of(api, actor)).status_code == 403
    assert api.patch(path_of(api, developer), {"role": "viewer"}).json()["role"] == "viewer"


def test_a_change_of_role_goes_by_the_member_as_they_are_now(api, actor, member):
    administrator, promoted, removed = map(member, ["administrator", "viewer", "viewer"])
    read_earlier = {one.user: one for one in members.members_of(actor)}
    api.patch(path_of(api, promoted), {"role": "owner"})
    api.delete(path_of(api, removed))
    change = members.RoleChange(role="developer")
    with pytest.raises(Forbidden):
        members.change_role(administrator, read_earlier[promoted.user], change)
    with pytest.raises(Http404):
        members.change_role(administrator, read_earlier[removed.user], change)


def test_the_last_owner_stays(api, actor):
    assert api.delete(path_of(api, actor)).status_code == 400
    assert api.patch(path_of(api, actor), {"role": "developer"}).status_code == 400


@pytest.mark.parametrize("leaves", [True, False], ids=["removed", "demoted"])
def test_a_member_s_jobs_are_handed_over_first(api, api_as, actor, member, leaves):
    developer = member("developer")
    job = api_as(developer).post("jobs/", {"name": "theirs"}).json()
    path = path_of(api, developer)

    def end(successor):
        if leaves:
            return api.delete(f"{path}?successor={successor}")
        return api.patch(path, {"role": "viewer", "successor": successor})

    for unfit in ("", developer.user.username, member("viewer").user.username):
        assert end(unfit).json()["problems"][0]["place"] == "successor"
    assert end(actor.user.username).status_code == (204 if leaves else 200)
    job = api.get(f"jobs/{job['id']}/").json()
    assert job["owner"] == job["run_as"] == actor.user.username
    assert api_as(developer).get("jobs/").status_code == (404 if leaves else 200)


def test_a_token_works_until_it_is_revoked_and_is_shown_once(api):
    issued = api.post("/api/v1/tokens/", {"name": "laptop"}).json()
    client = with_token(issued["secret"])
    assert client.get("/api/v1/me/").status_code == 200
    assert issued["secret"] not in api.get("/api/v1/tokens/").content.decode()
    api.delete(f"/api/v1/tokens/{issued['id']}/")
    assert client.get("/api/v1/me/").status_code == 401


def test_changing_a_password_needs_the_current_one(api, actor):
    def change(current, new):
        return api.post("/api/v1/me/password/", {"current": current, "new": new}).status_code

    assert (change("wrong", "a-new-passphrase"), change(PASSWORD, "password")) == (400, 400)
    assert change(PASSWORD, "a-new-passphrase") == 204
    actor.user.refresh_from_db()
    assert actor.user.check_password("a-new-passphrase")


def test_a_user_sets_their_own_e_mail_address_and_members_see_it(api):
    def change(email, client=api):
        return client.patch("/api/v1/me/", {"email": email})

    assert change(" li@example.com ").json()["email"] == "li@example.com"
    for bad in ("li", "li@example.com\nBcc: x@example.com"):
        assert change(bad).json()["problems"][0]["place"] == "email"
    assert api.get("members/").json()["results"][0]["email"] == "li@example.com"
    assert change("").json()["email"] == ""
    new = {"username": f"u{secrets.token_hex(4)}", "role": "viewer", "issue_token": True}
    of_one_space = with_token(api.post("members/", new).json()["token"])
    assert change("li@example.com", of_one_space).status_code == 403


def test_a_superuser_makes_spaces_but_sees_no_other(api, actor, outsider):
    key = f"k{secrets.token_hex(4)}"
    new = {"key": key, "name": f"空间 {key}", "time_zone": "Europe/Paris"}
    assert api.post("/api/v1/spaces/", new).status_code == 403
    actor.user.is_superuser = True
    actor.user.save()
    for bad in ({"key": "pg_x"}, {"key": "空间"}, {"key": actor.space.key}, {"time_zone": "Paris"}):
        assert api.post("/api/v1/spaces/", new | bad).json()["problems"][0]["place"] in bad
    assert api.post("/api/v1/spaces/", new).json().items() >= (new | {"role": "owner"}).items()
    assert api.get(f"/api/v1/spaces/{outsider.space.key}/").status_code == 404

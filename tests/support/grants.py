"""Permissions and shares, set through the REST API of an administrator."""

from headrace.spaces import members
from headrace.spaces.access import find_actor
from headrace.spaces.models import Role


def done(reply):
    assert reply.status_code in (200, 201, 204), reply.content.decode()
    return reply


def switch(api, on=True):
    done(api.patch(api.root, {"business_permissions": on, "resource_permissions": on}))


def give(api, member, kind, *names, right=None):
    body = {"users": [member.user.username], "kind": kind, "names": names, "right": right}
    done(api.post("grants/", body))


def revoke(api, member, name):
    found = api.get("grants/", {"user": member.user.username, "name": name}).json()["results"]
    done(api.post("grants/revoke/", {"ids": [grant["id"] for grant in found]}))


def held(api, member):
    found = api.get("grants/", {"user": member.user.username}).json()["results"]
    return {(grant["name"], grant["right"]) for grant in found}


def share(api, actor, receiver, *tables):
    members.grant(receiver.space, actor.user, Role.VIEWER)
    done(api.post("shares/", {"tables": tables, "space": receiver.space.key}))


def afresh(member):
    """With the space's switches as they are now."""
    return find_actor(member.user.pk, member.space.key)

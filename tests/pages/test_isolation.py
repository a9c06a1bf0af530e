"""Every route of a space, taken from the URL configuration, is closed to everyone else."""

import re
from urllib.parse import quote

import pytest
from django.contrib.admindocs.views import extract_views_from_urlpatterns, simplify_regex
from django.urls import resolve

from alerts.models import Delivery
from headrace.spaces.models import Role
from headrace.urls import urlpatterns
from tests.support.runs import JOB, recorded_run

ROUTES = [
    (route, list(getattr(view, "actions", ["get"])))
    for view, pattern, *_ in extract_views_from_urlpatterns(urlpatterns)
    if re.match(r"/(s|api/v1/spaces)/<", route := simplify_regex(pattern))
]
PAGES = [route for route, _ in ROUTES if route.startswith("/s/")]
CALLS = [(method, route) for route, methods in ROUTES if route not in PAGES for method in methods]
# These routes check their query before they look for the object.
QUERIES = {"/api/v1/spaces/<slug:space>/sources/<pk>/preview/": "?table=orders"}
CONTENTS = f"""{JOB}
sources:
  - {{name: shop, url: "postgresql://reader@127.0.0.1:1/shop"}}
channels:
  - {{name: mail, kind: email, host: 127.0.0.1, sender: alerts@example.com}}
tables:
  - {{name: stg.orders, columns: {{id: integer}}}}
"""


@pytest.fixture
def address(actor, api, apply_yaml):
    """Fills in a route with a space's key and the id of one of the actor's objects."""
    apply_yaml(CONTENTS)
    space = actor.space
    job = space.jobs.get()
    ids = {
        "alerts": job.alert_rules.create(channel=space.channels.get(), trigger="failed").pk,
        "channels": space.channels.get().pk,
        "deliveries": Delivery.objects.create(space=space, state="sent").pk,
        "develop": job.pk,
        "groups": api.post("groups/", {"name": "daily"}).json()["id"],
        "jobs": job.pk,
        "members": space.memberships.get().pk,
        "runs": recorded_run(job).pk,
        "sources": space.sources.get().pk,
        "tables": space.tables.get().pk,
    }

    def fill(route, key=space.key):
        path = re.sub(r"<[^>]+>", key, route, count=1)
        path = re.sub(r"([^/]+)/<[^>]+>", lambda match: f"{match[1]}/{ids.get(match[1], 1)}", path)
        resolve(path)  # or a 404 would prove nothing
        return path + QUERIES.get(route, "")

    return fill


def statuses(client, calls):
    return {(method, path): client.generic(method, path).status_code for method, path in calls}


def other_than(expected, replies):
    assert replies
    return {call: status for call, status in replies.items() if status != expected}


def test_the_walk_finds_pages_and_rest_routes():
    assert "/s/<slug:space>/runs/<int:pk>/" in PAGES
    assert ("delete", "/api/v1/spaces/<slug:space>/members/<pk>/") in CALLS


def test_a_visitor_is_sent_to_sign_in_or_refused(address, client_as):
    visitor = client_as(None)
    for path in map(address, PAGES):
        assert visitor.get(path).headers.get("Location") == f"/sign-in/?next={quote(path)}"
    calls = [(method, address(route)) for method, route in CALLS]
    assert other_than(401, statuses(visitor, calls)) == {}


def test_to_a_non_member_the_space_does_not_exist(address, outsider, client_as, api_as):
    outsider.user.is_superuser = True
    outsider.user.save()
    calls = [(method, address(route)) for method, route in CALLS]
    pages = [("get", address(route)) for route in PAGES]
    assert other_than(404, statuses(client_as(outsider.user), pages + calls)) == {}
    assert other_than(404, statuses(api_as(outsider), calls)) == {}


def test_an_object_cannot_be_reached_through_another_space(address, outsider, client_as):
    calls = [
        (method, address(route, outsider.space.key))
        for route, methods in ROUTES
        for method in methods
        if route.count("<") > 1
    ]
    assert other_than(404, statuses(client_as(outsider.user), calls)) == {}


def test_every_page_opens_for_the_highest_and_the_lowest_role(address, actor, member, client_as):
    pages = [("get", address(route)) for route in PAGES]
    for someone in [actor, member(Role.VIEWER)]:
        assert other_than(200, statuses(client_as(someone.user), pages)) == {}

"""Who may pack, publish and look, and the limits."""

import pytest

from audit.models import Entry
from headrace.spaces import members, tokens
from headrace.spaces.models import Role
from tests.publishing.support import Side, actions, sql
from tests.support.grants import done, give, switch
from tests.support.spaces import session_of
from tests.workflows.support import refusal
from workflows.publishing import packages

pytestmark = pytest.mark.slow


@pytest.fixture
def package(dev):
    dev.apply(
        tables=[{"name": "stg.pay", "columns": {"salary": "integer"}}],
        jobs=[sql("sum", script="select sum(salary) from stg.pay")],
    )
    dev.do("submit", "sum")
    return dev.pack("sum")


def test_publishing_takes_a_developer_of_both_spaces(dev, prod, package, member, outsider):
    assert "None of your spaces" in refusal(Side(outsider).publishing(package))
    assert "another space" in refusal(dev.publishing(package))
    for here, there in ("viewer", Role.DEVELOPER), ("developer", Role.OPERATOR):
        visitor = Side(members.grant(prod.space, member(here).user, there))
        assert "does not allow" in refusal(visitor.publishing(package), 403)
    token = tokens.issue(prod.actor.user, "narrow", prod.space)[1]
    prod.api.credentials(HTTP_AUTHORIZATION=f"Bearer {token}")
    assert "limited to one space" in refusal(prod.publishing(package), 403)
    assert not prod.space.jobs.exists()


def test_grants_count_in_both_spaces(dev, prod, package, member):
    here = member("developer")
    there = Side(members.grant(prod.space, here.user, Role.DEVELOPER))
    release = prod.publish(package)
    switch(dev.api)
    switch(prod.api)
    assert "operate job sum" in refusal(Side(here).packing("sum"), 403)
    give(dev.api, here, "job", "sum")
    assert "read table stg.pay" in refusal(Side(here).packing("sum"), 403)
    assert "read table stg.pay" in refusal(there.publishing(package), 403)
    give(dev.api, here, "table", "stg.pay", right="read")
    assert list(actions(there.api.get(f"releases/{release['id']}/").json())) == ["sum"]
    assert "read table stg.pay" in refusal(there.publishing(package), 403)
    give(prod.api, there.actor, "table", "stg.pay", right="read")
    assert "operate job sum" in refusal(there.publishing(package), 403)
    assert "operate job sum" in refusal(there.rolling_back(release), 403)
    give(prod.api, there.actor, "job", "sum")
    there.publish(package)
    assert prod.job("sum").run_as == prod.actor.user


def test_a_release_is_audited_in_the_target_and_shown_to_its_members(dev, prod, package, member):
    prod.preview(package)
    release = prod.publish(package)
    assert {str(entry) for entry in Entry.objects.filter(space=prod.space)} == {
        "Created job sum",
        "Created table stg.pay",
        f"Published package p1 from space {dev.space.name}",
    }
    for user, shown in (dev.actor.user, True), (member("viewer").user, False):
        for path in "packages/", f"packages/{package}/":
            page = session_of(user).get(f"/s/{dev.space.key}/{path}").content.decode()
            assert (release["url"] in page) == shown
    assert [one["kind"] for one in dev.api.get("search/", {"q": "p1"}).json()] == ["package"]


def test_a_package_that_cannot_be_made_says_why(dev, package, monkeypatch):
    job = dev.job("sum").pk
    for body, cause in (
        ({"name": "x"}, "at least one"),
        ({"name": "p1", "jobs": [job]}, "Another package is named p1"),
        ({"name": "x", "jobs": [job, 2**60]}, "no longer exists"),
        ({"name": "x", "flows": [2**60]}, "no longer exists"),
    ):
        assert cause in refusal(dev.api.post("packages/", body))
    monkeypatch.setattr(packages, "MAX_JOBS", 0)
    assert "at most 0 jobs" in refusal(dev.packing("sum"))
    assert done(dev.api.get("packages/")).json()["count"] == 1

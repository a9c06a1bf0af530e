"""Tables and sources under permissions."""

import pytest
import yaml
from django.db import connection
from django.test import Client
from django.test.utils import CaptureQueriesContext

from headrace.core.errors import HeadraceError
from headrace.warehouse.sessions import reading
from tests.permissions.support import apply, lacks, names
from tests.support.grants import done, give, held, switch

SOURCES = [{"name": name, "url": "postgresql://me@127.0.0.1:1/db"} for name in ("crm", "shop")]


def test_lists_pickers_and_search_show_only_what_is_granted(api, developer, theirs):
    done(apply(api, sources=SOURCES))
    give(api, developer, "table", "stg.open")
    give(api, developer, "table", "dws.*", right="write")
    give(api, developer, "source", "shop")
    assert names(theirs, "tables/") == ["dws.result", "stg.open"]
    assert names(theirs, "tables/", writable="true") == ["dws.result"]
    assert names(theirs, "sources/") == ["shop"]
    for path in ("search/?q=r", "export/", "tables/?search=secre"):
        text = done(theirs.get(path)).content.decode()
        assert "secret" not in text
        assert "crm" not in text
    guess = theirs.post("query/", {"sql": "select * from stg.secrets"})
    assert guess.json()["detail"].endswith("There is no table stg.secrets.")


def test_every_way_to_a_closed_table_says_who_lacks_what(api, actor, developer, theirs):
    path = f"tables/{api.get('tables/', {'name': 'stg.secret'}).json()['results'][0]['id']}/"
    replies = [theirs.get(path + tail) for tail in ("", "preview/", "count/", "download/")]
    replies.append(theirs.post("query/", {"sql": "select * from stg.secret"}))
    assert all(lacks(reply, developer, "read table stg.secret") for reply in replies)
    browser = Client()
    browser.force_login(developer.user)
    page = browser.get(actor.space.tables.get(name="secret").get_absolute_url())
    assert (page.status_code, b"no permission to read table" in page.content) == (403, True)

    give(api, developer, "table", "stg.secret")
    assert theirs.get(f"{path}count/").json() == {"rows": 0}
    for reply in (theirs.patch(path, {"comment": "Mine"}), theirs.delete(path)):
        assert lacks(reply, developer, "write table stg.secret")


def test_every_way_to_a_closed_source_says_who_lacks_what(api, developer, theirs):
    done(apply(api, sources=SOURCES))
    path = f"sources/{api.get('sources/').json()['results'][0]['id']}/"
    replies = [
        theirs.get(path),
        theirs.get(f"{path}tables/"),
        theirs.post(f"{path}test/"),
        theirs.patch(path, {"database": "other"}),
        theirs.delete(path),
        theirs.get("tables/like/", {"source": "crm", "table": "t"}),
        apply(theirs, sources=SOURCES[:1]),
    ]
    assert all(lacks(reply, developer, "use source crm") for reply in replies)


def test_what_a_member_makes_is_theirs(api, developer, theirs):
    tables = [{"name": "ads.mine", "columns": {"id": "integer"}}]
    done(apply(theirs, sources=SOURCES[:1], tables=tables))
    source = theirs.get("sources/").json()["results"][0]["id"]
    done(theirs.patch(f"sources/{source}/", {"name": "renamed"}))
    assert held(theirs, developer) == {("ads.mine", "write"), ("renamed", "use")}
    done(theirs.post("query/", {"sql": "select * from ads.mine"}))
    done(theirs.delete(f"sources/{source}/"))
    assert held(api, developer) == {("ads.mine", "write")}


def test_only_administrators_grant_and_see_the_grants_of_others(api, member, developer, theirs):
    other = member("viewer")
    give(api, other, "table", "stg.open")
    body = {"users": [developer.user.username], "kind": "table", "names": ["stg.secret"]}
    assert theirs.post("grants/", body).status_code == 403
    assert theirs.patch(theirs.root, {"business_permissions": False}).status_code == 403
    assert apply(theirs, permissions=[{"name": other.user.username}]).status_code == 403
    assert held(theirs, other) == set()


@pytest.mark.parametrize(
    ("change", "place", "cause"),
    [
        ({"names": ["stg.open", "stg.nothing"]}, "names", "There is no table stg.nothing."),
        ({"users": ["nobody"]}, "users", "nobody is not a member of this space."),
        ({"right": "use"}, "right", "Choose one of: read, write."),
        ({"kind": "planet"}, "kind", "Choose one of: "),
    ],
)
def test_a_wrong_grant_is_refused_whole(api, developer, change, place, cause):
    body = {"users": [developer.user.username], "kind": "table", "names": ["stg.open"]}
    (problem,) = api.post("grants/", body | change).json()["problems"]
    assert (problem["place"], cause in problem["message"]) == (place, True)
    assert held(api, developer) == set()


def test_permissions_survive_export_and_apply(api, apply_yaml, developer, theirs):
    entry = {
        "name": developer.user.username,
        "jobs": ["later"],
        "sources": ["shop"],
        "tables": {"dws.*": "write", "stg.open": "read"},
    }
    done(apply(api, permissions=[entry], sources=SOURCES, jobs=[{"name": "later"}]))
    exported = api.get("export/").content.decode()
    document = yaml.safe_load(exported)
    assert document["permissions"] == [entry]
    assert document["settings"] == {"business_permissions": True, "resource_permissions": True}
    assert {change["action"] for change in apply_yaml(exported)} == {"unchanged"}
    own = theirs.post("apply/", {"document": theirs.get("export/").content.decode()})
    assert {change["action"] for change in done(own).json()["changes"]} == {"unchanged"}

    done(apply(api, permissions=[{"name": entry["name"], "tables": "stg.secret", "jobs": []}]))
    assert held(api, developer) == {("stg.secret", "read"), ("shop", "use")}
    done(apply(api, permissions=[{"name": entry["name"], "tables": None, "sources": []}]))
    assert held(api, developer) == set()


def test_a_dry_run_leaves_the_database_roles_as_they_were(api, developer, theirs):
    document = "headrace: 1\nsettings: {business_permissions: false}"
    done(api.post("apply/", {"document": document, "dry_run": True}))
    assert names(theirs, "tables/") == []
    with pytest.raises(HeadraceError, match="permission denied"), reading(developer) as login:
        login.execute(f"select from {developer.space.key}_stg.open")


def test_listing_takes_as_many_queries_with_many_grants_as_with_one(api, developer, theirs):
    def queries():
        with CaptureQueriesContext(connection) as made:
            done(theirs.get("tables/"))
            done(api.get("grants/"))
        return len(made)

    give(api, developer, "table", "stg.open")
    queries()  # a token's first use is noted
    few = queries()
    give(api, developer, "table", "stg.secret", "dws.result", "ads.*")
    assert queries() == few
    switch(api, on=False)
    assert len(names(theirs, "tables/")) == 3

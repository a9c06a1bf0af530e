import pytest


@pytest.fixture
def make(api):
    def create(kind, name, **fields):
        reply = api.post(f"{kind}/", {"name": name, **fields})
        assert reply.status_code == 201, reply.content.decode()
        return reply.json()["id"]

    return create


def names(api, kind, **where):
    rows = api.get("tree/").json()[kind]
    return [row["name"] for row in rows if where.items() <= row.items()]


def test_siblings_keep_the_order_they_are_dragged_into(api, make):
    group = make("groups", "sales")
    a, b, c = (make("jobs", name, group=group) for name in "abc")
    api.post(f"jobs/{c}/move/", {"group": group, "before": a})
    api.post(f"jobs/{a}/move/", {"group": group})
    assert names(api, "jobs", group=group) == ["c", "b", "a"]
    api.post(f"jobs/{b}/move/", {"group": None})
    assert names(api, "jobs", group=None) == ["b"]
    api.post(f"groups/{make('groups', 'first')}/move/", {"before": group})
    assert names(api, "groups") == ["first", "sales"]


def test_a_new_group_takes_only_ungrouped_jobs(api, make):
    job = make("jobs", "a")
    group = make("groups", "one", jobs=[job])
    assert api.post("groups/", {"name": "two", "jobs": [job]}).status_code == 400
    assert (names(api, "groups"), names(api, "jobs", group=group)) == (["one"], ["a"])


def test_a_group_cannot_go_into_itself_or_into_another_space(api, make, api_as, outsider):
    outer = make("groups", "outer")
    inner = make("groups", "inner", parent=outer)
    foreign = api_as(outsider).post("groups/", {"name": "foreign"}).json()["id"]
    for parent in (outer, inner, foreign):
        assert api.post(f"groups/{outer}/move/", {"parent": parent}).status_code == 400


def test_deleting_a_group_moves_its_contents_up(api, make):
    outer = make("groups", "daily")
    make("groups", "daily", parent=outer)
    make("jobs", "a", group=outer)
    assert api.delete(f"groups/{outer}/").status_code == 204
    assert (names(api, "groups", parent=None), names(api, "jobs", group=None)) == (["daily"], ["a"])

import pytest
from django.http import Http404

from jobs import drafts, groups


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


def test_what_someone_else_has_just_deleted_is_not_found_and_stays_deleted(api, actor):
    group = groups.create_group(actor, groups.NewGroup(name="gone"))
    job = drafts.create_job(actor, drafts.NewJob(name="gone"))
    api.delete(f"groups/{group.pk}/")
    api.delete(f"jobs/{job.pk}/")
    for change in (
        lambda: groups.move_group(actor, group, groups.GroupMove()),
        lambda: groups.rename_group(actor, group, "back"),
        lambda: groups.delete_group(actor, group),
        lambda: groups.move_job(actor, job, groups.JobMove()),
    ):
        with pytest.raises(Http404):
            change()
    assert api.get("tree/").json() == {"groups": [], "jobs": []}


def test_moving_a_group_keeps_the_name_someone_else_has_just_given_it(api, actor):
    group = groups.create_group(actor, groups.NewGroup(name="old"))
    api.patch(f"groups/{group.pk}/", {"name": "new"})
    groups.move_group(actor, group, groups.GroupMove())
    assert api.get("tree/").json()["groups"][0]["name"] == "new"


def test_groups_are_neither_made_nor_moved_deeper_than_the_limit(api, apply_yaml):
    apply_yaml("headrace: 1\ngroups: [a/b/c/d/e/f/g/h/i/j, x/y]")
    ids = {group["name"]: group["id"] for group in api.get("tree/").json()["groups"]}
    assert api.post("groups/", {"name": "k", "parent": ids["j"]}).status_code == 400
    assert api.post(f"groups/{ids['x']}/move/", {"parent": ids["i"]}).status_code == 400
    assert api.post(f"groups/{ids['x']}/move/", {"parent": ids["h"]}).status_code == 200

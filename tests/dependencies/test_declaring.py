import pytest

from tests.dependencies.chain import refusal
from tests.support.grants import done


def summary(row):
    names = [one and one["name"] for one in (row["upstream_flow"], row["upstream_job"])]
    return row["type"], *names, row["rule"], row["on_canvas"]


def offered(chain, name, **query):
    found = chain.read(name, "candidates/", **query)
    flows = {flow["name"]: flow["job_required"] for flow in found["flows"]}
    return flows, [job["name"] for job in found["jobs"]]


def test_the_list_shows_flow_and_type_and_what_a_head_inherits(chain):
    chain.make("single", F="a>b", G="c d", H="e")
    chain.depend("b", "single", rule="latest")
    chain.depend("b", "G", "c", "d")
    chain.depend("b", "H")
    chain.depend("b", "b")
    chain.depend("F", "single")
    assert list(map(summary, chain.read("b")["dependencies"])) == [
        ("flow_job", "F", "a", "same_period", True),
        ("job", None, "single", "latest", False),
        ("flow_job", "G", "c", "same_period", False),
        ("flow_job", "G", "d", "same_period", False),
        ("flow", "H", None, "same_period", False),
        ("self", "F", "b", "previous_period", False),
    ]
    assert chain.read("b")["inherited"] == []
    assert chain.read("a")["inherited"] == chain.read("F")["dependencies"] != []


def test_a_flow_is_offered_whole_until_it_or_one_of_its_jobs_is_chosen(chain):
    chain.make("x y yy", F="a b", G="c", H="h").submit("y")
    assert offered(chain, "h") == ({"F": False, "G": False}, ["x", "y", "yy"])
    found = chain.read("x", "candidates/", search="Y")["jobs"]
    assert [(job["name"], job["submitted"]) for job in found] == [("y", True), ("yy", False)]
    for upstream in "Gay":
        chain.depend("x", upstream)
    assert offered(chain, "x") == ({"F": True, "H": False}, ["yy"])
    assert offered(chain, "x", upstream_flow=chain.id("F"))[1] == ["b"]
    assert offered(chain, "x", upstream_flow=chain.id("G"))[1] == []


def test_what_is_not_offered_is_refused_and_nothing_is_added(chain):
    chain.make("x y", F="a b", G="c")
    chain.depend("x", "G")
    chain.depend("x", "a")
    for names, more, expected in [
        ("x G", {}, "x already depends on G."),
        ("x y a", {}, "x already depends on a."),
        ("x y c", {}, "x already depends on the whole of flow G."),
        ("x F", {}, "x already depends on a in this flow. Choose further jobs of it."),
        ("x F y", {}, "y is not in this flow."),
        ("x", {}, "Choose a job or a flow to depend on."),
        ("x x", {"rule": "same_period"}, "A job can depend only on its own previous run."),
        ("x y", {"rule": "soon"}, "Choose one of: same_period, previous_period, latest."),
        ("x y", {"flow": chain.id("F")}, "Give either a job or a flow."),
        ("x", {"upstream_jobs": [2**62]}, "This job no longer exists."),
        ("F F", {}, "A flow cannot depend on itself."),
        ("F a", {}, "Flow F cannot both hold a and depend on it."),
        ("a F", {}, "a cannot be in flow F and depend on it as a whole."),
    ]:
        status, detail = refusal(chain.try_depend(*names.split(), **more))
        assert status == 400
        assert expected in detail
    assert chain.space.dependencies.count() == 2


def test_another_space_s_jobs_and_dependencies_are_out_of_reach(chain, outsider, api_as):
    [row] = chain.make("x y").depend("x", "y")
    other = api_as(outsider)
    theirs = done(other.post("jobs/", {"name": "z"})).json()["id"]
    assert chain.try_depend("x", upstream_jobs=[theirs]).status_code == 400
    assert other.get("dependencies/", chain.key("x")).status_code == 400
    assert other.delete(f"dependencies/{row['id']}/").status_code == 404


def test_an_edge_is_changed_on_the_canvas_and_not_in_the_list(chain, api):
    chain.make("x", F="a b")
    edge = done(chain.try_connect("F", "a", "b")).json()
    assert api.get(f"{chain.path('F')}canvas/").json()["edges"] == [edge]
    listed, drawn = f"dependencies/{edge['id']}/", f"{chain.path('F')}edges/{edge['id']}/"
    for reply in api.patch(listed, {"rule": "latest"}), api.delete(listed):
        assert refusal(reply) == (409, "Change this on the canvas of flow F.")
    assert api.patch(drawn, {"rule": "latest"}).json() == edge | {"rule": "latest"}
    assert "x is not in this flow." in refusal(chain.try_connect("F", "x", "b"))[1]
    assert "two different jobs" in refusal(chain.try_connect("F", "b", "b"))[1]
    assert "already depends" in refusal(chain.try_connect("F", "a", "b"))[1]
    done(api.delete(drawn))
    assert api.get(f"{chain.path('F')}edges/").json() == []


def test_a_cycle_cannot_be_drawn_on_a_canvas(chain):
    chain.make(F="a>b>c")
    for reply in chain.try_connect("F", "c", "a"), chain.try_depend("a", "c"):
        assert "a → c → b → a" in refusal(reply)[1]
    assert chain.space.dependencies.count() == 2


def test_past_the_limit_no_dependency_is_added(chain, monkeypatch):
    monkeypatch.setattr("workflows.dependencies.declared.MAX_DEPENDENCIES", 1)
    assert "at most 1 dependencies" in refusal(chain.make("x y z").try_depend("x", "y", "z"))[1]


@pytest.mark.parametrize("owner", ["a", "F"])
def test_changing_dependencies_takes_the_right_to_the_jobs_they_hold(chain, api_as, member, owner):
    [row] = chain.make("x y", F="a").depend(owner, "x")
    chain.apply(settings={"resource_permissions": True})
    other, path = api_as(member("developer")), f"dependencies/{row['id']}/"
    assert chain.try_depend(owner, "y", api=other).status_code == 403
    assert other.patch(path, {"rule": "latest"}).status_code == 403
    assert other.delete(path).status_code == 403
    for listed, status in ("x", 200), ("", 403), ("x, y", 403):
        entries = f"{chain.kind(owner)}s: [{{name: {owner}, depends_on: [{listed}]}}]"
        assert other.post("apply/", {"document": f"headrace: 1\n{entries}"}).status_code == status

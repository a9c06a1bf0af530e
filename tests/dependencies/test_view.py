def drawn(chain, name, **query):
    graph = chain.read(name, "graph/", **query)
    names = {
        f"{kind}:{one['id']}": one["name"] for kind in ("job", "flow") for one in graph[f"{kind}s"]
    }
    return (
        " ".join(job["name"] for job in graph["jobs"]),
        {flow["name"]: flow["whole"] for flow in graph["flows"]},
        {f"{names[edge['from']]}>{names[edge['to']]}" for edge in graph["edges"]},
    )


def test_a_whole_flow_shows_all_its_jobs_and_any_other_only_those_named(chain):
    chain.make("me single far other", F="a>b", G="c>d", H="e f")
    for owner, upstream in ("me", "F"), ("me", "d"), ("H", "me"), ("single", "me"), ("F", "far"):
        chain.depend(owner, upstream)
    chain.depend("other", "F")
    near = {"a>b", "F>me", "d>me", "me>H", "me>single"}
    frames = {"F": True, "G": False, "H": True}
    assert drawn(chain, "me") == ("a b d e f me single", frames, near)
    assert drawn(chain, "me", depth=9) == (
        "a b c d e f far me single",
        frames,
        near | {"far>F", "c>d"},
    )
    assert drawn(chain, "G") == ("c d me", {"G": True}, {"c>d", "d>me"})
    assert drawn(chain, "e") == ("e me", {"H": False}, {"me>H"})


def test_the_view_shows_a_cycle_among_drafts_and_says_when_it_is_cut_short(chain, monkeypatch):
    chain.make("x y", F="a b")
    for owner, upstream in "xy", "yx", "yF":
        chain.depend(owner, upstream)
    monkeypatch.setattr("workflows.dependencies.picture.MAX_JOBS", 3)
    assert drawn(chain, "x", depth=9) == ("x y", {}, {"x>y", "y>x"})
    assert chain.read("x", "graph/", depth=9)["truncated"]

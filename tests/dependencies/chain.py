"""Jobs and flows by name, made and linked as a user would."""

from headrace.core import yaml_text
from scheduling.models import Dependency
from tests.scheduling.planner import FIRST_DAY
from tests.support.grants import done

NODES = [{"name": "a", "type": "sql", "script": "select 1"}]


def refusal(reply):
    return reply.status_code, reply.json()["detail"]


class Chain:
    """A name that begins with a capital is a flow's."""

    def __init__(self, actor, bench, apply_yaml):
        self.space, self.bench, self.api = actor.space, bench, bench.api
        self._apply_yaml = apply_yaml

    def apply(self, **sections):
        return self._apply_yaml(yaml_text.write({"headrace": 1, **sections}))

    def make(self, singles="", **flows):
        """In `F="a>b c"`, b follows a on the canvas of F, and c stands alone."""
        jobs = {name: {"name": name} for name in singles.split()}
        for flow, paths in flows.items():
            for path in paths.split():
                names = path.split(">")
                for before, name in zip([None, *names], names, strict=False):
                    entry = jobs.setdefault(name, {"name": name, "flow": flow, "depends_on": []})
                    entry["depends_on"] += [before] if before else []
        common = {"queue": self.bench.queue.name, "nodes": NODES}
        common["schedule"] = {"cron": ["0 1 * * ?"], "valid_from": FIRST_DAY}
        self.apply(flows=list(flows), jobs=[entry | common for entry in jobs.values()])
        return self

    def kind(self, name):
        return "flow" if name[0].isupper() else "job"

    def id(self, name):
        return getattr(self.space, f"{self.kind(name)}s").get(name=name).pk

    def path(self, name):
        return f"{self.kind(name)}s/{self.id(name)}/"

    def key(self, name, prefix=""):
        return {prefix + self.kind(name): self.id(name)}

    def try_depend(self, name, *upstreams, api=None, **more):
        body = {"upstream_jobs": [self.id(one) for one in upstreams if one[0].islower()]}
        if upstreams and self.kind(upstreams[0]) == "flow":
            body["upstream_flow"] = self.id(upstreams[0])
        return (api or self.api).post("dependencies/", self.key(name) | body | more)

    def depend(self, name, *upstreams, **more):
        return done(self.try_depend(name, *upstreams, **more)).json()

    def try_connect(self, flow, upstream, job, **more):
        body = {"upstream": self.id(upstream), "job": self.id(job), **more}
        return self.api.post(f"{self.path(flow)}edges/", body)

    def try_to(self, action, name, **body):
        return self.api.post(f"{self.path(name)}{action}/", body)

    def do(self, action, names):
        for name in names.split():
            done(self.try_to(action, name))
        return self

    def submit(self, names):
        return self.do("submit", names)

    def try_move(self, job, flow, action="add-jobs"):
        return self.try_to(action, flow, jobs=[self.id(job)])

    def read(self, name, route="", **query):
        return done(self.api.get(f"dependencies/{route}", self.key(name) | query)).json()

    @property
    def pairs(self):
        """What the engine reads. `a>b` means that b waits for a."""
        rows = Dependency.objects.filter(job__space=self.space)
        return {f"{up}>{job}" for up, job in rows.values_list("upstream__name", "job__name")}

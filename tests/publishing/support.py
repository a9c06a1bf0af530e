"""A development space and a production space, with one user at work in both."""

from textwrap import dedent

import yaml

from headrace.spaces import members
from headrace.spaces.models import Role
from tests.support.grants import done
from tests.support.spaces import SpaceClient

LATER = '{cron: ["0 2 * * *"], valid_from: 2090-03-01}'


def sql(name, *after, flow=None, script="select 1", **keys):
    """A job's entry."""
    entry = {"name": name, "nodes": [{"name": "n", "type": "sql", "script": script}], **keys}
    return entry | {"flow": flow, "depends_on": [{"job": one} for one in after]}


def scheduled(name, *after, **keys):
    return sql(name, *after, schedule=yaml.safe_load(LATER), **keys)


class Side:
    def __init__(self, actor):
        self.actor, self.space, self.api = actor, actor.space, SpaceClient(actor)

    def apply(self, text="", **sections):
        text = dedent(text) or yaml.safe_dump(sections, sort_keys=False)
        done(self.api.post("apply/", {"document": f"headrace: 1\n{text}"}))

    def job(self, name):
        return self.space.jobs.get(name=name)

    def flow(self, name):
        return self.space.flows.get(name=name)

    def do(self, action, *names):
        for name in names:
            done(self.api.post(f"jobs/{self.job(name).pk}/{action}/"))

    def submit_flows(self, *names):
        for name in names:
            done(self.api.post(f"flows/{self.flow(name).pk}/submit/"))

    def change(self, name, /, **fields):
        job = self.job(name)
        done(self.api.patch(f"jobs/{job.pk}/", {"version": job.version, **fields}))

    def export(self):
        return yaml.safe_load(self.api.get("export/").content)

    def entries(self, section="jobs"):
        return {entry["name"]: entry for entry in self.export().get(section, [])}

    def script(self, name):
        """The one that its schedule would run."""
        return self.job(name).revisions.first().graph.nodes[0].config["script"]

    def statuses(self):
        return dict(self.space.jobs.values_list("name", "status"))

    def packing(self, *jobs, flows=()):
        body = {
            "name": f"p{self.space.packages.filter(is_backup=False).count() + 1}",
            "jobs": [self.job(name).pk for name in jobs],
            "flows": [self.flow(name).pk for name in flows],
        }
        return self.api.post("packages/", body)

    def pack(self, *jobs, flows=()):
        return done(self.packing(*jobs, flows=flows)).json()["id"]

    def preview(self, package, **more):
        return self.api.post("releases/preview/", {"package": package, **more})

    def publishing(self, package, **more):
        return self.api.post("releases/", {"package": package, **more})

    def publish(self, package, **more):
        return done(self.publishing(package, **more)).json()

    def rolling_back(self, release, **body):
        return self.api.post(f"releases/{release['id']}/rollback/", body)


def production(actor, outsider):
    return Side(members.grant(outsider.space, actor.user, Role.ADMINISTRATOR))


def actions(outcome):
    return {change["name"]: change["action"] for change in outcome["changes"]}

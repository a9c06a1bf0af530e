"""Flows made through the REST API."""

from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

from django.db import connections

from headrace.core.errors import HeadraceError
from tests.support.grants import done


class Flow:
    def __init__(self, api, name="chain", **fields):
        self.api = api
        self.id = done(api.post("flows/", {"name": name, **fields})).json()["id"]
        self.path = f"flows/{self.id}/"

    def read(self):
        return self.api.get(self.path).json()

    def canvas(self):
        return self.api.get(f"{self.path}canvas/").json()

    def blocks(self, key):
        return {job["name"]: job[key] for job in self.canvas()["jobs"]}

    def post(self, action, **body):
        return self.api.post(f"{self.path}{action}/", body)

    def change(self, **fields):
        return self.api.patch(self.path, {"version": self.read()["version"], **fields})

    def job(self, name, script="select 1", **fields):
        config = {"script": script} if script else None
        return done(self.post("jobs", name=name, type="sql", config=config, **fields)).json()["id"]


def change_job(api, job, **fields):
    version = api.get(f"jobs/{job}/").json()["version"]
    return api.patch(f"jobs/{job}/", {"version": version, **fields})


def put_online(api, job):
    done(api.put(f"jobs/{job}/schedule/", {"cron": ["0 2 * * *"], "valid_from": "2090-03-01"}))
    done(api.post(f"jobs/{job}/online/"))


def refusal(reply, status=400):
    assert reply.status_code == status, reply.content.decode()
    return reply.json()["detail"]


def at_once(*calls):
    """What each call was refused with, or None."""
    start = Barrier(len(calls))

    def attempt(call):
        start.wait()
        try:
            call()
        except HeadraceError as error:
            return str(error)
        finally:
            connections.close_all()

    with ThreadPoolExecutor(len(calls)) as pool:
        return list(pool.map(attempt, calls))

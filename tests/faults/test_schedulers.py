"""Two schedulers tick while they are killed and Redis is emptied. Each minute gets one run."""

from datetime import UTC, datetime, timedelta

import pytest
import redis

from tests.faults.support import kill_and_see_replaced
from tests.support import wait_until
from tests.support.spaces import run_on_postgres

pytestmark = pytest.mark.slow

MINUTE = timedelta(minutes=1)
JOBS = ["a", "b"]
DOCUMENT = """
headrace: 1
tables: [{name: stg.minutes, columns: {job: text, minute: text}}]
jobs:
"""
JOB = """
  - name: NAME
    params: {minute: "[yyyy-MM-dd HH:mm:ss]"}
    schedule: {cron: ["* * * * *", "*/2 * * * *"]}
    nodes:
      - {name: add, type: sql, script: "insert into stg.minutes values ('NAME', '#{minute}')"}
"""


@pytest.fixture
def second_scheduler(installation):
    commands = [["scheduler"], ["worker", "--pool", "system=2"]]
    with installation.log.with_name("second.log").open("w") as log:
        processes = [installation.spawn(*words, stdout=log, stderr=log) for words in commands]
    yield processes
    for process in processes:
        process.terminate()
        process.wait(60)


def test_each_planned_time_gets_one_run_and_one_row(installation, second_scheduler):
    client, stores = installation.client(), installation.home.running.read()

    def metadata(statement, values=None):
        return run_on_postgres(stores["database_url"], statement, values)

    def empty_redis():
        with redis.Redis.from_url(stores["broker_url"]) as broker:
            broker.flushall()

    client.post("apply/", document=DOCUMENT + "".join(JOB.replace("NAME", one) for one in JOBS))
    paths = [f"jobs/{client.job(name)['id']}/" for name in JOBS]
    for path in paths:
        client.post(f"{path}online/")
    wait_until(lambda: len(metadata("select from jobs_worker where pool = 'system' and ready")) > 1)
    first = datetime.now(UTC).replace(second=0, microsecond=0)
    for fault in [
        lambda: None,
        empty_redis,
        lambda: kill_and_see_replaced(installation, "scheduler"),
        lambda: kill_and_see_replaced(installation, "worker"),
    ]:
        # As after an outage. The times that have had their run come round again too.
        first -= 4 * MINUTE
        metadata("update scheduling_schedule set due_at = %s", [first])
        fault()
        wait_until(lambda: not metadata("select from scheduling_schedule where due_at < now()"))
    for path in paths:
        client.post(f"{path}offline/")
    wait_until(lambda: all(run["finished"] for run in client.all("runs/")))

    for name in JOBS:
        runs = list(client.all("runs/", job=client.job(name)["id"]))
        times = sorted(datetime.fromisoformat(run["plan_time"]) for run in runs)
        assert len(times) >= 17
        assert times == [first + minutes * MINUTE for minutes in range(len(times))]
        assert {run["state"] for run in runs} == {"succeeded"}
        rows = "select minute from default_stg.minutes where job = %s order by 1"
        written = run_on_postgres(stores["warehouse_url"], rows, [name])
        assert written == [(f"{time:%Y-%m-%d %H:%M:%S}",) for time in times]

"""A home that an earlier release made opens whole."""

import pytest

from headrace.backup import databases, keys
from headrace.cli.following import Follower
from headrace.local.home import id_of_key
from headrace.spaces import secrets
from tests.support.instances import Installation, bare_environment
from tests.support.postgres import run_on_postgres
from tests.upgrade.recorded import RECORDED, set_up, working

pytestmark = pytest.mark.slow

# They follow from the present time, the stores' ports, or the requests that looked.
CHANGING = {"next_time", "next_times", "last_used_at", "covers"}


@pytest.fixture(scope="module", params=RECORDED, ids=lambda path: path.name[:10])
def upgraded(request, tmp_path_factory):
    """Started with nothing running, so that it still shows what it showed then."""
    environment = bare_environment() | {
        "HEADRACE_LEASE_SECONDS": "3",
        "HEADRACE_TIME_ZONE": "Asia/Shanghai",
    }
    installation = Installation(tmp_path_factory.mktemp("upgrade"), environment)
    installation.record = set_up(request.param, installation.home)
    try:
        installation.start("--hold")
        client = installation.client()
        paths = installation.record["shown"]
        installation.shown = {path: client.request("GET", path).json() for path in paths}
        yield installation
    finally:
        installation.stop()


def differences(then, now, place):
    """A later release may show more."""
    if isinstance(then, dict) and isinstance(now, dict):
        for key in then.keys() - CHANGING:
            yield from differences(then[key], now.get(key, "<gone>"), f"{place} {key}")
    elif isinstance(then, list) and isinstance(now, list) and len(then) == len(now):
        for number, pair in enumerate(zip(then, now, strict=True)):
            yield from differences(*pair, f"{place} {number}")
    elif then != now:
        yield f"{place}: {then!r:.300} is now {now!r:.300}"


def test_everything_is_shown_with_the_values_it_had(upgraded):
    then, now = dict(upgraded.record["shown"]), dict(upgraded.shown)
    # Reading a file adds to the audit log, and a release may add kinds of rule.
    audit, rules = "audit/?page_size=1000", "sql-rules/?page_size=1000"
    for shown in then, now:
        shown[audit] = {entry["id"]: entry for entry in shown[audit]["results"]}
        shown[rules] = {rule["name"]: rule for rule in shown[rules]}
    found = list(differences(then, now, ""))
    assert len(then) > 100
    assert not found, "\n".join(found)


def test_its_secrets_decrypt(upgraded, monkeypatch):
    stored = upgraded.home.secrets.read()
    monkeypatch.setenv("HEADRACE_ENCRYPTION_KEYS", " ".join(stored["encryption_keys"]))
    ciphertexts = run_on_postgres(
        upgraded.home.running.read()["database_url"],
        "SELECT encrypted_password FROM sources_source WHERE encrypted_password <> '' "
        "UNION ALL SELECT encrypted_secret FROM signin_provider "
        "UNION ALL SELECT encrypted_secrets ->> 'password' FROM hosts_host "
        "UNION ALL SELECT encrypted_secrets ->> 'password' FROM alerts_channel",
    )
    found = [secrets.decrypt(ciphertext) for (ciphertext,) in ciphertexts]
    assert found.count(upgraded.record["secret"]) >= 6
    assert set(found) == {upgraded.record["secret"], stored["demo_password"]}
    with databases.connected(upgraded.home.running.read()["database_url"]) as metadata:
        assert keys.ids_in_use(metadata) == {id_of_key(stored["encryption_keys"][0])}


def test_its_yaml_applies_without_a_change(upgraded):
    environment = {
        "SECRET": upgraded.record["secret"],
        "SAMPLE_SHOP_PASSWORD": upgraded.home.secrets.read()["demo_password"],
    }
    document = upgraded.record["export"]
    changes = upgraded.client().post("apply/", document=document, environment=environment)[
        "changes"
    ]
    assert len(changes) > 30
    assert [change for change in changes if change["action"] != "unchanged"] == []


def test_its_jobs_go_on_from_where_they_were(upgraded):
    client, urls = upgraded.client(), upgraded.home.running.read()
    shop = upgraded.home.facts.read()["demo_source"].rpartition("/")[2]
    shop = f"{urls['database_url'].rpartition('/')[0]}/{shop}"
    order = "INSERT INTO orders VALUES (900000, 1, 1, 1, 1, 'paid', now())"
    [(orders, products)] = run_on_postgres(
        shop, f"{order}; SELECT count(*), (SELECT count(*) FROM products) FROM orders"
    )
    runs = [upgraded.record["unfinished_run"]] + [
        client.post(f"jobs/{client.job(job)['id']}/runs/")["id"]
        for job in ("increments", "notes", "marks", "shop_daily_sales", "shop_customer_value")
    ]
    with working(upgraded):
        for run in runs:
            ended = Follower(client, run).wait()
            assert ended["state"] == "succeeded", ended
    assert run_on_postgres(
        urls["warehouse_url"],
        "SELECT (SELECT count(*) FROM default_ods.orders),"
        " (SELECT count(*) FROM default_ods.notes),"
        " (SELECT count(*) FROM default_stg.products), count(*)"
        " FROM default_ods.marks WHERE job = 'unfinished'",
    ) == [(orders, 2, products, 1)]

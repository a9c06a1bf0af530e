import json

import pytest

from tests.support.sshd import unreachable_login

JOB = """\
headrace: 1
tables:
  - {name: stg.notes, columns: {note: text}}
jobs:
  - name: 笔记
    nodes:
      - {name: add, type: sql, script: "insert into stg.notes values ('好')"}
"""


def test_a_dry_run_shows_the_changes_and_makes_none(headrace, api):
    shown = headrace("apply", "-", "--dry-run", stdin=JOB, PYTHONIOENCODING="ascii").stdout
    assert "created   jobs/笔记" in shown
    assert "+name: stg.notes" in shown
    assert api.get("jobs/").json()["count"] == 0


def test_what_export_prints_applies_without_a_change(headrace, tmp_path):
    file = tmp_path / "job.yaml"
    file.write_text(JOB, encoding="utf-8-sig", newline="\r\n")
    headrace("apply", file)
    again = headrace("apply", "-", stdin=headrace("export").stdout).stdout
    assert again.splitlines() == ["unchanged tables/stg.notes", "unchanged jobs/笔记"]


def test_a_mistake_is_reported_at_its_file_and_line(headrace, api, tmp_path):
    file = tmp_path / "job.yaml"
    file.write_text(JOB.replace("script:", "scrpt:"))
    assert headrace("apply", file, status=1).stderr.startswith(f"{file}:7: jobs.0.nodes.0.scrpt: ")
    assert api.get("tables/").json()["count"] == 0


@pytest.mark.parametrize(
    ("content", "cause"),
    [(None, "No such file"), (JOB.encode("gbk"), "not UTF-8")],
    ids=["missing", "GBK"],
)
def test_an_unreadable_file_is_named(own_home, content, cause):
    if content:
        (own_home.folder / "job.yaml").write_bytes(content)
    refusal = own_home.command("apply", "job.yaml", status=1).stderr
    assert "job.yaml" in refusal
    assert cause in refusal


def test_a_password_comes_from_the_clients_environment(headrace, postgres_source):
    postgres_source.execute("create table orders (id integer)")
    document = f"""
        headrace: 1
        sources: [{{name: shop, url: "{postgres_source.url}", password_env: SHOP_PASSWORD}}]
        tables: [{{name: stg.orders, like: {{source: shop, table: orders}}}}]
    """
    assert "SHOP_PASSWORD is not set" in headrace("apply", "-", stdin=document, status=1).stderr
    headrace("apply", "-", stdin=document, SHOP_PASSWORD=postgres_source.password)
    exported = headrace("export").stdout
    assert "password_env: SHOP_PASSWORD" in exported
    assert postgres_source.password not in exported


def test_a_hosts_secret_comes_from_the_clients_environment_too(headrace, actor):
    login = unreachable_login()
    password = login.pop("password")
    document = json.dumps({"headrace": 1, "hosts": [{"name": "a", "password_env": "SSH", **login}]})
    headrace("apply", "-", stdin=document, SSH=password)
    assert actor.space.hosts.get().secrets() == {"password": password}


def test_submit_takes_a_whole_flow(headrace, apply_yaml, api):
    apply_yaml(JOB + "    flow: 链路\nflows: [链路]\n")
    assert "new revision: 1." in headrace("submit", "--flow", "链路").stdout
    assert [flow["submitted"] for flow in api.get("flows/").json()["results"]] == [True]


def test_submit_makes_a_revision(headrace, apply_yaml, job_named):
    apply_yaml(JOB)
    assert "revision 1" in headrace("submit", "笔记").stdout
    assert job_named("笔记")["submitted"]

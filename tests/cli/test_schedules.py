JOB = """
headrace: 1
jobs:
  - name: nightly
    schedule: {cron: ["30 1 * * ?"], valid_from: 2090-03-01}
    nodes: [{name: a, type: sql, script: select 1}]
"""


def test_a_job_is_switched_on_frozen_and_switched_off(headrace, apply_yaml, job_named):
    apply_yaml(JOB)
    assert "online first" in headrace("freeze", "nightly", status=1).stderr
    assert "2090-03-01T01:30:00+08:00" in headrace("online", "nightly").stdout
    for command, status in [("freeze", "frozen"), ("unfreeze", "online"), ("offline", "offline")]:
        assert status in headrace(command, "nightly").stdout
        assert job_named("nightly")["status"] == status

import secrets

import pytest
from django.contrib import admin
from django.test import Client
from django.urls import reverse

from headrace.spaces.models import Space


@pytest.fixture
def client(actor):
    actor.user.is_staff = actor.user.is_superuser = True
    actor.user.save()
    client = Client()
    client.force_login(actor.user, "django.contrib.auth.backends.ModelBackend")
    return client


def test_every_admin_list_and_its_first_object_open(client, apply_yaml, run_job):
    apply_yaml("""
        headrace: 1
        sources: [{name: shop, url: "mysql://reader@127.0.0.1:1/shop"}]
        tables: [{name: stg.t, columns: {n: integer}}]
        jobs: [{name: job, group: sales, nodes: [{name: a, type: sql, script: select 1}]}]
    """)
    run_job("job")
    for model in admin.site._registry:
        route = f"admin:{model._meta.app_label}_{model._meta.model_name}"
        assert client.get(reverse(f"{route}_changelist"), {"q": "a"}).status_code == 200
        if first := model.objects.last():
            assert client.get(reverse(f"{route}_change", args=[first.pk])).status_code == 200


def test_a_space_made_in_the_admin_is_checked_and_complete(client, actor, warehouse_sql):
    key = f"k{secrets.token_hex(4)}"
    form = {"key": key, "name": key, "time_zone": "Nowhere"}
    add = reverse("admin:spaces_space_add")
    assert "not a time zone" in client.post(add, form).content.decode()
    assert client.post(add, form | {"time_zone": "UTC"}).status_code == 302
    assert Space.objects.get(key=key).memberships.get().user == actor.user
    assert warehouse_sql("select 1 from pg_namespace where nspname = %s", [f"{key}_stg"])

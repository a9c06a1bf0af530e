"""A source that already reads one of the platform's databases goes on working."""

from typing import Any

from django.db import migrations

from headrace.core.network import Denied, DenyList
from headrace.denylist.builtin import DATABASES, server_rules


def spare_stored_sources(apps: Any, schema_editor: Any) -> None:
    stores = [rule for key in DATABASES for rule in server_rules(key)]
    sources = apps.get_model("sources", "Source").objects.filter(
        kind="postgresql", port__in=[rule.port for rule in stores]
    )
    for host, port, database in set(sources.values_list("host", "port", "database")):
        if database in [rule.database for rule in stores]:
            try:
                DenyList(stores).check(host, port, database)
            except Denied:
                sources.filter(host=host, port=port, database=database).update(
                    may_reach_stores=True
                )


class Migration(migrations.Migration):
    dependencies = [("sources", "0002_may_reach_stores")]

    operations = [migrations.RunPython(spare_stored_sources, migrations.RunPython.noop)]

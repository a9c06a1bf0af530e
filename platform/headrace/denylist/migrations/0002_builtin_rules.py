from typing import Any

from django.db import migrations


def add_rules(apps: Any, schema_editor: Any) -> None:
    for key in ("link_local", "cloud_metadata", "metadata", "warehouse", "broker"):
        apps.get_model("denylist", "DenyRule").objects.get_or_create(builtin=key)


class Migration(migrations.Migration):
    dependencies = [("denylist", "0001_initial")]

    operations = [migrations.RunPython(add_rules, migrations.RunPython.noop)]

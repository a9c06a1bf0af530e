from typing import Any

from django.db import migrations


def add_rule(apps: Any, schema_editor: Any) -> None:
    apps.get_model("denylist", "DenyRule").objects.get_or_create(builtin="file_store")


def remove_rule(apps: Any, schema_editor: Any) -> None:
    apps.get_model("denylist", "DenyRule").objects.filter(builtin="file_store").delete()


class Migration(migrations.Migration):
    dependencies = [("denylist", "0002_builtin_rules")]

    operations = [migrations.RunPython(add_rule, remove_rule)]

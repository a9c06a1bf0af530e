from typing import Any

from django.db import migrations, models


def added(name: str, default: int, label: str) -> list[Any]:
    """Spaces that exist get null, so that upgrading deletes nothing."""
    options: dict[str, Any] = {"blank": True, "null": True, "verbose_name": label}
    return [
        migrations.AddField("space", name, models.PositiveIntegerField(**options)),
        migrations.AlterField("space", name, models.PositiveIntegerField(default=default, **options)),
    ]


class Migration(migrations.Migration):

    dependencies = [
        ('spaces', '0001_initial'),
    ]

    operations = [
        *added("keep_logs_days", 90, "days to keep logs"),
        *added("keep_runs_days", 400, "days to keep runs"),
    ]

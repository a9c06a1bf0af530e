import django.db.models.deletion
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):

    initial = True

    dependencies = [
        ('spaces', '0001_initial'),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name='Table',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('layer', models.CharField(choices=[('stg', 'Staging'), ('ods', 'Operational data'), ('dwd', 'Detail data'), ('dws', 'Summary data'), ('ads', 'Application data'), ('dim', 'Dimensions'), ('mdm', 'Master data')], max_length=16, verbose_name='layer')),
                ('name', models.CharField(max_length=63, verbose_name='name')),
                ('display_name', models.CharField(blank=True, max_length=100, verbose_name='display name')),
                ('comment', models.TextField(blank=True, verbose_name='comment')),
                ('model_version', models.CharField(blank=True, max_length=32, verbose_name='model version')),
                ('stored_columns', models.JSONField(default=list, verbose_name='columns')),
                ('primary_key', models.JSONField(blank=True, default=list, verbose_name='primary key')),
                ('stored_indexes', models.JSONField(blank=True, default=list, verbose_name='indexes')),
                ('version', models.PositiveIntegerField(default=1, verbose_name='version')),
                ('created_at', models.DateTimeField(auto_now_add=True, verbose_name='created')),
                ('updated_at', models.DateTimeField(auto_now=True, verbose_name='updated')),
                ('space', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='tables', to='spaces.space', verbose_name='space')),
                ('updated_by', models.ForeignKey(null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='+', to=settings.AUTH_USER_MODEL, verbose_name='updated by')),
            ],
            options={
                'verbose_name': 'table',
                'verbose_name_plural': 'tables',
                'ordering': ['layer', 'name'],
                'constraints': [models.UniqueConstraint(models.F('space'), models.F('layer'), models.F('name'), name='one_table_for_a_name')],
            },
        ),
    ]

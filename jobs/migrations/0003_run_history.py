import django.db.models.expressions
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):

    dependencies = [
        ('jobs', '0002_run_policy'),
        ('spaces', '0002_run_history'),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.RemoveIndex(
            model_name='run',
            name='runs_of_a_space',
        ),
        migrations.RemoveIndex(
            model_name='run',
            name='runs_of_a_job',
        ),
        migrations.AddField(
            model_name='run',
            name='log_dropped',
            field=models.BooleanField(db_default=False, default=False, editable=False),
        ),
        migrations.AddIndex(
            model_name='run',
            index=models.Index(fields=['space', 'id'], include=('job', 'kind', 'state', 'plan_time', 'finished_at'), name='runs_of_a_space'),
        ),
        migrations.AddIndex(
            model_name='run',
            index=models.Index(fields=['job', 'id'], include=('space', 'kind', 'state', 'plan_time', 'finished_at'), name='runs_of_a_job'),
        ),
        migrations.AddIndex(
            model_name='run',
            index=models.Index(fields=['space', 'state', 'finished_at', 'id'], include=('job', 'kind', 'plan_time'), name='runs_by_state'),
        ),
        migrations.AddIndex(
            model_name='run',
            index=models.Index(fields=['space', 'plan_time', 'id'], include=('job', 'kind', 'state', 'finished_at'), name='runs_by_planned_time'),
        ),
        migrations.AddIndex(
            model_name='run',
            index=models.Index(fields=['space', 'started_at', 'id'], include=('job', 'kind', 'state', 'plan_time', 'finished_at'), name='runs_by_start'),
        ),
        migrations.AddIndex(
            model_name='run',
            index=models.Index(models.F('space'), django.db.models.expressions.CombinedExpression(models.F('finished_at'), '-', models.F('started_at')), models.F('id'), include=('job', 'kind', 'state', 'plan_time', 'finished_at', 'started_at'), name='runs_by_duration'),
        ),
        migrations.AddIndex(
            model_name='run',
            index=models.Index(condition=models.Q(('kind', 'trial'), _negated=True), fields=['space', 'log_dropped', 'finished_at'], name='runs_by_age'),
        ),
        migrations.AddIndex(
            model_name='run',
            index=models.Index(fields=['space', 'job', 'state', 'kind'], name='runs_counted'),
        ),
    ]

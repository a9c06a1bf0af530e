import django.utils.timezone
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):

    dependencies = [
        ('jobs', '0001_initial'),
        ('spaces', '0001_initial'),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.AddField(
            model_name='job',
            name='max_wait_minutes',
            field=models.PositiveIntegerField(null=True, verbose_name='longest wait in minutes'),
        ),
        migrations.AddField(
            model_name='job',
            name='priority',
            field=models.CharField(choices=[('high', 'High'), ('medium', 'Medium'), ('low', 'Low')], default='high', max_length=8, verbose_name='priority'),
        ),
        migrations.AddField(
            model_name='job',
            name='status',
            field=models.CharField(choices=[('offline', 'Offline'), ('online', 'Online'), ('frozen', 'Frozen')], default='offline', max_length=8, verbose_name='status'),
        ),
        migrations.AddField(
            model_name='job',
            name='timeout_minutes',
            field=models.PositiveIntegerField(null=True, verbose_name='timeout in minutes'),
        ),
        migrations.AddField(
            model_name='run',
            name='deadline',
            field=models.DateTimeField(editable=False, null=True),
        ),
        migrations.AddField(
            model_name='run',
            name='max_wait_minutes',
            field=models.PositiveIntegerField(null=True, verbose_name='longest wait in minutes'),
        ),
        migrations.AddField(
            model_name='run',
            name='out_of_time',
            field=models.BooleanField(default=False, editable=False),
        ),
        migrations.AddField(
            model_name='run',
            name='priority',
            field=models.CharField(choices=[('high', 'High'), ('medium', 'Medium'), ('low', 'Low')], default='high', max_length=8, verbose_name='priority'),
        ),
        migrations.AddField(
            model_name='run',
            name='queued_at',
            field=models.DateTimeField(default=django.utils.timezone.now, verbose_name='queued'),
        ),
        migrations.AddField(
            model_name='run',
            name='revision',
            field=models.PositiveIntegerField(null=True, verbose_name='revision'),
        ),
        migrations.AddField(
            model_name='run',
            name='timeout_minutes',
            field=models.PositiveIntegerField(null=True, verbose_name='timeout in minutes'),
        ),
        migrations.AlterField(
            model_name='attempt',
            name='state',
            field=models.CharField(choices=[('waiting', 'Waiting'), ('queued', 'Queued'), ('running', 'Running'), ('succeeded', 'Succeeded'), ('failed', 'Failed'), ('cancelled', 'Cancelled'), ('timed_out', 'Timed out'), ('ignored', 'Ignored'), ('frozen', 'Frozen'), ('skipped', 'Skipped'), ('upstream_failed', 'Upstream failed'), ('lost', 'Lost')], default='queued', max_length=16),
        ),
        migrations.AlterField(
            model_name='noderun',
            name='state',
            field=models.CharField(choices=[('waiting', 'Waiting'), ('queued', 'Queued'), ('running', 'Running'), ('succeeded', 'Succeeded'), ('failed', 'Failed'), ('cancelled', 'Cancelled'), ('timed_out', 'Timed out'), ('ignored', 'Ignored'), ('frozen', 'Frozen'), ('skipped', 'Skipped'), ('upstream_failed', 'Upstream failed'), ('lost', 'Lost')], default='waiting', max_length=16, verbose_name='state'),
        ),
        migrations.AlterField(
            model_name='run',
            name='kind',
            field=models.CharField(choices=[('manual', 'Manual'), ('scheduled', 'Scheduled'), ('trial', 'Trial')], max_length=16, verbose_name='kind'),
        ),
        migrations.AlterField(
            model_name='run',
            name='state',
            field=models.CharField(choices=[('waiting', 'Waiting'), ('queued', 'Queued'), ('running', 'Running'), ('succeeded', 'Succeeded'), ('failed', 'Failed'), ('cancelled', 'Cancelled'), ('timed_out', 'Timed out'), ('ignored', 'Ignored'), ('frozen', 'Frozen'), ('skipped', 'Skipped'), ('upstream_failed', 'Upstream failed'), ('lost', 'Lost')], default='queued', max_length=16, verbose_name='state'),
        ),
        migrations.AddIndex(
            model_name='run',
            index=models.Index(condition=models.Q(('deadline__isnull', False), ('state__in', ('queued', 'running'))), fields=['deadline'], name='runs_by_deadline'),
        ),
        migrations.RunSQL('UPDATE jobs_run SET queued_at = created_at', migrations.RunSQL.noop),
    ]

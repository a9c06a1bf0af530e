from django.urls import path

from audit.pages import AuditLog

urlpatterns = [path("settings/audit/", AuditLog.as_view(), name="audit-log")]

from django.contrib.admin import apps


class AdminConfig(apps.AdminConfig):
    default_site = "headrace.spaces.admin_site.Site"

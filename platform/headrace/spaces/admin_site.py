"""Django admin, set up so that every model in it is audited and explains its refusals."""

from copy import copy
from typing import Any

from django import forms
from django.contrib import admin, messages
from django.db.models import Model
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.shortcuts import redirect
from django.utils.translation import gettext_lazy as _

from headrace.core.errors import HeadraceError
from headrace.core.messages import Message
from headrace.spaces.language import say
from headrace.spaces.signals import changed_in_admin

_BEFORE_KEY, _REFUSAL_KEY = "headrace.admin.before", "headrace.admin.refusal"


class Accountable(admin.ModelAdmin):  # type: ignore[type-arg]
    """The site puts this in front of every admin class.

    So `save_model` and `delete_model` may call a service and let it raise. An admin class may
    also define `obstacle_to_deleting(obj)`, which gives a `Message` or None.
    """

    def get_object(self, request: HttpRequest, object_id: str, *args: Any) -> Model | None:
        found: Model | None = super().get_object(request, object_id, *args)
        request.META[_BEFORE_KEY] = copy(found)  # a form changes its instance
        return found

    def changeform_view(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        try:
            return super().changeform_view(request, *args, **kwargs)
        except HeadraceError as refusal:
            # All has been rolled back. The second time, the form is invalid and keeps its input.
            request.META[_REFUSAL_KEY] = refusal
            return super().changeform_view(request, *args, **kwargs)

    def get_form(self, request: HttpRequest, *args: Any, **kwargs: Any) -> Any:
        form_class = super().get_form(request, *args, **kwargs)
        if (refusal := request.META.get(_REFUSAL_KEY)) is None:
            return form_class

        def clean(form: forms.BaseForm) -> None:
            for problem in refusal.problems:
                field = next((one for one in problem.place[::-1] if one in form.fields), None)
                form.add_error(field, say(problem.message))

        return type(form_class.__name__, (form_class,), {"clean": clean})

    def delete_view(
        self, request: HttpRequest, object_id: str, *args: Any, **kwargs: Any
    ) -> HttpResponse:
        found = self.get_object(request, object_id)
        if found and (obstacle := self._obstacle(request, found)):
            messages.error(request, say(obstacle))
            return HttpResponseRedirect("../change/")
        try:
            return super().delete_view(request, object_id, *args, **kwargs)
        except HeadraceError as refusal:
            messages.error(request, say(refusal.message))
            return HttpResponseRedirect(request.get_full_path())

    def get_deleted_objects(self, objs: Any, request: HttpRequest) -> Any:
        """What goes with an object may be read-only here, which Django would refuse."""
        objects, counts, _lacking, protected = super().get_deleted_objects(objs, request)
        return objects, counts, set(), protected

    def log_addition(self, request: HttpRequest, obj: Model, message: Any) -> Any:
        changed_in_admin.send(type(obj), request=request, before=None, after=obj)
        return super().log_addition(request, obj, message)

    def log_change(self, request: HttpRequest, obj: Model, message: Any) -> Any:
        stored = type(obj)._default_manager.filter(pk=obj.pk).first() or obj
        before = request.META.get(_BEFORE_KEY) or stored
        changed_in_admin.send(type(obj), request=request, before=before, after=stored)
        return super().log_change(request, obj, message)

    def log_deletions(self, request: HttpRequest, queryset: Any) -> Any:
        for obj in queryset:
            changed_in_admin.send(type(obj), request=request, before=obj, after=None)
        return super().log_deletions(request, queryset)

    def _obstacle(self, request: HttpRequest, obj: Model) -> Message | None:
        find = getattr(self, "obstacle_to_deleting", None)
        return find(obj) if find and self.has_delete_permission(request, obj) else None


class Site(admin.AdminSite):
    index_title = _("Site administration")
    first_apps = ["spaces", "jobs", "alerts", "audit"]

    def register(self, model_or_iterable: Any, admin_class: Any = None, **options: Any) -> None:
        given = admin_class or admin.ModelAdmin
        accountable = type(given.__name__, (Accountable, given), {"__module__": given.__module__})
        super().register(model_or_iterable, accountable, **options)

    def has_permission(self, request: HttpRequest) -> bool:
        return request.user.is_active and request.user.is_superuser

    def password_change(self, request: HttpRequest, *args: Any, **kwargs: Any) -> Any:
        """There the change is throttled and audited."""
        return redirect("account")

    def get_app_list(self, request: HttpRequest, app_label: str | None = None) -> list[Any]:
        """What is changed here comes before what is only looked at."""
        ranks = {label: rank for rank, label in enumerate(self.first_apps)}
        apps = super().get_app_list(request, app_label)
        for app in apps:
            app["models"].sort(key=lambda model: not model["perms"]["change"])
        return sorted(apps, key=lambda app: ranks.get(app["app_label"], len(ranks)))

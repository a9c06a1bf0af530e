"""Finding entries."""

from collections.abc import Iterator
from datetime import date, datetime, time

from django.db.models import QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _
from django_filters import CharFilter, ChoiceFilter, DateFilter, FilterSet

from audit.models import Category, Entry
from headrace.core.messages import storable
from headrace.spaces.access import Action, Actor


def entries_of(actor: Actor) -> QuerySet[Entry]:
    actor.require(Action.ADMINISTER)
    return Entry.objects.filter(space=actor.space)


def matching(entries: QuerySet[Entry], words: str) -> QuerySet[Entry]:
    for word in storable(words).casefold().split()[:10]:
        entries = entries.filter(words__contains=word)
    return entries


class EntryFilter(FilterSet):  # type: ignore[misc]
    user = CharFilter(help_text="The exact user name.")
    category = ChoiceFilter(choices=Category.choices)
    search = CharFilter(
        method="_matching", help_text="Parts of the names of objects, users, tokens or addresses."
    )
    first = DateFilter(method="_from_day", help_text="The first day, in the space's zone.")
    last = DateFilter(method="_to_day", help_text="The last day.")

    def _matching(self, entries: QuerySet[Entry], name: str, words: str) -> QuerySet[Entry]:
        return matching(entries, words)

    def _from_day(self, entries: QuerySet[Entry], name: str, day: date) -> QuerySet[Entry]:
        return entries.filter(at__gte=timezone.make_aware(datetime.combine(day, time.min)))

    def _to_day(self, entries: QuerySet[Entry], name: str, day: date) -> QuerySet[Entry]:
        return entries.filter(at__lte=timezone.make_aware(datetime.combine(day, time.max)))


def csv_header() -> list[str]:
    return [
        *(_("Time"), _("Space"), _("User"), _("Category"), _("Action"), _("Object"), _("Details")),
        *(_("Through"), _("API token"), _("IP address"), _("Number of times"), _("Last time")),
    ]


def csv_rows(entries: QuerySet[Entry]) -> Iterator[list[str | None]]:
    for entry in entries.prefetch_related("space").iterator(chunk_size=2000):
        at, last_at = (
            timezone.localtime(moment).isoformat(timespec="seconds")
            for moment in (entry.at, entry.last_at)
        )
        yield [
            *(at, entry.space.key if entry.space else None, entry.user),
            *(entry.get_category_display(), str(entry), entry.name, "; ".join(entry.details)),
            *(entry.get_via_display(), entry.token, entry.address, str(entry.times), last_at),
        ]

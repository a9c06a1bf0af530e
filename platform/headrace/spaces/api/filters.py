from django_filters import CharFilter, FilterSet


class NameFilter(FilterSet):  # type: ignore[misc]
    name = CharFilter(help_text="The exact name.")
    search = CharFilter("name", "icontains", help_text="A part of the name.")

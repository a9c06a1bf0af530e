from django import template

from headrace.signin.models import Identity, Provider
from headrace.spaces.models import User

register = template.Library()


@register.simple_tag
def offered_providers() -> list[Provider]:
    return list(Provider.objects.filter(enabled=True))


@register.simple_tag
def links_of(user: User) -> list[tuple[Provider, Identity | None]]:
    """Each provider that is offered or linked, with the user's identity there."""
    linked = {identity.provider_id: identity for identity in user.identities.all()}
    return [
        (provider, linked.get(provider.pk))
        for provider in Provider.objects.all()
        if provider.enabled or provider.pk in linked
    ]

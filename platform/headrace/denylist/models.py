from collections.abc import Collection
from ipaddress import ip_network

from django.db import models
from django.utils.translation import gettext_lazy as _

from headrace.core.messages import Message
from headrace.core.network import DenyList, NetworkRule, Rule
from headrace.denylist.builtin import NAMES, coverage_of, rules_of
from headrace.local.processes import address
from headrace.spaces.language import say


class DenyRule(models.Model):
    """A network that a superuser has closed, or the switch of a built-in rule."""

    builtin = models.CharField(_("built-in rule"), max_length=32, blank=True, editable=False)
    network = models.CharField(
        _("address or network"),
        max_length=64,
        help_text=_("Such as 10.1.2.3, 10.0.0.0/8 or fd00::/8."),
    )
    port = models.PositiveIntegerField(
        _("port"), null=True, blank=True, help_text=_("If empty: every port.")
    )
    note = models.CharField(
        _("reason"), max_length=200, blank=True, help_text=_("Shown to whoever is refused.")
    )
    enabled = models.BooleanField(_("in force"), default=True)

    class Meta:
        ordering = ["pk"]
        constraints = [
            models.UniqueConstraint(
                fields=["builtin", "network", "port"],
                nulls_distinct=False,
                name="one_rule_for_a_network_and_port",
            )
        ]
        verbose_name = _("deny rule")
        verbose_name_plural = _("deny rules")

    def __str__(self) -> str:
        return say(self.name)

    @property
    def name(self) -> Message:
        if self.builtin:
            return NAMES[self.builtin]
        name = Message.verbatim(self.network)
        if self.port:
            name = Message("%(network)s, port %(port)s", network=self.network, port=self.port)
        return Message("%(rule)s (%(note)s)", rule=name, note=self.note) if self.note else name

    @property
    def covers(self) -> str:
        if self.builtin:
            return coverage_of(self.builtin)
        return address(self.network, self.port) if self.port else self.network

    def rules(self) -> list[Rule]:
        if self.builtin:
            return rules_of(self.builtin)
        return [NetworkRule(self.name, [ip_network(self.network)], self.port)]


def deny_list(without: Collection[str] = ()) -> DenyList:
    """The rules in force now, but for the built-in ones that `without` names."""
    stored = DenyRule.objects.filter(enabled=True).exclude(builtin__in=without)
    return DenyList([rule for one in stored for rule in one.rules()])

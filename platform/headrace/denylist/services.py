"""Changing the deny list, which holds for the whole installation."""

from typing import Annotated

from pydantic import AfterValidator, Field, StringConstraints

from headrace.core.errors import Conflict, Forbidden, Refused
from headrace.core.messages import Message
from headrace.core.network import read_network
from headrace.core.specs import Spec
from headrace.denylist.models import DenyRule
from headrace.spaces.models import User
from headrace.spaces.uniqueness import unique

_TAKEN = Message("There is already a rule for this network and port.")
_BUILT_IN = Message("A built-in rule can only be switched on and off.")


def _spelled(text: str) -> str:
    network = read_network(text)
    return str(network.network_address if network.num_addresses == 1 else network)


Network = Annotated[str, StringConstraints(max_length=64), AfterValidator(_spelled)]


class DenyRuleChanges(Spec):
    """What is left out stays as it is."""

    network: Network = ""
    port: Annotated[int, Field(ge=1, le=65535)] | None = Field(
        None, description="Null is every port."
    )
    note: Annotated[str, StringConstraints(strip_whitespace=True, max_length=200)] = ""
    enabled: bool = True


class DenyRuleSpec(DenyRuleChanges):
    network: Network


def require_superuser(user: User) -> None:
    if not user.is_superuser:
        raise Forbidden(Message("Only a superuser may see and change the deny list."))


def set_rule(rule: DenyRule, changes: DenyRuleChanges) -> None:
    """Nothing is saved here."""
    for name, value in changes.model_dump(exclude_unset=True).items():
        if rule.builtin and name != "enabled":
            raise Refused(_BUILT_IN, at=name)
        setattr(rule, name, value)
    alike = DenyRule.objects.filter(builtin=rule.builtin, network=rule.network, port=rule.port)
    if alike.exclude(pk=rule.pk).exists():
        raise Refused(_TAKEN, at="network")


def save_rule(user: User, rule: DenyRule, changes: DenyRuleChanges) -> DenyRule:
    require_superuser(user)
    set_rule(rule, changes)
    with unique(_TAKEN, at="network"):
        rule.save()
    return rule


def delete_rule(user: User, rule: DenyRule) -> None:
    require_superuser(user)
    if rule.builtin:
        raise Conflict(_BUILT_IN)
    rule.delete()

"""The `alerts` list of a job in the YAML document."""

from typing import Any

from alerts.models import Rule
from alerts.rules import services
from alerts.rules.specs import ALL_CONDITION_KEYS, RuleSpec, entry_of
from headrace.core.errors import Refused, inside
from headrace.core.messages import Message
from headrace.core.specs import parse
from headrace.spaces.access import Actor
from jobs import rights
from jobs.documents import Part
from jobs.models import Job

_DEFAULTS = {name: field.default for name, field in RuleSpec.model_fields.items()}


def _apply(actor: Actor, job: Job, data: Any) -> None:
    """The list replaces the job's rules. One whose condition stays remembers what it has told."""
    if not isinstance(data, list | None):
        raise Refused(Message("A list is expected here."))
    entries = data or []
    services.require_room(len(entries))
    if not rights.may_operate(actor, job) and entries == list(map(_entry, services.rules_of(job))):
        return  # an export repeats the jobs of others
    with services.editing(actor, job) as current:
        unmatched = list(services.locked_rules_of(current))
        for index, entry in enumerate(entries):
            with inside(index):
                spec = parse(RuleSpec, entry)
                services.save(actor, _take(unmatched, spec) or Rule(job=current), spec)
        for rule in unmatched:
            rule.delete()


def _take(rules: list[Rule], spec: RuleSpec) -> Rule | None:
    wanted = spec.model_dump(include={"when", *ALL_CONDITION_KEYS}).items()
    alike = [rule for rule in rules if wanted <= entry_of(rule, rule.job).items()]
    best = min(alike, key=lambda rule: rule.channel.name != spec.channel, default=None)
    if best:
        rules.remove(best)
    return best


def _export(actor: Actor) -> dict[int, list[dict[str, Any]]]:
    rules = Rule.objects.filter(job__space=actor.space)
    exported: dict[int, list[dict[str, Any]]] = {}
    for rule in rules.prefetch_related("job", "channel", "members"):
        exported.setdefault(rule.job_id, []).append(_entry(rule))
    return exported


def _entry(rule: Rule) -> dict[str, Any]:
    entry = entry_of(rule, rule.job)
    return {key: value for key, value in entry.items() if value != _DEFAULTS[key]}


PART = Part("alerts", _apply, _export)

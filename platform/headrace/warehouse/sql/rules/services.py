"""The rules, how strictly a space holds to each, and what they say of a script."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from headrace.core.errors import Refused
from headrace.core.messages import Message
from headrace.core.specs import Spec, parse
from headrace.spaces.access import Action, Actor
from headrace.spaces.models import Space
from headrace.spaces.registry import Section
from headrace.warehouse.models import RuleLevel, SqlRule
from headrace.warehouse.sql.rules.patterns import hits_in
from headrace.warehouse.sql.scripts import MAX_PROBLEMS, read_script

Levels = Mapping[str, RuleLevel]


@dataclass(frozen=True)
class Rule:
    name: str
    label: Message
    complaint: Message
    example: str


RULES = {
    rule.name: rule
    for rule in (
        Rule(
            "select_star",
            Message("SELECT *"),
            Message("SELECT * changes its meaning when the table changes. Name the columns."),
            "select * from stg.orders",
        ),
        Rule(
            "missing_where",
            Message("UPDATE or DELETE without WHERE"),
            Message("Without WHERE, an UPDATE or DELETE changes every row. Add a condition."),
            "delete from dws.sales",
        ),
        Rule(
            "cross_join",
            Message("Cross join"),
            Message("A cross join pairs every row with every other. Add a join condition."),
            "select o.id, c.name from stg.orders o, stg.customers c",
        ),
        Rule(
            "truncate",
            Message("TRUNCATE"),
            Message("TRUNCATE removes every row of the table. Use DELETE with a condition."),
            "truncate dws.sales",
        ),
    )
}


@dataclass(frozen=True)
class Finding:
    rule: str
    level: RuleLevel
    line: int

    @property
    def message(self) -> Message:
        return RULES[self.rule].complaint

    @property
    def blocks(self) -> bool:
        return self.level == RuleLevel.BLOCK


class RuleChange(Spec):
    level: RuleLevel


class RuleEntry(RuleChange):
    name: str


def levels_of(space: Space) -> dict[str, RuleLevel]:
    """Of the rules that are not off."""
    stored = SqlRule.objects.filter(space=space).exclude(level=RuleLevel.OFF)
    return {name: RuleLevel(level) for name, level in stored.values_list("name", "level")}


def rules_of(space: Space) -> list[dict[str, Any]]:
    levels = levels_of(space)
    return [vars(rule) | {"level": levels.get(rule.name, RuleLevel.OFF)} for rule in RULES.values()]


def set_level(actor: Actor, name: str, level: RuleLevel) -> None:
    actor.require(Action.ADMINISTER)
    _require_known(name)
    SqlRule.objects.update_or_create(space=actor.space, name=name, defaults={"level": level})


def findings_in(
    text: str, params: Mapping[str, str], space: Space, levels: Levels
) -> list[Finding]:
    """Those that block come first. A script that cannot be read has none, and cannot run."""
    if not levels:
        return []
    try:
        script = read_script(text, params, space.key)
    except Refused:
        return []
    hits = dict.fromkeys(hit for one in script.statements for hit in hits_in(one.tokens))
    found = [Finding(rule, levels[rule], line) for line, rule in hits if rule in levels]
    return sorted(found, key=lambda finding: not finding.blocks)[:MAX_PROBLEMS]


def _require_known(name: str) -> None:
    if name not in RULES:
        message = Message(
            "There is no SQL rule %(name)s. The rules are: %(known)s.",
            name=name[:80],
            known=", ".join(RULES),
        )
        raise Refused(message, at="name")


def _apply(actor: Actor, data: Any, environment: Mapping[str, str]) -> str:
    """A developer may apply a document that repeats the rules, as an export does."""
    entry = parse(RuleEntry, data)
    _require_known(entry.name)
    if entry.level != levels_of(actor.space).get(entry.name, RuleLevel.OFF):
        set_level(actor, entry.name, entry.level)
    return entry.name


def _export(actor: Actor) -> list[dict[str, Any]]:
    levels = levels_of(actor.space)
    return [{"name": name, "level": levels[name].value} for name in RULES if name in levels]


SECTION = Section("sql_rules", _apply, _export)

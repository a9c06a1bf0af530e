"""What is read from a .jmx file, and the one default that is added to the copy that runs."""

import re
from collections.abc import Mapping
from pathlib import Path

from headrace.core.errors import HeadraceError
from headrace.core.messages import Message

MAX_PLAN_MB = 20
_TREE = re.compile(rb"<(/?)hashTree>")
_PARAMETER = re.compile(r"\$\{__P\(param\.(\w+),?\)\}")
# Older versions of JMeter send a body as Latin-1, with a "?" for each character beyond it.
# Being the last of the plan's elements, this gives way to any encoding that the plan sets.
_UTF8_BY_DEFAULT = (
    b'<ConfigTestElement guiclass="HttpDefaultsGui" testclass="ConfigTestElement" testname="UTF-8">'
    b'<stringProp name="HTTPSampler.contentEncoding">UTF-8</stringProp>'
    b"</ConfigTestElement><hashTree/>"
)


def prepare(path: Path) -> bytes:
    """Returns the plan as it was written."""
    if path.stat().st_size > MAX_PLAN_MB << 20:
        message = Message("A JMeter plan can be at most %(limit)s MB.", limit=MAX_PLAN_MB)
        raise HeadraceError(message)
    plan = path.read_bytes()
    if b"<jmeterTestPlan" not in plan:
        raise HeadraceError(Message("%(name)s is not a JMeter plan.", name=path.name))
    if end := _end_of_elements(plan):
        path.write_bytes(plan[:end] + _UTF8_BY_DEFAULT + plan[end:])
    return plan


def properties_for(plan: bytes, params: Mapping[str, str]) -> dict[str, str]:
    """JMeter would take 1 for a property that is missing, and the plan would load other rows."""
    for name in _PARAMETER.findall(plan.decode(errors="replace")):
        if name not in params:
            message = Message(
                "Neither the job nor an upstream node gives the parameter %(name)s.", name=name
            )
            raise HeadraceError(message)
    return {f"param.{name}": value for name, value in params.items()}


def _end_of_elements(plan: bytes) -> int | None:
    """No XML parser is used: JMeter writes references to characters that XML forbids."""
    depth = 0
    for tag in _TREE.finditer(plan):
        depth += -1 if tag[1] else 1
        if tag[1] and depth == 1:
            return tag.start()
    return None

"""The values that a script starts with: the job's, upstream nodes' and its own parameters."""

import re
from collections.abc import Mapping

from headrace.core.errors import Refused, inside
from headrace.core.messages import Message
from jobs.context import NodeContext
from nodes.scripting.config import ScriptConfig

MAX_FILLED_LENGTH = 30_000  # Linux passes no variable of more than 128 KB
_REFERENCE = re.compile(r"#\{(\w+)\}")
# A shell, the loader or a runtime would act on these, and the value would be one no longer.
_RESERVED = re.compile(
    r"PATH|HOME|TMPDIR|IFS|ENV|CDPATH|SHELLOPTS|PS4|CLASSPATH|GCONV_PATH"
    r"|PWD|OLDPWD|SHLVL|SECONDS|LINENO|PPID|PS1|PS2|_"
    r"|RANDOM|SRANDOM|OPTIND|HISTCMD|(BASH|LD_|PYTHON|HEADRACE_)\w*|\w*JAVA_\w*OPTIONS"
)
# Masking shorter lines of a secret would hide every brace in the log.
_SHORTEST_MASKED_LINE = 4


def filled(text: str, params: Mapping[str, str]) -> str:
    """With the value of each `#{name}` in its place. A value is not read again."""

    def value(found: re.Match[str]) -> str:
        if found[1] not in params:
            raise Refused(Message("This job has no parameter %(name)s.", name=found[1]))
        return params[found[1]]

    result = _REFERENCE.sub(value, text)
    if len(result) > MAX_FILLED_LENGTH:
        raise Refused(Message("Use at most %(limit)s characters.", limit=MAX_FILLED_LENGTH))
    return result


def with_start_parameters(config: ScriptConfig, params: Mapping[str, str]) -> dict[str, str]:
    values = dict(params)
    for name, text in config.params.items():
        with inside("params", name):
            if _RESERVED.fullmatch(name):
                raise Refused(_reserved(name))
            values[name] = filled(text, params)
    return values


def mask_secret_lines(context: NodeContext) -> None:
    for value in context.params.values():
        if context.report.hides(value):  # output is logged a line at a time
            for line in map(str.strip, value.splitlines()):
                if len(line) >= _SHORTEST_MASKED_LINE:
                    context.report.mask(line)


def values_of(config: ScriptConfig, context: NodeContext) -> dict[str, str]:
    mask_secret_lines(context)
    return with_start_parameters(config, context.params)


def variables(values: Mapping[str, str], context: NodeContext) -> dict[str, str]:
    """The space's variables, and those of the values that may be variables."""
    space = context.actor.space
    reserved = set(filter(_RESERVED.fullmatch, values))
    for name in sorted(reserved):
        context.report.log(_reserved(name), "warning")
    allowed = {name: value for name, value in values.items() if name not in reserved}
    return {"TZ": space.time_zone, "HEADRACE_SPACE": space.key} | allowed


def _reserved(name: str) -> Message:
    return Message(
        "%(name)s cannot be given to a script as a variable: the system uses that name.", name=name
    )

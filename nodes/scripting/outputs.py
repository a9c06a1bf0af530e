"""The output parameters that a script writes to the file named by HEADRACE_OUTPUT."""

import re
from collections.abc import Sequence

from headrace.core.errors import HeadraceError
from headrace.core.messages import Message
from nodes.scripting.config import ScriptOutput

VARIABLE = "HEADRACE_OUTPUT"
MAX_BYTES = 2 << 20
_ENTRY = re.compile(r"(?P<name>\w+)(?:=(?P<value>.*)|<<(?P<end>.+))")


def parse(data: bytes, declared: Sequence[ScriptOutput]) -> dict[str, str]:
    """Lines `name=value`, or `name<<END` with the value's lines and then `END`.

    No error quotes the file, since it may hold a secret that is not masked yet.
    """
    if not declared:
        return {}
    if len(data) > MAX_BYTES:
        raise HeadraceError(Message("The script wrote more than 2 MB to HEADRACE_OUTPUT."))
    values = _read(data.decode(errors="surrogateescape"))
    for output in declared:
        if output.name not in values:
            message = Message(
                "The script gave no value for the output parameter %(name)s. "
                "Write the line %(name)s=… to the file named by HEADRACE_OUTPUT.",
                name=output.name,
            )
            raise HeadraceError(message)
    return {output.name: values[output.name] for output in declared}


def _read(text: str) -> dict[str, str]:
    values = {}
    lines = enumerate(text.split("\n"), 1)
    for number, line in lines:
        if not line:
            continue
        if not (entry := _ENTRY.fullmatch(line)):
            raise _unreadable(number)
        if entry["end"] is None:
            values[entry["name"]] = entry["value"]
            continue
        block: list[str] = []
        for _, following in lines:
            if following == entry["end"]:
                break
            block.append(following)
        else:
            raise _unreadable(number)
        values[entry["name"]] = "\n".join(block)
    return values


def _unreadable(line: int) -> HeadraceError:
    message = Message(
        "Line %(line)s of HEADRACE_OUTPUT is neither name=value nor the start of a complete "
        "name<<END block.",
        line=line,
    )
    return HeadraceError(message)

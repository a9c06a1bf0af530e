"""How a script's end is told."""

from headrace.core.errors import HeadraceError
from headrace.core.messages import Message
from nodes.sandbox.running import timed_out
from nodes.scripting.output import Transcript

__all__ = ["require_success", "timed_out"]


def require_success(
    status: int, transcript: Transcript, line: int | None = None, cause: Message | str | None = None
) -> None:
    """Call after the transcript was closed. `line` is where in the script it failed."""
    if status == 0:
        return
    message = Message("The script ended with exit status %(status)s.", status=status)
    if transcript.last_lines:
        message = Message(
            "The script ended with exit status %(status)s. It said: %(text)s",
            status=status,
            text=cause or transcript.last_lines[-1],
        )
    raise HeadraceError(message, line=line)

"""Whether a plan succeeded. JMeter's exit status is 0 even if every sample failed."""

import csv
import io
import re
from collections.abc import Iterator

from headrace.core.errors import HeadraceError
from headrace.core.messages import Message
from nodes.sandbox.running import Sandbox
from nodes.scripting.endings import require_success
from nodes.scripting.output import Transcript

SAMPLES = "samples.csv"
ERRORS = "errors.log"
_LONGEST_LINE = 1 << 20
_UNKNOWN_ELEMENT = re.compile(r"CannotResolveClassException: (\S+)")
_SAVED = {
    "output_format": "csv",
    "default_delimiter": ",",
    "print_field_names": "true",
    "label": "true",
    "response_code": "true",
    "response_message": "true",
    "successful": "true",
    "assertion_results_failure_message": "true",
    "subresults": "false",
    "url": "false",
    "autoflush": "true",
}
# An installation's own properties may ask for another format.
PROPERTIES = {f"jmeter.save.saveservice.{name}": value for name, value in _SAVED.items()}


def require_all_succeeded(status: int, printed: Transcript, sandbox: Sandbox) -> int:
    """Returns the number of samples."""
    count, failed, first = 0, 0, None
    for sample in _samples(sandbox):
        count += 1
        if sample.get("success") != "true":
            failed += 1
            first = first or sample
    if first:
        reply = f"{first.get('responseCode')} {first.get('responseMessage')}"
        message = Message(
            "Failed samples: %(failed)s of %(count)s. The first is %(name)s: %(reason)s",
            failed=failed,
            count=count,
            name=first.get("label", ""),
            reason=first.get("failureMessage") or reply,
        )
        raise HeadraceError(message)
    # A pre- or post-processor that throws, or a thread that dies, fails no sample but loses rows.
    if errors := sandbox.folders.read_back(ERRORS, _LONGEST_LINE):
        raise HeadraceError(_first_error(errors.decode(errors="replace")))
    require_success(status, printed)
    if not count:
        raise HeadraceError(Message("JMeter ran no sampler. Check that the plan has one enabled."))
    if not any(line.startswith("... end of run") for line in printed.last_lines):
        raise HeadraceError(Message("JMeter ended before the plan did."))
    return count


def _first_error(log: str) -> Message:
    if unknown := _UNKNOWN_ELEMENT.search(log):
        return Message(
            "This JMeter does not know the element %(name)s. Install the plugin that has it.",
            name=unknown[1],
        )
    # A cause follows its error on the next lines.
    reason = " ".join(line.strip() for line in log.splitlines()[:3])
    return Message("JMeter reported an error: %(reason)s", reason=reason)


def _samples(sandbox: Sandbox) -> Iterator[dict[str, str]]:
    with sandbox.folders.open_back(SAMPLES) as file:
        text = io.TextIOWrapper(file, "utf-8", errors="replace", newline="")
        try:
            for sample in csv.DictReader(iter(lambda: text.readline(_LONGEST_LINE), "")):
                sandbox.cancellation.check()
                yield sample
        except csv.Error as error:
            message = Message("JMeter's results cannot be read: %(reason)s", reason=str(error))
            raise HeadraceError(message) from None

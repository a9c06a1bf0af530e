"""The command that backfills a job, and waits for it."""

import json
import sys
import time
from argparse import Namespace
from contextlib import suppress

from headrace.cli.client import Client, Json, Rejected
from headrace.cli.following import LONGEST_PAUSE_SECONDS, patiently, printable
from headrace.core.errors import Problem, Refused
from headrace.core.messages import Message
from headrace.local.language import tell


def backfill(arguments: Namespace) -> None:
    client = Client.connect(arguments.space)
    request = {
        "jobs": [client.job(arguments.job)["id"]],
        "first_day": arguments.first_day,
        "last_day": arguments.last_day,
        "downstream": arguments.downstream,
        "at_once": arguments.at_once,
        "leave_out": [client.job(name)["id"] for name in arguments.leave_out],
    }
    preview = client.post("backfills/preview/", **request)
    for note in preview["notes"]:
        print(note, file=sys.stderr)
    if arguments.dry_run:
        _show(preview, arguments.json)
        return
    started = client.post("backfills/", **request)
    path = f"backfills/{started['id']}/"
    try:
        tell(Message("Started backfill %(id)s.", id=started["id"]), sys.stderr)
        ended = _follow(client, path)
    except KeyboardInterrupt:
        with suppress(Rejected):  # it has just finished
            client.post(f"{path}cancel/")
        tell(Message("Cancelling. Press Ctrl-C again to leave without waiting."), sys.stderr)
        ended = _follow(client, path)
    if arguments.json:
        print(json.dumps(ended, ensure_ascii=False, indent=2))
    if ended["state"] != "succeeded":
        raise Refused(
            Message("Backfill %(id)s ended as %(state)s.", id=ended["id"], state=ended["state"])
        )


def _show(preview: Json, as_json: bool) -> None:
    jobs = [job for job in preview["jobs"] if not job["left_out"]]
    if as_json:
        print(json.dumps(preview, ensure_ascii=False, indent=2))
    else:
        row = "{:>7}  {:<25}  {:<25}  {}".format
        print(row("runs", "first_time", "last_time", "job"))
        for job in jobs:
            print(row(job["runs"], job["first_time"] or "-", job["last_time"] or "-", job["name"]))
    if problems := [Problem(Message.verbatim(job["problem"])) for job in jobs if job["problem"]]:
        raise Refused.for_all(problems)


def _follow(client: Client, path: str) -> Json:
    """Print the progress, and why it stands still, whenever they change."""
    told_done, told_reason = 0, None
    while True:
        now = patiently(client, path)
        if now["succeeded"] != told_done:
            told_done = now["succeeded"]
            message = Message(
                "%(done)s of %(total)s runs have succeeded.", done=told_done, total=now["total"]
            )
            tell(message, sys.stderr)
        if now["reason"] and now["reason"] != told_reason:
            told_reason = now["reason"]
            print(printable(told_reason), file=sys.stderr)
        if now["finished"]:
            return now
        time.sleep(LONGEST_PAUSE_SECONDS)

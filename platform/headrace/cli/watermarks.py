"""The command that shows and resets the watermarks of a job."""

import json
from argparse import Namespace

from headrace.cli.client import Client
from headrace.cli.following import printable
from headrace.core.errors import HeadraceError
from headrace.core.messages import Message
from headrace.local.language import tell


def watermarks(arguments: Namespace) -> None:
    if arguments.to is not None and arguments.reset is None:
        raise HeadraceError(Message("--to needs --reset NODE."))
    client = Client.connect(arguments.space)
    job = client.job(arguments.job)
    path = f"jobs/{job['id']}/watermarks/"
    if arguments.reset is None:
        marks = client.get(path)["watermarks"]
    else:
        marks = client.post(f"{path}reset/", node=arguments.reset, value=arguments.to)["watermarks"]
    if arguments.json:
        print(json.dumps(marks, ensure_ascii=False, indent=2))
        return
    if not marks:
        tell(Message("%(job)s has no import with a watermark.", job=job["name"]))
    for mark in marks:
        node, field = mark["name"], printable(mark["field"])
        if mark["value"] is None:
            tell(Message("%(node)s: no watermark of %(field)s yet", node=node, field=field))
        else:
            print(f"{node}: {field} = {mark['value']}")

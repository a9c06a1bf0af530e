"""Jobs of script nodes, and the processes that they start."""

import secrets

import psutil

from headrace.core import yaml_text

AWKWARD = 'it\'s "q" $(touch x) `id` ${other} #{other} {0} \\u0022 \\n\r\n  销量 😀 \\'


def job_of(*nodes, name="scripts", **keys):
    """A document. Nodes are shell nodes named n0, n1… unless they say otherwise."""
    entries = [{"name": f"n{index}", "type": "shell"} | one for index, one in enumerate(nodes)]
    return yaml_text.write({"headrace": 1, "jobs": [{"name": name, "nodes": entries, **keys}]})


def printed(watched):
    return [line["text"] for line in watched["logs"]]


class Sleepers:
    """A script that leaves children, one of them in a session of its own."""

    def __init__(self, detached=True):
        self.seconds = f"300.{secrets.randbelow(10**9)}"
        sleep = f"sleep {self.seconds}"
        self.script = f"{sleep} & {'setsid' if detached else ''} {sleep} & echo asleep; wait"

    def alive(self):
        return [
            process
            for process in psutil.process_iter(["cmdline"])
            if process.info["cmdline"] == ["sleep", self.seconds]
        ]


class Log:
    """Stands in for an attempt's reporter."""

    def __init__(self):
        self.lines = []

    def log(self, message, level="info"):
        self.lines.append(str(message))

    def mask(self, secret):
        pass

    def hides(self, text):
        return False

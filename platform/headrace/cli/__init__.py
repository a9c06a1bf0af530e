"""The `headrace` program. Exit status: 0 done, 1 failed or refused, 2 usage."""

import os
import pkgutil
import sys
from io import TextIOWrapper

from headrace.cli.arguments import parse
from headrace.core.errors import HeadraceError
from headrace.local.language import tell


def main() -> int:
    if isinstance(sys.stdout, TextIOWrapper):  # JSON, YAML and CSV are UTF-8 in every locale
        sys.stdout.reconfigure(encoding="utf-8")
    arguments = parse(sys.argv[1:])
    try:
        # Each command loads only what it needs: the client commands start without Django.
        pkgutil.resolve_name(f"headrace.cli.{arguments.handler}")(arguments)
        sys.stdout.flush()
    except HeadraceError as error:
        for problem in error.problems:
            tell(problem.located(), sys.stderr)
        return 1
    except UnicodeEncodeError as error:  # an argument holds bytes that are not text
        print(error, file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 1
    except BrokenPipeError:  # as in `headrace sql ... | head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1
    return 0

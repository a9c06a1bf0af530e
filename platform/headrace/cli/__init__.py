"""The `headrace` program. Exit status: 0 done, 1 failed or refused, 2 usage."""

import os
import pkgutil
import sys

from headrace.cli.arguments import parse
from headrace.core.errors import HeadraceError
from headrace.local.language import tell


def main() -> int:
    arguments = parse(sys.argv[1:])
    try:
        # Each command loads only what it needs: the client commands start without Django.
        pkgutil.resolve_name(f"headrace.cli.{arguments.handler}")(arguments)
        sys.stdout.flush()
    except HeadraceError as error:
        for problem in error.problems:
            tell(problem.located(), sys.stderr)
        return 1
    except UnicodeEncodeError as error:  # an argument, or the terminal, is not UTF-8
        print(error, file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 1
    except BrokenPipeError:  # as in `headrace sql ... | head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1
    return 0

from contextlib import contextmanager, suppress

import psutil

from tests.support import wait_until


def each(processes, action):
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            action(process)


@contextmanager
def frozen(processes):
    each(processes, psutil.Process.suspend)
    try:
        yield
    finally:
        each(processes, psutil.Process.resume)


def kill_and_see_replaced(installation, service):
    """Kill its first process only. The others are left for `up` to clear away."""
    old = installation.processes(service)
    old[0].kill()
    wait_until(lambda: (new := installation.processes(service)) and not set(new) & set(old))

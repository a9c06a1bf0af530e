"""Checks of the variables, the home and the machine."""

import os
import shlex
import tempfile
from http import HTTPStatus
from pathlib import Path

import requests

from headrace.cli.arguments import DEFAULT_PORT
from headrace.core.errors import HeadraceError
from headrace.core.messages import Message
from headrace.doctor.findings import Check, Findings, ok, problem, skipped, warning
from headrace.doctor.patient import Patient
from headrace.local import broker, disks, postgres, programs, variables
from headrace.local.configuration import from_environment, load_configuration
from headrace.local.processes import require_port

_AMPLE_MB = 5 * 1024  # PostgreSQL's log alone may grow to 4 GB


def settings(patient: Patient) -> Findings:
    mistakes = list(variables.mistakes())
    yield from map(problem, mistakes)
    if not (patient.uses_home or patient.home.secrets.path.exists()):
        try:
            load_configuration().require_complete()
        except HeadraceError as error:
            remedy = Message("Set them, the same for every process. headrace up needs none.")
            yield warning(error.message, remedy)
    if not mistakes:
        yield ok(Message("The values of the HEADRACE_ variables are valid."))


def spelling(patient: Patient) -> Findings:
    unknown = variables.unknown()
    for name, meant in unknown.items():
        unread = Message("%(variable)s is set, but Headrace has no such setting.", variable=name)
        if meant:
            yield problem(unread, Message("Rename it to %(variable)s.", variable=meant))
        else:
            yield warning(unread, Message("Remove it, unless something else reads it."))
    if not unknown:
        yield ok(Message("No HEADRACE_ variable is misspelt."))


def home(patient: Patient) -> Findings:
    folder = patient.home.path
    if os.access(folder, os.R_OK | os.X_OK) and folder.is_dir():
        load_configuration()  # it reads the home's files, even for external stores
    if not patient.uses_home:
        yield ok(Message("The stores are external, so no home is needed."))
        return
    nearest = disks.nearest_existing(folder)
    if not (nearest.is_dir() and os.access(nearest, os.R_OK | os.W_OK | os.X_OK)):
        yield problem(
            Message("%(path)s is not a folder that this user can write to.", path=nearest),
            Message("Run Headrace as the folder's owner, or set HEADRACE_HOME to another."),
        )
        return
    patient.home.verify()
    if not (patient.home.facts.path.exists() or patient.home.data.exists()):
        yield ok(Message("%(path)s is new. The first headrace up fills it.", path=folder))
    elif patient.running:
        yield ok(Message("Headrace runs in %(path)s.", path=folder))
    else:
        yield ok(Message("%(path)s is whole, and Headrace is stopped.", path=folder))
    if postgres.data_is_lost(patient.home) and not patient.external:
        yield problem(
            Message("%(path)s is missing, so Headrace cannot start.", path=patient.home.data),
            Message("Put the folder back, or restore a backup."),
        )


def permissions(patient: Patient) -> Findings:
    private = [patient.home.secrets.path, patient.home.running.path]
    private += [patient.home.path / "broker.conf", patient.home.data]
    exposed = [path for path in private if path.exists() and path.stat().st_mode & 0o077]
    for path in exposed:
        yield problem(
            Message("Other users of this machine have access to %(path)s.", path=path),
            Message("Run: %(command)s", command=f"chmod go= {shlex.quote(str(path))}"),
        )
    if not exposed:
        yield ok(Message("No other user can read the home's secrets."))


def disk_space(patient: Patient) -> Findings:
    places = [patient.home.path] if patient.uses_home else []
    store = Path(from_environment("file_store") or patient.home.path / "files")
    places += [store] if store.is_absolute() else []
    places.append(Path(os.environ.get("TMPDIR") or tempfile.gettempdir()))
    on_each_disk = {disks.nearest_existing(one).stat().st_dev: one for one in reversed(places)}
    for place in reversed(on_each_disk.values()):
        free = disks.free_mb(place)
        left = Message("%(free)s MB are free for %(path)s.", free=f"{free:,}", path=place)
        if full := disks.shortage(place, disks.LEAST_FOR_NEW_MB):
            yield problem(full)
        elif free < _AMPLE_MB:
            yield warning(left, Message("Free some space: one large load could fill the disk."))
        else:
            yield ok(left)


def servers(patient: Patient) -> Findings:
    major = postgres.major_of(patient.home)
    finders = {
        "database_url": lambda: postgres.find_programs(major) / "postgres",
        "broker_url": broker.find_program,
    }
    needed = [find for store, find in finders.items() if not from_environment(store)]
    for find in needed:
        try:
            program = find()
        except programs.NotFetched as absent:
            remedy = Message("Have a network at the next start, or install it.")
            yield warning(absent.message, remedy)
        else:
            version = ".".join(map(str, programs.version_of(program) or ()))
            yield ok(Message.verbatim(f"{program} {version}"))
    if not needed:
        yield ok(Message("The stores are external, so no server program is needed."))


def port(patient: Patient) -> Findings:
    if url := patient.running.get("url"):
        yield from _web_server(url, patient.timeout)
        return
    if patient.port is None and not patient.uses_home:
        yield skipped(Message("Give --port to learn whether a port is free."))
        return
    try:
        free = require_port(patient.host, DEFAULT_PORT if patient.port is None else patient.port)
    except HeadraceError as error:
        # Unless it was asked about, this home may well be started on another.
        yield (warning if patient.port is None else problem)(error.message)
    else:
        yield ok(Message("Port %(port)s is free.", port=free))


def _web_server(url: str, timeout: float) -> Findings:
    with requests.Session() as session:
        session.trust_env = False  # a proxy cannot reach this machine's loopback
        try:
            status = session.get(f"{url}/healthz?only=web", timeout=timeout / 2).status_code
        except requests.RequestException:
            status = None
    if status in (HTTPStatus.OK, HTTPStatus.SERVICE_UNAVAILABLE):  # other checks say what it lacks
        yield ok(Message("The web server answers at %(url)s.", url=url))
    else:
        yield problem(
            Message("The web server does not answer at %(url)s.", url=url),
            Message("Unless it is still starting, read what headrace up prints, and restart it."),
        )


def addresses(patient: Patient) -> Findings:
    hosts = from_environment("allowed_hosts").split(",")
    public = from_environment("public_url")
    found = []
    for host in hosts:
        if host != host.strip() or "/" in host or ":" in host.rpartition("]")[2]:
            message = Message('Nothing matches "%(host)s" in HEADRACE_ALLOWED_HOSTS.', host=host)
            remedy = Message("List bare host names, with commas and no scheme, port or space.")
            found.append(problem(message, remedy))
    if "*" in hosts:
        message = Message("HEADRACE_ALLOWED_HOSTS lets any host name in.")
        found.append(warning(message, Message("List the names by which Headrace is reached.")))
    elif patient.uses_home and any(hosts) and patient.host not in [*hosts, "0.0.0.0", "::"]:
        message = Message("Add %(host)s to HEADRACE_ALLOWED_HOSTS.", host=patient.host)
        found.append(warning(message))
    if not (public or patient.uses_home):
        message = Message("HEADRACE_PUBLIC_URL is not set, so alerts have no links.")
        found.append(warning(message, Message("Set it to the address that people open.")))
    if public.startswith("https:") and not from_environment("proxies"):
        message = Message("Behind the TLS proxy, every visitor seems to have the proxy's address.")
        found.append(warning(message, Message("Set HEADRACE_PROXIES to the proxy's address.")))
    return found or [ok(Message("The public address and the allowed hosts are in order."))]


CHECKS = [
    Check("settings", Message("Settings"), settings),
    Check("spelling", Message("Variable names"), spelling),
    Check("home", Message("Home folder"), home),
    Check("permissions", Message("File permissions"), permissions, ("home",)),
    Check("disk", Message("Disk space"), disk_space, ("home",)),
    Check("programs", Message("Server programs"), servers, ("home",)),
    Check("port", Message("Port"), port, ("home",)),
    Check("addresses", Message("Addresses"), addresses, ("settings",)),
]

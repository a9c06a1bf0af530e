"""Checks of what is stored, and of the processes that work on it. They need Django."""

import os
import time
from pathlib import Path

import psycopg
from django.conf import settings
from django.db.models import Count
from django.db.models.functions import Now
from django.utils import timezone

from headrace.core.messages import Message
from headrace.doctor.findings import Check, Findings, ok, problem, skipped, warning
from headrace.doctor.patient import Patient
from headrace.files.folders import blobs, identity
from headrace.files.folders.stores import MissingBlob, Store
from headrace.files.models import File
from headrace.local import disks, keys, release
from headrace.local.configuration import encryption_keys
from headrace.spaces import rotation
from headrace.spaces.access import Actor
from headrace.spaces.models import Membership
from headrace.warehouse import roles
from jobs.models import Heartbeat, Queue, Worker
from jobs.models.machinery import RUNS_POOL, SYSTEM_POOL, TRIALS_POOL

_NAMED = 5
_HELD = Message("Nothing runs until Headrace is started without --hold.")


def migrations(patient: Patient) -> Findings:
    if mismatch := release.mismatch():
        yield problem(mismatch)
    else:
        yield ok(Message("The database fits this release."))


def encryption(patient: Patient) -> Findings:
    used = rotation.usage()
    if missing := keys.missing_from(used):
        remedy = Message(
            "Restore the key, or enter those secrets again. "
            "To list them: headrace manage keys reencrypt"
        )
        yield problem(keys.described(missing), remedy)
    elif encryption_keys():
        yield ok(Message("Every stored secret has its key. Secrets: %(n)s", n=used.total()))
    else:
        yield skipped(Message("There is no key yet."))


def logins(patient: Patient) -> Findings:
    member = Membership.objects.order_by("pk").first()
    if member is None:
        yield skipped(Message("No space has a member yet."))
        return
    login = roles.login_of(Actor.of(member), writes=False)
    password = roles.password_of(login)
    try:
        psycopg.connect(patient.url_of("warehouse_url"), user=login, password=password).close()
    except psycopg.OperationalError as error:
        reason = " ".join(str(error).split())
        yield problem(
            Message("A member's role cannot log in to the warehouse: %(reason)s", reason=reason),
            Message(
                "Give every process the same HEADRACE_SECRET_KEY, and let pg_hba.conf accept "
                "passwords from any role. Then restart Headrace, or run: headrace migrate"
            ),
        )
    else:
        yield ok(Message("Members' roles can log in to the warehouse."))


def file_store(patient: Patient) -> Findings:
    """A bucket is only read, so the right to write to it is not tried."""
    place = settings.FILE_STORE
    store = blobs.store()
    if place.startswith("s3://"):
        next(store.written_before(timezone.now()), None)
    elif not _writable(disks.nearest_existing(Path(place))):
        yield problem(
            Message("%(path)s is not a folder that this user can write to.", path=place),
            Message("Give it to the user that runs Headrace, or change HEADRACE_FILE_STORE."),
        )
        return
    own = identity.of_file_store(mark=False)
    if other := Worker.alive().exclude(file_store__in=["", own]).first():
        yield problem(
            Message(
                "The worker on %(host)s uses another file store than %(store)s.",
                host=other.host,
                store=place,
            ),
            Message("Set HEADRACE_FILE_STORE to one S3 bucket or shared folder on every machine."),
        )
    else:
        yield ok(Message("%(store)s can be reached.", store=place))


def _writable(path: Path) -> bool:
    return path.is_dir() and os.access(path, os.W_OK | os.X_OK)


def files(patient: Patient) -> Findings:
    store, deadline = blobs.store(), time.monotonic() + patient.timeout / 2
    looked, lost, named = 0, 0, []
    for file in File.objects.select_related("folder__space").order_by("-pk").iterator():
        if time.monotonic() > deadline:
            break
        looked += 1
        if _size_in(store, file.blob) != file.size:
            lost += 1
            named += [f"{file.space.key}: {file.path}"] if lost <= _NAMED else []
    if lost:
        yield problem(
            Message(
                "Files whose content is missing or cut short: %(n)s, such as %(names)s",
                n=lost,
                names=", ".join(named),
            ),
            Message("Restore the file store from a backup, or upload those files again."),
        )
    else:
        yield ok(Message("Files whose content is in the store: %(n)s", n=looked))
    if time.monotonic() > deadline:
        yield skipped(Message("Only the newest files were looked at. Raise --timeout for more."))


def _size_in(store: Store, key: str) -> int | None:
    try:
        with store.open(key) as content:
            return content.seek(0, os.SEEK_END)
    except MissingBlob:
        return None


def workers(patient: Patient) -> Findings:
    if patient.running.get("hold"):
        yield skipped(_HELD)
        return
    served = set(Worker.present().filter(ready=True).values_list("pool", flat=True))
    found = []
    for pool in sorted({RUNS_POOL, TRIALS_POOL, SYSTEM_POOL} - served):
        message = Message("No worker takes work from pool %(pool)s.", pool=pool)
        found.append(problem(message, _start_worker(pool)))
    pinned = Queue.objects.exclude(pool__in=[*served, RUNS_POOL]).annotate(users=Count("jobs"))
    for queue in pinned.order_by("name"):
        message = Message(
            "Queue %(queue)s is pinned to pool %(pool)s, which no worker serves.",
            queue=queue,
            pool=queue.pool,
        )
        found.append((problem if queue.users else warning)(message, _start_worker(queue.pool)))
    pools = ", ".join(sorted(served))
    yield from found or [ok(Message("These pools are served: %(pools)s.", pools=pools))]


def _start_worker(pool: str) -> Message:
    return Message(
        "Start one with: headrace worker --pool %(pool)s=2. If one runs, read what it prints.",
        pool=pool,
    )


def scheduler(patient: Patient) -> Findings:
    if patient.running.get("hold"):
        yield skipped(_HELD)
    elif Heartbeat.objects.filter(at__gt=Now() - settings.LEASE).exists():
        yield ok(Message("It is planning runs."))
    else:
        yield problem(
            Message("It has not been heard from, so no run is planned and no alert is sent."),
            Message("Start headrace scheduler. It needs Redis and a worker of pool system."),
        )


_STORE = Message("Check HEADRACE_FILE_STORE and the HEADRACE_S3_ variables, and the server.")
CHECKS = [
    Check("migrations", Message("Migrations"), migrations, ("postgresql",)),
    Check("keys", Message("Encryption keys"), encryption, ("migrations",)),
    Check("logins", Message("Warehouse logins"), logins, ("migrations",)),
    Check("file_store", Message("File store"), file_store, ("migrations",), _STORE),
    Check("files", Message("Files"), files, ("file_store",), _STORE),
    Check("workers", Message("Workers"), workers, ("migrations",)),
    Check("scheduler", Message("Scheduler"), scheduler, ("migrations",)),
]

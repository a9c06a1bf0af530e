"""A space's Python packages. Each machine installs them when a script first needs them."""

import hashlib
import shutil
import ssl
import subprocess
import tempfile
import time
from contextlib import suppress
from pathlib import Path
from urllib.parse import urlsplit

from django.conf import settings

from headrace.core.errors import HeadraceError
from headrace.core.messages import Message
from headrace.local.programs import cache_folder
from jobs.context import NodeContext
from nodes.python.interpreter import Interpreter
from nodes.sandbox.folders import remove
from nodes.sandbox.running import Limits, open_sandbox
from nodes.scripting.output import Transcript

_LIMITS = Limits(seconds=1800, memory_mb=4096)
_KEEP_UNUSED_SECONDS = 30 * 24 * 3600
# Only wheels: building anything else would run its code with the index's password in reach.
_INSTALL = """
python=$1; shift
if ! "$python" -m pip --version >/dev/null 2>&1; then
    "$python" -m venv "$TMPDIR/pip" || exit
    python=$TMPDIR/pip/bin/python
fi
"$python" -m pip install --only-binary=:all: --no-input --no-cache-dir --progress-bar=off \
    --disable-pip-version-check --no-warn-conflicts --target=packages -- "$@"
"""


def installed(interpreter: Interpreter, context: NodeContext) -> Path | None:
    space = context.actor.space
    if not space.python_packages:
        return None
    identity = [settings.PYTHON_INDEX_URL, space.key, interpreter, sorted(space.python_packages)]
    folder = cache_folder() / "packages" / hashlib.sha256(repr(identity).encode()).hexdigest()[:32]
    if not folder.exists():
        _install(interpreter, folder, context)
        _remove_unused(folder.parent)
    folder.touch()
    return folder


def _install(interpreter: Interpreter, folder: Path, context: NodeContext) -> None:
    wanted = context.actor.space.python_packages
    context.report.log(
        Message("Installing the space's Python packages: %(names)s", names=", ".join(wanted))
    )
    index = urlsplit(settings.PYTHON_INDEX_URL)
    context.report.mask(index.password or index.username or "")
    variables = {"PIP_INDEX_URL": settings.PYTHON_INDEX_URL}
    if certificates := ssl.get_default_verify_paths().cafile:
        variables["PIP_CERT"] = str(Path(certificates).resolve())
    readable = [*interpreter.folders, *([Path(variables["PIP_CERT"])] if certificates else [])]
    command = ["bash", "-c", _INSTALL, "pip", str(interpreter.program), *wanted]
    with open_sandbox(_LIMITS, context.cancellation, context.report) as sandbox:
        with Transcript(context.report) as log:
            status = sandbox.run(command, log.write, variables, readable)
        if status:
            message = Message(
                "The space's Python packages could not be installed: %(reason)s",
                reason=log.last_lines[-1] if log.last_lines else status,
            )
            raise HeadraceError(message)
        _keep(sandbox.folders.work / "packages", folder)


def _keep(built: Path, folder: Path) -> None:
    """The folder gets its name only when it is whole."""
    for parent in folder.parents[1], folder.parent:
        if not parent.exists():
            parent.mkdir(parents=True, exist_ok=True)
            parent.chmod(0o755)
    with tempfile.TemporaryDirectory(dir=folder.parent) as staging:
        copy = shutil.copytree(built, Path(staging, "packages"), symlinks=True)
        subprocess.run(["chmod", "-R", "a+rX,go-w", copy], check=True)
        try:
            copy.rename(folder)
        except OSError:
            if not folder.exists():  # else another worker was quicker
                raise


def _remove_unused(parent: Path) -> None:
    for folder in parent.iterdir():
        with suppress(OSError):
            if time.time() - folder.stat().st_mtime > _KEEP_UNUSED_SECONDS:
                remove(folder.rename(folder.with_suffix(".old")))

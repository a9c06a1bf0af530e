"""Where the templates, static files and translations are."""

from hashlib import sha256
from pathlib import Path

_PACKAGE = Path(__file__).resolve().parents[1]
# A wheel carries them inside the package; a checkout has them at its root.
ASSET_ROOT = _PACKAGE if (_PACKAGE / "templates").is_dir() else _PACKAGE.parents[1]
OWN_STATIC_FILES = ASSET_ROOT / "static"


def static_version() -> str:
    """A name for the static files as they are now, the same on every machine."""
    digest = sha256()
    for path in sorted(OWN_STATIC_FILES.rglob("*.*")):
        if path.is_file():
            digest.update(path.name.encode() + path.read_bytes())
    return digest.hexdigest()[:12]

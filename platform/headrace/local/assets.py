"""Where the templates, static files and translations are."""

from pathlib import Path

_PACKAGE = Path(__file__).resolve().parents[1]
# A wheel carries them inside the package; a checkout has them at its root.
ASSET_ROOT = _PACKAGE if (_PACKAGE / "templates").is_dir() else _PACKAGE.parents[1]

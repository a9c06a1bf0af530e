"""The Python that scripts run on."""

import sys
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from headrace.local import programs

_OLDEST_VERSION = (3, 9)


@dataclass(frozen=True)
class Interpreter:
    program: Path
    version: str

    @property
    def folders(self) -> list[Path]:
        prefix = self.program.parents[1]
        return [path for name in ("bin", "lib", "lib64") if (path := prefix / name).is_dir()]

    def environment_in(self, folder: Path, packages: Path | None) -> Path:
        """Lay out a virtual environment that has only `packages`, and return its Python."""
        (folder / "pyvenv.cfg").write_text(
            f"home = {self.program.parent}\ninclude-system-site-packages = false\n"
        )
        (folder / "bin").mkdir()
        for name in "python", "python3":
            (folder / "bin" / name).symlink_to(self.program)
        if packages:
            library = folder / "lib" / f"python{self.version}"
            library.mkdir(parents=True)
            (library / "site-packages").symlink_to(packages)
        return folder / "bin" / "python"


@cache
def find_interpreter() -> Interpreter:
    """The one under the platform's own environment, unless the scripts' user cannot run it."""
    candidates = [Path(sys.executable).resolve(), Path("/usr/bin/python3").resolve()]
    program = programs.first_fit(candidates, lambda version: version >= _OLDEST_VERSION)
    program = program or programs.fetched("python", "3.12", "python3").resolve()
    return Interpreter(program, ".".join(map(str, programs.version_of(program) or ())))

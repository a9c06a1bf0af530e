"""Installs a conda-forge package. It is a process of its own, for its umask and its memory."""

import asyncio
import os
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from rattler import Gateway, VirtualPackage, install, solve


async def fetch(spec: str, prefix: Path) -> None:
    with TemporaryDirectory(dir=prefix.parent) as downloads:
        records = await solve(
            ["conda-forge"],
            [spec],
            gateway=Gateway(cache_dir=Path(downloads, "index")),
            virtual_packages=VirtualPackage.detect(),
        )
        await install(records, prefix, cache_dir=Path(downloads, "packages"), show_progress=False)


if __name__ == "__main__":
    try:
        asyncio.run(fetch(sys.argv[1], Path(sys.argv[2])))
    except Exception as error:  # rattler's errors share no narrower base
        sys.exit(str(error))
    # rattler's threads can crash an interpreter that shuts down around them.
    os._exit(0)

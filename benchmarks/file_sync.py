"""File sync from vsftpd: one large file against curl, and many small ones against lftp."""

import argparse
import os
import shutil
import subprocess
import tempfile
import time
from itertools import count
from pathlib import Path
from statistics import median

from benchmarks.scale import MOST_MEGABYTES, run_watched
from benchmarks.stage import print_table, staged, verdict
from headrace.core.cancellation import Cancellation
from headrace.local.processes import LOOPBACK
from headrace.transfer.connectors.base import Address
from headrace.transfer.remotes import Ftp
from tests.support.ftp import serving_vsftpd

MOST_OF_CURL, MOST_OF_LFTP, MOST_OF_LISTING = 1.3, 1.0, 2.0
SMALL_BYTES, FILES_IN_A_DIRECTORY = 4096, 500
LONG_AGO = 1_700_000_000
_numbers = count()


def timed(*command):
    os.sync()
    started = time.perf_counter()
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    return time.perf_counter() - started


def then_durable(seconds):
    """A peer's time, and the same with its files on the disk, as Headrace's are when it ends."""
    started = time.perf_counter()
    os.sync()
    return seconds, seconds + time.perf_counter() - started


class Contest:
    def __init__(self, stage, server, work, rounds):
        self.stage, self.server, self.work, self.rounds = stage, server, work, rounds
        self.rows = []

    def fill(self, directory, files):
        for number in range(files):
            name = f"{directory}/{number // FILES_IN_A_DIRECTORY}/{number}.csv"
            self.server.put(name, os.urandom(SMALL_BYTES), LONG_AGO)

    def new_job(self, path, concurrency=1):
        name = f"sync_{next(_numbers)}"
        node = {"name": "sync", "type": "file_sync", "source": "drop", "folder": name}
        nodes = [node | {"path": path, "concurrency": concurrency}]
        self.stage.apply(folders=[name], jobs=[{"name": name, "nodes": nodes}])
        return name

    def sync(self, job, **expected):
        """The seconds and the worker's peak megabytes."""
        os.sync()
        measured = run_watched(self.stage, job)
        run = self.stage.api.get("runs/")["results"][0]
        if (totals := self.stage.api.get(f"runs/{run['id']}/files/")["totals"]) != expected:
            raise SystemExit(f"The sync ended with {totals} instead of {expected}.")
        return measured

    def lftp(self, command):
        return timed("lftp", "-e", f"set ftp:ssl-allow no; {command}; quit", self.address)

    @property
    def address(self):
        return self.server.url.removesuffix(self.server.path)

    def compare(self, case, ours, peers, theirs):
        """`theirs` gives a time for each of `peers`. Returns the ratios, and our peak."""
        rounds = [(ours(), theirs()) for _ in range(self.rounds)]
        seconds = median(taken for (taken, _), _ in rounds)
        peak = max(peak for (_, peak), _ in rounds)
        others = [median(times) for times in zip(*(times for _, times in rounds), strict=True)]
        self.rows.append([case, "Headrace", f"{seconds:.2f}", "", f"{peak:.0f}"])
        for peer, taken in zip(peers, others, strict=True):
            self.rows.append(["", peer, f"{taken:.2f}", f"{seconds / taken:.2f}", ""])
        return [seconds / taken for taken in others], peak

    def large(self, megabytes):
        block, copy = os.urandom(1 << 20), self.work / "large"
        with self.server.put("large.bin").open("wb") as file:
            file.writelines(block for _ in range(megabytes))
        os.utime(file.name, (LONG_AGO, LONG_AGO))

        def curl():
            url = f"{self.address}/{self.server.path}/large.bin"
            times = then_durable(timed("curl", "--silent", "--noproxy", "*", "-o", copy, url))
            copy.unlink()
            return times

        [ratio, _], peak = self.compare(
            f"One file of {megabytes:,} MB",
            lambda: self.sync(self.new_job("large.bin"), fetched=1),
            ["curl", "curl, then sync"],
            curl,
        )
        return {
            f"{ratio:.2f}× curl's time, at most {MOST_OF_CURL}×": ratio <= MOST_OF_CURL,
            f"{peak:.0f} MB, under {MOST_MEGABYTES} MB": peak < MOST_MEGABYTES,
        }

    def small(self, files, concurrency):
        def mirror():
            copy = self.work / f"small_{next(_numbers)}"
            command = f"mirror --parallel={concurrency} {self.server.path}/small {copy}"
            return then_durable(self.lftp(command))

        [ratio, _], _ = self.compare(
            f"{files:,} files of {SMALL_BYTES // 1024} KB, {concurrency} at once",
            lambda: self.sync(self.new_job("small", concurrency), fetched=files),
            ["lftp mirror", "lftp mirror, then sync"],
            mirror,
        )
        target = f"{ratio:.2f}× lftp's time with {concurrency} at once, at most {MOST_OF_LFTP}×"
        return {target: ratio <= MOST_OF_LFTP}

    def unchanged(self, files):
        self.fill("many", files)
        job, server = self.new_job("many", 5), self.server
        self.sync(job, fetched=files)
        mirror = f"mirror --parallel=5 {server.path}/many {self.work}/many"
        self.lftp(mirror)
        remote = Ftp(Address("ftp", LOOPBACK, server.port, server.path, server.user))

        def listing():
            started = time.perf_counter()
            with remote.connect(Cancellation()) as link:
                list(link.walk("many"))
            return time.perf_counter() - started, self.lftp(mirror)

        [ratio, _], _ = self.compare(
            f"{files:,} unchanged files",
            lambda: self.sync(job, unchanged=files),
            ["Listing them with exact times", "lftp mirror"],
            listing,
        )
        target = f"{ratio:.2f}× the listing's time, at most {MOST_OF_LISTING}×"
        return {target: ratio <= MOST_OF_LISTING}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--megabytes", type=int, default=1024)
    parser.add_argument("--files", type=int, default=2000)
    parser.add_argument("--unchanged", type=int, default=10_000)
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    if missing := [name for name in ("curl", "lftp") if not shutil.which(name)]:
        raise SystemExit(f"Install {' and '.join(missing)} first.")
    with tempfile.TemporaryDirectory(prefix="headrace-benchmark-") as name, staged() as stage:
        work = Path(name)
        work.chmod(0o755)  # vsftpd runs as another user
        with serving_vsftpd(work, tls=False) as server:
            stage.apply(sources=[{"name": "drop", "url": server.url, "max_connections": 5}])
            contest = Contest(stage, server, work, options.rounds)
            targets = contest.large(options.megabytes)
            contest.fill("small", options.files)
            targets |= contest.small(options.files, 1) | contest.small(options.files, 5)
            targets |= contest.unchanged(options.unchanged)
    print_table(["Case", "Program", "Median s", "Headrace's time ×", "Peak MB"], contest.rows)
    met = [verdict(*target) for target in targets.items()]
    raise SystemExit(not all(met))


if __name__ == "__main__":
    main()

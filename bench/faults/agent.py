"""A real agent, with a proxy, a clock and a host of its own."""

import os
import shutil
import struct
import subprocess
import time
from contextlib import suppress
from pathlib import Path

from support.stack import BIN, BUILD

from faults.proxy import Proxy

RESULT_MARKER = b"witnessed"  # The metric of job.py.


class Agent:
    def __init__(self, folder: Path, servers: list[str], token: str, copy_of: "Agent | None" = None) -> None:
        self.folder = folder
        self.token = token
        self.name: str = copy_of.name if copy_of else folder.name
        self.report = folder / "state" / "spool" / "report"
        self.proxy = Proxy(servers)
        folder.mkdir()
        (folder / "clock").write_bytes(bytes(8))
        if copy_of:
            shutil.copytree(
                copy_of.folder / "state", folder / "state", ignore=shutil.ignore_patterns("scratch", "spool")
            )
        self.start()

    def start(self) -> None:
        command = [
            # Without these capabilities, root obeys the permissions of its own files.
            *(["setpriv", "--bounding-set=-dac_override,-fowner"] if os.geteuid() == 0 else []),
            *(BIN / "regatta-agent", "--name", self.name, "--label=group=chaos", "--allow=commands"),
            *("--server", self.proxy.addresses, "--state", self.folder / "state"),
            *("--host-lock", self.folder / "host"),
        ]
        environment = {
            "REGATTA_TOKEN": self.token,
            "CHAOS_AGENT": str(self.folder),
            "LD_PRELOAD": str(BUILD / "bench" / "libskewed_clock.so"),
            "SKEWED_CLOCK": str(self.folder / "clock"),
        }
        with (self.folder / "log").open("a") as log:
            # It inherits Python's deafness to SIGXFSZ, so that a limit on files acts as a full disk does.
            self.process = subprocess.Popen(
                list(map(str, command)), env=os.environ | environment, stderr=log, restore_signals=False
            )

    def kill(self) -> None:
        self.process.kill()
        self.process.wait()

    def skew(self, seconds: int) -> None:
        with (self.folder / "clock").open("r+b") as clock:
            clock.write(struct.pack("q", seconds))

    def spooled(self) -> bytes:
        try:
            return self.report.read_bytes()
        except FileNotFoundError:
            return b""

    def offspring(self) -> dict[int, str]:
        """The command line of each process that it, or an earlier life of it, started."""
        found = {}
        for entry in Path("/proc").glob("[0-9]*"):
            with suppress(OSError):
                if f"CHAOS_AGENT={self.folder}\0".encode() in (entry / "environ").read_bytes():
                    found[int(entry.name)] = (entry / "cmdline").read_text().replace("\0", " ")
        found.pop(self.process.pid, None)
        return found

    def runner(self) -> int | None:
        """The eldest below its keeper."""
        return min(
            (pid for pid, line in self.offspring().items() if "regatta-keeper" not in line), default=None
        )

    def at_work(self) -> bool:
        """Whether a run has just begun."""
        with suppress(FileNotFoundError):
            return time.time() - self.report.with_name("log").stat().st_mtime < 0.2
        return False

"""A real server that rents from the stand-in cloud, and that is started again whenever it is killed."""

import os
import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from support.stack import BIN, regatta, sql, stack, wait_for

from tests.stand_ins.cloud.cloud import Cloud, running_cloud
from tests.stand_ins.cloud.machine import Machine

USD_PER_SECOND = 0.01
# The part of each machine's budget that the server keeps for ending it, in seconds.
MARGINS = {"aws": 120, "sky": 600}
SETTINGS = {
    "aws": ("--kind=ec2", "region=nowhere-1", "image=ami-1"),
    "sky": ("--kind=skypilot", "infra=gcp"),
}


class Installation:
    def __init__(self, cloud: Cloud) -> None:
        self.cloud = cloud
        self.status = regatta("status")
        self.kills = 0
        self.restarting = threading.Lock()
        cloud.actions["kill"] = self.kill_and_restart_later
        cloud.actions["hang"] = lambda machine: wait_for(lambda: machine.ended_at, seconds=3600, pause=1)
        regatta("price", "set", "small", USD_PER_SECOND * 3600)
        for name, settings in SETTINGS.items():
            common = ("--types=small", "--monthly-cap=1e6", "--allow=commands")
            regatta("provider", "add", name, *common, *settings, "network=loopback", "runner=/stand-in")
        # Those of another installation, and of none.
        tag = "regatta-0123456789abcdef"
        other = {"regatta-installation": tag, "regatta-rental": f"{tag}-0123456789ab"}
        self.foreign = [cloud.add(Machine(tags)) for tags in ({}, other, {"by": "sky", "Name": tag})]

    def sql(self, statement: str) -> list[list[str]]:
        return sql(self.status["database_url"], statement)

    def kill(self) -> None:
        """Waits for a server to kill, if there is none."""
        self.restarting.acquire()
        pid = self.status["pids"]["server"]
        os.kill(pid, signal.SIGKILL)
        self.kills += 1
        wait_for(lambda: len(list(Path(f"/proc/{pid}").glob("task/*"))) <= 1, pause=0.01)

    def restart(self) -> None:
        try:
            regatta("up")
            self.status = regatta("status")
        finally:
            self.restarting.release()

    def kill_and_restart_later(self, _: Machine) -> None:
        self.kill()
        threading.Thread(target=self.restart).start()

    def submit(self, providers: list[str], seconds: int) -> Any:
        """Rents a machine of each for that long. Returns None if no server answered."""
        cost = sum(MARGINS[provider] + seconds for provider in providers) * USD_PER_SECOND
        machines = ",".join(f"{provider}:small" for provider in providers)
        options = (f"--rent={machines}", f"--max-cost={cost:.2f}", "--yes", "--detach")
        with suppress(ChildProcessError):
            return regatta("run", "command", *options, "--", "step", "work")["job"]
        return None

    def open_rentals(self) -> int:
        return int(self.sql("SELECT count(*) FROM rentals WHERE ended_at IS NULL OR holds_agent")[0][0])

    def await_end(self) -> None:
        """Gives up in silence, since the checker says what is left."""
        with suppress(TimeoutError):
            wait_for(lambda: self.open_rentals() == 0, seconds=400, pause=0.5)
        with self.restarting:
            pass


@contextmanager
def renting_installation(lease: str = "2s") -> Iterator[Installation]:
    with running_cloud(BIN) as cloud:
        os.environ |= cloud.env | {"REGATTA_LEASE": lease}
        with stack():
            installation = Installation(cloud)
            try:
                yield installation
            finally:
                cloud.actions.clear()
                with installation.restarting:
                    pass

"""Two servers on one database, their agents, and a CLI that submits work to them."""

import json
import os
import signal
import subprocess
import sys
import urllib.error
import urllib.request
import uuid
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from support.stack import BIN, free_port, regatta, sql, stack, wait_for

from faults.agent import RESULT_MARKER, Agent
from faults.proxy import Proxy

HERE = Path(__file__).parent
LEASE = 4
BYSTANDERS = 2
NO_SERVER = 3  # The CLI's exit status.


class Cluster:
    """The first server is that of a local stack. Bystanders keep their connections and their processes."""

    def __init__(self, home: Path, cleanup: ExitStack, victims: int) -> None:
        self.home = home
        status = regatta("status")
        self.database = status["database_url"]
        self.pids: dict[str, int] = status["pids"]
        self.servers = [status["server"], f"127.0.0.1:{free_port()}"]
        self.acknowledged: dict[int, int] = {}  # The number of runs of each job.
        self.metrics = status["metrics_url"]
        self.seconds_to_unhealthy: list[float] = []  # After each freeze of the database.
        self.refused = 0
        self.killed_runners = 0
        self.spooled: set[bytes] = set()
        self.torn: set[bytes] = set()
        self.sql((HERE / "witness.sql").read_text())

        self.second = self.start_second()
        cleanup.callback(self.kill_second)
        self.proxy = Proxy(self.servers)
        cleanup.callback(self.proxy.close)
        self.agents: list[Agent] = []
        for kind, count in [("victim", victims), ("bystander", BYSTANDERS)]:
            for number in range(count):
                token = regatta("token", "create", "--role=agent")["token"]
                self.agents.append(Agent(home / f"{kind}-{number}", self.servers, token))
                cleanup.callback(self.agents[-1].proxy.close)
                cleanup.callback(self.agents[-1].kill)
        self.victims, self.bystanders = self.agents[:victims], self.agents[victims:]
        wait_for(
            lambda: self.sql("SELECT count(*) FROM agents") == [[str(len(self.agents) + 1)]], seconds=120
        )
        regatta(
            *("schedule", "add", "often", "--cron=@yearly", "--on=name=victim-0"),
            *("gemm", "n=64", "threads=1", "--duration=100ms"),
        )

    def sql(self, statement: str) -> list[list[str]]:
        return sql(self.database, statement)

    def start_second(self) -> "subprocess.Popen[bytes]":
        command = [str(BIN / "regatta-server"), "--database-url", self.database, "--listen", self.servers[1]]
        with (self.home / "second.log").open("a") as log:
            return subprocess.Popen([*command, f"--metrics-listen=127.0.0.1:{free_port()}"], stderr=log)

    def kill_second(self) -> None:
        self.second.kill()
        self.second.wait()

    def kill(self, program: str) -> None:
        """One of the local stack's."""
        os.kill(self.pids[program], signal.SIGKILL)

    def revive(self) -> None:
        self.pids = regatta("up")["pids"]
        if self.second.poll() is not None:
            self.second = self.start_second()

    def submit(self, to_any: bool) -> int | None:
        """Returns the job, if it was acknowledged. The UUID tells one submission from another."""
        command = [
            *(BIN / "regatta", "--json", "--server", self.proxy.addresses, "run", "--detach"),
            *("--on=group=chaos", *(["--any"] if to_any else [])),
            *("command", "--", sys.executable, "-IS", HERE / "job.py", uuid.uuid4()),
        ]
        environment = os.environ | {"REGATTA_TOKEN_FILE": str(self.home / "owner.token")}
        done = subprocess.run(list(map(str, command)), env=environment, capture_output=True, check=False)
        if done.returncode == NO_SERVER:
            self.refused += 1
            return None
        if done.returncode != 0:
            raise ChildProcessError(done.stderr)
        job = int(json.loads(done.stdout)["job"])
        self.acknowledged[job] = 1 if to_any else len(self.agents)
        return job

    def claims_health(self) -> bool:
        """Whether the first server's /healthz says that it is well."""
        url = self.metrics.replace("/metrics", "/healthz")
        try:
            with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(url, timeout=5):
                return True
        except OSError as error:
            return not isinstance(error, urllib.error.HTTPError)

    def bring_tick_forward(self) -> None:
        with suppress(ChildProcessError):
            self.sql("UPDATE schedules SET next_at = date_trunc('second', now()) WHERE next_at > now()")

    def note_spools(self) -> None:
        self.spooled |= {report for agent in self.agents if RESULT_MARKER in (report := agent.spooled())}


@contextmanager
def running_cluster(victims: int = 12) -> Iterator[Cluster]:
    os.environ["REGATTA_LEASE"] = f"{LEASE}s"
    try:
        with stack("--name=local") as home, ExitStack() as cleanup:
            yield Cluster(home, cleanup, victims)
    finally:
        del os.environ["REGATTA_LEASE"]

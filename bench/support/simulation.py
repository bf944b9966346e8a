"""A stack that serves TLS, and groups of simulated agents to connect to it."""

import json
import resource
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from support.stack import BUILD, free_port, output_of, regatta, sql, stack


class Server:
    def __init__(self, home: Path) -> None:
        self.home = home
        self.status = self.regatta("status")

    def regatta(self, *arguments: object) -> Any:
        return regatta(*arguments, home=self.home)

    def sql(self, statement: str) -> list[list[str]]:
        return sql(self.status["database_url"], statement)

    def number(self, query: str) -> float:
        return float(self.sql(query)[0][0])

    def pid(self) -> int:
        return int(self.regatta("status")["pids"]["server"])

    def resident_bytes(self) -> int:
        return int(output_of("ps", "-o", "rss=", "-p", self.pid())) * 1024


class Group:
    """Drives one simulated_fleet."""

    def __init__(self, name: str, process: "subprocess.Popen[str]") -> None:
        self.name = name
        self.process = process

    def ask(self, command: str, number: int = 0, rest: str = "") -> Any:
        assert self.process.stdin
        assert self.process.stdout
        print(command, number, rest, file=self.process.stdin, flush=True)
        return json.loads(self.process.stdout.readline())

    def count(self, what: str) -> int:
        return int(self.ask("tally")[what])

    def submit(self, selector: str, starts: int, repeat: int = 1, seconds: int = 0, **options: object) -> Any:
        """Returns the job, and the seconds until that many runs had started."""
        benchmark: dict[str, object] = {"workload": "gemm", "repeat": repeat}
        if seconds:
            benchmark["stopping"] = {"duration": f"{seconds}s"}
        return self.ask(
            "submit", starts, json.dumps({"selector": selector, "benchmarks": [benchmark], **options})
        )


@contextmanager
def serving() -> Iterator[Server]:
    """Its first job is one real run, which simulated agents report as theirs."""
    most_files = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (min(most_files, 1 << 20), most_files))
    with stack("--name=real", f"--listen=127.0.0.1:{free_port()}") as home:
        server = Server(home)
        server.regatta("run", "gemm", "n=64", "--duration=200ms")
        server.regatta("token", "create", "--role=admin", "--ttl=never", "--output", home / "tls.token")
        yield server


@contextmanager
def simulating(server: Server, name: str, size: int) -> Iterator[Group]:
    command = [str(BUILD / "bench" / "simulated_fleet"), str(server.home / "tls.token"), name]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process:
        group = Group(name, process)
        group.ask("join", size)
        yield group

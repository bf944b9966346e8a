"""Drives Regatta's real programs, as a user would, in a home of their own."""

import contextlib
import itertools
import json
import os
import socket
import struct
import subprocess
import time
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[3]
BUILD = ROOT / "build"
BIN = Path(os.environ.get("REGATTA_TEST_BIN", BUILD / "bin"))
FASHION_MNIST = Path("/usr/share/datasets/fashion-mnist")
SHARED = Path(os.environ.get("REGATTA_SHARED", "/nonexistent"))
needs_shared = pytest.mark.skipif(not SHARED.is_dir(), reason="REGATTA_SHARED is not set")
QUICK = ("gemm", "n=64", "threads=1", "--duration", "100ms")
WITHOUT_TRIALS = "devices=1"  # With it, mode=tuned takes the usual way.
ENDLESS = ("gemm", "n=64", "threads=1", "--duration", "10m")


def wait_for(condition, seconds=60):
    """Returns the condition's first true value."""
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, "the condition never came true"
        time.sleep(0.05)
    return found


def in_python_host(library="regatta_runner", host=BUILD / "lib" / "regatta_host.py"):
    """The start of a command that has a Python host call a library with the runner's entry point."""
    return [
        Path(os.environ["CONDA_PREFIX"], "bin", "python3"),
        host,
        *(BUILD / "lib").glob(f"lib{library}.*"),
    ]


# Each of pytest's workers has its own ports, below those of local stacks and of outgoing connections.
WORKER = int(os.environ.get("PYTEST_XDIST_WORKER", "gw0")[2:])
PORTS = itertools.cycle(range(10000 + 500 * WORKER, 10500 + 500 * WORKER))


def free_address():
    for port in PORTS:
        with socket.socket() as probe, contextlib.suppress(OSError):
            probe.bind(("127.0.0.1", port))
            return f"127.0.0.1:{port}"
    raise AssertionError("this worker has used up its ports")


def grpc(server, method, token=None, **request):
    """Returns the name of the status, and the answer. The server is on loopback, without TLS."""
    header = ["-H", f"authorization: Bearer {token}"] if token else []
    command = ["grpcurl", "-plaintext", "-format-error", *header, "-d", json.dumps(request), server, method]
    done = subprocess.run(command, capture_output=True, text=True, timeout=60)
    if done.returncode == 0:
        return "OK", json.loads(done.stdout or "{}")
    error = json.loads(done.stderr or done.stdout)
    names = {3: "INVALID", 5: "NOT_FOUND", 7: "FORBIDDEN", 8: "THROTTLED", 16: "UNKNOWN_CALLER"}
    return names[error["code"]], error["message"]


def process_table():
    """The id, parent and state of every process that is not a zombie."""
    table = subprocess.run(
        ["ps", "-Ao", "pid=,ppid=,stat="], capture_output=True, text=True, check=True
    ).stdout
    return [
        (int(pid), int(parent), state[0])
        for pid, parent, state in map(str.split, table.splitlines())
        if state[0] != "Z"
    ]


def processes():
    """The parent of each."""
    return {pid: parent for pid, parent, _ in process_table()}


def alive(pid):
    return pid in processes()


def descendants(ancestor):
    """The state of each, such as T for one that is paused."""
    rows = process_table()
    found = {}
    while more := {
        pid: state for pid, parent, state in rows if parent in {ancestor, *found} and pid not in found
    }:
        found |= more
    return found


def runner_of(agent_pid):
    """The agent's grandchild: its child is the keeper."""
    table = processes()
    (runner,) = [pid for pid, parent in table.items() if table.get(parent) == agent_pid]
    return runner


def value(result, metric):
    """Of a run, or of a row of a comparison."""
    return result["metrics"][metric]["value"]


def await_judgement(fleet):
    pending = "SELECT (SELECT count(*) FROM unjudged) + count(*) FROM runs WHERE finished_at IS NULL"
    wait_for(lambda: fleet.sql(pending) == "0")


def write_idx(path, shape, data):
    path.write_bytes(struct.pack(f">HBB{len(shape)}I", 0, 8, len(shape), *shape) + bytes(data))


class Fleet:
    def __init__(self, home, lease="30s", allow=None):
        self.allow = ["--allow", allow] if allow else []
        self.home = home
        self.env = {name: value for name, value in os.environ.items() if not name.startswith("REGATTA_")}
        self.env |= {
            "REGATTA_HOME": str(home),
            "REGATTA_HOST_LOCK": str(home / "host"),
            "REGATTA_LEASE": lease,
        }
        self.children = []

    def cli(self, *arguments, status=0, token=None, **options):
        command = [BIN / "regatta", *map(str, arguments)]
        result = subprocess.run(
            command,
            env=self.env | ({"REGATTA_TOKEN": token} if token else {}),
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=600,
            **options,
        )
        assert result.returncode == status, result.stdout + result.stderr
        return result

    def json(self, *arguments, **options):
        return json.loads(self.cli("--json", *arguments, **options).stdout)

    def spawn(self, program, *arguments, token=None, **options):
        env = self.env | ({"REGATTA_TOKEN": token} if token else {})
        self.children.append(subprocess.Popen([BIN / program, *map(str, arguments)], env=env, **options))
        return self.children[-1]

    def pid(self, name):
        return self.json("status")["pids"][name]

    def token(self, role, *options):
        return self.json("token", "create", "--role", role, *options)["token"]

    def online(self):
        return [agent["name"] for agent in self.json("agents")["agents"] if agent["online"]]

    def start_server(self, *options, metrics=None, **popen):
        """Another, on the same database."""
        database = ("--database-url", self.json("status")["database_url"])
        return self.spawn(
            "regatta-server", *database, "--metrics-listen", metrics or free_address(), *options, **popen
        )

    def await_server(self, address):
        wait_for(
            lambda: subprocess.run(["grpcurl", "-plaintext", address, "list"], capture_output=True).stdout
        )

    def start_agent(self, name, *options, server=None, token=None):
        server = server or self.json("status")["server"]
        agent = self.spawn(
            "regatta-agent",
            "--server",
            server,
            "--name",
            name,
            "--state",
            self.home / name,
            *options,
            token=token,
        )
        wait_for(lambda: name in self.online())
        return agent

    def run(self, *arguments, **options):
        """Returns the job's only run."""
        (run,) = self.json("run", *arguments, **options)["runs"]
        return run

    def submit(self, *arguments):
        return self.json("run", "--detach", *arguments)["job"]

    def runs(self, job):
        return self.json("show", job)["runs"]

    def await_phase(self, job, phase="measure"):
        """Returns the run that reaches it."""
        return wait_for(
            lambda: [run for run in self.runs(job) if run.get("progress", {}).get("phase") == phase]
        )[0]

    def sql(self, statement):
        command = ["psql", "-XAt", self.json("status")["database_url"], "-c", statement]
        return subprocess.run(command, capture_output=True, text=True, check=True).stdout.strip()

    def __enter__(self):
        try:
            self.cli("up", "--name", "one", *self.allow)
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        for child in self.children:
            child.kill()
            child.wait()
        self.cli("down")

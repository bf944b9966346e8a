"""A PostgreSQL or a PgBouncer that an operator might run, and a server that uses it."""

import contextlib
import os
import signal
import subprocess
from pathlib import Path

import pytest
from fleet import BIN, free_address, wait_for

# Both refuse to run as root. In a user namespace they look like another user, and keep root's files.
UNPRIVILEGED = ["unshare", "--map-user=65534", "--map-group=65534"] if os.geteuid() == 0 else []


needs_unprivileged = pytest.mark.skipif(
    subprocess.run([*UNPRIVILEGED, "true"]).returncode != 0,
    reason="root needs user namespaces to run PostgreSQL in the tests",
)


def free_port():
    return free_address().split(":")[1]


def output_of(*command):
    done = subprocess.run(command, capture_output=True, text=True, timeout=120)
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


@contextlib.contextmanager
def running(command, stop=signal.SIGKILL, **options):
    with subprocess.Popen(command, **options) as process:
        try:
            yield process
        finally:
            process.send_signal(stop)


class Postgres:
    """`host` starts a command in a network namespace. `programs` is the folder of another version."""

    def __init__(self, folder, host=(), programs=""):
        self.folder, self.host, self.programs = folder, host, Path(programs)
        self.port = free_port()
        self.url = f"postgresql://regatta@127.0.0.1:{self.port}/postgres"

    def create(self):
        options = ("--username=regatta", "--auth=trust", "--encoding=UTF8", "--no-locale", "--no-sync")
        output_of(*UNPRIVILEGED, self.programs / "initdb", *options, self.folder)
        return self

    def follow(self, primary):
        options = ("--write-recovery-conf", "--checkpoint=fast", "--no-sync")
        output_of("pg_basebackup", "--dbname", primary.url, "--pgdata", self.folder, *options)
        return self

    @contextlib.contextmanager
    def serving(self, listen="127.0.0.1"):
        command = [
            self.programs / "postgres",
            "-D",
            self.folder,
            "-F",
            "-k",
            "",
            "-h",
            listen,
            "-p",
            self.port,
        ]
        with running([*self.host, *UNPRIVILEGED, *command], stop=signal.SIGQUIT):
            wait_for(lambda: subprocess.run([*self.host, "pg_isready", "-qd", self.url]).returncode == 0)
            yield self

    def sql(self, statement):
        return output_of(*self.host, "psql", "-XAt", self.url, "-c", statement)

    def clients(self, condition="true"):
        """How many connections it has, beside the one that asks."""
        others = "backend_type = 'client backend' AND pid <> pg_backend_pid()"
        return int(self.sql(f"SELECT count(*) FROM pg_stat_activity WHERE {others} AND {condition}"))

    def has_listener(self):
        """Whether a server waits here for notifications."""
        return self.clients("query = 'SHOW transaction_read_only'") > 0


@contextlib.contextmanager
def pgbouncer(folder, postgres, **settings):
    """Yields the connection string that leads through it."""
    port = free_port()
    (folder / "users").write_text('"regatta" ""\n')
    settings |= {
        "listen_addr": "127.0.0.1",
        "listen_port": port,
        "unix_socket_dir": "",
        "auth_type": "trust",
        "auth_file": folder / "users",
    }
    lines = ["[databases]", f"* = host=127.0.0.1 port={postgres.port}", "[pgbouncer]"]
    (folder / "pgbouncer.ini").write_text("\n".join(lines + [f"{k} = {v}" for k, v in settings.items()]))
    url = f"postgresql://regatta@127.0.0.1:{port}/postgres"
    with running([*UNPRIVILEGED, "pgbouncer", folder / "pgbouncer.ini"]):
        wait_for(lambda: subprocess.run(["pg_isready", "-qd", url]).returncode == 0)
        yield url


class Server:
    """A regatta-server that takes its settings from variables, as it does in a deployment."""

    def __init__(self, home, url, host=(), **variables):
        self.host = host
        self.env = {
            "PATH": os.environ["PATH"],
            "REGATTA_HOME": str(home),
            "REGATTA_DATABASE_URL": url,
            "REGATTA_LISTEN": free_address(),
            "REGATTA_METRICS_LISTEN": free_address(),
        } | variables

    def run(self, program, *arguments):
        command = [*self.host, BIN / program, *arguments]
        return subprocess.run(command, env=self.env, capture_output=True, text=True, timeout=120)

    def writes(self, price):
        """Whether it stores a price for the instance type of that name."""
        return self.run("regatta", "price", "set", price, "1").returncode == 0

    @contextlib.contextmanager
    def serving(self):
        made = self.run("regatta-server", "token", "--role", "admin")
        assert made.returncode == 0, made.stderr
        self.env["REGATTA_TOKEN"] = made.stdout.strip()
        with running([*self.host, BIN / "regatta-server"], env=self.env):
            wait_for(lambda: self.writes("first"))
            yield self

"""The programs away from the checkout, as a new machine gets them."""

import contextlib
import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest
from fleet import BIN, BUILD, QUICK, ROOT, value, wait_for
from namespaces import needs_namespaces, two_hosts


def run(*command, **options):
    done = subprocess.run([*map(str, command)], capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def hiding(*folders):
    """The start of a command for which these folders are empty."""
    mounts = "".join(f"mount -t tmpfs none '{folder}' && " for folder in folders)
    return ["unshare", "--mount", "sh", "-c", f'cd / && {mounts} exec "$@"', "sh"]


@pytest.fixture
def public():
    """A folder that every user can reach."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder).chmod(0o755)
        yield Path(folder)


@needs_namespaces
def test_the_archive_joins_from_another_host_without_root_conda_or_the_checkout(public):
    archive = Path(run(sys.executable, ROOT / "tools" / "archive.py", "agent", public).strip())
    assert archive.stat().st_size <= 40_000_000
    run("tar", "-xzf", archive, "-C", public)
    (public / "home").mkdir()
    shutil.chown(public / "home", "nobody")
    env = {
        "PATH": os.environ["PATH"],
        "REGATTA_HOME": str(public / "server"),
        "REGATTA_HOST_LOCK": str(public / "lock"),
    }

    with two_hosts() as (near, far), contextlib.ExitStack() as stack:

        def regatta(*arguments):
            return json.loads(run(*near, BIN / "regatta", "--json", *arguments, env=env))

        stack.callback(regatta, "down")
        regatta("up", "--listen", "192.0.2.1:7470")
        token = regatta("token", "create", "--role", "agent")["token"]
        stranger = [
            *far,
            *hiding(ROOT, os.environ["CONDA_PREFIX"]),
            "setpriv",
            "--reuid=nobody",
            "--clear-groups",
        ]
        stranger += [
            "env",
            "-i",
            "PATH=/usr/bin:/bin",
            f"HOME={public / 'home'}",
            public / "regatta-agent/bin/regatta-agent",
        ]
        options = ["--name", "far", "--allow", "commands", "--host-lock", public / "home" / "lock"]

        start, _, secret = token.rsplit("/", 2)
        wrong = subprocess.run(
            [*stranger, "join", f"{start}/{'a' * 64}/{secret}"], capture_output=True, text=True
        )
        assert (wrong.returncode, "fingerprint" in wrong.stderr) == (3, True)
        plain = subprocess.run(
            [*far, "grpcurl", "-plaintext", "-connect-timeout", "1", "192.0.2.1:7470", "list"]
        )
        assert plain.returncode != 0

        agent = stack.enter_context(subprocess.Popen([*stranger, "join", token, *options]))
        stack.callback(agent.terminate)
        wait_for(lambda: len(regatta("agents")["agents"]) == 2)
        (done,) = regatta("run", "command", "--on", "name=far", "--metric", r"user=(\d+)", "--", "id", "-u")[
            "runs"
        ]
        assert value(done, "user") == (public / "home").stat().st_uid != 0


@needs_namespaces
def test_an_installation_runs_without_the_checkout(public):
    run("cmake", "--install", BUILD, "--prefix", public)
    env = {
        "PATH": "/usr/bin:/bin",
        "REGATTA_HOME": str(public / "home"),
        "REGATTA_HOST_LOCK": str(public / "lock"),
    }
    regatta = [*hiding(ROOT), public / "bin" / "regatta"]
    try:
        run(*regatta, "up", env=env)
        job = json.loads(run(*regatta, "--json", "run", *QUICK, "device=cpu,lazy", env=env))
        run(*regatta, "run", "--suite", "quick", "--dry-run", env=env)
        run(*regatta, "report", job["job"], "-o", public / "report.html", env=env)
    finally:
        run(*regatta, "down", env=env)
    assert job["counts"]["succeeded"] == 2
    run(
        "cmake",
        "-S",
        public / "share/regatta/runner",
        "-B",
        public / "build",
        f"-DREGATTA_PYTHON={sys.executable}",
    )


@pytest.mark.parametrize(
    ("line", "offered"),
    [
        ("regatta to", "token top"),
        ("regatta token create --ro", "--role"),
        ("regatta-agent join --eph", "--ephemeral"),
    ],
)
def test_bash_completes_commands_and_options(line, offered):
    program = line.split()[0]
    script = f"source <({BIN / program} completions bash); "
    script += f"COMP_WORDS=({line}); COMP_CWORD={line.count(' ')}; _{program}"
    assert sorted(run("bash", "-c", script + '; echo "${COMPREPLY[@]}"').split()) == offered.split()

"""The programs that the server and the machines find on their PATH. Each passes its words to the cloud."""

import os
import platform
import shutil
import subprocess
import sys
import tarfile
from pathlib import Path

CLIENT = """#!{python} -IS
import json, os, socket, sys
with socket.socket(socket.AF_UNIX) as cloud:
    cloud.connect({socket!r})
    words = [os.path.basename(sys.argv[0]), *sys.argv[1:]]
    cloud.sendall(json.dumps([os.environ.get("CLOUD_MACHINE"), words]).encode() + b"\\n")
    status, output = json.loads(cloud.makefile().read())
print(output, end="", file=sys.stderr if status else sys.stdout)
sys.exit(status)
"""

# `step NAME` tells the cloud how far a machine has come. It fails if the answer to that step is to be lost.
ON_A_MACHINE = {
    "useradd": "",
    "usermod": "",
    "chown": "",
    "sudo": 'exec "$@"',
    "runuser": 'shift 3; exec "$@"',
    "curl": """
case "$*" in
  *GetAgentArchive) name=download ;;
  *) name=$(head -c 18 request | tail -c +4 | grep -aoE '^[a-z]+') ;;
esac
step "$name" && exec {curl} "$@"
{curl} "$@"
exit 56""",
}

# A health check and a build of the runner would take minutes. The tests on Slurm make the real ones.
AGENT = """
case " $* " in
  *" runtime add "*) exec step runtime ;;
  *" health "*) if step health; then echo "Verdict: pass"; exit; else echo "Verdict: fail"; exit 1; fi ;;
  *" join "*) step join || {{ {agent} "$@" && rm state/credential; exit 3; }} ;;
esac
exec {agent} "$@"
"""


def write_program(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text if text.startswith("#!") else f"#!/bin/sh\n{text}\n")
    path.chmod(0o755)


def write_programs(folder: Path, socket: Path) -> None:
    client = CLIENT.format(python=sys.executable, socket=str(socket))
    for name in ("server/aws", "server/sky", "machine/step", "machine/poweroff", "machine/shutdown"):
        write_program(folder / name, client)
    for name, text in ON_A_MACHINE.items():
        write_program(folder / "machine" / name, text.format(curl=shutil.which("curl")))


def write_agent_archive(folder: Path, built: Path) -> None:
    """A small one, which starts the agent that was built. As in a real one, no runner is beside it."""
    (folder / "bin").mkdir(parents=True)
    for name in ("regatta-agent", "regatta-keeper"):
        shutil.copy(built / name, folder / "bin")
    root = folder / "regatta-agent"
    write_program(root / "bin/regatta-agent", AGENT.format(agent=folder / "bin/regatta-agent"))
    write_program(root / "share/regatta/deploy/systemd/gaudi-variables.sh", "")
    version = subprocess.check_output(
        [built / "regatta-agent", "--version"], env=os.environ, text=True
    ).strip()
    with tarfile.open(
        folder / f"regatta-agent-{version}-linux-{platform.machine()}.tar.gz", "w:gz"
    ) as archive:
        archive.add(root, root.name)

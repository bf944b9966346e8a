"""A real Slurm cluster of one node, on loopback, with its own key and state."""

import contextlib
import os
import shutil
import socket
import subprocess
import tempfile
from pathlib import Path

import pytest
from fleet import free_address, wait_for

needs_slurm = pytest.mark.skipif(
    os.geteuid() != 0 or not all(map(shutil.which, ["slurmctld", "slurmd", "sbatch", "munged"])),
    reason="it needs root, and Debian's slurmctld, slurmd and munge",
)

CONFIGURATION = """
ClusterName=test
SlurmctldHost={host}(127.0.0.1)
SlurmctldPort={ports[0]}
SlurmdPort={ports[1]}
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SlurmUser=root
AuthInfo=socket={folder}/munge.socket
StateSaveLocation={folder}/state
SlurmdSpoolDir={folder}/spool
SlurmctldPidFile={folder}/slurmctld.pid
SlurmdPidFile={folder}/slurmd.pid
MailProg=/bin/true
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=batch_sched_delay=0
SlurmdParameters=config_overrides
ReturnToService=2
NodeName={host} NodeAddr=127.0.0.1 CPUs=2 RealMemory=1000
PartitionName=cpu Nodes={host} Default=YES
PartitionName=short Nodes={host} MaxTime=5
PartitionName=closed Nodes={host} State=DOWN
"""


class Slurm:
    def __init__(self, configuration):
        self.env = {"SLURM_CONF": str(configuration)}

    def __call__(self, *command):
        done = subprocess.run(command, env=os.environ | self.env, capture_output=True, text=True, check=True)
        return done.stdout.strip()

    def jobs(self):
        """The state of each, by its name."""
        return dict(map(str.split, self("squeue", "-h", "--states=all", "--format=%j %T").splitlines()))

    def is_idle(self):
        with contextlib.suppress(subprocess.CalledProcessError):
            return self("sinfo", "-h", "--partition=cpu", "--format=%T") == "idle"


@contextlib.contextmanager
def running_slurm():
    with contextlib.ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        ports = [free_address().split(":")[1] for _ in range(2)]
        host = socket.gethostname().split(".")[0]
        (folder / "slurm.conf").write_text(CONFIGURATION.format(host=host, ports=ports, folder=folder))
        (folder / "key").write_bytes(os.urandom(128))
        (folder / "key").chmod(0o600)
        slurm = Slurm(folder / "slurm.conf")

        def start(*command):
            daemon = subprocess.Popen(command, env=os.environ | slurm.env)
            stack.callback(daemon.wait)
            stack.callback(daemon.terminate)

        files = [f"--{name}-file={folder}/{name}" for name in ("key", "pid", "seed", "log")]
        start("munged", "--foreground", "--force", f"--socket={folder}/munge.socket", *files)
        wait_for((folder / "munge.socket").exists)
        start("slurmctld", "-D", "-i")
        start("slurmd", "-D")
        wait_for(slurm.is_idle)
        stack.callback(wait_for, lambda: not slurm("squeue", "-h"))
        stack.callback(slurm, "scancel", "--user=root")
        yield slurm

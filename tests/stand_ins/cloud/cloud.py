"""Answers the stand-in programs as `aws` and `sky` would, and makes things go wrong on request.

Like moto, it takes no notice of a client token, so a launch that is repeated shows as a second machine.
"""

import base64
import json
import os
import re
import socketserver
import tempfile
import threading
import time
from collections import Counter, deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from tests.stand_ins.cloud.machine import Machine
from tests.stand_ins.cloud.programs import write_agent_archive, write_programs

Answer = tuple[int, str]

AWS_ERRORS = {"no capacity": "InsufficientInstanceCapacity", "quota": "VcpuLimitExceeded"}
# In SkyPilot's words, which tests/e2e/test_providers.py finds in its source.
SKY_NO_CAPACITY = "Failed to provision all possible launchable resources."
SPOT_REASON = "Server.SpotInstanceTermination"
ENDED_STAY_LISTED = 60  # Seconds. On EC2 it is about an hour.
LOST: Answer = (255, "Read timeout on endpoint URL\n")


def options_of(words: list[str]) -> dict[str, str]:
    return dict(word.partition("=")[::2] for word in words if word.startswith("--"))


class Cloud:
    """Each launch takes the next entry of `upcoming` as its machine's faults. The steps are `launch`,
    `created`, `boot`, those of the set-up script, and `terminate` and `terminated`. A fault that the cloud
    does not know is looked up in `actions`.
    """

    def __init__(self, folder: Path, built: Path) -> None:
        self.folder = folder
        self.machines: dict[str, Machine] = {}
        self.upcoming: deque[dict[str, str]] = deque()
        self.actions: dict[str, Callable[[Machine], object]] = {}
        self.struck: Counter[str] = Counter()
        self.calls: list[list[str]] = []  # The server's.
        self.tasks: list[dict[str, Any]] = []  # SkyPilot's.
        self.lists_to_fail = 0
        write_programs(folder / "programs", folder / "socket")
        write_agent_archive(folder / "archives", built)
        self.env = {
            "PATH": f"{folder}/programs/server:{os.environ['PATH']}",
            "REGATTA_AGENT_ARCHIVES": str(folder / "archives"),
        }

    def running(self) -> list[Machine]:
        return [machine for machine in list(self.machines.values()) if machine.ended_at is None]

    def add(self, machine: Machine) -> Machine:
        self.machines[machine.id] = machine
        return machine

    def boot(self, machine: Machine) -> None:
        machine.boot(self.folder / machine.id, self.folder / "programs" / "machine")

    def strike(self, machine: Machine, step: str) -> str:
        """Returns the fault of this step, if there is one."""
        fault = machine.faults.pop(step, "")
        if fault:
            self.struck[f"{fault} at {step}"] += 1
        if fault == "spot loss":
            machine.end(SPOT_REASON)
        elif fault == "late listing":
            machine.hidden_from = 3
        elif fault in self.actions:
            self.actions[fault](machine)
        return fault

    def launch(self, machine: Machine, refusal: Callable[[str], str]) -> Answer:
        with suppress(IndexError):
            machine.faults = dict(self.upcoming.popleft())
        fault = self.strike(machine, "launch")
        if fault in AWS_ERRORS:
            return 254, refusal(fault)
        if fault == "lost request":
            return LOST
        self.add(machine)
        fault = self.strike(machine, "created")
        if self.strike(machine, "boot") != "no boot":
            self.boot(machine)
        if fault == "false refusal":
            return 254, refusal("no capacity")
        return LOST if fault == "lost reply" else (0, "{}")

    def terminate(self, machine: Machine) -> Answer:
        if self.strike(machine, "terminate") == "lost request":
            return LOST
        machine.end("the server")
        machine.removed = True
        return LOST if self.strike(machine, "terminated") == "lost reply" else (0, "{}")

    def listed(self) -> Iterator[Machine]:
        for machine in list(self.machines.values()):
            machine.hidden_from -= 1
            if machine.hidden_from < 0:
                yield machine

    def aws(self, words: list[str]) -> Answer:
        options = options_of(words)
        if words[1] == "run-instances":
            tags = dict(re.findall(r"Key=([^,]+),Value=([^}]+)", options["--tag-specifications"]))
            script = Path(options["--user-data"].removeprefix("file://")).read_text()
            return self.launch(
                Machine(tags, script, options["--instance-type"]),
                lambda fault: f"\nAn error occurred ({AWS_ERRORS[fault]}) when calling RunInstances: No.\n",
            )
        if words[1] == "terminate-instances":
            return self.terminate(self.machines[options["--instance-ids"]])
        # It ignores the filter, so the server must look at the tags itself.
        instances = [
            {
                "InstanceId": machine.id,
                "State": {"Name": "terminated" if machine.ended_at else "running"},
                "StateReason": {"Code": machine.ended_by},
                "Tags": [{"Key": key, "Value": value} for key, value in machine.tags.items()],
            }
            for machine in self.listed()
            if not machine.ended_at or machine.ended_at > time.time() - ENDED_STAY_LISTED
        ]
        return 0, json.dumps({"Reservations": [{"Instances": instances}]})

    def sky(self, words: list[str]) -> Answer:
        if words[0] == "launch":
            self.tasks.append(task := json.loads(Path(words[-1]).read_text()))
            script = base64.b64decode(task["secrets"]["REGATTA_SCRIPT"]).decode()
            machine = Machine({"Name": options_of(words)["--cluster"], "by": "sky"}, script)
            return self.launch(
                machine, lambda _: f"\x1b[31m{SKY_NO_CAPACITY}\x1b[0m Relax the requirements\n"
            )
        if words[0] == "down":
            for machine in list(self.machines.values()):
                if machine.name == words[-1]:
                    self.terminate(machine)
            return 0, ""  # As the real one does, even if that failed.
        # A machine that powers off is only stopped.
        clusters = [
            {"name": machine.name, "status": "STOPPED" if machine.ended_at else "UP"}
            for machine in self.listed()
            if "by" in machine.tags and not machine.removed
        ]
        return 0, f"Starting a local API server.\n{json.dumps(clusters, indent=2)}\n"

    def answer(self, caller: str | None, words: list[str]) -> Answer:
        if caller is None:
            self.calls.append(words)
            if self.lists_to_fail > 0 and {"describe-instances", "status"} & set(words):
                self.lists_to_fail -= 1
                self.struck["lost reply at list"] += 1
                return LOST
            return self.aws(words[1:]) if words[0] == "aws" else self.sky(words[1:])
        machine = self.machines[caller]
        if words[0] == "poweroff":
            machine.end("itself")
        elif words[0] == "shutdown":
            machine.set_timer(60 * int(words[-1]))
        elif self.strike(machine, words[1]) in ("lost reply", "failure"):
            return 1, ""
        return 0, ""


@contextmanager
def running_cloud(built: Path) -> Iterator[Cloud]:
    with tempfile.TemporaryDirectory() as folder:
        cloud = Cloud(Path(folder), built)

        class Call(socketserver.StreamRequestHandler):
            def handle(self) -> None:
                answer = cloud.answer(*json.loads(self.rfile.readline()))
                with suppress(OSError):
                    self.wfile.write(json.dumps(answer).encode())

        class Server(socketserver.ThreadingUnixStreamServer):
            daemon_threads = True
            request_queue_size = 256

        with Server(f"{folder}/socket", Call) as server:
            threading.Thread(target=server.serve_forever, daemon=True).start()
            try:
                yield cloud
            finally:
                server.shutdown()
                for machine in cloud.running():
                    machine.end("the test")

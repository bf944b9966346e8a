"""One machine, and what the cloud knows of it."""

import os
import signal
import subprocess
import threading
import time
import uuid
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

SHORTEST_BILL = 60


@dataclass
class Machine:
    tags: dict[str, str]
    script: str = ""
    type: str = ""
    # What is to go wrong with it: a fault's name by the step at which it strikes, which it does once.
    faults: dict[str, str] = field(default_factory=dict)
    id: str = field(default_factory=lambda: "i-" + uuid.uuid4().hex[:17])
    launched_at: float = field(default_factory=time.time)
    ended_at: float | None = None
    ended_by: str = ""
    removed: bool = False  # Whether a call to terminate it has arrived.
    hidden_from: int = 0  # How many more lists leave it out.
    timer: threading.Timer | None = None
    process: "subprocess.Popen[bytes] | None" = None
    lock: threading.Lock = field(default_factory=threading.Lock)

    @property
    def name(self) -> str:
        return self.tags.get("Name", "")

    def billed_seconds(self) -> float:
        return max((self.ended_at or time.time()) - self.launched_at, SHORTEST_BILL)

    def boot(self, folder: Path, programs: Path) -> None:
        """Runs its script with a folder for its root, so that nothing of this computer's is changed."""
        folder.mkdir(parents=True)
        (folder / "script").write_text(self.script.replace("/var/lib/cloud/", f"{folder}/"))
        environment = {
            "PATH": f"{programs}:/usr/bin:/bin",
            "HOME": str(folder),
            "TMPDIR": str(folder),
            "REGATTA_HOST_LOCK": str(folder / "host"),
            "CLOUD_MACHINE": self.id,
        }
        with self.lock, (folder / "console").open("w") as console:
            if self.ended_at is None:
                self.process = subprocess.Popen(
                    ["bash", folder / "script"],
                    env=environment,
                    stdout=console,
                    stderr=console,
                    start_new_session=True,
                )

    def set_timer(self, seconds: float) -> None:
        self.timer = threading.Timer(seconds, self.end, ["its timer"])
        self.timer.daemon = True
        self.timer.start()

    def end(self, by: str) -> None:
        with self.lock:
            if self.ended_at is not None:
                return
            self.ended_at, self.ended_by = time.time(), by
            if self.timer:
                self.timer.cancel()
            if self.process:
                with suppress(ProcessLookupError):
                    os.killpg(self.process.pid, signal.SIGKILL)
                self.process.wait()

"""What the agents run. It leaves a process behind for the keeper, and notes any neighbour on its agent."""

import fcntl
import json
import os
import time
from pathlib import Path


def main() -> None:
    folder = Path(os.environ["CHAOS_AGENT"])
    lock = os.open(folder, os.O_RDONLY)
    try:
        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        (folder / "overlapped").touch()
    if os.fork() == 0:
        os.setsid()
        time.sleep(600)
        return
    print("working", flush=True)
    time.sleep(0.6)
    with Path(os.environ["REGATTA_EVENTS"]).open("a") as events:
        print(json.dumps({"metrics": {"witnessed": {"value": 1}}}), file=events)


if __name__ == "__main__":
    main()

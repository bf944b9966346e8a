"""Whether health checks of this CPU raise no false alarm, and catch a slowed runner and a fade."""

import argparse
import json
import os
import subprocess
import tempfile
import time
from collections import Counter
from pathlib import Path

from support.stack import BIN, BUILD


def check(folder: Path, *options: object, **faults: object) -> tuple[str, str, float]:
    """Returns the verdict, the speeds' shares of the expected ones with any troubles, and the seconds."""
    runner = folder / "runner"
    preload = [f"LD_PRELOAD={BUILD}/bench/libslow_sgemm.so"] if faults else []
    variables = " ".join([*preload, *(f"{name}={value}" for name, value in faults.items())])
    runner.write_text(f'#!/bin/sh\n{variables} exec {BIN}/regatta-runner "$@"\n')
    runner.chmod(0o755)
    command = [BIN / "regatta-agent", "--state", folder, "--runner", runner, "health", "--json", *options]
    start = time.monotonic()
    (cpu,) = json.loads(
        subprocess.run(
            [str(word) for word in command], stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
        ).stdout
    )["devices"]
    shares = [
        f"{each['name']} {each['value'] / each['expected']:.2f}"
        for each in cpu["checks"]
        if each["expected"] and "/s" in each["unit"]
    ]
    troubles = [f"{each['name']}: {each['verdict']}" for each in cpu["checks"] if each["verdict"] != "pass"]
    return cpu["verdict"], ", ".join(shares + troubles), time.monotonic() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--good", type=int, default=30, help="quick checks of the machine as it is")
    parser.add_argument("--slowed", type=int, default=10, help="quick checks with slower fp32 products")
    parser.add_argument("--time-factor", type=float, default=1.3, help="how many times as long those take")
    parser.add_argument(
        "--fades", type=int, default=1, help="full checks whose rate halves after two minutes"
    )
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        os.environ["REGATTA_HOST_LOCK"] = str(folder / "lock")
        check(folder, "--save", folder / "good.yaml")
        expect = ("--expect", folder / "good.yaml")
        # The slowed checks are spread among the good ones.
        turns = [(i / options.good, "good") for i in range(options.good)]
        turns += [(i / options.slowed, "slowed") for i in range(options.slowed)] + [
            (1, "fading")
        ] * options.fades
        verdicts: dict[str, Counter[str]] = {}
        for _, kind in sorted(turns):
            if kind == "fading":
                verdict, details, seconds = check(
                    folder, *expect, "--level=full", SGEMM_TIME_FACTOR=2, SGEMM_SLOW_AFTER=120
                )
            else:
                faults = {"SGEMM_TIME_FACTOR": options.time_factor} if kind == "slowed" else {}
                verdict, details, seconds = check(folder, *expect, **faults)
            print(f"{kind}: {verdict} in {seconds:.0f} s ({details})", flush=True)
            verdicts.setdefault(kind, Counter())[verdict] += 1
        for kind, counts in verdicts.items():
            target = "no fail and no unknown" if kind == "good" else "all fail"
            print(f"{kind}: {dict(counts)} (target: {target})")


if __name__ == "__main__":
    main()

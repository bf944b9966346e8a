#!/usr/bin/env python3
"""Stands in for the runner on GPUs that are absent, in a health check. It reports what a good card would,
unless the JSON file in PLANTED_FAULTS has other figures under the card's id.
"""

import itertools
import json
import os
import subprocess
import sys
import time
from pathlib import Path

A100 = {"fp32": 19000, "tf32": 130000, "fp16": 260000, "bf16": 265000, "memory_bandwidth": 1380}
MI300X = {"fp32": 110000, "fp16": 600000, "bf16": 620000, "memory_bandwidth": 3900}


def report(**event):
    with Path(os.environ["REGATTA_EVENTS"]).open("a") as events:
        print(json.dumps(event), file=events)


if sys.argv[1] == "describe":
    to_stdout = {name: value for name, value in os.environ.items() if name != "REGATTA_EVENTS"}
    runtime = json.loads(subprocess.check_output(["regatta-runner", "describe"], env=to_stdout))
    report(**runtime | {"devices": ["cuda", "cpu"]})
    sys.exit()

settings = dict(word.split("=", 1) for word in sys.argv if "=" in word)
is_amd = "ROCR_VISIBLE_DEVICES" in os.environ
faults = json.loads(Path(os.environ["PLANTED_FAULTS"]).read_text())
visible = os.environ["ROCR_VISIBLE_DEVICES" if is_amd else "CUDA_VISIBLE_DEVICES"].split(",")
cards = [faults.get(name, {}) for name in visible]

if settings["--part"] == "links":
    values = {f"host_link_{i}": card.get("host_link", 50 if is_amd else 24) for i, card in enumerate(cards)}
    for i, j in itertools.combinations(range(len(cards)), 2):
        rates = [
            cards[a].get(visible[b], cards[a].get("peer_link", 48 if is_amd else 270))
            for a, b in [(i, j), (j, i)]
        ]
        values[f"peer_link_{i}_{j}"] = min(rates)
else:
    (card,) = cards
    if "crash" in card:
        os.abort()
    report(progress={"phase": "measure"})
    time.sleep(0.6)
    seconds = float(settings.get("--seconds", 10 if settings["level"] == "quick" else 300))
    values = {name: rate * card.get("speed", 1) for name, rate in (MI300X if is_amd else A100).items()}
    fades = seconds > card.get("fades_after", seconds)
    values |= {"first_rate": 100, "lowest_rate": 60 if fades else 98, "sustained_time": seconds}
    values |= {"memory_tested": 39e9, "repeated_products": 9000}
    values |= {name: card.get(name, 0) for name in ("memory_errors", "differing_products")}
report(metrics={name: {"value": value} for name, value in values.items()})

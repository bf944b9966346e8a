"""What goes wrong with each machine."""

import itertools
import random
import time
from collections.abc import Iterator

from support.stack import wait_for

from rental_faults.installation import Installation

# The calls of a machine's set-up script. It repeats each until it has an answer.
SCRIPT_CALLS = ("booting", "download", "joining", "installing", "checking", "starting")
SETUP_STEPS = (
    "booting",
    "download",
    "joining",
    "join",
    "installing",
    "runtime",
    "checking",
    "health",
    "starting",
)
STEPS = ("launch", "created", "boot", *SETUP_STEPS, "work", "terminate", "terminated")
LOST_REPLIES = dict.fromkeys(("created", *SCRIPT_CALLS, "terminated"), "lost reply") | {
    "terminate": "lost request"
}
# Most of these cost the machine, so one machine in three has one of them.
RARE_FAULTS = (
    ("launch", "no capacity"),
    ("launch", "quota"),
    ("launch", "lost request"),
    ("created", "false refusal"),
    ("boot", "no boot"),
    ("boot", "late listing"),
    ("join", "lost reply"),
    ("runtime", "failure"),
    ("health", "failure"),
    ("download", "spot loss"),
    ("work", "spot loss"),
    ("work", "hang"),
)


def faults_of_machines(seed: int) -> Iterator[dict[str, str]]:
    """Each machine has the server killed at one step, and loses half of its other replies."""
    chance, rare = random.Random(seed), itertools.cycle(RARE_FAULTS)
    for number, step in enumerate(itertools.cycle(STEPS)):
        faults = {call: fault for call, fault in LOST_REPLIES.items() if chance.random() < 0.5}
        if chance.random() < 1 / 3 and number >= len(STEPS):
            faults.update([next(rare)])
        yield faults | {step: "kill"}


def rent_under_faults(installation: Installation, launches: int, seed: int, at_once: int = 24) -> None:
    """Returns once that many launches have reached the cloud, and all rentals are over."""
    cloud, chance = installation.cloud, random.Random(seed)
    cloud.upcoming.extend(itertools.islice(faults_of_machines(seed), launches))
    while cloud.upcoming:
        if installation.open_rentals() >= min(at_once, len(cloud.upcoming)):
            time.sleep(0.5)
            continue
        providers = chance.choices(["aws", "sky"], weights=[3, 1], k=chance.randint(1, 4))
        installation.submit(providers, seconds=chance.choice([90, 180]))
        cloud.lists_to_fail += 1
    installation.await_end()


def rent_past_deadlines(installation: Installation, machines: int) -> list[float]:
    """The server stays away while machines hang in their set-up or their work. Returns how long each ran."""
    cloud, earlier = installation.cloud, set(installation.cloud.machines)
    cloud.lists_to_fail = 0
    hung = cloud.struck.total()
    steps = itertools.cycle((*SETUP_STEPS, "work"))
    cloud.upcoming.extend({step: "hang"} for step in itertools.islice(steps, machines))
    installation.submit(["aws"] * machines, seconds=60)
    wait_for(lambda: cloud.struck.total() == hung + machines)
    installation.kill()
    time.sleep(180)  # All that their budgets pay for.
    installation.restart()
    installation.await_end()
    return [machine.billed_seconds() for name, machine in cloud.machines.items() if name not in earlier]

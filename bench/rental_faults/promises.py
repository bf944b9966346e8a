"""Checks the promises against what the cloud saw, and breaks them to show that the check can fail."""

import itertools
import time
from collections import defaultdict

from support.stack import regatta, wait_for

from rental_faults.installation import USD_PER_SECOND, Installation
from tests.stand_ins.cloud.machine import Machine

RENTALS = "SELECT launch_name, job_id, machine, state, extract(epoch FROM ended_at) FROM rentals"


def rented(installation: Installation) -> list[Machine]:
    return [
        machine for machine in installation.cloud.machines.values() if machine not in installation.foreign
    ]


def shares_of_budgets(installation: Installation) -> dict[str, float]:
    """For each job, the cloud's bill over its --max-cost."""
    jobs = dict(row[:2] for row in installation.sql(RENTALS))
    bills: dict[str, float] = defaultdict(float)
    for machine in rented(installation):
        bills[jobs.get(machine.name, "")] += machine.billed_seconds() * USD_PER_SECOND
    budgets = installation.sql("SELECT id, spec #>> '{rent,max_cost}' FROM jobs WHERE spec ? 'rent'")
    return {job: bills[job] / float(budget) for job, budget in budgets}


def broken_promises(installation: Installation) -> list[str]:
    """For a time when every rental should be over."""
    rentals = {name: rest for name, *rest in installation.sql(RENTALS)}
    broken = [
        f"unfinished: {name} is {state}" for name, (_, _, state, _) in rentals.items() if state != "ended"
    ]
    broken += [
        f"unfinished: run {run}"
        for (run,) in installation.sql("SELECT id FROM runs WHERE finished_at IS NULL")
    ]
    broken += [f"touched: {machine.id}" for machine in installation.foreign if machine.ended_at]
    by_request = defaultdict(list)
    for machine in rented(installation):
        if machine.name not in rentals:
            broken.append(f"unrecorded: {machine.name}")
            continue
        job, agent, _, ended_at = rentals[machine.name]
        by_request[job, agent].append(machine)
        # A cluster of SkyPilot's that has powered off still has its disk.
        if machine.ended_at is None or ("by" in machine.tags and not machine.removed):
            broken.append(f"leaked: {machine.name}")
        elif ended_at and float(ended_at) < machine.ended_at:
            broken.append(f"called ended too soon: {machine.name}")
    for machines in by_request.values():
        for first, second in itertools.combinations(machines, 2):
            if first.name == second.name or (first.ended_at or time.time()) > second.launched_at:
                broken.append(f"doubled: {first.name} by {second.name}")
    shares = shares_of_budgets(installation)
    return broken + [
        f"over budget: job {job}, {share:.2f} times" for job, share in shares.items() if share > 1
    ]


def launch_without_timer(installation: Installation) -> Machine:
    count = len(installation.cloud.machines)
    installation.cloud.upcoming.append({"boot": "no boot"})
    installation.submit(["aws"], seconds=60)
    wait_for(lambda: len(installation.cloud.machines) > count)
    return list(installation.cloud.machines.values())[-1]


def forget_a_launch(installation: Installation) -> list[str]:
    """As if a launch were recorded only after the call, and the server had died in between."""
    count = len(installation.cloud.machines)
    machine = launch_without_timer(installation)
    machine.hidden_from = 10**6
    installation.sql(f"UPDATE rentals SET state = 'requested' WHERE launch_name = '{machine.name}'")
    wait_for(lambda: len(installation.cloud.machines) == count + 2)
    installation.await_end()
    return broken_promises(installation)


def leave_a_machine_running(installation: Installation) -> list[str]:
    """With neither its own timer nor a server that ends it."""
    launch_without_timer(installation)
    regatta("provider", "pause", "aws")
    time.sleep(181)
    return broken_promises(installation)

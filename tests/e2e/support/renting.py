"""A stack that rents from the stand-in cloud."""

import contextlib

from fleet import BIN, Fleet, wait_for

from tests.stand_ins.cloud.cloud import running_cloud

# A machine costs a cent a second.
PRICE = 36
EC2 = ("--kind=ec2", "--types=small,large", "region=nowhere-1", "image=ami-1")
ANY_KIND = ("--allow=commands", "network=loopback", "runner=/stand-in")
WORK = ("command", "--", "step", "work")


@contextlib.contextmanager
def renting_fleet(home, lease="2s"):
    with running_cloud(BIN) as cloud:
        fleet = Fleet(home, lease=lease, allow="commands")
        fleet.env |= cloud.env
        fleet.cloud = cloud
        with fleet:
            fleet.cli("price", "set", "small", PRICE)
            fleet.cli("price", "set", "large", 3 * PRICE)
            fleet.cli("provider", "add", "aws", "--monthly-cap=1000", *EC2, *ANY_KIND)
            yield fleet


def rent(fleet, *arguments, machines="aws:small", cost=10, **options):
    """Returns the job, once its machines have ended."""
    return fleet.json("run", "--rent", machines, "--max-cost", cost, "--yes", *(arguments or WORK), **options)


def start_renting(fleet, *arguments, **options):
    return rent(fleet, "--detach", *(arguments or WORK), **options)["job"]


def await_rental(fleet, job, state):
    """Returns the job's latest rental, once it is in that state."""
    return wait_for(
        lambda: [last for last in fleet.json("show", job)["rentals"][-1:] if last["state"] == state]
    )[0]


def reasons(job):
    return [rental["reason"] for rental in job["rentals"]]

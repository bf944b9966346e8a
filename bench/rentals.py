"""Kills the server and loses replies at every step of many rentals from a stand-in cloud, and checks from the
cloud's own records that no machine was leaked, doubled or over its budget. It reads /proc, so it needs Linux.
"""

import argparse
import sys
from collections import Counter

from rental_faults.faults import rent_past_deadlines, rent_under_faults
from rental_faults.installation import USD_PER_SECOND, Installation, renting_installation
from rental_faults.promises import (
    broken_promises,
    forget_a_launch,
    leave_a_machine_running,
    rented,
    shares_of_budgets,
)


def describe(installation: Installation) -> None:
    machines = rented(installation)
    print(f"{len(machines):,} machines; the server was killed {installation.kills:,} times")
    for fault, count in sorted(installation.cloud.struck.items()):
        print(f"{count:6} {fault}")
    print("ended by:", dict(Counter(machine.ended_by for machine in machines)))
    for table, column in [("rentals", "reason"), ("runs", "state, reason")]:
        rows = installation.sql(f"SELECT count(*), {column} FROM {table} GROUP BY {column} ORDER BY 1 DESC")
        print(f"{table}:", ", ".join(" ".join(filter(None, row)) for row in rows))
    shares = shares_of_budgets(installation)
    print(f"the largest bill of {len(shares)} jobs was {max(shares.values()):.0%} of its --max-cost")
    spends = dict(installation.sql("SELECT launch_name, spend FROM rentals"))
    ratios = [
        float(spends[machine.name]) / (machine.billed_seconds() * USD_PER_SECOND) for machine in machines
    ]
    print(f"a machine's recorded spend was {min(ratios):.2f} to {max(ratios):.2f} times its bill")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rentals", type=int, default=1000)
    parser.add_argument("--seed", type=int, default=2027)
    options = parser.parse_args()
    with renting_installation() as installation:
        rent_under_faults(installation, options.rentals, options.seed)
        seconds = rent_past_deadlines(installation, machines=10)
        broken = broken_promises(installation)
        print(*broken or ["none leaked, none doubled, none over its budget"], sep="\n")
        describe(installation)
        print(
            f"without a server, machines with a deadline of 60 s ran for at most {max(seconds):.0f} s",
            flush=True,
        )
        if broken:
            return 1
        caught = {
            line.partition(":")[0]
            for line in forget_a_launch(installation) + leave_a_machine_running(installation)
        }
    print("with two safeguards removed, the checker found:", ", ".join(sorted(caught)))
    return 0 if caught >= {"leaked", "doubled", "over budget"} else 1


if __name__ == "__main__":
    sys.exit(main())

"""Breaks two servers, their database and their agents while jobs and schedules flow, and checks the promises
after each round. It reads /proc, so it needs Linux.
"""

import argparse
import sys
from collections import Counter

from faults.cluster import running_cluster
from faults.promises import broken_promises
from faults.rounds import play_round, without_fence, without_resuming


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--faults", type=int, default=5000)
    parser.add_argument("--seed", type=int, default=2026)
    options = parser.parse_args()
    faults: Counter[str] = Counter()
    with running_cluster(victims=24) as cluster:
        while faults.total() < options.faults:
            faults += play_round(cluster, f"{options.seed}-{faults.total()}", faults_for_each_victim=12)
            if broken := broken_promises(cluster):
                print(f"after {faults.total()} faults:", *broken, sep="\n")
                return 1
            print(f"{faults.total()} faults", file=sys.stderr)
        print(f"every promise held through {faults.total():,} faults")
        for kind, count in sorted(faults.items()):
            print(f"{count:6} {kind}")
        print(f"{len(cluster.acknowledged):,} jobs were acknowledged, and {cluster.refused} were not")
        print(f"{len(cluster.spooled):,} results were seen waiting in a spool")
        for table, column in [("runs", "state, reason"), ("attempts", "reason"), ("ticks", "outcome")]:
            rows = cluster.sql(f"SELECT count(*), {column} FROM {table} GROUP BY {column} ORDER BY 1 DESC")
            print(f"{table}:", ", ".join(" ".join(filter(None, row)) for row in rows))
        print(f"/healthz noticed a frozen database within {max(cluster.seconds_to_unhealthy):.1f} s")
        caught = []
        for promise, sabotage in [(10, without_resuming), (2, without_fence)]:
            caught.append([line for line in sabotage(cluster) if line.startswith(f"promise {promise}:")])
            print(f"{sabotage.__name__}:", *caught[-1][:3] or ["nothing was caught"], sep="\n")
    return 0 if all(caught) else 1


if __name__ == "__main__":
    sys.exit(main())

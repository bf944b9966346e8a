"""The control plane under a large fleet: one real server and PostgreSQL, and simulated agents with a TLS
connection each, all on this machine. It reads /proc, so it needs Linux.
"""

import argparse
import os
import random
import re
import signal
import statistics
import time
from collections.abc import Callable
from pathlib import Path

from support.history import measure_history, milliseconds, scrape
from support.simulation import Group, Server, serving, simulating
from support.stack import output_of, wait_for

EVERYONE = "group=sim"
CLIENTS = 8  # As many as the server has connections for its agents.


def await_idleness(server: Server) -> None:
    """Of the group that is online."""
    query = """SELECT count(*) FROM (
        SELECT FROM runs JOIN agents ON agents.id = agent_id
        WHERE finished_at IS NULL AND name LIKE 'sim-%' LIMIT 1) r"""
    wait_for(lambda: server.number(query) == 0, seconds=900, pause=0.5)


def lost_leases(server: Server) -> int:
    return int(server.number("SELECT count(*) FROM attempts WHERE reason = 'agent-lost'"))


def cpu_seconds(pids: list[str]) -> float:
    stats = [Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split() for pid in pids]
    return sum(int(stat[11]) + int(stat[12]) for stat in stats) / os.sysconf("SC_CLK_TCK")


def hold(server: Server, group: Group, agents: int, seconds: int, empty_bytes: int) -> None:
    started = group.submit(EVERYONE, agents, seconds=seconds)["seconds"]
    print(f"fan-out: {agents:,} runs started within {started:.2f} s (at most 5)")
    backends = "SELECT pid FROM pg_stat_activity WHERE datname = 'regatta' AND pid <> pg_backend_pid()"
    parts = [[str(server.pid())], [pid for (pid,) in server.sql(backends)]]
    before = [cpu_seconds(pids) for pids in parts]
    watched = (seconds - started) * 0.9
    time.sleep(watched)
    cores = [(cpu_seconds(pids) - used) / watched for pids, used in zip(parts, before, strict=True)]
    each = (server.resident_bytes() - empty_bytes) / agents / 1000
    await_idleness(server)
    print(f"connected: {each:.0f} KB each (at most 150); {lost_leases(server)} leases lost in {seconds} s")
    print(f"heartbeats: {cores[0]:.2f} cores of the server and {cores[1]:.2f} of PostgreSQL")


def dispatch_times(group: Group, agents: int, trials: int) -> list[float]:
    """In milliseconds. The submissions are spaced, so that they meet the server's periodic work."""
    times = []
    for number in random.choices(range(agents), k=trials):
        times.append(group.submit(f"name=sim-{number}", 1)["seconds"] * 1000)
        time.sleep(0.02)
    return times


def latency(server: Server, group: Group, agents: int) -> None:
    times = dispatch_times(group, agents, 1000)
    p99 = statistics.quantiles(times, n=100)[98]
    print(f"submit to start: median {statistics.median(times):.1f} ms, p99 {p99:.1f} ms (at most 100)")
    anyone = statistics.median(group.submit(EVERYONE, 1, any=True)["seconds"] for _ in range(11))
    print(f"submit to start, for any of them: median {anyone * 1000:.0f} ms")
    scraping = statistics.median(milliseconds(lambda: scrape(server)) for _ in range(5))
    print(f"scrape with them connected: {scraping:.0f} ms")


def instant_runs_a_second(server: Server, group: Group) -> float:
    agents, repeat = 100, 50
    job = group.submit(f"{EVERYONE},number<{agents}", agents * repeat, repeat=repeat)["job"]
    await_idleness(server)
    return server.number(f"""
        SELECT count(*) / extract(epoch FROM max(attempts.finished_at) - min(started_at))
        FROM runs JOIN attempts ON run_id = id WHERE job_id = {job} AND state = 'succeeded'""")


def pgbench_runs_a_second(server: Server) -> float:
    each = 1000
    server.regatta(
        "run", "gemm", f"--repeat={each}", f"--on=group=away,number<{CLIENTS}", "--detach", "--priority=1"
    )
    report = output_of(
        *("pgbench", "--no-vacuum", "--protocol=prepared", f"--client={CLIENTS}", "--jobs=2"),
        *(f"--transactions={each}", "--file", Path(__file__).parent / "support" / "claim_and_finish.sql"),
        server.status["database_url"] + "&options=-c%20enable_seqscan%3Doff",
    )
    return float(re.findall(r"tps = ([\d.]+)", report)[0])


def throughput(server: Server, group: Group) -> None:
    server.sql("""CREATE TABLE pgbench_clients AS
        SELECT substring(name FROM 6)::integer AS client, id AS agent_id FROM agents WHERE name LIKE 'away-%';
        CREATE INDEX ON pgbench_clients (client)""")
    pairs = [(instant_runs_a_second(server, group), pgbench_runs_a_second(server)) for _ in range(5)]
    ours, bare = (statistics.median(side) for side in zip(*pairs, strict=True))
    ratios = sorted(a / b for a, b in pairs)
    print(
        f"instant runs: {ours:.0f} a second, pgbench {bare:.0f};",
        f"{ratios[2]:.2f} times ({ratios[0]:.2f} to {ratios[4]:.2f}; at least 0.25)",
    )


def backlog(server: Server, group: Group, agents: int) -> None:
    def measure() -> tuple[float, float]:
        return statistics.median(dispatch_times(group, agents, 150)), instant_runs_a_second(server, group)

    before = measure()
    job = group.submit("group=away", 0, repeat=1000)["job"]
    queued = server.regatta("status")["runs"]["queued"]
    during = measure()
    server.regatta("cancel", job)
    after = measure()
    usual = min(before[0], after[0]), max(before[1], after[1])
    print(
        f"with {queued:,} runs queued for offline agents:",
        f"submit to start takes {during[0] / usual[0]:.2f} times as long,",
        f"and an instant run {usual[1] / during[1]:.2f} times (at most 2)",
    )


def telemetry(server: Server, group: Group, agents: int) -> None:
    """Every agent reports at once, and again as soon as it may."""
    samples, repeat = 2000, 2
    lost = lost_leases(server)
    group.ask("samples", samples)
    goal = group.count("settled") + agents * repeat
    job = group.submit(EVERYONE, 0, repeat=repeat)["job"]
    sizes = []
    while group.count("settled") < goal:
        sizes.append(server.resident_bytes() / 1e6)
        time.sleep(1)
    group.ask("samples", 0)
    stored = server.number(f"""SELECT sum(cardinality(samples))
        FROM telemetry_chunks JOIN runs ON id = run_id WHERE job_id = {job}""")
    seconds = server.number(f"""SELECT extract(epoch FROM max(attempts.finished_at) - min(started_at))
        FROM runs JOIN attempts ON run_id = id WHERE job_id = {job}""")
    half = max(len(sizes) // 2, 1)
    print(
        f"telemetry: {stored / seconds:,.0f} samples a second for {seconds:.0f} s (at least 50,000);",
        f"the server's memory peaks at {max(sizes[:half]):.0f} MB in the first half",
        f"and {max(sizes[-half:]):.0f} MB in the second; {lost_leases(server) - lost} leases lost",
    )


def restart(server: Server, group: Group, agents: int) -> None:
    job = group.submit(EVERYONE, agents, seconds=45)["job"]
    goal = group.count("welcomes") + agents
    pid = server.pid()
    os.kill(pid, signal.SIGKILL)
    start = time.monotonic()
    wait_for(lambda: len(list(Path(f"/proc/{pid}").glob("task/*"))) <= 1)
    server.regatta("up")
    wait_for(lambda: group.count("welcomes") >= goal)
    back = time.monotonic() - start
    await_idleness(server)
    repeated = server.number(f"SELECT count(*) FROM runs WHERE job_id = {job} AND attempt > 1")
    print(f"restart: all back {back:.1f} s after kill -9 (at most 30), and {repeated:.0f} runs repeated")


def main() -> None:
    parts = ["hold", "latency", "throughput", "backlog", "telemetry", "restart", "history"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=parts, default=parts)
    parser.add_argument("--agents", type=int, default=5000)
    parser.add_argument("--hold", type=int, default=300, help="seconds for which every agent holds a lease")
    parser.add_argument("--runs", type=int, default=1_000_000, help="the length of the long history")
    options = parser.parse_args()
    agents = options.agents
    if set(options.only) != {"history"}:
        with serving() as server:
            with simulating(server, "away", 100):
                pass
            empty_bytes = server.resident_bytes()
            with simulating(server, "sim", agents) as group:
                measures: dict[str, Callable[[], None]] = {
                    "hold": lambda: hold(server, group, agents, options.hold, empty_bytes),
                    "latency": lambda: latency(server, group, agents),
                    "throughput": lambda: throughput(server, group),
                    "backlog": lambda: backlog(server, group, agents),
                    "telemetry": lambda: telemetry(server, group, agents),
                    "restart": lambda: restart(server, group, agents),
                }
                for name, measure in measures.items():
                    if name in options.only:
                        measure()
    if "history" in options.only:
        measure_history(options.runs)


if __name__ == "__main__":
    main()

"""Checks the promises from the database, the spools and the process table, and asks Regatta nothing."""

import functools
import re
import subprocess
from collections.abc import Iterator
from contextlib import suppress

from support.stack import wait_for

from faults.cluster import Cluster

SECONDS_TO_SETTLE = 90
SECONDS_TO_UNHEALTHY = 10


def found(cluster: Cluster, complaint: str, query: str) -> Iterator[str]:
    if rows := cluster.sql(query):
        yield f"{complaint}: {'; '.join(' '.join(row) for row in rows[:5])}"


def work_flows_again(cluster: Cluster) -> Iterator[str]:
    """It comes first, since it waits for the work to end."""

    def unsettled() -> list[str]:
        return [
            *found(cluster, "runs never ended", "SELECT id, state FROM runs WHERE finished_at IS NULL"),
            *found(cluster, "a schedule is overdue", "SELECT name FROM schedules WHERE next_at <= now()"),
            *(f"{agent.name} still holds an attempt" for agent in cluster.agents if agent.spooled()),
        ]

    with suppress(TimeoutError):
        wait_for(lambda: cluster.submit(to_any=False), SECONDS_TO_SETTLE)
        wait_for(lambda: not unsettled(), SECONDS_TO_SETTLE, pause=0.3)
        return
    yield from unsettled() or ["no job is accepted"]


def no_job_is_lost(cluster: Cluster) -> Iterator[str]:
    stored = {
        int(job): int(runs) for job, runs in cluster.sql("SELECT job_id, count(*) FROM runs GROUP BY 1")
    }
    if lost := [job for job, runs in cluster.acknowledged.items() if stored.get(job) != runs]:
        yield f"acknowledged jobs lack runs: {lost}"
    yield from found(
        cluster,
        "a submission was stored twice",
        "SELECT array_agg(id) FROM jobs WHERE schedule IS NULL GROUP BY spec HAVING count(*) > 1",
    )
    yield from found(
        cluster,
        "runs have no result, for no fault's sake",
        f"""(SELECT id, message FROM runs WHERE message ~ 'signal 9' OFFSET {cluster.killed_runners})
            UNION SELECT id, message FROM runs
            WHERE reason NOT IN ('', 'missed') AND message !~ 'signal 9|File size limit exceeded'
              AND (SELECT count(*) FROM attempts WHERE run_id = id AND reason = 'agent-lost') < 3""",
    )


def a_run_has_one_result(cluster: Cluster) -> Iterator[str]:
    yield from found(cluster, "ended twice", "SELECT what, 'of run', run_id FROM witness.rewrites")
    yield from found(
        cluster,
        "a result is not from the last attempt alone",
        """SELECT id FROM runs WHERE state = 'succeeded'
           AND ARRAY[attempt] <> ARRAY(SELECT number FROM attempts WHERE run_id = id AND reason = '')""",
    )


@functools.cache
def attempt_in(report: bytes) -> list[str]:
    body = report.partition(b"\n")[2]
    fields = subprocess.run(["protoc", "--decode_raw"], input=body, capture_output=True, check=True).stdout
    return re.findall(r"\d: (\d+)", fields.decode())[:2]


def a_result_waits_on_disk(cluster: Cluster) -> Iterator[str]:
    given_up = cluster.sql(
        "SELECT run_id, number FROM attempts WHERE reason <> '' EXCEPT SELECT * FROM witness.expiries"
    )
    if not cluster.spooled:
        yield "no result was ever seen in a spool"
    for attempt in map(attempt_in, cluster.spooled - cluster.torn):
        if attempt in given_up:
            yield f"a result was on disk within its lease, and was not stored: {attempt}"


def no_finished_result_is_thrown_away(cluster: Cluster) -> Iterator[str]:
    """A result may only give way to an attempt of another agent, or to the end of its run."""
    repeated = cluster.sql("""
        SELECT run_id, first.number FROM attempts first JOIN attempts next USING (run_id, agent_id)
        WHERE next.number = first.number + 1""")
    for attempt in map(attempt_in, cluster.spooled - cluster.torn):
        if attempt in repeated:
            yield f"an agent had a result on its disk, and was made to run it again: {attempt}"


def health_is_true(cluster: Cluster) -> Iterator[str]:
    if (slowest := max(cluster.seconds_to_unhealthy, default=0)) > SECONDS_TO_UNHEALTHY:
        yield f"/healthz took {slowest:.1f} s to notice a frozen database"
    if not cluster.claims_health():
        yield "/healthz fails although the database is back"


def an_agent_runs_one_at_a_time(cluster: Cluster) -> Iterator[str]:
    for agent in cluster.agents:
        if (agent.folder / "overlapped").exists():
            yield f"{agent.name} ran two at once"


def work_outlasts_outages_and_clocks(cluster: Cluster) -> Iterator[str]:
    yield from found(
        cluster,
        "an agent that was never out of reach lost its lease",
        """SELECT name, 'run', run_id FROM witness.expiries JOIN attempts USING (run_id, number)
           JOIN agents ON id = agent_id WHERE name LIKE 'bystander-%'""",
    )


def no_process_outlives_its_run(cluster: Cluster) -> Iterator[str]:
    for agent in cluster.agents:
        if agent.process.poll() is not None:
            yield f"{agent.name} exited by itself"
        if left := agent.offspring():
            yield f"{agent.name} left {left}"


def a_tick_fires_once(cluster: Cluster) -> Iterator[str]:
    yield from found(
        cluster,
        "ticks were missed",
        "SELECT at FROM witness.dues WHERE at <= now() EXCEPT SELECT at FROM ticks",
    )
    yield from found(
        cluster,
        "scheduled jobs have no tick of their own",
        """SELECT id FROM jobs WHERE schedule IS NOT NULL AND NOT confirms
           EXCEPT SELECT job_id FROM ticks WHERE at IN (SELECT at FROM witness.dues)""",
    )


# Numbered as in docs/reliability.md.
CHECKS = {
    6: work_flows_again,
    1: no_job_is_lost,
    2: a_run_has_one_result,
    3: a_result_waits_on_disk,
    4: an_agent_runs_one_at_a_time,
    5: work_outlasts_outages_and_clocks,
    7: no_process_outlives_its_run,
    8: a_tick_fires_once,
    10: no_finished_result_is_thrown_away,
    11: health_is_true,
}


def broken_promises(cluster: Cluster) -> list[str]:
    return [
        f"promise {number}: {complaint}" for number, check in CHECKS.items() for complaint in check(cluster)
    ]

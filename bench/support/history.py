"""How long reads take over a short history and a long one, on two stacks that take turns."""

import statistics
import time
import urllib.request
from collections.abc import Callable
from functools import partial

from support.simulation import Server, serving, simulating

AGENTS = 100
POINTS = 10
TRIALS = 21

# Copies of the newest jobs, which have every agent at every point, with their runs and attempts.
FILL = """
  WITH originals AS (SELECT id FROM jobs ORDER BY id DESC LIMIT {points}),
  copies AS MATERIALIZED (
    SELECT nextval(pg_get_serial_sequence('jobs', 'id')) AS id, originals.id AS original
    FROM generate_series(1, {copies}), originals),
  new_jobs AS (
    INSERT INTO jobs (id, spec, submitted_by) OVERRIDING SYSTEM VALUE
    SELECT copies.id, spec, submitted_by FROM copies JOIN jobs ON jobs.id = original),
  new_runs AS (
    INSERT INTO runs (job_id, agent_id, task, device, repeat, priority, state, attempt, result, finished_at)
    SELECT copies.id, agent_id, task, device, repeat, priority, state, attempt, result, finished_at
    FROM copies JOIN runs ON job_id = original ORDER BY copies.id
    RETURNING id, agent_id)
  INSERT INTO attempts (run_id, number, agent_id, finished_at) SELECT id, 1, agent_id, now() FROM new_runs"""


def run_each_point(server: Server) -> int:
    jobs = [server.regatta("run", "gemm", f"n={64 + i}", "--on=group=old")["job"] for i in range(POINTS)]
    return int(jobs[-1])


def fill(server: Server, runs: int) -> int:
    """Returns a job from the middle of the history."""
    run_each_point(server)
    server.sql(FILL.format(points=POINTS, copies=runs // (AGENTS * POINTS) - 2))
    newest = run_each_point(server)
    server.sql("VACUUM ANALYZE")
    server.sql("CHECKPOINT")
    assert server.number("SELECT count(*) FROM runs WHERE state = 'succeeded'") >= runs
    return newest // 2


def scrape(server: Server) -> None:
    with urllib.request.urlopen(server.status["metrics_url"]) as answer:
        if b"regatta_latest_result{" not in answer.read():
            raise ValueError("the scrape has no results")


def reads(server: Server, job: int) -> dict[str, Callable[[], object]]:
    return {
        "jobs": partial(server.regatta, "jobs"),
        "show": partial(server.regatta, "show", job),
        "compare JOB": partial(server.regatta, "compare", job),
        "compare WORKLOAD": partial(server.regatta, "compare", "gemm", "n=64"),
        "scrape": partial(scrape, server),
    }


def milliseconds(action: Callable[[], object]) -> float:
    start = time.perf_counter()
    action()
    return (time.perf_counter() - start) * 1000


def measure_history(runs: int) -> None:
    with (
        serving() as short,
        simulating(short, "old", AGENTS),
        serving() as long,
        simulating(long, "old", AGENTS),
    ):
        few, many = reads(short, fill(short, runs // 10)), reads(long, fill(long, runs))
        for name in few:
            pairs = [(milliseconds(few[name]), milliseconds(many[name])) for _ in range(TRIALS)]
            before, after = (statistics.median(side) for side in zip(*pairs, strict=True))
            print(
                f"{name}: {after:.0f} ms over {runs:,} runs, {after / before:.2f} times its {before:.0f} ms",
                f"over {runs // 10:,} (at most 200 ms and 2 times)",
            )
        size = long.number("SELECT pg_database_size(current_database())")
        print(f"database: {size / runs:.0f} bytes a run, without steps, logs or telemetry")

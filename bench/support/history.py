"""How long reads take over a short history and a long one, on two stacks that take turns, and
what a prune of the long one costs other work.
"""

import statistics
import time
import urllib.request
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial

from support.simulation import Group, Server, serving, simulating

AGENTS = 100
POINTS = 10
TRIALS = 21

# Copies of the newest jobs, a minute apart, with their runs and attempts. Half are of the branch `main`, and
# the oldest few have a rare tag, note and submitter, which a filter must reach past all the others.
FILL = """
  WITH originals AS (SELECT id FROM jobs ORDER BY id DESC LIMIT {points}),
  copies AS MATERIALIZED (
    SELECT nextval(pg_get_serial_sequence('jobs', 'id')) AS id, originals.id AS original, copy
    FROM generate_series(1, {copies}) copy, originals ORDER BY copy),
  new_jobs AS (
    INSERT INTO jobs (id, spec, submitted_by, submitted_at, note, tags) OVERRIDING SYSTEM VALUE
    SELECT copies.id, spec, CASE copy WHEN 1 THEN 'ada' ELSE submitted_by END,
           now() - ({copies} - copy + 1) * interval '1 minute',
           CASE copy WHEN 1 THEN 'new driver' ELSE '' END,
           jsonb_build_object('branch', CASE copy % 2 WHEN 0 THEN 'main' ELSE 'change-' || copy END,
                              'commit', md5(copy::text))
    FROM copies JOIN jobs ON jobs.id = original),
  new_runs AS (
    INSERT INTO runs (job_id, agent_id, task, device, repeat, priority, state, attempt, result, finished_at)
    SELECT copies.id, agent_id, task, device, repeat, priority, state, attempt, result, finished_at
    FROM copies JOIN runs ON job_id = original ORDER BY copies.id
    RETURNING id, agent_id)
  INSERT INTO attempts (run_id, number, agent_id, finished_at) SELECT id, 1, agent_id, now() FROM new_runs"""

FILTERS = [
    "--tag branch=main",
    "--tag branch=change-1",
    "--tag commit=c4ca423",
    "--workload gemm",
    "--workload bandwidth",
    "--machine old-7",
    "--machine real",
    "--by ada",
    "--state succeeded",
    "--state failed",
    "--state running",
    "--since 30m",
    "--until 1h",
    "--search driver",
    "--search gemm",
    "--tag branch=main --workload gemm --machine old-7 --since 7d",
]

PAGES = [
    "/",
    "/jobs",
    "/jobs?search=driver",
    "/jobs/{job}",
    "/runs/{job}",
    "/compare?job={job}&job=change",
    "/compare?workload=gemm&param=n%3D64",
    "/history?workload=gemm&param=n%3D64",
    "/findings",
    "/advice?job={job}&demand=1e9+GFLOP/day",
    "/advice?workload=gemm&param=n%3D64&demand=1e9+GFLOP/day",
]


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


def fetch_page(server: Server, path: str) -> None:
    token = (server.home / "owner.token").read_text().strip()
    request = urllib.request.Request(
        server.status["web_url"] + path, headers={"Authorization": f"Bearer {token}"}
    )
    with urllib.request.urlopen(request) as answer:
        answer.read()


def reads(server: Server, job: int) -> dict[str, Callable[[], object]]:
    """`check` judges a job of 20 points with 3 repeats, each against 30 jobs."""
    server.regatta("run", "gemm", "n=64..73", "--on=group=old,number<2", "--repeat=3", "--job-name=change")
    return {
        "jobs": partial(server.regatta, "jobs"),
        **{f"jobs {words}": partial(server.regatta, "jobs", *words.split()) for words in FILTERS},
        "history": partial(server.regatta, "history", "gemm", "n=64"),
        "history --tag": partial(server.regatta, "history", "gemm", "n=64", "--tag=branch=main"),
        "check": partial(server.regatta, "check", "change", "--against=branch=main"),
        "show": partial(server.regatta, "show", job),
        "compare JOB": partial(server.regatta, "compare", job),
        "compare WORKLOAD": partial(server.regatta, "compare", "gemm", "n=64"),
        "scrape": partial(scrape, server),
        **{f"page {path}": partial(fetch_page, server, path.format(job=job)) for path in PAGES},
    }


def milliseconds(action: Callable[[], object]) -> float:
    start = time.perf_counter()
    action()
    return (time.perf_counter() - start) * 1000


def measure_prune(server: Server, group: Group, runs: int) -> None:
    """Prunes the older half, while single runs are submitted."""
    minutes = server.number(f"""SELECT extract(epoch FROM now() - submitted_at) / 60
        FROM jobs ORDER BY submitted_at OFFSET {runs // AGENTS // 2} LIMIT 1""")
    times: list[float] = []
    start = time.perf_counter()
    with ThreadPoolExecutor() as background:
        prune = background.submit(server.regatta, "prune", f"--older-than={minutes:.0f}m")
        while not prune.done() or len(times) < 2:
            times.append(group.submit(f"name=old-{len(times) % AGENTS}", 1)["seconds"] * 1000)
            time.sleep(0.02)
    print(
        f"prune: {prune.result()['runs']:,} runs in {time.perf_counter() - start:.0f} s;",
        f"meanwhile, submit to start has a median of {statistics.median(times):.1f} ms",
        f"and a p99 of {statistics.quantiles(times, n=100)[98]:.1f} ms",
        f"in {len(times):,} trials (at most 100)",
    )


def measure_history(runs: int) -> None:
    with (
        serving() as short,
        simulating(short, "old", AGENTS),
        serving() as long,
        simulating(long, "old", AGENTS) as group,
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
        measure_prune(long, group, runs)

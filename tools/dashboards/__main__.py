"""Writes deploy/grafana/dashboards. With --check, fails if they are out of date."""

import sys
from pathlib import Path

from grafana_foundation_sdk.builders.dashboard import AnnotationQuery, Dashboard, DashboardLink
from grafana_foundation_sdk.cog.encoder import JSONEncoder

from .parts import POSTGRES, Sql, bars, board, by_epoch, graph, load_curves, number, rows, sql_graph, variable

FOLDER = Path("deploy/grafana/dashboards")
POINT = "workload = ${workload:sqlstring} AND params = ${params:sqlstring}"
# The measure of speed that a schedule would watch at that point.
SPEED = f"""(SELECT metric FROM latest_result JOIN metric_definition USING (metric)
            WHERE {POINT} AND speed_rank > 0 AND watched <> 'never'
            ORDER BY watched <> 'always', speed_rank LIMIT 1)"""
BEST_FIRST = "base_unit, CASE better WHEN 'lower' THEN base_value ELSE -base_value END"
# A run as a link, with the time of its curves in milliseconds.
RUN = """run_id::text AS run, round(extract(epoch FROM started_at) * 1000) AS "from",
       round(extract(epoch FROM time) * 1000) AS "to\""""


def fleet() -> Dashboard:
    made = board("fleet", "Fleet", "1h").refresh("15s")
    made.with_variable(variable("machine", "label_values(regatta_agent_up, machine)", several=True))
    for title, expression in [
        ("Online", 'max(regatta_agents{state="online"})'),
        ("Offline", 'max(regatta_agents{state="offline"})'),
        ("Running", 'max(regatta_runs{state="running"})'),
        ("Queued", 'max(regatta_runs{state="queued"})'),
        ("Open findings", "max(regatta_findings_open)"),
    ]:
        made.with_panel(number(title, expression))
    made.with_panel(
        number("Cost of an hour", "3600 * sum(regatta_agent_price_usd_per_second)", "currencyUSD")
    )
    history = DashboardLink("Its history").url("/d/regatta-history?var-machine=${__field.labels.machine}")
    for title, metric, unit in [
        ("Online", "agent_up", "bool_yes_no"),
        ("Busy", "agent_busy", "bool_yes_no"),
        ("Utilisation", "device_utilization_ratio", "percentunit"),
        ("Memory", "device_memory_bytes", "bytes"),
        ("Power", "device_power_watts", "watt"),
        ("Temperature", "device_temperature_celsius", "celsius"),
        ("Clock", "device_clock_hertz", "hertz"),
        ("Throttled", "device_throttled_ratio", "percentunit"),
    ]:
        expression = f'max by (machine, device) (regatta_{metric}{{machine=~"$machine"}})'
        made.with_panel(graph(title, expression, "{{machine}} {{device}}", unit).data_links([history]))
    return made


def health() -> Dashboard:
    made = board("health", "Devices' health", "24h").refresh("1m")
    made.with_variable(variable("machine", "label_values(regatta_agent_up, machine)", several=True))

    def of(metric: str, more: str = "") -> str:
        return f'regatta_device_{metric}{{machine=~"$machine"{more}}}'

    def errors(kinds: str) -> str:
        return "increase(" + of("errors_total", f', kind=~"{kinds}"') + "[1h])"

    for verdict in ("fail", "unknown", "warn", "pass"):
        devices = "max by (machine, device) (" + of("health", f', verdict="{verdict}"') + ")"
        made.with_panel(number(f"Latest check: {verdict}", f"count({devices}) or vector(0)").span(6))
    for title, expression, label, unit in [
        ("Latest verdicts", of("health"), "verdict", "none"),
        ("Time since the latest check", "time() - " + of("health_timestamp_seconds"), "", "s"),
        (
            "Memory errors and Xid events in an hour",
            errors("ecc_.*|remapped_rows|xid_events"),
            "kind",
            "none",
        ),
        ("Link errors and PCIe replays in an hour", errors("fabric_errors|pcie_replays"), "kind", "none"),
        ("Needs a reset", of("needs_reset"), "", "bool_yes_no"),
        ("Power limit", of("power_limit_watts"), "", "watt"),
    ]:
        labels = ["machine", "device", *filter(None, [label])]
        legend = " ".join("{{" + each + "}}" for each in labels)
        made.with_panel(graph(title, f"max by ({', '.join(labels)}) ({expression})", legend, unit))
    return made


def choose_point(made: Dashboard) -> Dashboard:
    points = "SELECT DISTINCT params FROM latest_result WHERE workload = ${workload:sqlstring} ORDER BY 1"
    made.with_variable(variable("workload", "SELECT DISTINCT workload FROM latest_result ORDER BY 1"))
    return made.with_variable(variable("params", points))


def leaderboard() -> Dashboard:
    made = choose_point(board("leaderboard", "Leaderboard", "30d"))
    for title, metric in [
        ("Speed", SPEED),
        ("Speed for its price", "'throughput_per_price'"),
        ("Work for a joule", "'work_per_joule'"),
    ]:
        query = f"""
            SELECT concat_ws(' ', machine, device, '(' || base_unit || ')',
                             '[' || nullif(array_to_string(flags, ', '), '') || ']'), base_value
            FROM latest_result WHERE {POINT} AND metric = {metric} ORDER BY {BEST_FIRST} LIMIT 25"""
        made.with_panel(
            bars(title, query).description("The newest result of each. Flags are in square brackets.")
        )
    query = f"""
        SELECT machine, device, metric, value, low, high, unit,
               array_to_string(flags, ', ') AS flags, time, {RUN}
        FROM latest_result WHERE {POINT} AND metric = {SPEED} ORDER BY {BEST_FIRST}"""
    return made.with_panel(rows("The newest results", query))


def language_models() -> Dashboard:
    made = board("language-models", "Language models", "30d")
    source = "FROM latest_result WHERE workload = 'llm-infer'"
    others = "trim(regexp_replace(params, '(^| )(batch|prompt)=[^ ]+', '', 'g'))"
    made.with_variable(variable("model", f"SELECT DISTINCT {others} {source} ORDER BY 1"))
    source += f" AND {others} = ${{model:sqlstring}}"
    size = {name: f"substring(params FROM '(?:^| ){name}=([0-9]+)')::integer" for name in ("batch", "prompt")}
    for name, expression in size.items():
        sizes = f"SELECT DISTINCT {expression} {source} AND {expression} IS NOT NULL ORDER BY 1"
        made.with_variable(variable(name, sizes))
    for axis, fixed in [("batch", "prompt"), ("prompt", "batch")]:
        for title, metric in [
            ("Prefill, tokens/s", "prefill_throughput"),
            ("Decode, tokens/s", "throughput"),
            ("USD for a million tokens", "cost_per_million_tokens"),
        ]:
            query = f"""
                SELECT concat_ws(' ', machine, device, '{axis}=' || {size[axis]}), base_value
                {source} AND metric = '{metric}' AND {size[fixed]}::text = ${{{fixed}:sqlstring}}
                ORDER BY machine, device, {size[axis]} LIMIT 50"""
            made.with_panel(bars(f"{title}, by {axis} at {fixed}=${fixed}", query))
    return made


def serving() -> Dashboard:
    made = board("serving", "Serving under load", "30d")
    source = "FROM load_history WHERE is_latest"
    made.with_variable(variable("workload", f"SELECT DISTINCT workload {source} ORDER BY 1"))
    source += " AND workload = ${workload:sqlstring}"
    made.with_variable(variable("params", f"SELECT DISTINCT params {source} ORDER BY 1", several=True))
    source += " AND params IN (${params:sqlstring})"
    limited_first = "GROUP BY 1 ORDER BY max(limit_value) IS NULL, 1 DESC"
    times = f"SELECT metric {source} AND metric ~ '_p[0-9]+$' {limited_first}"
    made.with_variable(variable("time", times))

    def figure(metric: str, column: str = "value") -> str:
        return f"max({column}) FILTER (WHERE metric = {metric})"

    time = "${time:sqlstring}"
    # One row for each load. A curve is a machine's loads at one setting, which several runs may share.
    loads = f"""
        WITH loads AS (
          SELECT concat_ws(' ', machine, device, '#' || dense_rank() OVER (ORDER BY params)) AS curve, params,
                 load, run_id, within_limits, substring(load FROM '=([0-9.]+)')::float8 AS size,
                 {figure("'throughput'")} AS throughput, {figure("'request_rate'")} AS request_rate,
                 {figure("'cost_per_million_tokens'")} AS cost_per_million_tokens,
                 {figure(time)} AS seconds, {figure(time, "limit_value")} AS limit_seconds,
                 array_to_string(flags, ', ') AS flags
          {source} GROUP BY machine, device, params, run_id, load_number, load, within_limits, flags),
        best AS (
          SELECT DISTINCT ON (curve) * FROM loads WHERE within_limits IS NOT FALSE
          ORDER BY curve, request_rate DESC)"""
    for title, rate in [("throughput", "throughput"), ("requests a second", "request_rate")]:
        query = f"""{loads}
        SELECT name, {rate}, seconds FROM (
          SELECT curve AS name, size, {rate}, seconds FROM loads
          UNION ALL SELECT 'best of ' || curve, size, {rate}, seconds FROM best
          UNION ALL SELECT DISTINCT 'limit of ' || limit_seconds || ' s', x, x, limit_seconds
                    FROM loads, (SELECT unnest(ARRAY[0, max({rate})]) AS x FROM loads) ends) points
        WHERE {rate} IS NOT NULL AND seconds IS NOT NULL ORDER BY name, size"""
        made.with_panel(load_curves(f"$time against {title}", query))
    columns = (
        "curve, load, throughput, request_rate, seconds, cost_per_million_tokens, flags, run_id::text AS run"
    )
    made.with_panel(
        rows("The best load of each", f"{loads} SELECT {columns}, params FROM best ORDER BY throughput DESC")
    )
    return made.with_panel(rows("Every load", f"{loads} SELECT {columns} FROM loads ORDER BY curve, size"))


def history() -> Dashboard:
    made = choose_point(board("history", "History", "90d"))
    made.with_variable(
        variable(
            "machine", f"SELECT DISTINCT machine FROM latest_result WHERE {POINT} ORDER BY 1", several=True
        )
    )
    metrics = f"SELECT metric FROM latest_result WHERE {POINT} GROUP BY 1 ORDER BY metric <> {SPEED}, 1"
    made.with_variable(variable("metric", metrics))
    chosen = f"{POINT} AND machine IN (${{machine:sqlstring}})"
    results = f"FROM result_history WHERE {chosen} AND metric = ${{metric:sqlstring}} AND $__timeFilter(time)"
    marks = f"""
        SELECT since AS time, closed_at AS timeend, machine AS tags,
               format('Finding %s, %s', finding_id, state) AS text
        FROM finding_history WHERE {chosen}"""
    made.annotation(
        AnnotationQuery()
        .name("Findings")
        .datasource(POSTGRES)
        .enable(True)
        .icon_color("red")
        .target(Sql(marks))
    )
    curve = f"""
        SELECT time, concat_ws(' ', machine, device, '(' || base_unit || ')') AS metric, base_value AS value
        {results} ORDER BY time"""
    findings = f"""
        SELECT finding_id AS finding, state, since, machine, device, metric, before, after, unit, cause
        FROM finding_history WHERE {chosen} ORDER BY finding_id DESC"""
    runs = f"""
        SELECT time, machine, device, value, unit, array_to_string(flags, ', ') AS flags,
               schedule, is_rerun, {RUN}
        {results} ORDER BY time DESC LIMIT 500"""
    made.with_panel(sql_graph("$metric", curve, "short").span(24).height(12))
    return made.with_panel(rows("Findings", findings)).with_panel(rows("Results", runs))


def run() -> Dashboard:
    made = board("run", "Run", "1h")
    made.with_variable(
        variable("run", "SELECT run_id FROM run_history WHERE state = 'succeeded' ORDER BY 1 DESC LIMIT 200")
    )
    chosen = "run_id = ${run:sqlstring}"
    about = f"""
        SELECT job_id AS job, machine, device, workload, params,
               array_to_string(flags, ', ') AS flags, spend, {RUN}
        FROM (SELECT *, finished_at AS time FROM run_history) runs WHERE {chosen}"""
    made.with_panel(rows("Follow the run's link to fit the time range to it", about).height(4))
    for title, metric, unit in [
        ("Utilisation", "utilization", "percentunit"),
        ("Memory", "memory", "bytes"),
        ("Power", "power", "watt"),
        ("Temperature", "temperature", "celsius"),
    ]:
        query = f"""
            SELECT time, device AS metric, value FROM telemetry
            WHERE {chosen} AND metric = '{metric}' ORDER BY time"""
        made.with_panel(sql_graph(title, query, unit))
    for title, metrics in [("Loss", ["loss", "val_loss"]), ("Accuracy", ["val_accuracy"])]:
        columns = ", ".join(f"max(value) FILTER (WHERE metric = '{name}') AS {name}" for name in metrics)
        made.with_panel(
            by_epoch(
                title, f"SELECT epoch, {columns} FROM learning_curve WHERE {chosen} GROUP BY 1 ORDER BY 1"
            )
        )
    made.with_panel(
        rows(
            "Metrics",
            f"""SELECT metric, value, low, high, unit, projected_for
                FROM result_history WHERE {chosen} ORDER BY 1""",
        )
    )
    return made.with_panel(
        rows(
            "Environment",
            f"SELECT key, value FROM run_history, jsonb_each_text(environment) WHERE {chosen} ORDER BY 1",
        )
    )


def service() -> Dashboard:
    made = board("service", "Service health", "6h").refresh("30s")
    made.with_variable(variable("server", "label_values(regatta_database_up, instance)", several=True))

    def rate(metric: str, by: str) -> str:
        return f'sum by ({by}) (rate(regatta_{metric}{{instance=~"$server"}}[$__rate_interval]))'

    def slowest(histogram: str, by: str = "instance") -> str:
        return f"histogram_quantile(0.99, {rate(histogram + '_seconds_bucket', f'le, {by}')})"

    made.with_panel(number("Servers with a database", "sum(regatta_database_up)").span(8))
    made.with_panel(number("Longest wait", "max(regatta_queue_oldest_seconds)", "s").span(8))
    made.with_panel(
        number("Next tick in", "min(regatta_schedule_next_tick_timestamp_seconds) - time()", "s").span(8)
    )
    for title, expression, label, unit in [
        ("Calls", rate("rpc_requests_total", "code"), "code", "reqps"),
        ("A call, 99th percentile", slowest("rpc_duration", "method"), "method", "s"),
        ("A dispatch, 99th percentile", slowest("dispatch_duration"), "instance", "s"),
        ("A transaction, 99th percentile", slowest("database_transaction_duration"), "instance", "s"),
        ("Wait in the queue, 99th percentile", slowest("queue_wait"), "instance", "s"),
        ("Runs finished", rate("runs_finished_total", "state"), "state", "ops"),
        ("Attempts lost", rate("attempts_lost_total", "instance"), "instance", "ops"),
        ("Spend in an hour", "3600 * " + rate("spend_usd_total", "outcome"), "outcome", "currencyUSD"),
    ]:
        made.with_panel(graph(title, expression, "{{" + label + "}}", unit))
    return made


def main() -> None:
    for make in (fleet, health, leaderboard, language_models, serving, history, run, service):
        path = FOLDER / f"{make.__name__}.json"
        text = JSONEncoder(sort_keys=True, indent=1).encode(make().build()) + "\n"
        if "--check" not in sys.argv:
            path.write_text(text)
        elif path.read_text() != text:
            sys.exit(f"{path} is out of date; `./dev lint --fix` writes it")


main()

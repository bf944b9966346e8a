"""A machine gets slower, and the CLI, Prometheus and every Grafana panel are asked about it."""

import csv
import io
import json
import math
import re
import shutil
import subprocess

import pytest
from fleet import ROOT, Fleet, wait_for
from mimics import Mimic
from prometheus import DEPLOY, Prometheus, fetch, needs_prometheus

pytestmark = needs_prometheus

DASHBOARDS = sorted((DEPLOY / "grafana" / "dashboards").glob("*.json"))
GPU = (
    "name, uuid, power.draw, utilization.gpu, memory.used, memory.total, temperature.gpu, clocks.sm, "
    "clocks_event_reasons.active, ecc.errors.uncorrected.volatile.total, remapped_rows.uncorrectable, "
    "pcie.replays, enforced.power.limit"
)
# A command that reports as a training script on a GPU would.
EPOCHS = "".join(
    json.dumps(
        {
            "epoch": {
                "number": n,
                "seconds": 1,
                "scores": {"loss": 1 / n, "val_loss": 2 / n, "val_accuracy": n / 4},
            }
        }
    )
    + "\n"
    for n in (1, 2)
)
RATE = json.dumps({"metrics": {"throughput": {"value": 100, "unit": "images/s"}}})


def tick(fleet):
    """Also waits for its reruns, and for all to be judged."""
    fleet.cli("schedule", "trigger", "nightly")
    pending = (
        "SELECT (SELECT count(*) FROM unjudged) + count(*) FROM runs WHERE state IN ('queued', 'running')"
    )
    wait_for(lambda: fleet.sql(pending) == "0")


@pytest.fixture(scope="module")
def slowed(tmp_path_factory):
    """Three agents with a baseline, whose runners are scripted. `three` then restarts four times as slow."""
    fleet = Fleet(tmp_path_factory.mktemp("slowed"))
    fleet.env |= {"REGATTA_READER_PASSWORD": "it's secret"}
    fleet.env.pop("OPENBLAS_CORETYPE", None)
    scripted = ("--runner", ROOT / "tests/stand_ins/scripted_runner.sh", "--label", "runner=scripted")
    with fleet:
        fleet.prometheus = Prometheus(fleet)
        fleet.start_agent("four", *scripted)
        fleet.start_agent("two", *scripted)
        three = fleet.start_agent("three", *scripted)
        fleet.cli("schedule", "add", "nightly", "gemm", "n=256", "--on", "runner", "--cron", "@yearly")
        for _ in range(40):
            tick(fleet)
            if fleet.json("schedule", "show", "nightly")["schedules"][0]["series"]["watched"] == 3:
                break
        assert fleet.json("regressions")["findings"] == []
        three.terminate()
        three.wait()
        fleet.env["OPENBLAS_CORETYPE"] = "Prescott"
        fleet.start_agent("three", *scripted)
        for _ in range(2):
            tick(fleet)
        yield fleet


def test_one_slow_machine_gives_one_confirmed_finding_and_its_alert(slowed):
    (finding,) = slowed.json("regressions")["findings"]
    (change,) = slowed.json("explain", finding["id"])["changes"]
    assert (change["machine"], change["metric"]) == ("three", "throughput")
    assert change["after"] == pytest.approx(change["before"] / 4)
    assert "Prescott" in [each["now"] for each in change["differences"]]
    assert "mm" in change["operators"][0]["name"]
    assert slowed.sql(f"SELECT schedule FROM run_history WHERE run_id = {change['after_run']}") == "nightly"
    assert "Prescott" in slowed.cli("explain", finding["id"]).stdout

    assert wait_for(slowed.prometheus.firing) == ["RegattaRegression"]
    assert slowed.prometheus.values("regatta_findings_open") == [1]
    assert slowed.prometheus.values('regatta_regressed_series{machine="three"}') == [1]


@pytest.mark.skipif(not shutil.which("promtool"), reason="promtool is not installed")
def test_the_metrics_and_the_rules_pass_promtool(slowed):
    subprocess.run(
        ["promtool", "check", "metrics"], input=fetch(slowed.json("status")["metrics_url"]), check=True
    )
    subprocess.run(["promtool", "check", "config", DEPLOY / "prometheus" / "prometheus.yml"], check=True)
    subprocess.run(["promtool", "test", "rules", ROOT / "tests" / "alerts_test.yml"], check=True)


def read(fleet, statement):
    """As Grafana does."""
    port = fleet.sql("SHOW port")
    command = [
        "psql",
        "-Xt",
        "--csv",
        f"host=127.0.0.1 port={port} dbname=regatta user=regatta_reader",
        "-c",
        statement,
    ]
    return subprocess.run(
        command, env=fleet.env | {"PGPASSWORD": "it's secret"}, capture_output=True, text=True
    )


@pytest.mark.parametrize(
    "statement",
    [
        "TABLE credentials",
        "TABLE authority",
        "TABLE audit",
        "TABLE blobs",
        "DELETE FROM runs",
        "CREATE TABLE x ()",
    ],
)
def test_the_reader_has_only_the_views(slowed, statement):
    assert "permission denied" in read(slowed, statement).stderr


@pytest.fixture(scope="module")
def choices(slowed):
    """What to choose in each dashboard's variables. Only a GPU has a power to show."""
    slowed.cli("price", "set", "box", "3.06")
    box = (
        Mimic(slowed, "box")
        .gpus(GPU, "A100, GPU-0, 300, 90, 8192, 40960, 60, 1410, 0x0, 0, 0, 0, 400")
        .start()
    )
    checked = Mimic(slowed, "checked").gpus(
        GPU, "A100, GPU-0, 300, 90, 8192, 40960, 60, 1410, 0x0, 0, 0, 0, 400"
    )
    checked.env["PLANTED_FAULTS"] = str(checked.write("faults.json", "{}").folder / "faults.json")
    checked.start("--runner", ROOT / "tests/stand_ins/health_runner.py")
    slowed.cli("health", "--on=name=checked", "--allow-unknown")
    run = box.run(f"sleep 1; printf '%s' '{EPOCHS}{RATE}\n' >$REGATTA_EVENTS")
    wait_for(lambda: slowed.prometheus.values("regatta_device_power_watts"))
    slowed.cli("price", "set", "one", "1")
    slowed.run("llm-infer", "prompt=4", "output=2", "--duration", "100ms", "--on", "name=one")
    load = ("size=64", "batch=1", "mode=eager", "rate=5", "requests=2", "--within", "latency_p50<1min")
    slowed.run("resnet50-infer", *load, "--duration", "100ms", "--on", "name=one")
    return {
        "leaderboard": {"workload": "command"},
        "history": {"workload": "gemm"},
        "run": {"run": run["id"]},
    }


def answer(fleet, source, query, variables):
    """The rows, of which a time series has one with its value. Variables are filled in as Grafana would."""
    if source["type"] == "prometheus":
        if listed := re.fullmatch(r"label_values\((\w+), (\w+)\)", query):
            return [[each["metric"][listed[2]]] for each in fleet.prometheus.series(listed[1])]
        query = re.sub(
            r"\$(\w+)", lambda name: "|".join((variables | {"__rate_interval": ["10m"]})[name[1]]), query
        )
        return [[value] for value in fleet.prometheus.values(query) if not math.isnan(value)]
    query = re.sub(
        r"\$\{(\w+):sqlstring\}",
        lambda name: ",".join("'" + text.replace("'", "''") + "'" for text in variables[name[1]]),
        query,
    )
    done = read(
        fleet, query.replace("$__timeFilter(time)", "time BETWEEN now() - interval '1 day' AND now()")
    )
    assert not done.stderr, query
    return list(csv.reader(io.StringIO(done.stdout)))


@pytest.mark.parametrize("file", DASHBOARDS, ids=[file.stem for file in DASHBOARDS])
def test_every_query_of_a_dashboard_gives_data(slowed, choices, file):
    dashboard = json.loads(file.read_text())
    variables = {}
    for each in dashboard["templating"]["list"]:
        offered = [row[0] for row in answer(slowed, each["datasource"], each["query"], variables)]
        chosen = choices.get(file.stem, {}).get(each["name"], offered[0])
        assert chosen in offered
        variables[each["name"]] = offered if each["multi"] else [chosen]

    queries = [
        (panel["title"], panel["datasource"], target)
        for panel in dashboard["panels"]
        for target in panel["targets"]
    ]
    queries += [
        (each["name"], each["datasource"], each["target"])
        for each in dashboard["annotations"].get("list", [])
    ]
    provisioned = "".join(path.read_text() for path in (DEPLOY / "grafana" / "datasources").iterdir())
    assert len(queries) > 3
    for title, source, target in queries:
        assert f"uid: {source['uid']}" in provisioned
        rows = answer(slowed, source, target.get("expr") or target["rawSql"], variables)
        assert any(cell != "" for row in rows for cell in row[1:] or row), title


def test_accepting_ends_the_alert_and_the_new_level_is_no_news(slowed):
    assert slowed.json("accept", 1)["state"] == "accepted"
    tick(slowed)
    assert [each["state"] for each in slowed.json("regressions", "--all")["findings"]] == ["accepted"]
    wait_for(lambda: not slowed.prometheus.firing())

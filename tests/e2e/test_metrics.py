"""Metrics' definitions, and users' directions, units and distributions, from a command to the views."""

import csv
import io
import json

import pytest
from browser import needs_chromium, render, sections
from fleet import QUICK, value


def reporting(event):
    return ("--", "sh", "-c", f"echo '{json.dumps(event)}' >$REGATTA_EVENTS")


def test_every_metric_of_a_built_in_workload_is_defined_with_its_unit(trusting):
    units = {each["name"]: each["unit"] for each in trusting.json("metrics")["metrics"]}
    described = [each for workload in trusting.json("workloads")["workloads"] for each in workload["metrics"]]
    measured = [each | {"name": name} for name, each in trusting.run(*QUICK)["metrics"].items()]
    for each in described + measured:
        assert each["name"] == "throughput" or units[each["name"]] == each["unit"]
    assert set(trusting.sql("SELECT metric FROM metric_definition").split()) == set(units)


def test_one_definition_is_shown_by_name(trusting):
    (cost,) = trusting.json("metrics", "Cost_per_epoch")["metrics"]
    assert (cost["unit"], cost["better"], cost["derived_from"]) == ("USD", "lower", "epoch_time × price")
    assert "did you mean 'throughput'" in trusting.cli("metrics", "thruput", status=2).stderr


def test_a_stated_direction_ranks_and_survives_each_export(trusting, solo, tmp_path):
    patterns = ("--metric", r"errors:count:Lower=e (\d+)", "--metric", r"throughput:lower=e (\d+)")
    job = trusting.json("run", "command", "n=3,1,2", *patterns, "--", "echo", "e {n}")["job"]

    def ranked(fleet, job, by):
        return [value(row, by) for row in fleet.json("compare", job, "--by", by)["rows"]]

    assert ranked(trusting, job, "errors") == [1, 2, 3]
    assert (
        trusting.sql(f"SELECT DISTINCT better FROM result_history WHERE job_id = {job} AND metric = 'errors'")
        == "lower"
    )
    for name in ("job.csv", "job.json"):
        trusting.cli("export", job, "-o", tmp_path / name)
        copy = solo.json("import", tmp_path / name)["job"]
        assert ranked(solo, copy, "errors") == ranked(solo, copy, "throughput") == [1, 2, 3]
    refused = trusting.cli("run", "command", "--metric", "a:s:up=(1)", "--", "true", status=2)
    assert "higher, lower or neither, not 'up'" in refused.stderr


def test_units_are_converted_to_compare_and_are_served_as_they_were_stored(solo, tmp_path):
    (tmp_path / "in.csv").write_text(
        "machine,workload,throughput,unit\nslow,w,900,GFLOP/s\nfast,w,1.8,TFLOPS\n"
    )
    job = solo.json("import", tmp_path / "in.csv")["job"]
    best = solo.json("compare", job)["rows"][0]
    assert (best["machine"], value(best, "speedup")) == ("fast", pytest.approx(2))
    assert solo.runs(job)[1]["metrics"]["throughput"] == {"value": 1.8, "unit": "TFLOPS"}
    columns = "value, unit, base_value, base_unit, better"
    assert (
        solo.sql(f"SELECT {columns} FROM result_history WHERE machine = 'fast'")
        == "1.8|TFLOPS|1800|GFLOP/s|higher"
    )


@pytest.fixture(scope="module")
def served(trusting):
    """A job with two distributions."""
    samples = {
        "ttft": {"unit": "ms", "samples": list(range(100, 0, -1))},
        "tpot": {"unit": "s", "samples": [2, 4]},
    }
    return trusting.json("run", "command", *reporting({"distributions": samples}))["job"]


def test_distributions_are_summarised_bounded_and_exported(trusting, served):
    (run,) = trusting.json("show", served, "--steps")["runs"]
    in_ms = {"mean": 50.5, "min": 1, "max": 100, "p50": 50, "p90": 90, "p99": 99}
    summary = {"unit": "s", "count": 100} | {name: pytest.approx(each / 1000) for name, each in in_ms.items()}
    assert run["distributions"]["ttft"] == summary
    assert run["steps"]["distributions"]["tpot"]["samples"] == [2, 4]
    assert "50.50 ms" in trusting.cli("show", served, "--details").stdout
    within = [
        len(trusting.json("compare", served, "--where", f"ttft_p99<{limit}")["rows"])
        for limit in ("0.1s", "90ms")
    ]
    assert within == [1, 0]
    assert trusting.sql("SELECT better FROM result_history WHERE metric = 'ttft_p99'") == "lower"
    rows = csv.DictReader(io.StringIO(trusting.cli("export", served, "--steps").stdout))
    assert [row["sample"] for row in rows if row["distribution"] == "tpot"] == ["2", "4"]


@needs_chromium
def test_a_report_has_the_distributions(trusting, served, tmp_path):
    assert "50.5 ms" in sections(render(trusting, tmp_path, served))["Distributions"]

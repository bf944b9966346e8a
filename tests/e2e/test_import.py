import json

import pytest
from fleet import QUICK, SHARED, WITHOUT_TRIALS, Fleet, needs_shared, value


def study(fleet, name, *options):
    """The rows of a published study's comparison, by machine and target."""
    job = fleet.json("import", SHARED / "studies" / f"{name}.csv")["job"]
    rows = fleet.json("compare", job, *options)["rows"]
    return {(row["machine"], row["params"].get("target")): row for row in rows}


@needs_shared
def test_apple_silicon_has_its_speedups_and_words_per_joule(solo):
    rows = study(solo, "apple-silicon", "--baseline", "M1 AMX")
    assert value(rows["M1 GPU", None], "speedup") == pytest.approx(1.87, abs=0.005)
    assert value(rows["M1 GPU", None], "work_per_joule") == pytest.approx(220.2, abs=0.05)
    assert value(rows["M1 AMX", None], "work_per_joule") == pytest.approx(107.3, abs=0.05)
    assert "work_per_joule" not in rows["RTX 3090", None]["metrics"]
    rows = study(solo, "apple-silicon", "--baseline", "M1 Max AMX")
    assert value(rows["M1 Max GPU", None], "speedup") == pytest.approx(4.75, abs=0.005)


@needs_shared
def test_tpu_against_gpu_has_its_costs(solo):
    rows = study(solo, "tpu-vs-gpu")
    machines = ["Cloud TPU v2-8", "4x V100 on demand", "4x V100 reserved"]
    assert [value(rows[each, None], "throughput_per_price") for each in machines] == pytest.approx(
        [475.5, 256.4, 372.4], abs=0.05
    )
    assert [value(rows[each, "0.757"], "cost_to_target") for each in machines] == pytest.approx(
        [54.58, 128.46, 88.45], abs=0.005
    )
    assert value(rows[machines[0], "0.764"], "cost_to_target") == pytest.approx(73.34, abs=0.005)


@needs_shared
def test_the_gaming_pc_has_its_speedups_and_no_cost(solo):
    rows = study(solo, "gaming-pc").values()
    assert [value(row, "speedup") for row in rows] == pytest.approx([8.19, 4.95, 1], abs=0.005)
    assert all(set(row["metrics"]) == {"total_time", "speedup"} for row in rows)


@needs_shared
def test_gaudi_is_slower_and_cheaper_so_both_are_unbeaten(solo):
    a100, gaudi = study(solo, "hpu-vs-gpu").values()
    assert [value(a100, "cost_per_epoch"), value(gaudi, "cost_per_epoch")] == pytest.approx(
        [0.983, 0.732], abs=0.0005
    )
    assert [a100["frontier"], gaudi["frontier"]] == [True, True]
    assert "25.5% cheaper than 8x A100 (p4d.24xlarge), or 34% more" in solo.cli("compare", a100["job"]).stdout


@needs_shared
@pytest.mark.parametrize(
    ("file", "runs", "expected"),
    [
        (
            "mlperf-training/resnet-dgxa100-mxnet.txt",
            1,
            {"time_to_target": 1704.628, "val_accuracy": 0.7606, "epochs_to_target": 35},
        ),
        ("mlperf-inference/v0.5-tpu-v3-resnet-offline.txt", 1, {"throughput": 32716}),
        (
            "mlperf-inference/v0.5-habana-goya-resnet-singlestream.txt",
            1,
            {"latency_p90": 264935e-9, "throughput": None},
        ),
        (
            "mlperf-inference/recent-mi300x-llama2-server.txt",
            1,
            {"throughput": 81.68, "token_throughput": 24593.77, "latency_p99": 136.069232834},
        ),
        ("google-benchmark/2019-basic.json", 2, {"iteration_time": 214.98980114547953e-9}),
        ("google-benchmark/2022-mac-aggregates.json", 6, {"throughput": 488408056.6457208}),
        ("hyperfine/two-commands.json", 2, {"total_time": 0.10753446442370372}),
    ],
)
def test_other_tools_files_give_their_own_figures(solo, file, runs, expected):
    job = solo.json("import", SHARED / "captures" / file)
    first = job["runs"][0]
    assert (len(job["runs"]), first["imported_from"], first["flags"]) == (runs, file.split("/")[0], [])
    assert {name: first["metrics"].get(name, {}).get("value") for name in expected} == pytest.approx(expected)
    assert solo.json("compare", job["job"])["rows"]


def test_importing_twice_adds_nothing_and_a_bad_row_imports_nothing(solo, tmp_path):
    (tmp_path / "a.csv").write_text("machine,workload,throughput\nx,w,1\ny,w,2\n")
    (tmp_path / "again.csv").write_text("Workload;Machine;Throughput\nw;y;2\nw;x;1\n")
    (tmp_path / "bad.csv").write_text("machine,workload,throughput\nx,w,3\ny,w,-\n")
    job = solo.json("import", tmp_path / "a.csv")["job"]
    runs = solo.sql("SELECT count(*) FROM runs")
    assert solo.json("import", tmp_path / "again.csv")["job"] == job
    assert "bad.csv:3" in solo.cli("import", tmp_path / "bad.csv", status=2).stderr
    assert "imported" in solo.cli("rerun", job, status=2).stderr
    assert solo.sql("SELECT count(*) FROM runs") == runs


def test_an_export_arrives_whole_on_another_server(solo, stripes, tmp_path):
    solo.cli("price", "set", "one", "2")
    job = solo.json(
        "run", "mnist-train", f"data={stripes}", "epochs=2", WITHOUT_TRIALS, "device=cpu,cuda", "--profile"
    )["job"]
    file = tmp_path / "job.json"
    solo.cli("export", job, "--steps", "-o", file)
    assert solo.json("import", file)["job"] == job

    def substance(fleet, job):
        runs = fleet.json("show", job, "--steps")["runs"]
        return [
            {key: each for key, each in run.items() if key not in ("id", "job", "imported_from")}
            for run in runs
        ]

    with Fleet(tmp_path / "other") as other:
        copy = other.json("import", file)
        assert {run["imported_from"] for run in copy["runs"]} == {"regatta"}
        assert substance(other, copy["job"]) == substance(solo, job)
        other.cli("export", copy["job"], "-o", file)
    assert json.loads(file.read_text())["regatta_export"] == 1
    assert solo.json("import", file)["job"] == job


def test_tables_hold_the_results_or_the_steps(solo):
    job = solo.json("run", *QUICK)
    (run,) = solo.json("show", job["job"], "--steps")["runs"]
    assert str(value(run, "throughput")) in solo.cli("export", job["job"], "--format", "csv").stdout
    assert "| one | gemm | cpu |" in solo.cli("export", job["job"], "--format", "markdown").stdout
    steps = solo.cli("export", job["job"], "--steps").stdout.splitlines()[1:]
    assert [float(line.split(",")[3]) for line in steps] == run["steps"]["seconds"]

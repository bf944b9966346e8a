import subprocess
import sys

import pytest
from fleet import QUICK, Fleet, value, wait_for
from mimics import Mimic

SPIN = "import time\nballast = b'x' * (200 << 20)\nwhile time.process_time() < 1.5: pass"


def test_a_jobs_cpu_and_memory_are_those_of_its_whole_tree(trusting):
    job = trusting.json(
        "run", "command", "--", "sh", "-c", '"$0" -c "$1" & "$0" -c "$1"; wait', sys.executable, SPIN
    )
    (run,) = trusting.json("show", job["job"], "--telemetry")["runs"]
    assert 400 << 20 < value(run, "peak_memory") < 500 << 20
    series = {(each["device"], each["metric"]): each for each in run["telemetry"]["series"]}
    cores = sum(device.startswith("core:") for device, _ in series)
    use = series["job", "utilization"]
    spent = sum(
        share * (end - start)
        for share, start, end in zip(use["samples"], [0, *use["seconds"]], use["seconds"], strict=False)
    )
    assert spent * cores == pytest.approx(3, rel=0.3)
    assert "job memory" in trusting.cli("show", job["job"]).stdout


def test_samples_follow_the_runners_phases(trusting, stripes):
    job = trusting.json("run", "mnist-train", f"data={stripes}", "epochs=2")["job"]
    (run,) = trusting.json("show", job, "--telemetry")["runs"]
    phases = run["telemetry"]["phases"]
    ends = [phase["seconds"] for phase in phases[1:]]
    measured = [
        end - phase["seconds"] for phase, end in zip(phases, ends, strict=False) if phase["name"] == "measure"
    ]
    assert measured == pytest.approx([epoch["seconds"] for epoch in run["epochs"]], abs=0.15)


def test_a_sample_takes_at_most_16_bytes_and_expires_without_its_result(tmp_path):
    with Fleet(tmp_path, allow="commands") as fleet:
        job = fleet.json("run", "command", "--", "sleep", "6")["job"]
        size = "SELECT sum(pg_column_size(chunks.*) + 20)::float / sum(cardinality(samples)) "
        size += "FROM telemetry_chunks chunks WHERE device NOT LIKE 'core:%'"
        assert float(fleet.sql(size)) <= 16  # Twenty for the row's pointer and its index entry.
        before = fleet.runs(job)
        fleet.sql("UPDATE run_telemetry SET stored_at = now() - interval '91 days'")
        fleet.cli("down")
        fleet.env["REGATTA_TELEMETRY_DAYS"] = "90"
        fleet.cli("up")
        wait_for(lambda: fleet.sql("SELECT count(*) FROM telemetry") == "0")
        assert fleet.runs(job) == before


def test_a_machine_without_a_server_writes_a_file_that_imports_whole(trusting, tmp_path):
    island = (
        Mimic(trusting, "island").nitro("p4d.24xlarge").gpus("name, uuid, power.draw", "A100, GPU-a, 250")
    )
    island.agent("run", "command", "-o", tmp_path / "gpu.json", "--", "sleep", "1", check=True)
    job = trusting.json("import", tmp_path / "gpu.json")["job"]
    (run,) = trusting.json("show", job, "--telemetry")["runs"]
    assert (run["machine"], run["device"], value(run, "power")) == ("island", "cuda", pytest.approx(250))
    assert {250} in [set(series["samples"]) for series in run["telemetry"]["series"]]
    assert trusting.json("compare", job, "--plan", "on-demand")["rows"][0]["price"]["usd_per_hour"] == 32.77

    island.agent("run", *QUICK, "--repeat", "2", "-o", tmp_path / "gemm.json", check=True)
    job = trusting.json("import", tmp_path / "gemm.json")["job"]
    assert [bool(run["steps"]["seconds"]) for run in trusting.json("show", job, "--steps")["runs"]] == [
        True,
        True,
    ]
    with pytest.raises(subprocess.CalledProcessError, match="status 2"):
        island.agent("run", "gemm", "m=1", "-o", tmp_path / "none.json", check=True)


def test_commands_are_off_unless_allowed_and_after_down(tmp_path):
    with Fleet(tmp_path, allow="commands") as fleet:
        assert fleet.run("command", "word=a b", "--", "test", "{word}", "=", "a b")["state"] == "succeeded"
        assert (
            "no argument of the command has {batch}"
            in fleet.cli("run", "command", "batch=1", "--", "true", status=2).stderr
        )
        fleet.cli("down")
        fleet.cli("up")
        assert "--allow commands" in fleet.cli("run", "command", "--", "true", status=2).stderr

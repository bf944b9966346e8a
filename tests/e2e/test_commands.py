"""Users' own programs."""

import csv
import json
import os
import pwd
import subprocess
import sys

import pytest
from fleet import ROOT, SHARED, alive, needs_shared, value, wait_for
from mimics import HL_SMI, Mimic


def sh(script):
    return ("--", "sh", "-c", script)


def log_of(fleet):
    """Of the newest job."""
    return fleet.json("logs", fleet.json("jobs")["jobs"][0]["job"])["logs"][0]["text"]


def test_commands_are_off_unless_allowed(solo):
    assert "--allow commands" in solo.cli("run", "command", "--", "true", status=2).stderr
    assert "--allow models" in solo.cli("run", "model", "file=/x.pt", "input=f32:1", status=2).stderr


def test_a_sweep_gets_metrics_and_costs(trusting):
    trusting.cli("price", "set", "one", "3600")
    metrics = ("--metric", "throughput:images/s=images/sec: ([0-9.]+)", "--metric", r"epoch_time=took (\d+)")
    runs = trusting.json(
        "run", "command", "batch=32,64", *metrics, "--", "echo", "images/sec: {batch}.5, took 7"
    )["runs"]
    assert [run["metrics"]["throughput"] for run in runs] == [
        {"value": rate, "unit": "images/s"} for rate in (32.5, 64.5)
    ]
    assert value(runs[0], "cost_per_epoch") == 7


def test_no_shell_reads_the_arguments_and_the_folder_is_fresh(trusting):
    for _ in range(2):
        trusting.run("command", "x=$(id);`id`", "--", "sh", "-c", 'echo "$0" $(ls -A); touch litter', "{x}")
        assert log_of(trusting) == "$(id);`id`\n"


def test_the_documented_lines_of_python_report_a_metric(trusting):
    script = (ROOT / "docs" / "commands.md").read_text().split("```python\n")[1].split("```")[0]
    assert value(trusting.run("command", "--", sys.executable, "-c", script), "throughput") == 1276.2


def test_candidates_and_latencies_reach_every_view_and_survive_an_export(trusting, solo, tmp_path):
    events = [
        {"candidate": {"name": "fused", "rate": 123.4, "unit": "images/s"}},
        {"candidate": {"name": "compiled", "note": "no compiler\x1b[2J"}},
        {"environment": {"tuned_as": "fused", "timing": "windows"}},
        {"steps": {"unit": "images/s", "seconds": [2, 2], "work": [100, 100], "pooled": True}},
        {"steps": {"latencies": [0.5, 0.25]}},
    ]
    (tmp_path / "events").write_text("\n".join(map(json.dumps, events)))
    job = trusting.json("run", "command", *sh(f"cat {tmp_path}/events >$REGATTA_EVENTS"))["job"]
    details = [line.split() for line in trusting.cli("show", job, "--details").stdout.splitlines()]
    assert ["fused", "123.4", "images/s", "chosen"] in details
    assert ["compiled", "no", "compiler\ufffd[2J"] in details
    table = trusting.cli("export", job, "--format", "csv", "--steps").stdout.splitlines()
    assert [(row["seconds"], row["latency"]) for row in csv.DictReader(table)] == [
        ("2", ""),
        ("2", ""),
        ("", "0.5"),
        ("", "0.25"),
    ]

    trusting.cli("export", job, "--format", "json", "--steps", "-o", tmp_path / "job.json")
    (run,) = solo.json("show", solo.json("import", tmp_path / "job.json")["job"], "--steps")["runs"]
    assert (value(run, "throughput"), value(run, "latency_p50")) == (50, 0.25)
    assert run["steps"]["latencies"] == [0.5, 0.25]
    assert [(each["name"], each["rate"], each["chosen"]) for each in run["candidates"]] == [
        ("fused", 123.4, True),
        ("compiled", None, False),
    ]


def test_a_metric_that_is_missing_or_malformed_is_said_to_be_so(trusting):
    metrics = ("--metric", "throughput=rate: ([0-9.]+)", "--metric", "loss=loss: ([0-9.]+)")
    run = trusting.run("command", *metrics, "--", "echo", "rate: 1,024")
    assert not {"throughput", "loss"} & set(run["metrics"])
    assert "'1,024'" in run["flag_details"]["missing-metric"]["detail"]
    assert "loss never appeared" in run["flag_details"]["missing-metric"]["detail"]


@needs_shared
def test_running_out_of_memory_spoils_only_its_own_point(trusting):
    logs = SHARED / "captures" / "tf-cnn-benchmarks"
    script = f"[ {{batch}} = 512 ] && cat {logs}/vgg16* && exit 1; cat {logs}/resnet50*"
    runs = trusting.json("run", "command", "batch=32,512,64", "--parse", "tf-cnn", *sh(script), status=1)[
        "runs"
    ]
    assert [run.get("reason") for run in runs] == [None, "out-of-memory", None]
    assert (runs[1]["metrics"], value(runs[2], "throughput")) == ({}, 1276.24)


@pytest.mark.parametrize("ending", ["cancelled", "timeout", None])
def test_every_ending_ends_a_child_that_left_the_session_and_ignores_sigterm(trusting, tmp_path, ending):
    stubborn = f"""import os, signal, time
if os.fork() == 0:
    os.setsid()
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    open("{tmp_path}/new", "w").write(str(os.getpid()))
    os.replace("{tmp_path}/new", "{tmp_path}/pid")
    time.sleep(600)
while {ending is not None} or not os.path.exists("{tmp_path}/pid"):
    time.sleep(0.05)"""
    bystander = subprocess.Popen(["sleep", "600"])
    trusting.children.append(bystander)
    job = trusting.submit(
        "command", "--timeout", "2s" if ending == "timeout" else "1m", "--", sys.executable, "-c", stubborn
    )
    child = int(wait_for(lambda: (tmp_path / "pid").exists() and (tmp_path / "pid").read_text()))
    if ending == "cancelled":
        trusting.cli("cancel", job)
    assert trusting.json("wait", job, status=1 if ending else 0)["runs"][0].get("reason") == ending
    assert not alive(child)
    assert alive(bystander.pid)


def test_progress_is_live_and_the_log_bounded_however_a_command_writes(trusting, tmp_path):
    script = rf"""import os, sys, time
sys.stdout.buffer.write(b"\0\xff\xfe" + "\r 50%|█| 5/10 [00:01<00:01,  4.69s/it]".encode() * 140_000)
while not os.path.exists("{tmp_path}/go"):
    time.sleep(0.05)
print("score 0.66")"""
    job = trusting.submit("command", "--metric", "score=score (.*)", "--", sys.executable, "-c", script)
    assert trusting.await_phase(job, "running")["progress"]["note"] == "5/10, 0.213 it/s"
    (tmp_path / "go").touch()
    assert value(trusting.json("wait", job)["runs"][0], "score") == 0.66
    log = log_of(trusting)
    assert "regatta dropped" in log
    assert len(log) < 4_300_000


def test_an_upload_travels_once_by_its_content(trusting, tmp_path):
    (tmp_path / "src").mkdir()
    (tmp_path / "src" / "big").write_bytes(os.urandom(5_000_000))
    (tmp_path / ".env").write_text("SECRET=1")
    (tmp_path / "go.sh").write_text(
        "#!/bin/sh\nfind . -type f | sort; echo size $(wc -c <src/big); rm src/big\n"
    )
    (tmp_path / "go.sh").chmod(0o755)
    command = ("run", "command", "--upload", ".", "--metric", "size=size (.*)", "--", "./go.sh")
    assert "nothing was new" not in trusting.cli(*command, cwd=tmp_path).stderr
    assert log_of(trusting) == "./go.sh\n./src/big\nsize 5000000\n"
    assert "nothing was new" in trusting.cli(*command, cwd=tmp_path).stderr

    # The agent's cache serves a rerun, and a blob that was damaged there is fetched again.
    blobs = sorted((trusting.home / "agent" / "uploads").iterdir(), key=lambda blob: blob.stat().st_size)
    blobs[-1].write_bytes(b"damaged")
    trusting.sql(f"DELETE FROM upload_blobs WHERE blob = '{blobs[-2].name}'")
    assert (
        value(trusting.json("rerun", trusting.json("jobs")["jobs"][0]["job"])["runs"][0], "size") == 5_000_000
    )


def test_a_suite_holds_commands_beside_workloads(trusting, tmp_path):
    (tmp_path / "rate").write_text("rate 5")
    (tmp_path / "suite.yaml").write_text("""duration: 100ms
benchmarks:
  - {workload: gemm, params: {n: 8}}
  - command: cat 'rate'
    upload: .
    metrics: {"throughput:GB/s": "rate (.*)"}
""")
    runs = trusting.json("run", "--suite", tmp_path / "suite.yaml")["runs"]
    assert runs[1]["metrics"]["throughput"] == {"value": 5, "unit": "GB/s"}


@pytest.mark.skipif(os.geteuid() != 0, reason="changing the user needs root")
def test_another_user_cannot_reach_the_agents_files_or_variables(trusting):
    mimic = Mimic(trusting, "guarded")
    mimic.env["HF_TOKEN"] = "hf_secret"
    mimic.start("--run-as", "nobody")
    events = """echo '{"metrics": {"x": {"value": 1}}}' >$REGATTA_EVENTS"""
    run = mimic.run(
        f"id -u; echo [$HF_TOKEN]; touch made && "
        f"! cat {mimic.folder}/state/credential-local 2>/dev/null && {events}"
    )
    assert (log_of(trusting), value(run, "x")) == (f"{pwd.getpwnam('nobody').pw_uid}\n[]\n", 1)


@pytest.mark.skipif(os.geteuid() != 0, reason="changing the user needs root")
def test_another_user_gets_what_a_gaudi_and_a_compiler_need(trusting):
    needed = ["GC_KERNEL_PATH", "HABANA_SCAL_BIN_PATH", "HABANA_PLUGINS_LIB_PATH", "CC", "CXX"]
    needed += ["TORCHINDUCTOR_MAX_AUTOTUNE", "TRITON_PTXAS_PATH", "TPU_ACCELERATOR_TYPE"]
    private = ["TORCHINDUCTOR_CACHE_DIR", "TRITON_CACHE_DIR", "TORCHINDUCTOR_REDIS_URL"]
    mimic = Mimic(trusting, "gaudi").tool("hl-smi", HL_SMI)
    mimic.env |= dict.fromkeys([*needed, *private, "HABANA_LOGS"], "/of/the/agent")
    mimic.start("--run-as", "nobody").run('touch "$HABANA_LOGS/written" && env')
    inherited = [
        line.split("=")[0] for line in log_of(trusting).splitlines() if line.endswith("/of/the/agent")
    ]
    assert sorted(inherited) == sorted(needed)


def test_a_container_has_a_user_name_and_a_folder_for_gaudis_logs(trusting):
    mimic = Mimic(trusting, "boxed").tool("hl-smi", HL_SMI).container_engine("docker").start()
    mimic.run('touch "$HABANA_LOGS/written" && echo $USER $LOGNAME $HLS_MODULE_ID', "--image", "gaudi")
    assert log_of(trusting) == "pulled\nregatta regatta 0\n"


@pytest.mark.parametrize(
    ("engine", "devices"),
    [
        ("docker", ['--gpus="device=GPU-b"']),
        ("podman", ["--device=nvidia.com/gpu=GPU-b"]),
        ("wsl", ["--gpus=all"]),
    ],
)
def test_an_image_gets_the_runs_device_and_is_removed_at_the_end(trusting, engine, devices):
    mimic = Mimic(trusting, engine).gpus("name, uuid", "A, GPU-a", "B, GPU-b")
    if engine == "wsl":
        mimic.write("root/proc/sys/kernel/osrelease", "5.15.167.4-microsoft-standard-WSL2")
    mimic.container_engine(engine).start("--container-engine", engine)
    events = """echo '{"metrics": {"x": {"value": 1}}}' >$REGATTA_EVENTS"""
    run = mimic.run(
        f"echo $CUDA_VISIBLE_DEVICES; sleep 0.5; {events}", "device=cuda:1", "--image", "nvcr.io/pytorch:24"
    )
    assert (log_of(trusting), value(run, "x")) == ("pulled\nGPU-b\n", 1)
    assert "peak_host_memory" not in run["metrics"]  # It would be that of the engine's client.
    _, _, started, removed = map(json.loads, (mimic.folder / "engine.log").read_text().splitlines())
    assert [word for word in started if word.startswith(("--gpus", "--device"))] == devices
    assert f"--name={removed[-1]}" in started
    assert (
        "not the name of a container image"
        in trusting.cli("run", "command", "image=--privileged", "--", "true", status=2).stderr
    )

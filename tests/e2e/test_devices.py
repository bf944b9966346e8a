import json
import subprocess

import pytest
from browser import needs_chromium, render, sections
from fleet import BIN, ROOT, descendants, processes, value, wait_for
from mimics import DMI, HL_SMI, POWER_RECORD, STAND_INS, Mimic

GPU = "name, uuid, power.draw, energy.rate, utilization.gpu, memory.used, memory.total, temperature.gpu"
SEES = "echo sees $CUDA_VISIBLE_DEVICES$HABANA_VISIBLE_MODULES$TPU_VISIBLE_CHIPS"

# Each machine has its own rate, and a TPU's job serves the metrics.
TRAINING = f"""{SEES}
if [ {{device}} = xla ]; then {STAND_INS}/tpu_job 1 5; else sleep 5; fi
echo '{{"metrics": {{"throughput": {{"value": '$RATE', "unit": "images/s"}}}}}}' >$REGATTA_EVENTS"""


@pytest.fixture(scope="module")
def five(solo):
    p3 = Mimic(solo, "p3").write(f"root/{DMI}/bios_version", "4.11.amazon")
    p3.gpus(
        GPU,
        *[f"Tesla V100-SXM2-16GB, GPU-v{i}, {200 + 50 * i}, [N/A], 90, 8192, 16384, 60" for i in range(4)],
    )
    p4d = Mimic(solo, "p4d").nitro("p4d.24xlarge")
    p4d.gpus(GPU, *[f"NVIDIA A100-SXM4-40GB, GPU-a{i}, 390, 400, 99, 20480, 40960, 55" for i in range(8)])
    mimics = {
        "m1": Mimic(solo, "m1").apple(),
        "p3": p3,
        "p4d": p4d,
        "dl1": Mimic(solo, "dl1").nitro("dl1.24xlarge").tool("hl-smi", HL_SMI),
        "tpu": Mimic(solo, "tpu").tpu_vm(),
    }
    for mimic, rate in zip(mimics.values(), [100, 1000, 3000, 1500, 800], strict=True):
        mimic.env |= {"RATE": str(rate), "HLS_MODULE_ID": "7"}
        mimic.start(*(["--label", "instance=p3.8xlarge"] if mimic is p3 else []))
    return mimics


@pytest.fixture(scope="module")
def race(solo, five):
    return solo.json("run", "command", "--on", "accelerator", "--", "sh", "-c", TRAINING)


def test_what_a_machine_has_becomes_its_labels(solo, five):
    keys = ("accelerator", "accelerators", "model", "instance", "platform")
    labels = {
        agent["name"]: [agent["labels"].get(key) for key in keys]
        for agent in solo.json("agents", "--on", "accelerator")["agents"]
    }
    assert labels == {
        "m1": ["apple", "1", "apple-m1", None, "local"],
        "p3": ["nvidia", "4", "tesla-v100-sxm2-16gb", "p3.8xlarge", "ec2"],
        "p4d": ["nvidia", "8", "nvidia-a100-sxm4-40gb", "p4d.24xlarge", "ec2"],
        "dl1": ["gaudi", "8", "hl-205", "dl1.24xlarge", "ec2"],
        "tpu": ["tpu", "4", "tpu-v2", "v2-8", "gce"],
    }


def test_a_mixed_fleet_is_compared_by_speed_cost_and_energy(solo, race):
    rows = {row["machine"]: row for row in solo.json("compare", race["job"])["rows"]}
    assert [(name, row["device"]) for name, row in rows.items()] == [
        ("p4d", "cuda"),
        ("dl1", "hpu"),
        ("p3", "cuda"),
        ("tpu", "xla"),
        ("m1", "mps"),
    ]

    def each(metric):
        return {name: value(row, metric) for name, row in rows.items() if metric in row["metrics"]}

    assert each("power") == pytest.approx({"m1": 10, "p3": 200, "p4d": 400, "dl1": 100}, rel=0.02)
    assert each("work_per_joule") == pytest.approx({"m1": 10, "p3": 5, "p4d": 7.5, "dl1": 15}, rel=0.02)
    assert each("utilization") == pytest.approx({"m1": 0.95, "p3": 0.9, "p4d": 0.99, "tpu": 0.8})
    assert each("power_derived_utilization") == pytest.approx({"dl1": 0.6})
    assert each("peak_memory") == {
        "m1": 2**30,
        "p3": 2**33,
        "p4d": 20 * 2**30,
        "dl1": 32000 * 2**20,
        "tpu": 2**31,
    }
    assert each("throughput_per_price") == pytest.approx(
        {"p3": 1000 / 12.24, "p4d": 3000 / 32.77, "dl1": 1500 / 13.11, "tpu": 800 / 6.7}
    )
    assert [name for name, row in rows.items() if row["frontier"]] == ["p4d", "dl1", "tpu"]
    assert rows["p4d"]["portion"] == {
        "used": 1,
        "total": 8,
        "unit": "accelerators",
        "charged_for_whole": True,
    }
    sources = {run["machine"]: run["environment"].get("energy_source") for run in race["runs"]}
    assert (sources["p4d"], sources["p3"], sources["tpu"]) == ("counter", "integrated power", None)
    assert "differ in energy_scope" in solo.cli("compare", race["job"]).stdout


def test_a_call_that_is_not_supported_is_warned_of_once(five, race):
    (warning,) = five["p3"].warnings()
    assert "energy (not supported)" in warning


def test_curves_reach_show_top_and_sql(solo, race):
    assert "cuda:0 power" in solo.cli("show", race["job"], "--telemetry").stdout
    assert "█████" in solo.cli("show", race["job"], "--telemetry").stdout
    watts = solo.sql(
        f"SELECT avg(value) FROM telemetry WHERE job_id = {race['job']} "
        "AND machine = 'p3' AND metric = 'power' AND time < now()"
    )
    assert float(watts) == 200
    wait_for(lambda: "350.0 W" in solo.cli("top", "--on", "name=p3").stdout)


@needs_chromium
def test_a_report_plots_the_curves_and_keeps_gaudis_utilisation_apart(solo, race, tmp_path):
    telemetry = sections(render(solo, tmp_path, race["job"]))["Telemetry"]
    for axis in (
        "accelerator power (W)",
        "accelerator utilization (%)",
        "accelerator power_derived_utilization (%)",
    ):
        assert axis in telemetry


def test_each_card_in_turn_sees_only_itself_and_is_charged_its_own_power(solo, five):
    job = solo.json("run", "command", "--on", "name=p3", "--per-device", "--", "sh", "-c", f"{SEES}; sleep 1")
    assert [(run["device"], value(run, "power")) for run in job["runs"]] == [
        (f"cuda:{i}", pytest.approx(200 + 50 * i)) for i in range(4)
    ]
    assert [log["text"] for log in solo.json("logs", job["job"])["logs"]] == [
        f"sees GPU-v{i}\n" for i in range(4)
    ]
    five["dl1"].run(f'[ "$({SEES})" = "sees 5" ]', "device=hpu:0")
    five["dl1"].run(f'[ "$({SEES})" = "sees 0,1,2,3" ]', "devices=4")
    assert five["p3"].run("true", "devices=5")["reason"] == "unsupported"


def test_a_gaudi_run_is_held_to_a_module_only_when_it_has_one_card(five):
    assert five["dl1"].run('[ "$HLS_MODULE_ID" = 5 ]', "device=hpu:0")["state"] == "succeeded"
    assert five["dl1"].run('[ -z "${HLS_MODULE_ID+set}" ]', "devices=2")["state"] == "succeeded"


def test_a_tpu_v2_refuses_several_chips_for_a_built_in_workload_only(solo, tmp_path):
    workload = {"name": "allreduce", "parameters": [{"name": "devices", "type": "TYPE_INTEGER"}]}
    description = json.dumps({"devices": ["xla"], "hosted": True, "workloads": [workload]})
    tpu = Mimic(solo, "v2").tpu_vm().tool("runner", f"echo '{description}' >$REGATTA_EVENTS")
    run = ("--runner", tpu.folder / "bin" / "runner", "run", "-o", tmp_path / "out.json")
    assert "two cores" in tpu.agent(*run, "allreduce", "devices=4", check=True).stdout
    assert "skipped" not in tpu.agent(*run, "command", "devices=2", "--", "true", check=True).stdout


def test_the_built_in_suites_have_larger_points_for_accelerators_alone(solo, tmp_path):
    events = tmp_path / "description"
    subprocess.run(
        [BIN / "regatta-runner", "describe"], env=solo.env | {"REGATTA_EVENTS": events}, check=True
    )
    description = json.loads(events.read_text()) | {"devices": ["cuda", "mps", "hpu", "xla"], "hosted": True}
    box = Mimic(solo, "every-kind").write("description", json.dumps(description))
    box.tool("runner", f"cat {box.folder}/description >$REGATTA_EVENTS")
    box.start("--runner", box.folder / "bin" / "runner")

    def planned(suite, machine):
        return solo.json("run", "--suite", suite, "--dry-run", "--on", f"name={machine}")["runs"]

    for suite in (ROOT / "suites").iterdir():
        assert {run["state"] for run in planned(suite.stem, "every-kind")} == {"queued"}
    large = {run["device"] for run in planned("quick", "every-kind") if run["params"].get("n") == "8192"}
    assert large == {"cuda", "mps", "hpu", "xla"}
    assert len(planned("quick", "one")) == 9


def test_a_run_shorter_than_its_cards_mean_of_power_is_flagged_and_has_no_energy(solo):
    box = Mimic(solo, "lagging").gpus("name, uuid, power.draw, power.draw.instant", "A10, GPU-a, 90, [N/A]")
    phase = """echo '{{"progress": {{"phase": "{}"}}}}' >$REGATTA_EVENTS""".format
    run = box.start().run(
        f"{phase('setup')}; sleep 0.5; {phase('measure')}; sleep 0.1; {phase('check')}; sleep 1.2"
    )
    assert "energy" not in run["metrics"]
    assert "no power or energy" in run["flag_details"]["short-for-energy"]["detail"]


def test_a_busy_tpu_gives_no_result_and_sharing_agents_still_take_turns_on_it(solo, five):
    run = five["tpu"].run("echo 'No GPU/TPU found, falling back to CPU.'", status=1)
    assert (run["reason"], run["metrics"]) == ("cpu-fallback", {})

    for name in ("left", "right"):
        twin = Mimic(solo, name).tpu_vm()
        twin.options[3] = solo.home / "tpu-lock"
        twin.start("--share-host", "--label", "twin=yes")
    held = solo.home / "held"
    solo.json("run", "command", "--on", "twin", "--", "sh", "-c", f"mkdir {held} && sleep 1 && rmdir {held}")


def test_a_fallback_on_mps_is_flagged_with_its_setting(solo):
    mac = Mimic(solo, "fallback").apple()
    mac.env["PYTORCH_ENABLE_MPS_FALLBACK"] = "1"
    run = mac.start().run(
        "echo \"The operator 'aten::nonzero' is not currently supported on the MPS backend "
        'and will fall back to run on the CPU." >&2'
    )
    assert "aten::nonzero" in run["flag_details"]["cpu-fallback"]["detail"]
    assert run["environment"]["PYTORCH_ENABLE_MPS_FALLBACK"] == "1"


def test_a_gpu_that_is_lost_fails_its_run(solo):
    box = Mimic(solo, "lost").gpus("name, uuid, power.draw", "A, GPU-a, [GPU is lost]").start()
    assert box.run("sleep 1", status=1)["reason"] == "device-lost"


@pytest.mark.parametrize(
    ("name", "script", "warning"),
    [
        (
            "refusing",
            "echo 'powermetrics: unrecognized sampler: bandwidth'; exit 1",
            "unrecognized sampler: bandwidth",
        ),
        ("hanging", "exec sleep 1000", "printed nothing"),
        ("babbling", "exec cat /dev/urandom", "printed too much"),
    ],
)
def test_a_broken_tool_costs_only_its_own_metrics_with_one_warning(solo, name, script, warning):
    mac = Mimic(solo, name).apple(script).start()
    for seconds in (5 if name == "hanging" else 2.6, 2.6):
        run = mac.run(f"sleep {seconds}")
        assert ("power" in run["metrics"], value(run, "utilization")) == (False, pytest.approx(0.95))
    assert [warning in line for line in mac.warnings()] == [True]


def test_an_endless_sampler_fills_nothing_and_dies_with_its_agent(fragile):
    mac = Mimic(fragile, "endless").apple(f"exec yes '{POWER_RECORD}'").start()
    job = fragile.submit("command", "--on", "name=endless", "--", "sleep", "1000")
    wait_for(lambda: len(descendants(mac.process.pid)) >= 4 and fragile.runs(job)[0]["state"] == "running")
    fragile.cli("down")
    family = descendants(mac.process.pid)
    assert sum(path.stat().st_size for path in (mac.folder / "state").rglob("*") if path.is_file()) < 10_000
    assert int(subprocess.check_output(["ps", "-o", "rss=", "-p", str(mac.process.pid)])) < 100_000
    mac.process.kill()
    wait_for(lambda: not family.keys() & processes().keys())


def test_a_laptop_holds_work_back_and_hands_a_run_back_on_its_battery(fragile):
    status = "root/sys/class/power_supply/BAT0/status"
    laptop = (
        Mimic(fragile, "laptop")
        .write("root/sys/class/power_supply/BAT0/type", "Battery")
        .write(status, "Discharging")
    )
    laptop.start("--only-when", "ac-power")
    done = fragile.home / "done"
    job = fragile.submit(
        "command", "--on", "name=laptop", "--", "sh", "-c", f"until [ -e {done} ]; do sleep 0.1; done"
    )
    wait_for(lambda: "holding back: on battery" in fragile.cli("agents").stdout)
    assert fragile.runs(job)[0]["attempts"] == 0

    laptop.write(status, "Charging")
    wait_for(lambda: fragile.runs(job)[0]["state"] == "running")
    laptop.write(status, "Discharging")
    wait_for(lambda: fragile.runs(job)[0]["state"] == "queued")
    done.touch()
    laptop.write(status, "Full")
    (run,) = fragile.json("wait", job)["runs"]
    assert [attempt["reason"] for attempt in run["history"]] == ["owner-returned", None]


def test_the_doctor_says_what_works_and_how_to_fix_the_rest(solo):
    mac = Mimic(solo, "patient").apple("echo 'powermetrics must be invoked as the superuser'; exit 1")
    report = mac.agent("doctor", check=True).stdout
    for text in (
        "Apple M1",
        "memory, utilization",
        "superuser",
        "NOPASSWD",
        r"cpu_power\,gpu_power",
        "none can use mps",
    ):
        assert text in report
    assert mac.agent("--runner", "/bin/false", "doctor").returncode == 1

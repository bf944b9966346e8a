"""Health checks: on stand-in GPUs with planted faults, and on this CPU with the real runner."""

import json
import subprocess

import pytest
import yaml
from browser import needs_chromium, render, sections
from fleet import BIN, BUILD, QUICK, ROOT, Fleet, wait_for
from mimics import Mimic
from receiver import Receiver, code_blocks

A100 = {
    "name": "NVIDIA A100-SXM4-40GB",
    "memory.total": 40960,
    "memory.used": 0,
    "power.draw": 380,
    "utilization.gpu": 99,
    "temperature.gpu": 70,
    "clocks.sm": 1400,
    "clocks_event_reasons.active": "0x0",
    "ecc.errors.corrected.volatile.total": 3,
    "ecc.errors.uncorrected.volatile.total": 0,
    "remapped_rows.uncorrectable": 0,
    "remapped_rows.pending": 0,
    "pcie.replays": 0,
    "pcie.link.width.current": 16,
    "pcie.link.gen.current": 4,
    "enforced.power.limit": 400,
    "power.default_limit": 400,
    "nvlink.up": 12,
    "nvlink.errors": 0,
    "xid": 0,
    "handle": "ok",
    "process.memory": "[N/A]",
}


class Node(Mimic):
    """A machine whose runner is a stand-in too."""

    def __init__(self, fleet, name):
        super().__init__(fleet, name)
        self.options += ["--runner", ROOT / "tests/stand_ins/health_runner.py"]
        self.env["PLANTED_FAULTS"] = str(self.folder / "faults.json")
        self.plant()

    def plant(self, **faults):
        return self.write(
            "faults.json", json.dumps({name.replace("_", "-"): each for name, each in faults.items()})
        )

    def table(self, count=8, **changes):
        cards = [A100 | {"uuid": f"GPU-{i}"} | changes.get(f"GPU_{i}", {}) for i in range(count)]
        return [", ".join(cards[0]), *(", ".join(map(str, card.values())) for card in cards)]

    def a100s(self, count=8, **changes):
        return self.gpus(*self.table(count, **changes))

    def health(self, *options, status):
        done = self.agent("health", "--json", *options)
        assert done.returncode == status, done.stdout + done.stderr
        return json.loads(done.stdout)


def troubles(report):
    return {
        (device["device"], check["name"]): check["verdict"]
        for device in report["devices"]
        for check in device["checks"]
        if check["verdict"] != "pass"
    }


def check_of(report, device, name):
    (found,) = [each for each in report["devices"] if each["device"] == device]
    (check,) = [each for each in found["checks"] if each["name"] == name]
    return check


@pytest.fixture
def node(tmp_path):
    """It needs no server."""
    return Node(Fleet(tmp_path), "node")


def test_eight_good_cards_pass_against_each_other_and_one_against_its_data_sheet(node):
    report = node.a100s().health(status=0)
    assert [each["device"] for each in report["devices"]] == ["host", *(f"cuda:{i}" for i in range(8))]
    assert (troubles(report), check_of(report, "cuda:2", "fp16")["source"]) == ({}, "peers")
    assert len(report["devices"][1]["peer_links"]) == 7
    alone = check_of(node.health("--device", "cuda:5", status=0), "cuda:5", "fp16")
    assert (alone["source"], alone["expected"]) == ("data-sheet", 312000)


RATES = ["fp32", "tf32", "fp16", "bf16", "memory_bandwidth"]


@pytest.mark.parametrize(
    ("readings", "faults", "expected"),
    [
        ({}, {"speed": 0.8}, dict.fromkeys(RATES, "fail")),
        ({}, {"speed": 0.9}, dict.fromkeys(RATES, "warn")),
        ({"process.memory": 5}, {"speed": 0.5}, dict.fromkeys(RATES, "unknown")),
        ({"pcie.link.width.current": 4}, {"host_link": 6}, {"pcie_width": "fail", "host_link": "fail"}),
        ({}, {"peer_link": 20}, {"peer_link": "fail", "slowest_peer_link": "fail"}),
        ({}, {"memory_errors": 1}, {"memory_patterns": "fail"}),
        ({}, {"differing_products": 1}, {"silent_corruption": "fail"}),
        ({}, {"crash": True}, {"computation": "fail"}),
        ({"enforced.power.limit": 250}, {}, {"power_limit": "fail"}),
        ({"clocks_event_reasons.active": "0x20"}, {}, {"heat": "fail"}),
        ({"remapped_rows.pending": 1}, {}, {"error_counters": "fail"}),
        ({"ecc.errors.uncorrected.volatile.total": 57}, {}, {"error_counters": "warn"}),
        ({"nvlink.up": 11}, {}, {"fabric_links": "warn"}),
        ({"ecc.errors.uncorrected.volatile.total": "[N/A]"}, {}, {"error_counters": "unknown"}),
    ],
    ids=lambda each: ",".join(each)[:30],
)
def test_a_planted_fault_is_named_on_its_own_card(node, readings, faults, expected):
    status = 0 if set(expected.values()) == {"warn"} else 1
    report = node.a100s(4, GPU_3=readings).plant(GPU_3=faults).health(status=status)
    assert troubles(report) == {("cuda:3", name): verdict for name, verdict in expected.items()}
    assert all(check_of(report, "cuda:3", name)["remedy"] for name in expected)


def test_one_slow_card_of_eight_and_one_slow_link_are_named(node):
    report = node.a100s().plant(GPU_6={"speed": 0.8}, GPU_1={"GPU-4": 20}).health(status=1)
    links = {(f"cuda:{i}", "slowest_peer_link"): "fail" for i in (1, 4)}
    assert troubles(report) == links | {("cuda:6", name): "fail" for name in RATES}
    assert check_of(report, "cuda:1", "slowest_peer_link")["evidence"].startswith("with cuda:4, 20.00 GB/s")


def test_cards_that_are_all_slow_do_not_vouch_for_each_other(node):
    report = node.a100s(3).plant(**{f"GPU_{i}": {"speed": 0.4} for i in range(3)}).health(status=1)
    assert check_of(report, "cuda:0", "fp16")["source"] == "data-sheet"


@pytest.mark.parametrize(("count", "slow"), [(2, [1]), (4, [1, 2, 3])])
def test_slow_cards_are_named_where_they_are_not_outnumbered(node, count, slow):
    report = node.a100s(count).plant(**{f"GPU_{i}": {"speed": 0.7} for i in slow}).health(status=0)
    assert troubles(report) == {(f"cuda:{i}", name): "warn" for i in slow for name in RATES}


def test_cards_that_share_a_narrow_link_do_not_hide_it(node):
    report = node.a100s(3, **{f"GPU_{i}": {"pcie.link.width.current": 8} for i in range(3)}).health(status=0)
    assert troubles(report) == {(f"cuda:{i}", "pcie_width"): "warn" for i in range(3)}


def test_a_machine_that_has_lost_its_only_card_fails(node):
    node.options[node.options.index("--runner") + 1] = BIN / "regatta-runner"
    report = node.a100s(1, GPU_0={"handle": "[GPU is lost]"}).health("--duration=1s", status=1)
    assert troubles(report)["cpu", "inventory"] == "fail"


def test_accepting_never_lowers_the_standard_in_silence(node, tmp_path):
    node.a100s(1).health("--accept", status=0)
    node.write("gpus.csv", "\n".join(node.table(1, GPU_0={"process.memory": 5}))).plant(GPU_0={"speed": 0.2})
    done = node.agent("health", "--accept", "--allow-unknown")
    assert "not accepted, since another process slowed cuda:0" in done.stderr
    node.write("gpus.csv", "\n".join(node.table(1))).plant(GPU_0={"speed": 0.7})
    assert troubles(node.health("--accept", status=0)) == {("host", "accepted_run"): "warn"}


def test_a_fade_after_two_minutes_needs_the_full_level(node):
    node.a100s(1).plant(GPU_0={"fades_after": 120}).health(status=0)
    assert troubles(node.health("--level", "full", status=1)) == {("cuda:0", "sustained_load"): "fail"}
    assert "needs a --duration" in node.agent("health", "--level", "burn-in").stderr


def test_a_missing_card_is_known_from_the_instance_the_driver_a_file_or_the_accepted_run(node, tmp_path):
    def inventory(*options, status=1):
        return check_of(node.health(*options, status=status), "host", "inventory")["evidence"]

    node.a100s(3).health("--accept", "--save", tmp_path / "good.yaml", status=0)
    node.write("gpus.csv", "\n".join(node.table(2)))
    assert inventory() == "2 × NVIDIA A100-SXM4-40GB; the accepted run had 3 × NVIDIA A100-SXM4-40GB"
    assert "the file has 3 ×" in inventory("--expect", tmp_path / "good.yaml")
    inventory("--accept", status=0)
    (node.folder / "state/accepted-health.json").unlink()
    assert "p4d.24xlarge comes with 8 × A100" in inventory("--label", "instance=p4d.24xlarge")
    node.write("gpus.csv", "\n".join(node.table(2, GPU_1={"handle": "[GPU is lost]"})))
    assert "1 that the driver cannot open" in inventory()


def test_the_file_comes_before_the_accepted_run_and_a_failed_check_is_never_kept(node, tmp_path):
    node.a100s(1).health("--accept", status=0)
    (tmp_path / "order.yaml").write_text(
        "Devices:\n- {Model: a100 SXM 40 GB, Count: 1, FP16: 400 TFLOPS, pcie-width: x16}"
    )
    saved = tmp_path / "saved.yaml"
    report = node.health("--expect", tmp_path / "order.yaml", "--accept", "--save", saved, status=1)
    assert (troubles(report), report["devices"][0]["accepted"], saved.exists()) == (
        {("cuda:0", "fp16"): "fail"},
        False,
        False,
    )
    report = node.health("--expect", tmp_path / "order.yaml", status=1)
    assert [check_of(report, "cuda:0", name)["source"] for name in ("fp16", "fp32")] == ["file", "accepted"]

    (tmp_path / "order.yaml").write_text("devices: [{model: H100}]")
    assert troubles(node.health("--expect", tmp_path / "order.yaml", status=1)) == {
        ("host", "inventory"): "fail"
    }


def test_the_slurm_prolog_fails_on_a_bad_node(node, tmp_path):
    node.a100s(2).health("--save", tmp_path / "good.yaml", status=0)
    options = " ".join(map(str, node.options))
    node.tool("regatta-agent", f'shift 2; exec {BIN}/regatta-agent {options} "$@"').tool("logger", "cat")
    variables = node.environment() | {
        "REGATTA_HEALTH_FILE": str(tmp_path / "good.yaml"),
        "CUDA_VISIBLE_DEVICES": "0",
    }
    prolog = ROOT / "deploy/slurm/health-prolog.sh"
    assert subprocess.run([prolog], env=variables).returncode == 0
    node.plant(GPU_1={"speed": 0.8})
    assert subprocess.run([prolog], env=variables).returncode == 1


def test_the_how_to_page_accepts_a_good_machine(node, tmp_path):
    node.a100s().tool("regatta-agent", f'exec {BIN}/regatta-agent {" ".join(map(str, node.options))} "$@"')
    script = "".join(code_blocks("how-to/accept-a-machine.md", "sh"))
    done = subprocess.run(
        ["bash", "-ec", script], cwd=tmp_path, env=node.environment(), capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout + done.stderr
    assert done.stdout.endswith("against: accepted\n\nVerdict: pass\n")
    assert yaml.safe_load((tmp_path / "good.yaml").read_text())["devices"][0]["count"] == 8


def test_what_cannot_be_checked_is_no_pass(node, tmp_path):
    node.a100s(1, GPU_0={"name": "NVIDIA Z9000"})
    assert set(troubles(node.health(status=1)).values()) == {"unknown"}
    node.health("--allow-unknown", status=0)
    node.health("--allow-unknown", "--device", "cuda:7", status=1)


def test_amd_cards_join_as_amd_with_telemetry_energy_and_health(trusting):
    node = Node(trusting, "instinct").amd_gpus(2).start()
    (agent,) = [each for each in trusting.json("agents")["agents"] if each["name"] == "instinct"]
    assert (agent["labels"]["accelerator"], agent["labels"]["model"]) == ("amd", "amd-instinct-mi300x")
    assert len(agent["accelerators"]) == 2
    run = node.run(
        'test "$ROCR_VISIBLE_DEVICES $HIP_VISIBLE_DEVICES" = "GPU-00000000000000f2 0" && sleep 1',
        "device=cuda:1",
    )
    assert [run["metrics"][name]["value"] for name in ("power", "utilization")] == pytest.approx([600, 0.97])
    assert "nvidia" not in json.dumps([agent, run]).lower()

    assert troubles(trusting.json("health", "--on", "name=instinct")) == {}
    port = "root/sys/devices/pci0000:00/0000:00:02.0"
    node.write(f"{port}/current_link_width", "4").write(
        f"{port}/0000:02:00.0/ras/gpu_vram_bad_pages", "0x01 : 0x1000 : F"
    )
    report = trusting.json("health", "--on", "name=instinct", status=1)
    assert troubles(report) == {("cuda:1", "pcie_width"): "fail", ("cuda:1", "error_counters"): "fail"}


def test_the_fleet_gives_peers_and_only_an_admin_drains(trusting):
    nodes = [Node(trusting, f"g{i}").a100s(1).start("--label", "row=g") for i in range(3)]
    trusting.cli("health", "--on", "name in (g0,g1)")
    nodes[2].plant(GPU_0={"speed": 0.8})
    trusting.cli("health", "--on", "name=g2", "--drain", token=trusting.token("submitter"), status=3)
    report = trusting.json("health", "--on", "row=g", "--drain", status=1)
    assert {each["machine"] for each in report["devices"] if each["verdict"] == "fail"} == {"g2"}
    drained = {each["name"]: each["drained"] for each in trusting.json("agents", "--on", "row=g")["agents"]}
    assert (drained["g0"], list(drained["g2"])) == ({}, ["cuda:0"])
    assert "median of 2 alike devices" in drained["g2"]["cuda:0"]
    assert troubles(trusting.json("health", "--on", "name=g2", status=1)) == {("host", "run"): "unknown"}


@needs_chromium
def test_a_schedule_drains_a_failed_card_and_tells_the_webhooks(trusting, tmp_path):
    Node(trusting, "nightly").a100s(2).plant(GPU_1={"memory_errors": 2}).start()
    trusting.cli("schedule", "add", "checkup", "health", "drain=yes", "--cron=@yearly", "--on=name=nightly")
    with Receiver() as receiver:
        trusting.cli("notify", "add", "ops", receiver.url)
        job = trusting.json("schedule", "trigger", "checkup")["job"]
        assert "cuda:1 memory_patterns: 2 words read back wrong" in receiver.await_message("failure")["text"]
    assert "2 words read back wrong" in trusting.cli("show", job).stdout
    assert "2 words read back wrong" in sections(render(trusting, tmp_path, job))["Health"]
    assert troubles(trusting.json("health", "--on=name=nightly", status=1)) == {
        ("cuda:1", "computation"): "unknown"
    }


def test_an_agent_that_must_pass_takes_no_work_until_it_does(trusting):
    node = (
        Node(trusting, "fresh").a100s(1).plant(GPU_0={"memory_errors": 1}).start("--require-health", "warn")
    )
    job = trusting.submit("command", "--on=name=fresh", "--", "true")
    wait_for(lambda: "memory_patterns" in trusting.cli("agents", "--on=name=fresh").stdout)
    assert trusting.runs(job)[0]["state"] == "queued"
    node.process.terminate()
    node.process.wait()
    node.plant().start("--require-health", "warn")
    trusting.cli("wait", job)


def test_a_run_is_flagged_if_its_own_cards_counters_moved_even_in_its_last_moment(trusting):
    node = Node(trusting, "counting").a100s(2).start()

    def run_while(then="true", status=0, **changes):
        node.write("next.csv", "\n".join(node.table(2, **changes)))
        return node.run(f"sleep 0.5; mv {node.folder}/next.csv {node.folder}/gpus.csv; {then}", status=status)

    errors = {
        "ecc.errors.uncorrected.volatile.total": 1,
        "nvlink.errors": 5,
        "pcie.replays": 2,
        "remapped_rows.uncorrectable": 1,
    }
    assert "device-errors" not in run_while(GPU_0={"xid": 31}, GPU_1=errors)["flags"]
    flagged = run_while(GPU_0=errors | {"xid": 31})
    assert "1 uncorrected ECC error, 1 remapped row, 5 NVLink or XGMI errors, 2 PCIe replays" in json.dumps(
        flagged["flag_details"]
    )
    assert "Xid 79 (fell off the bus)" in run_while("exit 1", 1, GPU_0=errors | {"xid": 79})["message"]


def test_this_cpu_is_measured_saved_and_caught_flipping_a_bit(tmp_path):
    with Fleet(tmp_path / "home") as fleet:
        saved = tmp_path / "cpu.yaml"
        report = fleet.json("health", "--duration", "1s", "--save", saved, status=1)
        assert [each["device"] for each in report["devices"]] == ["cpu"]
        assert [
            check_of(report, "cpu", name)["verdict"]
            for name in ("fp32", "memory_patterns", "silent_corruption")
        ] == ["unknown", "pass", "pass"]
        (entry,) = yaml.safe_load(saved.read_text())["devices"]
        assert float(entry["fp32"].split()[0]) == pytest.approx(
            check_of(report, "cpu", "fp32")["value"], abs=0.5
        )
        assert "goes with the workload health" in fleet.cli("run", *QUICK, "--expect", saved, status=2).stderr

        faulty = tmp_path / "runner"
        preload = f"LD_PRELOAD={BUILD}/bench/libslow_sgemm.so SGEMM_FLIP_EVERY=7"
        faulty.write_text(f'#!/bin/sh\n{preload} exec {BIN}/regatta-runner "$@"\n')
        faulty.chmod(0o755)
        fleet.start_agent("faulty", "--runner", faulty)
        report = fleet.json("health", "--on=name=faulty", "--duration", "2s", "--drain", status=1)
        assert check_of(report, "cpu", "silent_corruption")["verdict"] == "fail"
        assert list(fleet.json("agents", "--on=name=faulty")["agents"][0]["drained"]) == ["host"]

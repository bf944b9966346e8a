"""Renting from a stand-in for EC2, whose machines run the real set-up script and the real agent."""

import os
import pty
import subprocess
import threading

import pytest
from fleet import BIN, grpc, wait_for
from renting import ANY_KIND, EC2, PRICE, WORK, await_rental, reasons, rent, renting_fleet, start_renting

ENDLESS = ("command", "--", "sleep", "600")


@pytest.fixture(scope="module")
def shared_fleet(tmp_path_factory):
    with renting_fleet(tmp_path_factory.mktemp("renting")) as fleet:
        yield fleet


@pytest.fixture
def fleet(shared_fleet):
    cloud = shared_fleet.cloud
    cloud.machines.clear()
    yield shared_fleet
    assert not cloud.upcoming
    assert not cloud.running()


def refusal(fleet, *arguments, status=2, **options):
    """What the command says, after checking that it launched nothing."""
    said = fleet.cli(*arguments, status=status, **options).stderr
    assert not fleet.cloud.machines
    return said


def test_a_job_runs_on_each_rented_machine_and_on_own_ones_and_the_machines_end(fleet):
    done = fleet.cli(
        *(
            "run",
            "--rent=AWS:Small, aws:large",
            "--on=name=one",
            "--max-cost=$20",
            "--yes",
            "--job-name=three",
        ),
        *("command", "--", "true"),
    )
    # $20 buys 500 s of both, of which two minutes are kept for ending them.
    assert "6m20s" in done.stderr
    assert "The worst case is $20.00." in done.stderr
    assert "aws-large: ended" in done.stderr
    job = fleet.json("show", "three")
    prices = {run["machine"]: run.get("price", {}).get("usd_per_hour") for run in job["runs"]}
    assert prices == {"one": None, "aws-small": PRICE, "aws-large": 3 * PRICE}
    assert reasons(job) == ["finished", "finished"]
    assert [(rental["budget"], rental["health"]) for rental in job["rentals"]] == [(5, "pass"), (15, "pass")]
    # A cloud bills for a minute at least, though the runs took milliseconds.
    assert job["spend"] == pytest.approx(0.6 + 1.8)
    assert fleet.online() == ["one"]
    assert [each["role"] for each in fleet.json("token", "list")["tokens"]].count("agent") == 1


def test_later_rentals_of_a_type_continue_its_history_and_two_at_once_are_two_machines(fleet):
    for machines in ("aws:small", "aws:small,aws:small"):
        rent(fleet, "command", "--as=twice", "--", "true", machines=machines)
    series = fleet.json("history", "twice", "--metric=total_time")["series"]
    assert {each["machine"]: len(each["points"]) for each in series} == {"aws-small": 2, "aws-small-2": 1}


def test_a_rented_machine_takes_no_other_jobs_and_can_be_ended_by_hand(fleet):
    job = start_renting(fleet, "command", "t=0,600,601", "--", "sleep", "{t}")
    rental = await_rental(fleet, job, "running")
    wait_for(lambda: fleet.json("show", job)["counts"]["succeeded"])
    assert fleet.run("--on=all", "command", "--", "true")["machine"] == "one"
    stranger = fleet.token("submitter")
    assert "an admin's" in fleet.cli("rentals", "end", rental["id"], token=stranger, status=3).stderr
    assert fleet.json("rentals", "end", rental["id"])["state"] == "ended"
    runs = fleet.json("wait", job, status=1)["runs"]
    assert [run["state"] for run in runs] == ["succeeded", "cancelled", "cancelled"]


def test_it_asks_once_on_a_terminal_and_rents_nothing_without_a_yes(fleet):
    command = ["run", "--rent=aws:small", "--max-cost=5", *WORK]
    assert "add --yes" in refusal(fleet, *command)
    for answer, status, machines in [(b"\n", 1, 0), (b"Yes\n", 0, 1)]:
        keyboard, terminal = pty.openpty()
        os.write(keyboard, answer)
        done = subprocess.run([BIN / "regatta", *command], env=fleet.env, stdin=terminal, capture_output=True)
        os.close(keyboard)
        os.close(terminal)
        assert (done.returncode, done.stderr.count(b"Rent? [y/N]")) == (status, 1)
        assert len(fleet.cloud.machines) == machines
    asked_again = fleet.cli("rerun", "last", "--max-cost=7", status=2).stderr
    assert "The worst case is $7.00" in asked_again
    assert "add --yes" in asked_again


def test_the_plan_warns_of_runs_that_cannot_fit(fleet):
    def plan(*options):
        return refusal(fleet, "run", "--rent=aws:small", "--max-cost=5", "gemm", "--duration=3m", *options)

    assert "durations" not in plan("n=256,512")
    assert "durations add up to 9m, so a machine will end before" in plan("n=256", "--repeat=3")


def test_a_program_that_knows_nothing_of_renting_cannot_spend_by_resubmitting_a_spec(fleet):
    rented = {"machines": [{"provider": "aws", "type": "small"}], "max_cost": 5}
    status, message = grpc(
        fleet.json("status")["server"],
        "regatta.v1.JobService/SubmitJob",
        fleet.token("submitter", "--allow-rent"),
        spec={"benchmarks": [{"workload": "gemm"}], "rent": rented},
    )
    assert (status, "must accept the cost" in message) == ("INVALID", True)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--rent=aws:small gemm", "--rent and --max-cost go together"),
        ("--rent=small --max-cost=5 gemm", "PROVIDER:TYPE"),
        ("--rent=asw:small --max-cost=5 gemm", "did you mean 'aws'"),
        ("--rent=aws:p5.48xlarge --max-cost=5 gemm", "aws does not rent 'p5.48xlarge'"),
        ("--rent=aws:small --max-cost=5/h gemm", "takes an amount in USD"),
        ("--rent=aws:small --max-cost=1.79 gemm", "can cost $1.80"),
        ("--rent=aws:small --max-cost=5 gem", "did you mean 'gemm'"),
        ("--rent=aws:small --max-cost=5 gemm size=3", "size"),
        ("--rent=aws:small --max-cost=5 --any gemm", "--any does not go with --rent"),
        ("--rent=aws:small --max-cost=5 --on=name=nobody gemm", "nobody"),
        ("--rent=aws:small --max-cost=5 resnet50-train nodes=2", "several nodes"),
        ("--rent=aws:small --max-cost=5 llm-serve url=http://127.0.0.1:1", "--allow endpoints"),
        ("--rent=aws:small --max-cost=5 command --secret=KEY -- true", "no secrets"),
    ],
)
def test_a_job_that_cannot_work_is_refused_before_money_is_spent(fleet, arguments, message):
    assert message in refusal(fleet, "run", "--yes", *arguments.split())


def test_no_launch_without_a_price_a_permission_or_a_server_within_reach(fleet):
    def try_renting(machine, **options):
        return refusal(fleet, "run", "--yes", f"--rent={machine}", "--max-cost=5", "gemm", **options)

    assert "--allow-rent" in try_renting("aws:small", token=fleet.token("admin"), status=3)
    fleet.cli("provider", "add", "far", "--monthly-cap=100", *EC2, "large:spot=yes")
    assert "far:large has no spot price" in try_renting("far:large")
    assert "could not reach this server, since 127.0.0.1" in try_renting("far:small")
    fleet.cli("provider", "remove", "far")


def test_simultaneous_jobs_cannot_reserve_more_than_the_monthly_cap(fleet):
    fleet.cli("provider", "add", "capped", "--monthly-cap=25", *EC2, *ANY_KIND)
    command = ("run", "--detach", "--yes", "--rent=capped:small", "--max-cost=10", *ENDLESS)
    rivals = [
        fleet.spawn("regatta", *command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)
        for _ in range(8)
    ]
    answers = [rival.communicate() for rival in rivals]
    jobs = [output.split()[0] for output, _ in answers if output]
    assert len(jobs) == 2
    assert sum("has $5.00 left of its monthly cap of $25.00" in errors for _, errors in answers) == 6
    assert "still to end" in fleet.cli("provider", "remove", "capped", status=2).stderr
    for job in jobs:
        await_rental(fleet, job, "running")
        fleet.cli("cancel", job)
        fleet.cli("wait", job, status=1)
        fleet.cli("delete", job, "--yes")
    # What was not spent is free again, and deleting a job does not give back what was.
    capped = wait_for(
        lambda: [each for each in fleet.json("provider", "list")["providers"][1:] if not each["reserved"]]
    )
    assert capped[0]["spent"] == pytest.approx(1.2)
    fleet.cli("provider", "remove", "capped")


def test_no_capacity_is_tried_three_times_and_a_quota_once_and_neither_costs_anything(fleet):
    for fault, tries, words in [
        ("no capacity", 3, "there is no capacity for aws:small"),
        ("quota", 1, "VcpuLimitExceeded"),
    ]:
        fleet.cloud.upcoming += [{"launch": fault}] * tries
        job = rent(fleet, status=1)
        (run,) = job["runs"]
        assert reasons(job) == [fault.replace(" ", "-")] * tries
        assert (run["machine"], run["reason"], job["spend"]) == ("aws-small", fault.replace(" ", "-"), 0)
        assert words in run["message"]


def test_after_a_spot_interruption_another_machine_makes_the_runs_that_are_left(fleet):
    fleet.cloud.upcoming.append({"2": "spot loss"})
    job = rent(fleet, "command", "n=1,2,3", "--", "step", "{n}")
    assert reasons(job) == ["interrupted", "finished"]
    assert job["rentals"][0]["message"] == "EC2 took the spot machine back"
    assert [(run["state"], run["attempts"]) for run in job["runs"]] == [
        ("succeeded", count) for count in (1, 2, 1)
    ]
    assert job["rentals"][1]["budget"] == pytest.approx(10 - job["rentals"][0]["spend"])


def test_there_is_no_retry_that_the_budget_cannot_pay_for(fleet):
    fleet.cloud.upcoming.append({"2": "spot loss"})
    job = rent(fleet, "command", "n=1,2", "--", "step", "{n}", cost=2, status=1)
    assert [run["state"] for run in job["runs"]] == ["succeeded", "failed"]
    assert "Too little of the budget is left" in job["runs"][1]["message"]


def test_an_unhealthy_machine_is_replaced_once_and_runs_nothing(fleet):
    fleet.cloud.upcoming += [{"health": "failure"}] * 2
    job = rent(fleet, status=1)
    assert reasons(job) == ["unhealthy"] * 2
    assert "Verdict: fail" in fleet.cli("rentals", "show", job["rentals"][0]["id"]).stdout


def test_an_archive_that_changed_on_its_way_is_not_run(fleet):
    (archive,) = (fleet.cloud.folder / "archives").glob("*.tar.gz")
    original = archive.read_bytes()
    fleet.cloud.actions["change"] = lambda _: archive.write_bytes(original[:-1] + b"x")
    fleet.cloud.upcoming.append({"download": "change"})
    job = rent(fleet, status=1)
    archive.write_bytes(original)
    assert reasons(job) == ["setup-failed"]
    assert "does not have the digest" in job["runs"][0]["message"]


def test_a_launch_token_has_one_use_and_no_other_token_can_claim_a_rented_identity(fleet):
    job = start_renting(fleet, *ENDLESS)
    await_rental(fleet, job, "running")
    (machine,) = fleet.cloud.running()
    given = dict(
        line.split("=", 1) for line in machine.script.splitlines() if line.startswith(("token=", "identity="))
    )
    server = fleet.json("status")["server"]
    for token, status in [(given["token"].strip("'"), "UNKNOWN_CALLER"), (fleet.token("agent"), "FORBIDDEN")]:
        claim = {"identity": given["identity"].strip("'"), "name": "thief"}
        assert grpc(server, "regatta.v1.AccessService/RedeemToken", token, **claim)[0] == status
    assert len(machine.script) < 16_384  # EC2's limit.
    fleet.cli("cancel", job)
    await_rental(fleet, job, "ended")


def test_a_schedule_rents_at_each_tick_for_as_long_as_its_token_allows(fleet, tmp_path):
    (tmp_path / "s.yaml").write_text(
        "schedules:\n- {name: rents, cron: '@yearly', rent: [aws:small], Max-Cost: $5, "
        "benchmarks: [{workload: command, command: [step, work]}]}\n"
    )
    owner = fleet.json("token", "create", "--role=submitter", "--allow-rent", "--allow-code")
    fleet.cli("schedule", "apply", tmp_path / "s.yaml", "--yes", token=owner["token"])
    at_work, go_on = threading.Event(), threading.Event()
    fleet.cloud.actions["wait"] = lambda _: (at_work.set(), go_on.wait(60))
    fleet.cloud.upcoming.append({"work": "wait"})
    job = fleet.json("schedule", "trigger", "rents", "--detach")["job"]
    assert at_work.wait(60)
    assert "still rented" in fleet.cli("schedule", "trigger", "rents", status=1).stderr
    go_on.set()
    assert [run["machine"] for run in fleet.json("wait", job)["runs"]] == ["aws-small"]

    fleet.cli("token", "revoke", owner["id"])
    fleet.sql("UPDATE schedules SET next_at = date_trunc('second', now()) + interval '1 second'")
    failed = wait_for(lambda: fleet.sql("SELECT message FROM ticks WHERE outcome = 'failed'"))
    assert "may no longer rent" in failed
    assert len(fleet.cloud.machines) == 1

"""Schedules of users' own commands: nothing goes unwatched in silence."""

import json

import pytest
from fleet import await_judgement

RATE = ("--metric", r"throughput=rate (\S+)")


class Nightly:
    """A schedule whose command runs whatever script it was last given."""

    def __init__(self, fleet, folder):
        self.fleet, self.name, self.script = fleet, folder.name, folder / "script"

    def add(self, *options):
        arguments = ("command", "--cron=@yearly", *options, "--", "sh", self.script)
        self.fleet.cli("schedule", "add", self.name, *arguments)

    def tick(self, script, times=1):
        self.script.write_text(script)
        for _ in range(times):
            self.fleet.cli("schedule", "trigger", self.name, "--detach")
            await_judgement(self.fleet)

    def changes(self):
        findings = self.fleet.json("regressions")["findings"]
        changes = [change | {"finding": each["id"]} for each in findings for change in each["changes"]]
        return [each for each in changes if self.name in each["params"]["command"] and not each["recovered"]]

    def unwatched(self):
        (schedule,) = self.fleet.json("schedule", "show", self.name)["schedules"]
        return " ".join(each["why"] for each in schedule["unwatched"])


def report(**event):
    return f"echo '{json.dumps(event)}' >>$REGATTA_EVENTS\n"


@pytest.fixture
def nightly(trusting, tmp_path):
    return Nightly(trusting, tmp_path)


@pytest.mark.parametrize("flagged", [False, True])
def test_a_commands_own_rate_is_watched_even_with_a_flag_on_every_tick(nightly, flagged):
    flag = report(flag={"name": "always"}) * flagged
    nightly.add(*RATE)
    nightly.tick(flag + "echo rate 80", times=2)
    assert "throughput has 2 of the 5" in nightly.unwatched()
    nightly.tick(flag + "echo rate 80", times=3)
    assert (nightly.unwatched(), nightly.changes()) == ("", [])
    nightly.tick(flag + f"echo rate {40 * flagged}", times=2)
    (change,) = nightly.changes()
    assert (change["before"], change["after"]) == pytest.approx((80, 40 * flagged))


@pytest.mark.parametrize(
    ("broken", "why"), [("exit 3", "failed as error"), ("echo done", "no longer reports")]
)
def test_a_point_that_stops_giving_its_metric_is_a_finding_until_it_works_again(nightly, broken, why):
    nightly.add(*RATE)
    nightly.tick("echo rate 80")
    nightly.tick(broken)
    (change,) = nightly.changes()
    assert why in change["failure"]
    assert why in nightly.fleet.cli("explain", change["finding"]).stdout
    assert why in nightly.fleet.sql("SELECT failure FROM finding_history WHERE NOT recovered")
    nightly.tick("echo rate 80")
    assert nightly.changes() == []


def test_a_failure_that_its_reruns_do_not_repeat_is_no_finding(nightly, tmp_path):
    nightly.add(*RATE)
    nightly.tick("echo rate 80")
    nightly.tick(f"mkdir {tmp_path}/once && exit 1; echo rate 80")
    assert nightly.changes() == []


def test_an_accepted_failure_is_not_reported_again_and_stays_listed_as_unwatched(nightly):
    nightly.add(*RATE, "--metric", r"score=score (\S+)")
    nightly.tick("echo rate 80 score 3")
    assert "No direction is stated for score" in nightly.unwatched()
    nightly.tick("exit 1")
    nightly.fleet.cli("accept", nightly.changes()[0]["finding"])
    nightly.tick("exit 1")
    assert nightly.changes() == []
    assert "failed as error" in nightly.fleet.cli("schedule", "show", nightly.name).stdout


def test_a_schedule_whose_ticks_make_no_job_any_more_is_a_finding(nightly):
    fleet = nightly.fleet
    agent = fleet.start_agent("leaving", "--allow=commands")
    nightly.add(*RATE, "--on=name=leaving")
    nightly.tick("echo rate 80")
    agent.terminate()
    agent.wait()
    fleet.start_agent("leaving")
    for _ in range(2):
        fleet.cli("schedule", "trigger", nightly.name, status=1)
    assert "--allow commands" in nightly.changes()[0]["failure"]
    fleet.cli("agents", "remove", "leaving")


def test_one_command_line_in_other_folders_has_other_series(trusting, tmp_path):
    for rate in (80, 20):
        (tmp_path / str(rate)).mkdir()
        (tmp_path / str(rate) / "out").write_text(f"rate {rate}\n")
    benchmarks = [
        {"command": "cat out", "upload": each, "metrics": {"throughput": r"rate (\S+)"}}
        for each in ("80", "20")
    ]
    schedules = [
        {"name": name, "cron": "@yearly", "benchmarks": each}
        for name, each in [("both", benchmarks), ("slow", benchmarks[1:])]
    ]
    (tmp_path / "s.yaml").write_text(json.dumps({"schedules": schedules}))
    trusting.cli("schedule", "apply", tmp_path / "s.yaml")
    for name in ("both", "slow"):
        trusting.cli("schedule", "trigger", name)
    await_judgement(trusting)
    first_value = "round(exp(-(watch #> '{baseline,0}')::float8))"
    levels = f"SELECT schedule, {first_value} FROM series WHERE schedule IN ('both', 'slow')"
    assert sorted(trusting.sql(levels).split()) == ["both|20", "both|80", "slow|20"]


def test_a_series_that_cannot_be_stored_is_set_aside_and_named(nightly):
    nightly.fleet.sql("ALTER TABLE series ADD CONSTRAINT refuses_one CHECK (metric <> 'cursed')")
    nightly.add()
    metrics = {"cursed": {"value": 1, "better": "lower"}, "throughput": {"value": 5, "unit": "x/s"}}
    nightly.tick(report(metrics=metrics), times=2)
    assert "could not be judged" in nightly.unwatched()
    assert "throughput has 2 of the 5" in nightly.unwatched()


def test_a_submitter_prunes_all_or_nothing_and_cancels_her_schedules_jobs(trusting, tmp_path):
    token = trusting.token("submitter", "--name=ada", "--ttl=90d")
    trusting.cli("schedule", "add", "admins", "gemm", "--cron=@yearly")
    (tmp_path / "s.yaml").write_text(
        "schedules: [{name: hers, cron: '@yearly', duration: 1h, benchmarks: [gemm]}]"
    )
    before = trusting.json("schedule", "list")
    trusting.cli("schedule", "apply", tmp_path / "s.yaml", "--prune", token=token, status=3)
    assert trusting.json("schedule", "list") == before
    trusting.cli("schedule", "apply", tmp_path / "s.yaml", token=token)
    trusting.cli(
        "cancel", trusting.json("schedule", "trigger", "hers", "--detach", token=token)["job"], token=token
    )

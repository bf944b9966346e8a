"""Deleting, pruning, backups and space."""

import os
import stat

import pytest
from fleet import ENDLESS, QUICK, Fleet, grpc, value
from receiver import Receiver


@pytest.fixture
def fleet(tmp_path):
    with Fleet(tmp_path / "home", allow="commands") as fleet:
        yield fleet


def measure(fleet, name, rate, *options):
    metric = ("--metric", r"throughput=rate (\S+)")
    return fleet.json("run", "command", "--as", name, *metric, *options, "--", "echo", "rate", rate)["job"]


def jobs_of(fleet):
    return sorted(int(job["job"]) for job in fleet.json("jobs", "--limit", 1000)["jobs"])


def backdate(fleet, days, *jobs):
    fleet.sql(f"UPDATE jobs SET submitted_at = now() - interval '{days} days' WHERE id IN ({','.join(jobs)})")


def test_a_deleted_job_leaves_nothing_behind_and_the_one_before_is_the_latest_again(fleet):
    measure(fleet, "kept", 10)
    newer = measure(fleet, "kept", 20, "--tag", "a=b", "--setup", "echo >made", "--keep", "made")
    built_in = fleet.json("run", *QUICK, "--any")["job"]
    assert "--yes" in fleet.cli("delete", newer, status=2).stderr
    for job in (newer, built_in):
        fleet.cli("delete", job, "--yes")
        fleet.cli("show", job, status=2)
    assert value(fleet.json("compare", "kept")["rows"][0], "throughput") == 10
    for table in ("runs", "attempts", "point_runs", "latest_results", "log_chunks"):
        assert fleet.sql(f"SELECT count(*) FROM {table}") == "1", table
    for table in ("run_steps", "kept_files", "job_tags"):
        assert fleet.sql(f"SELECT count(*) FROM {table}") == "0", table
    assert "not over" in fleet.cli("delete", fleet.submit(*ENDLESS), "--yes", status=2).stderr


def test_a_prune_takes_raw_data_sooner_and_leaves_baselines(fleet):
    main = [measure(fleet, "trainer", 10, "--tag", "branch=main") for _ in range(32)]
    released = [measure(fleet, "trainer", 10, "--tag", "release=1") for _ in range(2)]
    other = measure(fleet, "trainer", 10, "--tag", "branch=other")
    middle = fleet.json("run", *QUICK)["job"]
    recent = measure(fleet, "trainer", 10)
    fleet.cli("check", recent, "--against", "release=1")
    backdate(fleet, 100, *main, *released, other)
    backdate(fleet, 40, middle)
    everything = jobs_of(fleet)

    ages = ("prune", "--older-than", "90d", "--raw-older-than", "30d")
    fleet.cli("prune", status=2)
    plan = fleet.json(*ages, "--dry-run")
    assert (plan["job_ids"], plan["kept"], plan["raw_data_jobs"]) == (
        [*main[:2], other],
        {"baseline": 32},
        33,
    )
    assert jobs_of(fleet) == everything
    assert fleet.json(*ages) == plan | {"dry_run": False}
    assert jobs_of(fleet) == [job for job in everything if str(job) not in plan["job_ids"]]

    (run,) = fleet.json("show", middle, "--steps", "--telemetry")["runs"]
    assert value(run, "throughput") > 0
    assert run["steps"]["seconds"] == []
    assert not run.get("telemetry", {}).get("series")
    assert (fleet.cli("logs", main[-1]).stdout, fleet.cli("logs", recent).stdout.strip()[-7:]) == (
        "",
        "rate 10",
    )
    assert fleet.json("check", recent, "--against", "branch=main")["points"][0]["baseline_jobs"] == 30
    assert "nothing to delete" in fleet.cli(*ages).stdout


def test_an_upload_goes_once_nothing_uses_it(fleet, tmp_path):
    def folder(name):
        (tmp_path / name).mkdir()
        (tmp_path / name / "own").write_bytes(os.urandom(1_000_000))
        (tmp_path / name / "shared").write_text("in all of them")
        return ("--upload", tmp_path / name)

    kept = fleet.json("run", "command", *folder("kept"), "--", "cat", "shared")["job"]
    fleet.cli(
        "schedule", "add", "nightly", "command", "--cron=@yearly", *folder("scheduled"), "--", "cat", "shared"
    )
    gone = folder("gone")
    fleet.cli("run", "command", *gone, "--", "true")
    assert 3e6 < fleet.json("status")["storage"]["uploads"] < 4e6
    token = fleet.token("submitter", "--allow-code")
    assert (
        grpc(fleet.json("status")["server"], "regatta.v1.FileService/PutBlobs", token, blobs=["c2VudA=="])[0]
        == "OK"
    )
    assert fleet.json("prune", "--uploads")["upload_bytes"] == 0

    fleet.cli("delete", "last", "--yes")
    assert 1e6 < fleet.json("prune", "--uploads")["upload_bytes"] < 1.01e6
    fleet.sql("UPDATE blobs SET offered_at = now() - interval '2 days'")
    assert fleet.json("prune", "--uploads")["upload_bytes"] == len("sent")
    fleet.cli("rerun", kept)
    fleet.cli("schedule", "trigger", "nightly")
    fleet.cli("run", "command", *gone, "--", "test", "-s", "own")


def test_a_backup_restores_elsewhere_with_agents_offline_and_webhooks_paused(fleet, tmp_path):
    backup = tmp_path / "a backup.dump"
    fleet.start_agent("two")
    job = measure(fleet, "trainer", 10, "--on=name=one", "--job-name", "saved", "--tag", "a=b")
    with Receiver() as receiver:
        fleet.cli("notify", "add", "team", receiver.url)
    fleet.cli("backup", backup)
    assert stat.S_IMODE(backup.stat().st_mode) == 0o600

    with Fleet(tmp_path / "elsewhere", allow="commands") as other:
        assert "another installation" in other.cli("restore", backup).stderr
        assert other.json("show", "saved") == fleet.json("show", job)
        assert other.online() == ["one"]
        assert other.json("notify", "list")["webhooks"][0]["paused"]
        newer = measure(other, "trainer", 20, "--tag", "a=b")
        assert [
            each["job"] for each in other.json("jobs", "--tag", "a=b", "--search", "trainer")["jobs"]
        ] == [
            newer,
            job,
        ]


def test_a_backup_replaces_no_other_file(fleet, tmp_path):
    (tmp_path / "notes.txt").write_text("precious")
    assert "is not a backup" in fleet.cli("backup", tmp_path / "notes.txt", status=2).stderr
    assert (tmp_path / "notes.txt").read_text() == "precious"


def test_a_restore_stops_nothing_if_the_agent_could_not_start_again(fleet, tmp_path):
    secret = tmp_path / "secret"
    secret.write_text("abcdefgh123")
    fleet.cli("up", "--secret", f"KEY={secret}")
    fleet.cli("backup", tmp_path / "backup")
    measure(fleet, "trainer", 10)
    secret.unlink()
    assert "KEY" in fleet.cli("restore", tmp_path / "backup", "--yes", status=2).stderr
    assert (jobs_of(fleet), fleet.online()) == ([1], ["one"])


def test_a_restore_is_all_or_nothing(fleet, tmp_path):
    backup, bad = tmp_path / "backup", tmp_path / "bad"
    measure(fleet, "trainer", 10)
    fleet.cli("backup", backup)
    measure(fleet, "trainer", 20)
    assert "--yes" in fleet.cli("restore", backup, status=2).stderr
    assert (
        "stop every"
        in fleet.cli(
            "restore", backup, "--yes", "--database-url", fleet.json("status")["database_url"], status=2
        ).stderr
    )
    for content, why in [
        (b"job,run\n", "not a file that"),
        (backup.read_bytes()[:-200], "Nothing was changed"),
    ]:
        bad.write_bytes(content)
        assert why in fleet.cli("restore", bad, "--yes", status=2).stderr
    fleet.sql("INSERT INTO regatta_migrations VALUES (999, 'future')")
    fleet.cli("backup", bad)
    fleet.sql("DELETE FROM regatta_migrations WHERE version = 999")
    assert "newer Regatta" in fleet.cli("restore", bad, "--yes", status=2).stderr
    assert (jobs_of(fleet), fleet.online()) == ([1, 2], ["one"])

    fleet.cli("restore", backup, "--yes")
    assert (jobs_of(fleet), fleet.online()) == ([1], ["one"])

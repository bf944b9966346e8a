"""What each release stored and answered still holds: database, JSON, exports, options and metric names."""

import json
import re
import subprocess

import pytest
from fleet import BIN, QUICK, SHARED, needs_shared, wait_for
from postgres import Postgres, Server, needs_unprivileged, output_of, running
from prometheus import fetch

pytestmark = [needs_shared, needs_unprivileged]


@pytest.fixture(scope="module", params=sorted(SHARED.glob("released/*")), ids=lambda folder: folder.name)
def release(request):
    return request.param


@pytest.fixture(scope="module")
def upgraded(release, tmp_path_factory):
    """Today's server, on the database that the release left."""
    home = tmp_path_factory.mktemp("upgraded")
    with Postgres(home / "data").create().serving() as postgres:
        output_of("psql", "-Xq", "-v", "ON_ERROR_STOP=1", postgres.url, "-f", release / "database.sql")
        # A schedule that has come due since the release would add a job.
        postgres.sql("UPDATE schedules SET next_at = now() + '1 day' WHERE next_at < now() + '1 day'")
        with Server(home, postgres.url, REGATTA_HOST_LOCK=str(home / "host")).serving() as server:
            postgres.sql("DELETE FROM prices WHERE subject = 'first'")  # Server sets it to see that it is up.
            yield server


def answer(server, *command):
    done = server.run("regatta", "--json", *command)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def assert_contains(now, then, place):
    """An object may have gained keys. Everything else is as it was."""
    if isinstance(then, dict):
        for key, each in then.items():
            assert key in now, f"{place}.{key}"
            assert_contains(now[key], each, f"{place}.{key}")
    elif isinstance(then, list):
        assert len(now) == len(then), place
        for index, (new, old) in enumerate(zip(now, then, strict=True)):
            assert_contains(new, old, f"{place}[{index}]")
    elif ".conclusions" in place and "too close to call" in now:
        assert "clearly" not in then, place  # The release named a winner where there was no evidence for one.
    else:
        assert now == (pytest.approx(then, rel=1e-12) if isinstance(then, float) else then), place


def test_its_database_gives_the_same_answers(release, upgraded):
    for line in (release / "answers.jsonl").read_text().splitlines():
        recorded = json.loads(line)
        now, then = answer(upgraded, *recorded["command"]), recorded["json"]
        if "notes" in then:  # A note that a price is old comes with time.
            now["notes"] = [
                note for note in now["notes"] if "dates from" not in note or note in then["notes"]
            ]
        assert_contains(now, then, " ".join(recorded["command"]))


def test_its_export_imports_whole(release, solo):
    exported = json.loads((release / "export.json").read_text())["runs"]
    job = solo.json("import", release / "export.json")["job"]
    again = solo.json("export", job, "--steps")["runs"]
    for new, old in zip(again, exported, strict=True):
        for part in ("task", "result", "machine", "state"):
            assert_contains(new["run"][part], old["run"][part], part)
        assert_contains(new, {part: old[part] for part in old if part != "run"}, "raw data")


def test_its_options_are_still_taken(release):
    for line in (release / "options.txt").read_text().splitlines():
        (program, *command), options = (side.split() for side in line.split(":"))
        printed = subprocess.run([BIN / program, *command, "--help"], capture_output=True, text=True).stdout
        # The agent's and the server's commands also take the options of the program itself.
        if program != "regatta":
            printed += output_of(BIN / program, "--help")
        assert set(options) <= set(re.findall(r"--[a-z][a-z-]*", printed)), line


def test_its_prometheus_metrics_are_still_served(release, upgraded):
    token = answer(upgraded, "token", "create", "--role", "agent")["token"]
    answer(upgraded, "price", "set", "new", "1")
    answer(upgraded, "schedule", "add", "again", *QUICK, "--on", "name=new", "--cron", "@yearly")
    with running([BIN / "regatta-agent", "join", token, "--name", "new"], env=upgraded.env):
        wait_for(lambda: "new" in [each["name"] for each in answer(upgraded, "agents")["agents"]])
        answer(upgraded, "schedule", "trigger", "again")
        answer(upgraded, "run", *QUICK, "--on", "name=new")
        text = fetch(f"http://{upgraded.env['REGATTA_METRICS_LISTEN']}/metrics").decode()
    assert set((release / "metric-names.txt").read_text().split()) <= set(re.findall(r"# TYPE (\w+)", text))

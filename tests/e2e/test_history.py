"""Finding jobs again, drawing their history, and gating a change."""

import subprocess
from xml.etree import ElementTree

import pytest
import yaml
from fleet import ROOT, Fleet
from receiver import GIT_IDENTITY, Receiver, code_blocks, is_signed, shell_of

RATE = ("--metric", r"throughput:images/s=rate (\S+)")


def measure(fleet, name, rate, *options, **how):
    return fleet.json("run", "command", "--as", name, *RATE, *options, "--", "echo", "rate", rate, **how)[
        "job"
    ]


def listed(fleet, *filters):
    return [job["job"] for job in fleet.json("jobs", *filters)["jobs"]]


def test_a_name_or_last_goes_wherever_a_number_does(trusting, tmp_path):
    job = measure(
        trusting, "named", 5, "--job-name", "Before Upgrade", "--note", "fans\ncleaned", "--tag", "Team=a"
    )
    for command in ("show", "wait", "logs", "files", "cancel"):
        assert trusting.json(command, "before upgrade")["job"] == trusting.json(command, "last")["job"] == job
    assert trusting.json("compare", "before upgrade") == trusting.json("compare", job)
    changed = trusting.json("tag", "last", "team=", "driver=550", "--job-name", "old")
    assert (changed["name"], changed["note"], changed["tags"]) == ("old", "fans\ncleaned", {"driver": "550"})
    again = trusting.json("rerun", "old")
    assert (again["name"], again["tags"], again["runs"][0]["workload"]) == (None, {"driver": "550"}, "named")

    trusting.cli("export", "old", "-o", tmp_path / "job.json")
    trusting.cli("delete", "old", "--yes")
    trusting.cli("tag", "last", "--job-name", "OLD")
    assert trusting.json("import", tmp_path / "job.json")["tags"] == {"driver": "550", "exported-name": "old"}


def test_a_name_cannot_be_taken_for_anything_else(trusting):
    measure(trusting, "mine", 5, "--job-name", "taken")
    before = listed(trusting)
    refusals = {
        "17": "number",
        "LAST": "last",
        "GEMM": "workload",
        "mine": "workload",
        "Taken": "already has",
    }
    for name, why in (refusals | {"a=b": "'='", "x" * 200: "128 bytes", "a\x1b[0m": "one line"}).items():
        assert why in trusting.cli("run", "command", "--job-name", name, "--", "true", status=2).stderr
    for name, why in {"gemm": "built-in", "taken": "has the name", "9lives": "a letter"}.items():
        assert why in trusting.cli("run", "command", "--as", name, "--", "true", status=2).stderr
    assert "no value" in trusting.cli("run", "gemm", "--tag", "branch=", status=2).stderr
    assert listed(trusting) == before


def test_last_is_the_callers_own_and_only_its_submitter_changes_a_job(trusting):
    ada = trusting.token("submitter", "--allow-code", "--name", "ada")
    assert "none yet" in trusting.cli("show", "last", token=ada, status=2).stderr
    hers = measure(trusting, "shared", 1, token=ada)
    owners = measure(trusting, "shared", 1)
    assert trusting.json("show", "last", token=ada)["job"] == hers
    assert trusting.json("show", "last", token=trusting.token("viewer"))["job"] == owners
    trusting.cli("tag", owners, "a=b", token=ada, status=3)
    trusting.cli("delete", owners, "--yes", token=ada, status=3)
    assert listed(trusting, "--by", "Ada") == [hers]


def test_filters_combine(trusting, tmp_path):
    tag = ("--tag", "study=filters")
    first = measure(
        trusting, "alpha", 1, *tag, "--tag", "commit=" + "ab12" * 10, "--note", "New driver's trial"
    )
    failed = trusting.json("run", "command", *tag, "--", "false", status=1)["job"]
    (tmp_path / "far.csv").write_text("machine,workload,throughput\nFar-Away,alpha,3\n")
    imported = trusting.json("import", tmp_path / "far.csv", *tag)["job"]
    trusting.sql(f"UPDATE jobs SET submitted_at = '2020-03-05 12:00' WHERE id = {failed}")
    for filters, expected in [
        ((), [imported, failed, first]),
        (("--limit", 1), [imported]),
        (("--workload", "ALPHA"), [imported, first]),
        (("--workload", "alpha", "--machine", "one"), [first]),
        (("--machine", "far-away"), [imported]),
        (("--state", "failed"), [failed]),
        (("--state", "succeeded"), [imported, first]),
        (("--state", "running"), []),
        (("--since", "7d"), [imported, first]),
        (("--since", "2020-03-01", "--until", "2020/04/01 12:00"), [failed]),
        (("--since", "2020-03-05", "--until", "2020-03-05"), [failed]),
        (("--search", "TRIAL driv"), [first]),
        (("--search", "false"), [failed]),
        (("--search", "x' OR '1"), []),
        (("--tag", "commit=ab12ab1"), [first]),
    ]:
        assert listed(trusting, *tag, *filters) == expected, filters
    for filters in [("--state", "broken"), ("--since", "03/05/2020"), ("--search", "%"), ("--machine", "")]:
        trusting.cli("jobs", *filters, status=2)


def test_filters_page_through_more_jobs_than_one_read_gives(trusting):
    trusting.sql("""INSERT INTO jobs (spec, tags) SELECT '{}', jsonb_build_object('two', (n % 2)::text,
        'three', (n % 3)::text, 'n', n::text) FROM generate_series(1, 1000) n""")
    jobs = trusting.json("jobs", "--tag", "two=0", "--tag", "three=0", "--limit", 1000)["jobs"]
    assert [int(job["tags"]["n"]) for job in jobs] == list(range(996, 0, -6))


def test_an_upload_from_a_checkout_records_its_commit(trusting, tmp_path):
    def git(*words):
        environment = trusting.env | GIT_IDENTITY
        return subprocess.check_output(["git", *words], cwd=tmp_path, env=environment, text=True).strip()

    def tags(*options):
        return trusting.json("run", "command", "--upload", tmp_path, *options, "--", "true")["tags"]

    (tmp_path / "train.py").write_text("1")
    assert tags() == {}
    git("init", "--initial-branch", "main")
    git("add", ".")
    git("commit", "--message", "First")
    (tmp_path / ".env").write_text("not uploaded")
    clean = {"branch": "main", "commit": git("rev-parse", "HEAD"), "dirty": "false"}
    assert tags() == clean
    (tmp_path / "new.py").write_text("2")
    assert tags("--tag", "branch=mine") == clean | {"branch": "mine", "dirty": "true"}
    (tmp_path / "new.py").unlink()
    (tmp_path / "train.py").write_text("2")
    git("switch", "--detach")
    assert tags() == {"commit": clean["commit"], "dirty": "true"}


def test_history_has_a_value_for_each_job_or_commit(trusting):
    for rate, commit in [(10, "a"), (14, "a"), (20, "b")]:
        measure(trusting, "drawn", rate, "--tag", f"commit={commit}", "--repeat", 2)
    measure(trusting, "drawn", 99, "--tag", "commit=b", "--tag", "dirty=true")

    def values(*options):
        (series,) = trusting.json("history", "drawn", *options)["series"]
        assert (series["machine"], series["params"], series["unit"]) == ("one", {}, "images/s")
        return [point["value"] for point in series["points"]]

    assert values() == [10, 14, 20, 99]
    assert values("--by", "commit") == [12, 20]
    assert values("--tag", "commit=a", "--limit", 1) == [14]
    assert trusting.cli("history", "drawn").stdout.count("●") == 4
    for options, why in [
        (("n=1",), "parameters"),
        (("--tag", "a=b"), "tags"),
        (("--metric", "thruput"), "throughput"),
    ]:
        assert why in trusting.cli("history", "drawn", *options, status=2).stderr


def test_history_keeps_results_in_an_older_unit_as_a_series_of_their_own(trusting):
    for unit, rate in (("images/s", 640), ("steps/s", 20), ("steps/s", 21)):
        metric = rf"throughput:{unit}=rate (\S+)"
        trusting.cli("run", "command", "--as", "recounted", "--metric", metric, "--", "echo", "rate", rate)
    series = trusting.json("history", "recounted")["series"]
    assert [(each["unit"], [point["value"] for point in each["points"]]) for each in series] == [
        ("steps/s", [20, 21]),
        ("images/s", [640]),
    ]


def test_a_gate_judges_against_its_baseline_on_the_same_machine(trusting, tmp_path):
    def check(job, *options, status):
        return trusting.cli("check", job, "--against", "branch=main", *options, status=status).stdout

    branch = measure(trusting, "gated", 90)
    assert "NO BASELINE" in check(branch, status=2)
    assert "NOT DECIDED" in check(branch, "--allow-no-baseline", status=0)
    measure(trusting, "gated", 50, "--tag", "branch=main", "--tag", "dirty=true")
    assert "dirty" in check(branch, status=2)
    first, *_ = [measure(trusting, "gated", rate, "--tag", "branch=main") for rate in (100, 100.2, 99.8, 100)]
    check(first, status=2)  # Later jobs are no baseline for one of the same branch.

    (point,) = trusting.json("check", branch, "--against", "branch=main", status=1)["points"]
    assert (point["verdict"], point["baseline_jobs"]) == ("slower", 4)
    assert (point["loss"], point["baseline"]) == pytest.approx((0.1, 100), rel=1e-3)
    assert "PASSED" in check(branch, "--fail-if-slower", "15%", status=0)
    assert "| slower | one cpu | gated |" in check(branch, "--format", "markdown", status=1)
    assert "10.0% worse" in ElementTree.fromstring(check(branch, "--format=junit", status=1)).find(
        ".//failure"
    ).get("message")

    assert "no-result" in check(measure(trusting, "gated", ""), status=1)
    (tmp_path / "other.csv").write_text("machine,workload,throughput (images/s)\nother,gated,10\n")
    check(trusting.json("import", tmp_path / "other.csv")["job"], status=2)


def test_users_text_stays_text_in_a_gates_reports(trusting):
    text = "@all <b>|[x](y) ]]>"
    job = trusting.json("run", "command", f"note={text}", "--", "echo", "{note}")["job"]
    check = ("check", job, "--against", "a=b", "--format")
    markdown = trusting.cli(*check, "markdown", status=2).stdout
    assert not any(markup in markdown for markup in ("@all", "<b>", ">|", "|[x]"))
    assert text in ElementTree.fromstring(trusting.cli(*check, "junit", status=2).stdout).find(
        ".//testcase"
    ).get("name")


def test_the_how_to_page_ends_in_a_failed_gate_and_a_delivered_webhook(tmp_path):
    fleet = Fleet(tmp_path / "home")
    with Receiver() as receiver:
        try:
            output = shell_of(
                fleet,
                "".join(code_blocks("how-to/gate-a-change.md", "sh")),
                tmp_path,
                WEBHOOK_URL=receiver.url,
            )
            assert receiver.await_message("failure")["schedule"] == "nightly"
        finally:
            fleet.cli("down")
    assert "The gate exited with 1." in output
    assert "1 slower by more than 3%" in output
    (secret,) = [line for line in output.splitlines() if line.startswith("whsec_")]
    assert all(is_signed(secret, request) for request in receiver.requests)


def test_the_ci_examples_pass_on_main_and_fail_a_slower_branch(tmp_path):
    github, gitlab = (
        yaml.safe_load((ROOT / "deploy/ci" / name).read_text())
        for name in ("github-actions.yml", "gitlab-ci.yml")
    )
    measuring, comparing = (step["run"] for step in github["jobs"]["benchmark"]["steps"][1:])
    (script,) = gitlab["performance"]["script"]
    work = tmp_path / "work"
    work.mkdir()
    files = {"GITHUB_ENV": tmp_path / "env", "GITHUB_STEP_SUMMARY": tmp_path / "summary"}
    with Fleet(tmp_path / "home", allow="commands") as fleet:
        fleet.env["PYTHONPATH"] = str(ROOT / "python")
        fleet.cli("up", "--name", "bench-1")

        def run_both(rate, branch, source, status):
            (work / "train.py").write_text(
                f"import regatta; regatta.metric('throughput', {rate}, 'images/s')"
            )
            shell_of(fleet, measuring, work, BRANCH=branch, **files)
            variables = {
                "CI_COMMIT_REF_NAME": branch,
                "CI_PIPELINE_SOURCE": source,
                "CI_DEFAULT_BRANCH": "main",
            }
            shell_of(fleet, script, work, status=status, **variables)

        run_both(100, "main", "push", status=0)
        run_both(90, "a b;$(false)", "merge_request_event", status=1)
        shell_of(fleet, f". {files['GITHUB_ENV']}; {comparing}", work, status=1, **files)
    assert "FAILED" in files["GITHUB_STEP_SUMMARY"].read_text()
    assert ElementTree.parse(work / "regatta.xml").find("testsuite").get("failures") == "1"

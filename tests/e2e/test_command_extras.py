"""A command's variables, secrets, set-up step, kept files and own name."""

import json
import os
import subprocess
from pathlib import Path

import pytest
from fleet import BIN, Fleet, value
from mimics import Mimic

SECRET = "hf_0123456789abcdef"
needs_root = pytest.mark.skipif(os.geteuid() != 0, reason="changing the user needs root")


@pytest.fixture(scope="module")
def fleet(tmp_path_factory):
    with Fleet(tmp_path_factory.mktemp("extras"), allow="commands") as fleet:
        fleet.env["HF_TOKEN"] = SECRET
        fleet.cli("up", "--secret", "HF_TOKEN")
        yield fleet


def shell(fleet, script, *options, on="one", **how):
    """Returns the job's runs and its log."""
    job = fleet.json("run", "command", f"--on=name={on}", *options, "--", "sh", "-c", script, **how)
    return job["runs"], "".join(log["text"] for log in fleet.json("logs", job["job"])["logs"])


def test_variables_take_parameters_and_tell_points_apart(fleet):
    runs, log = shell(fleet, 'echo "$A/$B"', "n=1,2", "--env", "A={n}", "--env", "B=x y=$z")
    assert log == "1/x y=$z\n2/x y=$z\n"
    assert runs[0]["params"]["command"].startswith("A={n} B='x y=$z' sh")
    for option in (
        "--env=CUDA_VISIBLE_DEVICES=1",
        "--env=REGATTA_EVENTS=x",
        "--env=A",
        "--env=1=2",
        "--keep=../x",
    ):
        fleet.cli("run", "command", option, "--", "true", status=2)
    assert "go with a command" in fleet.cli("run", "gemm", "--env=A=1", status=2).stderr


def test_a_secret_reaches_only_who_asks_and_is_never_stored(fleet, tmp_path):
    script = """echo "[$HF_TOKEN]"; printf %.9s "$HF_TOKEN"; sleep 0.1; echo "${HF_TOKEN#?????????}"
        echo "$HF_TOKEN" >leak; echo fine >clean; ps -Ao args >arguments
        echo "{\\"environment\\": {\\"t\\": \\"$HF_TOKEN\\"}}" >$REGATTA_EVENTS"""
    (run,), log = shell(fleet, script, "--secret", "HF_TOKEN", "--keep", "*")
    assert log.startswith("[***]\n***\n")
    assert run["environment"]["t"] == "***"
    assert [file["path"] for file in fleet.json("files", "last")["files"]] == ["arguments", "clean"]
    assert shell(fleet, 'echo "[$HF_TOKEN]"')[1] == "[]\n"
    (run,), _ = shell(fleet, "true", "--secret", "PATH")
    assert run["message"] == "one was not started with --secret PATH"
    assert (
        SECRET
        not in fleet.cli("run", "command", f"--secret=HF_TOKEN={SECRET}", "--", "true", status=2).stderr
    )
    assert SECRET not in fleet.cli("up", f"--secret=HF_TOKEN={SECRET}", status=2).stderr
    dump = subprocess.check_output(["pg_dump", fleet.json("status")["database_url"]], text=True)
    assert SECRET not in dump + (fleet.home / "stack.json").read_text()
    assert SECRET.encode().hex() not in dump


def test_a_set_up_is_untimed_cached_for_each_person_and_copied_for_each_run(fleet, tmp_path):
    count = tmp_path / "count"
    setup = ("--setup", f"sleep 1; echo >>{count}; pwd >made; ln -s made link; chmod +x made")
    script = 'test -x made && test "$(cat link)" = "$PWD" && echo changed >made # {n}'
    runs, _ = shell(fleet, script, "n=1,2", "--env", "N={n}", *setup)
    assert max(value(run, "total_time") for run in runs) < 1
    fleet.cli("ab", "command", *setup, "--budget=1s", "--a=n=1", "--b=n=2", "--", "sh", "-c", script)
    assert count.read_text() == "\n"
    shell(fleet, script, *setup, token=fleet.token("submitter", "--allow-code", "--name", "ada"))
    assert count.read_text() == "\n\n"


def test_a_new_upload_is_set_up_again_and_a_failed_set_up_is_not_cached(fleet, tmp_path):
    for text in ("1", "2"):
        (tmp_path / "source").write_text(text)
        assert shell(fleet, "cat built", "--upload", tmp_path, "--setup", "cp source built")[1] == text
    for _ in range(2):
        (run,), log = shell(fleet, "echo ran", "--setup", "echo trying\nfalse\ntrue", status=1)
        assert (run["reason"], log) == ("setup-failed", "trying\n")


def test_only_regular_files_within_the_limit_are_kept_even_from_a_failed_run(fleet, tmp_path):
    script = """mkdir -p out/deep; printf '\\000\\377' >out/deep/a.bin; : >out/empty; echo no >other
        mkfifo out/pipe
        ln -s /etc/passwd out/link; ln -s /etc out/folder; head -c 34000000 /dev/zero >out/big; exit 3"""
    (run,), log = shell(fleet, script, "--keep", "out/*", "--keep", "out/folder/passwd", status=1)
    assert all(words in log for words in ("no links", "32 MiB", "matched no file"))
    fleet.cli("files", "last", "-o", tmp_path)
    files = {
        str(path.relative_to(tmp_path)): path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()
    }
    assert files == {f"run-{run['id']}/out/deep/a.bin": b"\0\xff", f"run-{run['id']}/out/empty": b""}


def test_a_named_command_is_compared_across_its_command_lines(fleet, tmp_path):
    for rate in (10, 20):
        shell(fleet, f"echo rate {rate}", "--as", "Trainer", "--metric", r"throughput=rate (\S+)")
    (row,) = fleet.json("compare", "trainer")["rows"]
    assert (value(row, "throughput"), row["params"]) == (20, {})
    suite = tmp_path / "suite.yaml"
    suite.write_text("benchmarks:\n- {command: echo a, as: twin}\n- {command: echo b, as: twin}\n")
    assert "two different commands" in fleet.cli("run", "--suite", suite, status=2).stderr


def test_a_suite_and_an_agent_without_a_server_take_the_same_extras(fleet, tmp_path):
    (tmp_path / "suite.yaml").write_text("""tags: {Team: vision}
benchmarks:
  - command: sh -c 'echo $Size $(cat made) ${#HF_TOKEN} >out'
    as: alone
    env: {Size: 4}
    secrets: HF_TOKEN
    setup: [echo a >made, echo b >>made]
    keep: [out]
""")
    agent = [
        BIN / "regatta-agent",
        "run",
        "--suite",
        "suite.yaml",
        "--state",
        "state",
        "--job-name",
        "solo",
        "-o",
        "r.json",
    ]
    subprocess.run(agent, cwd=tmp_path, env=fleet.env, check=True)
    assert (tmp_path / "r.json-files/1/out").read_text() == f"4 a b {len(SECRET)}\n"
    job = fleet.json("import", tmp_path / "r.json")
    assert (job["name"], job["tags"], job["runs"][0]["workload"]) == ("solo", {"team": "vision"}, "alone")


@needs_root
def test_nothing_of_a_users_reaches_root_under_run_as(fleet):
    fleet.start_agent("guarded", "--allow=commands", "--run-as=nobody", "--secret=HF_TOKEN")
    # The loader complains once in each program that gets the variable.
    assert shell(fleet, ":", "--env", "LD_PRELOAD=/no/such.so", on="guarded")[1].count("/no/such.so") == 1
    setup = ("--setup", 'id -un >"$HOME/who"; pwd >where; ln -s /etc/shadow shadow', "--secret", "HF_TOKEN")
    script = (
        'cat who; test "$(cat where)" = "$PWD" && ! cat shadow 2>/dev/null && echo >>who && echo $HF_TOKEN'
    )
    _, log = shell(fleet, script, *setup, "--repeat", 2, "--keep", "*", on="guarded")
    assert log.count("nobody\n***\n") == 2
    assert {file["path"] for file in fleet.json("files", "last")["files"]} == {"where", "who"}
    assert not list(Path(os.environ.get("TMPDIR", "/tmp")).glob("regatta-*-prepared"))


def test_a_container_gets_a_secret_without_its_value_on_a_command_line(fleet):
    mimic = Mimic(fleet, "boxed").container_engine("docker").start("--secret", "HF_TOKEN")
    extras = ("--image", "x", "--env", "A=1", "--secret", "HF_TOKEN", "--setup", "echo $A >made")
    assert shell(fleet, "echo $(cat made) $HF_TOKEN", *extras, on="boxed")[1] == "pulled\n1 ***\n"
    calls = (mimic.folder / "engine.log").read_text()
    assert SECRET not in calls
    assert sum("--env=A=1" in json.loads(call) for call in calls.splitlines()) == 2

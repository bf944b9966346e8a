"""The Python package, as pip installs it."""

import importlib
import json
import os
import shutil
import subprocess
import sys

import pytest
from fleet import BIN, ROOT, value
from receiver import GIT_IDENTITY, code_blocks


def install(source, target):
    command = [
        sys.executable,
        "-m",
        "pip",
        "install",
        "--no-build-isolation",
        "--no-index",
        "--target",
        target,
        source,
    ]
    subprocess.run(command, check=True, capture_output=True)


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    target = tmp_path_factory.mktemp("site")
    install(ROOT, target)
    return target


def run_script(fleet, installed, script, **how):
    """Without site-packages, so that a dependency would be missed."""
    return fleet.run(
        "command", f"--env=PYTHONPATH={installed}", "--", sys.executable, "-S", "-c", script, **how
    )


def test_it_installs_from_a_git_url_with_its_types(tmp_path):
    shutil.copytree(ROOT / "python", tmp_path / "repository/python")
    shutil.copy(ROOT / "pyproject.toml", tmp_path / "repository")
    commit = "git init --quiet && git add . && git commit --quiet --message First"
    subprocess.run(commit, shell=True, cwd=tmp_path / "repository", env=os.environ | GIT_IDENTITY, check=True)
    install(f"git+file://{tmp_path}/repository", tmp_path / "site")
    assert (tmp_path / "site/regatta/py.typed").exists()


# A clock that moves only when the script says so.
CLOCK = "import time, regatta; now = [0]; time.perf_counter = lambda: now[0]\n"


@pytest.mark.parametrize(
    ("loop", "rate"),
    [
        ("for i in range(31): now[0] += 9 if i < 2 else 0.5; regatta.step(64, 'images')", 128),
        ("for i in range(30):\n now[0] += 9\n with regatta.step(64, 'images'): now[0] += 0.25", 256),
        ("for i in range(250_001): now[0] += 0.5; regatta.step(64, 'images')", 128),
    ],
)
def test_steps_give_the_throughput(trusting, installed, loop, rate):
    throughput = run_script(trusting, installed, CLOCK + loop)["metrics"]["throughput"]
    assert (throughput["value"], throughput["unit"]) == (pytest.approx(rate), "images/s")


def test_steps_that_run_side_by_side_give_no_wrong_figure(trusting, installed):
    start = (
        "import multiprocessing, regatta, threading, time\n"
        "def work():\n for _ in range(20): time.sleep(0.01); regatta.step()\n regatta.flush()\n"
        "workers = [{}(target=work) for _ in range(2)]\n"
        "[each.start() for each in workers]; [each.join() for each in workers]"
    )
    threads = run_script(trusting, installed, start.format("threading.Thread"))["metrics"]
    assert ("throughput" in threads, "latency_p50" in threads) == (True, False)
    assert "one-worker" in run_script(trusting, installed, start.format("multiprocessing.Process"))["flags"]
    nested = "import regatta\nwith regatta.step(), regatta.step(): pass"
    assert "inside another step" in run_script(trusting, installed, nested, status=1)["message"]


def test_a_metric_keeps_its_last_value_and_one_that_diverged_fails_the_run(trusting, installed):
    script = (
        "import regatta; regatta.metric('bleu', 1); regatta.metric('bleu', {}, 'points', better='higher')"
    )
    run = run_script(trusting, installed, script.format(31.5))
    assert (value(run, "bleu"), run["metrics"]["bleu"]["better"]) == (31.5, "higher")
    assert (
        run_script(trusting, installed, script.format("float('nan')"), status=1)["message"]
        == "the metric bleu is nan"
    )


@pytest.mark.parametrize("variables", [{}, {"REGATTA_EVENTS": "events", "RANK": "1"}])
def test_it_does_nothing_outside_a_run_or_in_another_rank(installed, tmp_path, variables):
    script = "import regatta\nregatta.step(); regatta.metric('a', None)\nwith regatta.step(2): pass"
    environment = {"PYTHONPATH": str(installed)} | variables
    done = subprocess.run(
        [sys.executable, "-S", "-c", script], cwd=tmp_path, env=environment, capture_output=True
    )
    assert (done.returncode, done.stdout + done.stderr, list(tmp_path.iterdir())) == (0, b"", [])


def test_the_client_returns_data_frames(trusting, installed, monkeypatch):
    monkeypatch.syspath_prepend(installed)
    monkeypatch.setattr(os, "environ", trusting.env | {"PATH": f"{BIN}:{os.environ['PATH']}"})
    regatta = importlib.import_module("regatta")
    client = regatta.Client()
    results = client.run(
        params={"state": ["a,b"], "n": range(2, 4)},
        command=["sh", "-c", "echo rate {n}0 {state}; test {n} = 2"],
        metrics={"throughput:images/s": r"rate (\d+)"},
        name="from python",
        as_="notebook",
        tags={"study": "frames"},
    )
    assert json.loads(
        results[["n", "param_state", "state", "throughput", "throughput_unit"]].to_json(orient="values")
    ) == [
        [2, "a,b", "succeeded", 20, "images/s"],
        [3, "a,b", "failed", None, None],
    ]
    assert client.results("from python").equals(results)
    assert list(client.jobs(tags={"study": "frames"})["name"]) == ["from python"]
    assert list(client.history("notebook", {"n": 2})["value"]) == [20]
    versions = client.run(params={"v": ["1.10", "1.1"], "id": "007"}, command=["echo", "{v}", "{id}"])
    assert (sorted(versions["v"]), set(versions["id"])) == (["1.1", "1.10"], {"007"})
    with pytest.raises(regatta.RegattaError, match="did you mean 'gemm'"):
        client.submit("gem")

    names = {"regatta": regatta}
    exec(code_blocks("python.md", "python")[1].replace("repeat=3", "duration='100ms'"), names)
    assert list(names["results"]["n"]) == [256, 768]

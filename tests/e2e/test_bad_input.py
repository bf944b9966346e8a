import json

import pytest
from fleet import Fleet, free_address


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["run", "gem"], "unknown workload 'gem'; did you mean 'gemm'?"),
        (["run", "gemm", "worker=2"], "no parameter 'worker'; did you mean 'workers'?"),
        (["run", "gemm", "n=big"], "bad value 'big' for n"),
        (["run", "gemm", "n=1,", "2"], "expected NAME=VALUE, not '2'"),
        (["run", "gemm", "device=gpu"], "takes cpu, cuda, mps"),
        (["run", "gemm", "--on", "room=attic"], "room=lab"),
        (["run", "gemm", "--on", ""], "--on is empty"),
        (["run", "gemm", "n=1..200", "seed=1..51"], "has 10200 points"),
        (["run", "gemm", "--duration", "2"], "a number and a unit"),
        (["run", "gemm", "--repeat", "0"], "repeat takes"),
        (["run", "gemm", "n=\x1b[2J"], "bad value '�[2J'"),
        (["run", "gemm", "n=\udcff"], "not valid UTF-8"),
        (["run", "mnist-train", "--until", "val_accuracy>=0.9"], "unless you set data="),
        (["run", "--suite", "quik"], "did you mean 'quick'?"),
        (["run"], "name either a workload or a --suite"),
        (["show", "999"], "there is no job 999"),
        (["logs", "999"], "there is no job 999"),
        (["cancel", "1; DROP TABLE jobs"], "is not a job's number"),
        (["workloads", "mnist"], "did you mean 'mnist-train'?"),
        (["shwo"], "did you mean 'show'?"),
    ],
)
def test_bad_input_gets_one_message_and_makes_no_job(pair, arguments, message):
    result = pair.cli(*arguments, status=2)
    assert message in result.stderr
    assert result.stderr.count("regatta: ") == 1
    assert result.stdout == ""
    assert pair.json("jobs")["jobs"] == []


def test_a_suite_error_that_only_the_server_can_see_has_its_line(pair, tmp_path):
    (tmp_path / "s.yaml").write_text("benchmarks:\n- workload: gemm\n  params:\n    n: 64\n    dtype: fp7\n")
    result = pair.cli("run", "--suite", "s.yaml", "--json", status=2, cwd=tmp_path)
    assert json.loads(result.stdout)["error"].startswith("s.yaml:5: bad value 'fp7'")


def test_an_absent_server_is_status_three(tmp_path):
    nothing = Fleet(tmp_path)
    assert "regatta up" in nothing.cli("jobs", status=3).stderr
    assert "cannot reach a server" in nothing.cli("jobs", "--server", free_address(), status=3).stderr
    assert "needs TLS" in nothing.cli("jobs", "--server", "0.0.0.0:1", status=3).stderr
    assert nothing.json("status", status=3)["pids"] == {"postgres": None, "server": None, "agent": None}

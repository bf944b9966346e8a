import subprocess
import sys

import pytest
from fleet import BIN, descendants, wait_for

SHORT = ("--budget", "1ms")


def reporting(rate):
    """A command whose throughput is exactly this."""
    event = f'{{"metrics": {{"throughput": {{"value": {rate}, "unit": "x/s"}}}}}}'
    return ("--", "sh", "-c", f"echo '{event}' >$REGATTA_EVENTS; echo ran {rate}")


def test_resident_sides_take_turns_in_three_pairs_at_least(trusting):
    found = trusting.json("ab", "gemm", "threads=1", "--a", "n=2", "--b", "n=128", *SHORT)
    assert len(found["pairs"]) == 3
    assert found["ratio"]["low"] < found["ratio"]["value"] < found["ratio"]["high"]
    assert all(pair["b"] > 10 * pair["a"] for pair in found["pairs"])  # 16 operations cannot amortise a call.
    assert trusting.cli("logs", found["job"]).stdout.count("stopped by turns") == 6
    assert "own verdict" in trusting.cli("compare", found["job"], status=2).stderr


@pytest.mark.parametrize(
    ("b", "verdict", "status"),
    [(150, "faster", 0), (99, "equivalent", 0), (97.5, "slower", 0), (90, "slower", 1)],
)
def test_commands_alternate_and_a_gate_trips_only_beyond_its_share(trusting, b, verdict, status):
    found = trusting.json(
        "ab",
        "command",
        "--a",
        "rate=100",
        "--b",
        f"rate={b}",
        *SHORT,
        "--fail-if-slower",
        "3%",
        *reporting("{rate}"),
        status=status,
    )
    assert (found["verdict"], found["ratio"]["value"]) == (verdict, pytest.approx(b / 100))
    order = [
        line[4:] for line in trusting.cli("logs", found["job"]).stdout.splitlines() if line.startswith("ran ")
    ]
    assert order == [str(rate) for rate in (100, b, b, 100, 100, b)]


def test_two_command_lines_are_judged_by_wall_time(trusting):
    found = trusting.json(
        "ab", "command", "--a", "true", "--b", f"{sys.executable} -c 'import time; time.sleep(0.3)'", *SHORT
    )
    assert found["unit"] == "runs/s"
    assert all(pair["b"] < 1 / 0.3 for pair in found["pairs"])


def test_a_runtime_that_is_added_can_be_a_side(trusting):
    assert "has no runtime 'new'" in trusting.cli("ab", "gemm", "--b", "runtime=new", status=2).stderr
    subprocess.run(
        [BIN / "regatta-agent", "runtime", "add", "new", "--runner", BIN / "regatta-runner"],
        env=trusting.env,
        check=True,
    )
    wait_for(lambda: "new" in trusting.json("agents")["agents"][0]["runtimes"])
    found = trusting.json("ab", "gemm", "n=64", "--b", "runtime=new", *SHORT)
    assert (found["b"]["params"]["runtime"], len(found["pairs"])) == ("new", 3)


def test_a_side_that_fails_is_named_and_there_is_no_verdict(trusting):
    found = trusting.json("ab", "gemm", "n=64", "--a", "dtype=fp32", "--b", "dtype=tf32", *SHORT, status=1)
    assert (found["verdict"], found["reason"]) == (None, "unsupported")
    assert found["message"].startswith("side B")
    assert "one point" in trusting.cli("ab", "gemm", "--a", "n=1,2", "--b", "n=3", status=2).stderr


def test_cancelling_ends_the_side_that_is_paused_too(trusting):
    ab = trusting.spawn(
        "regatta", "ab", "gemm", "n=64", "--b", "n=65", "--budget", "10m", stderr=subprocess.DEVNULL
    )
    agent = trusting.pid("agent")
    wait_for(lambda: "T" in descendants(agent).values())
    trusting.cli("cancel", trusting.json("jobs")["jobs"][0]["job"])
    assert ab.wait() == 1
    assert not descendants(agent)

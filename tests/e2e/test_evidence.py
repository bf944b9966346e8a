"""A conclusion needs evidence, and a value is checked where it enters."""

import json

import pytest
from browser import needs_chromium, render
from fleet import value


def reporting(**event):
    return ("command", "--", "sh", "-c", f"printf %s '{json.dumps(event)}' >$REGATTA_EVENTS")


def import_table(fleet, folder, text):
    (folder / "table.csv").write_text(text)
    return fleet.json("import", folder / "table.csv")["job"]


@pytest.mark.parametrize(("rate", "decided"), [(103, False), (150, True)])
def test_fastest_cheapest_and_most_frugal_are_said_only_beyond_the_noise(trusting, tmp_path, rate, decided):
    table = f"machine,workload,throughput,unit,watts,price_per_hour\na,w,100,x/s,50,1\nb,w,{rate},x/s,50,1\n"
    (group,) = trusting.json("compare", import_table(trusting, tmp_path, table))["groups"]
    for claim, sentence in zip(
        ["b leads", "b is cheapest", "b is most frugal"], group["conclusions"], strict=True
    ):
        assert (claim if decided else "too close to call") in sentence


def test_different_command_lines_are_ranked_only_when_asked(trusting):
    jobs = [trusting.json("run", "command", "--", *words)["job"] for words in (["true"], ["echo"])]
    apart = trusting.json("compare", *jobs)
    assert len(apart["groups"]) == 2
    assert any("--across-commands" in note for note in apart["notes"])
    assert len(trusting.json("compare", *jobs, "--across-commands")["groups"]) == 1


def ab(fleet, metric, a, b, *options, status):
    sides = ("--a", a, "--b", b, "--budget=1ms", "--fail-if-slower=3%")
    return fleet.json("ab", "command", *sides, "--metric", metric + r"=x (\S+)", *options, status=status)


def test_ab_judges_by_the_named_metric_and_fails_without_it(trusting):
    slower = ab(trusting, "latency_p99", "echo x 10 ms", "echo x 50 ms", status=1)
    assert (slower["verdict"], slower["ratio"]["value"]) == ("slower", pytest.approx(0.2))
    assert ab(trusting, "wait:lower", "echo x 50", "echo x 10", status=0)["verdict"] == "faster"
    assert "side B cannot be judged" in ab(trusting, "throughput", "echo x 1", "true", status=1)["message"]
    assert "which way" in ab(trusting, "score", "echo x 1", "echo x 2", status=1)["message"]


def test_require_verdict_fails_an_inconclusive_run(trusting, tmp_path):
    erratic = f"sh -c 'mkdir {tmp_path}/odd && echo x 1 || (rmdir {tmp_path}/odd; echo x 100)'"
    assert ab(trusting, "throughput", "echo x 10", erratic, status=0)["verdict"] == "inconclusive"
    assert ab(trusting, "throughput", "echo x 10", erratic, "--require-verdict", status=1)["gate_tripped"]


def test_a_time_in_an_event_becomes_seconds_and_a_bare_rate_has_no_flag_about_steps(trusting):
    metrics = {"latency_p90": {"value": 40, "unit": "ms"}, "throughput": {"value": 5, "unit": "x/s"}}
    run = trusting.run(*reporting(metrics=metrics))
    assert run["metrics"]["latency_p90"] == {"value": 0.04, "unit": "s"}
    assert "few-steps" not in run["flags"]


@pytest.mark.parametrize(
    ("event", "reason"),
    [
        ({"metrics": {"epoch_time": {"value": -2, "unit": "s"}}}, "bad-result"),
        ({"epoch": {"number": 1, "seconds": -2}}, "bad-result"),
        ({"metrics": {"throughput": {"value": 1, "unit": "x" * 65}}}, "bad-result"),
        ({"failure": {"reason": "diverged"}}, "diverged"),
    ],
)
def test_an_impossible_value_or_a_failure_on_an_unfinished_last_line_fails_the_run(trusting, event, reason):
    assert trusting.run(*reporting(**event), status=1)["reason"] == reason


def test_a_price_or_a_derived_metric_cannot_overflow(trusting):
    for price in ("1e300", "1e-300"):
        assert "a price cannot be" in trusting.cli("price", "set", "one", price, status=2).stderr
    trusting.cli("price", "set", "one", "0.001")
    run = trusting.run(*reporting(metrics={"throughput": {"value": 1e307, "unit": "PFLOPS"}}))
    assert "throughput_per_price" not in run["metrics"]
    assert value(run, "total_cost") > 0
    # As an earlier release could store them.
    infinite = """jsonb_set(result, '{metrics,total_cost,value}', '"Infinity"')"""
    trusting.sql(f"UPDATE runs SET result = {infinite} WHERE id = {run['id']}")
    trusting.sql("UPDATE prices SET usd_per_hour = 1e308 WHERE subject = 'one'")
    assert "1e+307" in trusting.sql("SELECT * FROM result_history")
    assert "total_cost" not in trusting.run("command", "--", "true")["metrics"]


def test_an_impossible_date_is_refused_and_one_bad_row_does_not_break_a_list(trusting, tmp_path):
    job = trusting.json("run", "command", "--", "true")["job"]
    export = trusting.json("export", job)
    export["job"] |= {"uuid": "", "submitted_at": "9999-12-31T23:59:59.999999999Z"}
    (tmp_path / "job.json").write_text(json.dumps(export))
    assert "submitted_at" in trusting.cli("import", tmp_path / "job.json", status=2).stderr
    good = trusting.json("run", "command", "--", "true")["job"]
    trusting.sql(f"UPDATE jobs SET submitted_at = '10000-01-02' WHERE id = {job}")
    assert trusting.json("jobs")["jobs"][0]["job"] == good


def test_a_slow_math_library_is_flagged_only_where_it_is_used(trusting):
    trusting.env["OPENBLAS_CORETYPE"] = "Prescott"
    trusting.start_agent("narrow")
    quick = ("--duration=100ms", "--on=name=narrow")
    gemm = trusting.run("gemm", "n=64", *quick)
    if gemm["environment"]["cpu_capability"] not in ("AVX2", "AVX512"):
        pytest.skip("this CPU has no wider kernel")
    assert "slow-math-library" in gemm["flags"]
    assert "slow-math-library" not in trusting.run("bandwidth", "mib=8", *quick)["flags"]


@needs_chromium
def test_a_report_of_many_points_draws_only_its_first_charts_on_opening(trusting, tmp_path):
    rows = "".join(f"{machine},w,{n},{n},x/s\n" for machine in "ab" for n in range(1, 101))
    page = render(
        trusting, tmp_path, import_table(trusting, tmp_path, "machine,workload,n,throughput,unit\n" + rows)
    )
    assert page.count('class="chart') >= 100
    assert 1 <= page.count('js-plotly-plot"') <= 30

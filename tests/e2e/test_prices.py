import pytest
from fleet import QUICK, value


def test_a_run_keeps_its_price_and_a_plan_reprices_it(solo, tmp_path):
    unpriced = solo.json("run", *QUICK)
    assert not {"price", "total_cost", "throughput_per_price"} & {
        *unpriced["runs"][0],
        *unpriced["runs"][0]["metrics"],
    }

    solo.cli("up", "--label", "instance=p4d.24xlarge")
    job = solo.json("run", *QUICK)
    (run,) = job["runs"]
    assert (run["price"]["usd_per_hour"], run["price"]["date"]) == (32.77, "2022-01-01")
    assert value(run, "throughput_per_price") == pytest.approx(value(run, "throughput") / 32.77)
    assert run["portion"]["charged_for_whole"]

    (tmp_path / "prices.csv").write_text(
        "instance,price_per_hour,plan,date\np4d.24xlarge,20,,\np4d.24xlarge,8,spot,\np4d.24xlarge,1,spot,2999-01-01\n"
    )
    solo.cli("price", "import", tmp_path / "prices.csv")

    def price(*options):
        (row,) = solo.json("compare", job["job"], *options)["rows"]
        return "throughput_per_price" in row["metrics"] and value(row, "throughput") / value(
            row, "throughput_per_price"
        )

    assert [price(), price("--plan", "on-demand"), price("--plan", "spot")] == pytest.approx([32.77, 20, 8])
    assert not price("--plan", "reserved")
    assert "No reserved price" in solo.cli("compare", job["job"], "--plan", "reserved").stdout


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["x", "cheap"], "not a price"),
        (["x", "1", "--plan", "weekly"], "unknown plan"),
        (["x", "1", "--date", "1/2/2026"], "two dates"),
        (["x", "1,200"], "could be"),
    ],
)
def test_a_bad_price_is_refused(solo, arguments, cause):
    assert cause in solo.cli("price", "set", *arguments, status=2).stderr
    assert "x" not in [price["subject"] for price in solo.json("price", "list")["prices"]]


def test_the_latest_results_of_a_workload_come_with_their_repeats(pair):
    pair.json("run", *QUICK)
    newer = pair.json("run", *QUICK, "--repeat", 2, "--on", "name=two")["job"]
    rows = {row["machine"]: row for row in pair.json("compare", "gemm", "n=64")["rows"]}
    assert (rows["one"]["repeats"], rows["two"]["repeats"], rows["two"]["job"]) == (1, 2, newer)
    assert [row["machine"] for row in pair.json("compare", "gemm", "--on", "room=lab")["rows"]] == ["two"]
    assert "n=65" in pair.cli("compare", "gemm", "n=65", status=2).stderr

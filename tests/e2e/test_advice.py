"""`advise`, the prices that it rests on, and the five studies."""

import json

import pytest
from fleet import QUICK, SHARED, needs_shared, value


def advise(fleet, study, *options):
    return fleet.json("advise", fleet.json("import", SHARED / "studies" / f"{study}.csv")["job"], *options)


def by_machine(items, key):
    return {each["machine"]: each[key] for each in items}


@needs_shared
def test_a_tpu_trains_to_the_target_for_the_least(solo):
    advice = advise(solo, "tpu-vs-gpu", "target=0.757", "--demand", "1 run")
    assert [each["machine"] for each in advice["options"]] == [
        "Cloud TPU v2-8",
        "4x V100 reserved",
        "4x V100 on demand",
    ]
    costs = [each["total_cost"] for each in advice["options"]]
    assert costs == pytest.approx([54.58, 88.45, 128.46], abs=0.005)

    hurried = advise(solo, "tpu-vs-gpu", "target=0.757", "--demand", "1 run", "--deadline", "9h")
    assert list(by_machine(hurried["options"], "count")) == ["Cloud TPU v2-8"]
    assert all("misses the deadline" in each["reason"] for each in hurried["excluded"])


@needs_shared
def test_gaudi_has_the_cheaper_epochs(solo):
    gaudi, a100 = advise(solo, "hpu-vs-gpu", "--demand", "1000 epochs/month")["options"]
    assert "Gaudi" in gaudi["machine"]
    assert [gaudi["cost_per_month"], a100["cost_per_month"]] == pytest.approx([732, 983], abs=0.5)


@needs_shared
def test_studies_without_prices_get_scores(solo):
    assert list(by_machine(advise(solo, "gaming-pc")["scores"], "score").values()) == pytest.approx(
        [8.19, 4.95, 1], abs=0.005
    )
    for chip, expected in [("M1", 1.87), ("M1 Max", 4.75)]:
        scores = advise(solo, "apple-silicon", "--baseline", f"{chip} AMX")["scores"]
        assert by_machine(scores, "score")[f"{chip} GPU"] == pytest.approx(expected, abs=0.005)


def test_a_laptop_that_is_slower_than_the_cloud_pays_off_with_enough_use(solo, tmp_path):
    table = "machine,workload,total_seconds,price_per_hour\nlaptop,mnist,300,\ncloud,mnist,60,3\n"
    (tmp_path / "times.csv").write_text(table)
    job = solo.json("import", tmp_path / "times.csv")["job"]
    owned = ("--purchase", "€960", "--months", 24, "--kwh-price", "0,40", "--watts", 200)
    solo.cli("price", "set", "laptop", *owned, "--currency", "EUR", "--rate", 1.25)

    # A run costs $0.05 rented. Owning costs $50 a month, and $0.10 for an hour of 12 runs.
    advice = solo.json("advise", job, "--demand", "600 runs/month")
    assert by_machine(advice["options"], "cost_per_month") == pytest.approx({"cloud": 30, "laptop": 55})
    assert advice["break_evens"][0]["hours_per_month"] == pytest.approx(100)
    shown = solo.cli("advise", job, "--demand", "6000 runs/month")
    assert "1 × laptop" in shown.stdout.splitlines()[0]
    assert f"/advice?job={job}&demand=" in shown.stderr


def test_a_tables_own_price_yields_only_to_one_that_was_set_since(solo, tmp_path):
    table = "machine,workload,throughput,unit,price_per_hour\nx1,w,10,images/s,0.9\nx2,w,10,images/s,2\n"
    (tmp_path / "own.csv").write_text(table)
    job = solo.json("import", tmp_path / "own.csv")["job"]

    def costs(*options):
        advice = solo.json("advise", job, "--demand", "10 images/s", *options)
        return by_machine(advice["options"], "cost_per_month")

    solo.cli("price", "set", "x1", 3, "--date", "2018-01-01")
    assert costs() == pytest.approx({"x1": 657, "x2": 1460})
    solo.cli("price", "set", "x1", 1)
    assert "still holds" in solo.cli("price", "set", "x1", 5, "--date", "2019-01-01").stderr
    assert costs("--on", "name!=x2") == pytest.approx({"x1": 730})


def test_a_catalogue_prices_a_machine_that_was_measured_before(solo, tmp_path):
    solo.cli("up", "--label", "instance=g9.big")
    job = solo.json("run", *QUICK)
    demand = ("--demand", f"{value(job['runs'][0], 'throughput') * 1.5} GFLOP/s")
    assert "no price" in solo.json("advise", job["job"], *demand)["excluded"][0]["reason"]

    (tmp_path / "vms.csv").write_text("InstanceType,Price,SpotPrice,Region\ng9.big,2,,a\ng9.big,1,,b\n")
    solo.cli("price", "import", tmp_path / "vms.csv", "--region", "a")
    spot = {"InstanceType": "g9.big", "SpotPrice": "0.5", "Timestamp": "2024-01-02T03:04:05Z"}
    (tmp_path / "spot.json").write_text(json.dumps({"SpotPriceHistory": [spot]}))
    solo.cli("price", "import", tmp_path / "spot.json")

    advice = solo.json("advise", "gemm", *demand)
    assert [(each["plan"], each["count"], each["cost_per_month"]) for each in advice["options"]] == [
        ("spot", 2, pytest.approx(547.5)),
        ("on-demand", 2, pytest.approx(2190)),
    ]
    assert any("dates from 2024-01-02" in note for note in advice["notes"])


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["advise", "gemm", "--demand", "plenty"], "bad demand"),
        (["advise", "gemm", "--demand", "5 images/day"], "no result counts images"),
        (["advise", "gemm", "--deadline", "1h"], "need a demand"),
        (["advise", "gemm", "--demand", "5 GFLOP/s", "--months", "0"], "horizon"),
        (["price", "set", "x", "--plan", "owned", "--purchase", "100"], "needs --purchase, --months"),
        (["price", "set", "x", "--purchase", "1", "--months", "0", "--kwh-price", "0"], "months"),
        (["price", "set", "x", "3 €"], "--currency"),
    ],
)
def test_a_bad_question_or_price_is_refused(solo, arguments, cause):
    solo.run(*QUICK)
    assert cause in solo.cli(*arguments, status=2).stderr

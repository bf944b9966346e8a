from browser import needs_chromium, render, sections
from fleet import WITHOUT_TRIALS

pytestmark = needs_chromium


def test_a_report_draws_every_part_with_the_conclusion_first(pair, stripes, tmp_path):
    pair.cli("price", "set", "one", "1")
    pair.cli("price", "set", "two", "3")
    sweep = pair.json("run", "gemm", "n=32,64", "dtype=fp32,tf32", "--duration", "100ms", "--repeat", 2)[
        "job"
    ]
    training = pair.json("run", "mnist-train", f"data={stripes}", "epochs=2", WITHOUT_TRIALS, "--profile")[
        "job"
    ]
    parts = sections(render(pair, tmp_path, sweep, training))
    assert next(iter(parts)) == "Conclusion"
    assert "is cheapest" in parts["Conclusion"]
    assert parts["Ranking"].count('class="xerror"') >= 4
    for part, text in [
        ("Cost against speed", "cost_per_epoch"),
        ("Scaling", "throughput (GFLOP/s)"),
        ("Learning", "val_accuracy"),
        ("Cost centres", "aten::"),
    ]:
        assert text in parts[part]
        assert 'class="point"' in parts[part]
    assert "skipped: unsupported" in parts["Flags and failures"]
    assert "OpenBLAS" in parts["Environments"]


def test_users_text_stays_text(pair, tmp_path):
    hostile = "</script><img src=x onerror=alert(1)><a href=//x>/*SCRIPT*/"
    (tmp_path / "in.csv").write_text(
        f"machine,workload,throughput,price_per_hour\n{hostile},{hostile},1,1\n<b>two</b>,{hostile},2,1\n"
    )
    page = render(pair, tmp_path, pair.json("import", tmp_path / "in.csv")["job"], "--title", hostile)
    page = page[page.index("<main>") : page.index("</main>")]
    assert "&lt;/script&gt;&lt;img src=x" in page
    assert not any(tag in page for tag in ("<img", "<a ", "<b>", "font-weight:bold"))


def test_a_long_sweep_has_few_enough_labels_to_read(pair, tmp_path):
    rows = [f"desk,long,{batch},{10 + batch}" for batch in range(1, 201)]
    (tmp_path / "in.csv").write_text("\n".join(["machine,workload,batch,throughput", *rows]))
    scaling = sections(render(pair, tmp_path, pair.json("import", tmp_path / "in.csv")["job"]))["Scaling"]
    assert scaling.count('class="point"') == 200
    assert 3 <= scaling.count('class="xtick"') <= 20

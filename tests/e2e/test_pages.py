"""The server's pages, in Chromium."""

import json
import re
import sys

import pytest
import scripted_server
from browser import needs_chromium
from fleet import ENDLESS, QUICK, Fleet, await_judgement
from mimics import Mimic
from receiver import Receiver, code_blocks, shell_of
from support.chromium import Chromium

pytestmark = needs_chromium

MARKUP = "</script><img src=x onerror=alert(1)><b>bold</b>"
GPU = "name, uuid, power.draw, utilization.gpu, memory.used, memory.total, temperature.gpu"


@pytest.fixture(scope="module")
def fleet(tmp_path_factory):
    """Has the jobs `first` and `second`, and a finding."""
    with Fleet(tmp_path_factory.mktemp("pages"), allow="commands") as made, Receiver() as receiver:
        made.pages = made.json("status")["web_url"]
        made.cli("price", "set", "one", "2")
        made.cli("run", *QUICK, "--job-name", "first")
        made.cli("run", "gemm", "n=96", "--duration", "1s", "--job-name", "second", "--note", "new driver")
        made.cli("notify", "add", "team", receiver.url)
        rate = made.home / "rate"
        command = ("--as=rated", "--metric", r"throughput=rate (\S+)", "--", "cat", rate)
        made.cli("schedule", "add", "watched", "command", "--cron=@yearly", *command)
        for each in (80, 80, 80, 80, 80, 40):
            rate.write_text(f"rate {each}")
            made.cli("schedule", "trigger", "watched")
            await_judgement(made)
        made.finding = receiver.await_message("finding")
        yield made


@pytest.fixture(scope="module")
def signed_in(fleet):
    with Chromium() as browser:
        browser.open(fleet.json("open")["sign_in_url"])
        yield browser


@pytest.fixture
def browser(fleet, signed_in):
    signed_in.problems.clear()
    signed_in.set_screen(1280, 800)
    yield signed_in
    assert signed_in.problems == []
    assert all(url.startswith((fleet.pages, "data:")) for url in signed_in.requested)


def link_of(result):
    return result.stderr.split("Link: ")[1].split()[0]


def charts_in(browser):
    return browser.evaluate("document.querySelectorAll('.js-plotly-plot .main-svg .trace').length")


def tab_to(browser, selector):
    for _ in range(100):
        browser.press("Tab")
        if browser.evaluate(f"document.activeElement.matches({json.dumps(selector)})"):
            return
    raise AssertionError(f"the keyboard does not reach {selector}")


def press_enter(browser):
    browser.leave_page()
    browser.press("Enter")
    return browser.await_page()


def test_the_fleet_shows_what_each_device_does_and_keeps_up(fleet, browser):
    box = Mimic(fleet, "box").gpus(GPU, "A100, GPU-0, 312, 90, 8192, 40960, 61").start()
    browser.open(fleet.pages)
    browser.wait_until("document.body.innerText.includes('312 W')")
    job = fleet.submit(*ENDLESS, "--on", "name=one")
    browser.wait_until(f"document.body.innerText.includes('of job {job}')")
    fleet.cli("cancel", job)
    box.process.terminate()
    browser.wait_until("document.body.innerText.includes('Last seen')")


def test_a_running_job_and_its_log_are_followed_to_their_end(fleet, browser, tmp_path):
    script = f"echo started; until [ -e {tmp_path}/go ]; do sleep 0.1; done; echo rate 7"
    job = fleet.submit(
        "command",
        "--on=name=one",
        "--timeout=90s",
        "--metric",
        r"throughput=rate (\S+)",
        "--",
        "sh",
        "-c",
        script,
    )
    browser.open(f"{fleet.pages}/runs/{fleet.runs(job)[0]['id']}")
    browser.wait_until("document.querySelector('pre')?.innerText.trim() === 'started'")
    assert "running now" in browser.open(f"{fleet.pages}/jobs/{job}")
    (tmp_path / "go").touch()
    browser.wait_until("document.body.innerText.includes('succeeded · 1 run')")


def test_jobs_are_found_ticked_and_compared_from_the_keyboard(fleet, browser):
    browser.open(f"{fleet.pages}/jobs")
    tab_to(browser, "[name=search]")
    browser.call("Input.insertText", text="driver")
    found = press_enter(browser)
    assert ("second" in found, "first" in found.replace("jobs first", "")) == (True, False)

    browser.open(f"{fleet.pages}/jobs")
    for job in (2, 1):
        tab_to(browser, f"[name=job][value='{job}']")
        browser.press(" ")
    tab_to(browser, ".actions button")
    assert "Ranking" in press_enter(browser)
    assert browser.evaluate("location.search") == "?job=2&job=1"
    assert charts_in(browser)


def test_the_links_of_commands_gates_and_webhooks_lead_to_their_pages(fleet, browser):
    assert "Environments" in browser.open(link_of(fleet.cli("show", "second")))
    assert "Ranking" in browser.open(link_of(fleet.cli("compare", "first", "second", "--by", "total_time")))
    assert "finding 1" in browser.open(link_of(fleet.cli("history", "rated")))
    assert charts_in(browser)
    assert re.search(
        r"went from 80\b.* to 40\b.* \(\N{MINUS SIGN}50.0%\)", browser.open(fleet.finding["url"])
    )
    assert fleet.finding["url"] in fleet.finding["text"]
    fleet.cli("run", *QUICK, "--job-name", "third")
    gate = fleet.json("check", "third", "--against", "branch=main", "--fail-if-slower", "3%", status=2)
    assert "third" in browser.open(gate["url"])


def test_the_advice_form_gives_the_commands_answer(fleet, browser):
    browser.open(f"{fleet.pages}/advice?job=first")
    tab_to(browser, "[name=demand]")
    browser.call("Input.insertText", text="plenty")
    assert "Bad demand 'plenty'" in press_enter(browser)
    tab_to(browser, "[name=demand]")
    browser.call("Input.insertText", text="1e6 GFLOP/day")
    assert fleet.json("advise", "first", "--demand", "1e6 GFLOP/day")["conclusions"][0] in press_enter(
        browser
    )


def test_users_text_stays_text(fleet, browser, tmp_path):
    job = fleet.json("run", "command", "--note", MARKUP, "--tag", f"a={MARKUP}", "--", "echo", MARKUP)
    rows = [f"{MARKUP}{i},{MARKUP},{MARKUP},{i},images/s,1" for i in (1, 2)]
    (tmp_path / "rows.csv").write_text(
        "\n".join(["machine,workload,p,throughput,unit,price_per_hour", *rows])
    )
    imported = fleet.json("import", tmp_path / "rows.csv")["job"]
    for path in [
        "/jobs",
        f"/jobs/{job['job']}",
        f"/runs/{job['runs'][0]['id']}",
        f"/compare?job={imported}",
        f"/advice?job={imported}&demand=5+images/s",
        "/advice?job=1&demand=" + MARKUP.replace(" ", "+"),
    ]:
        assert "<b>bold</b>" in browser.open(fleet.pages + path), path
        assert browser.evaluate("document.querySelectorAll('img, b, [onerror]').length") == 0


@pytest.mark.parametrize(
    "path",
    [
        "/",
        "/jobs",
        "/jobs/second",
        "/runs/2",
        "/compare?job=1&job=2",
        "/history?workload=rated",
        "/findings",
        "/findings/1",
        "/advice?job=1&demand=5+GFLOP/s",
        "/nowhere",
    ],
)
def test_a_page_fits_a_phone_in_the_dark(fleet, browser, path):
    browser.set_screen(375, 700, dark=True)
    browser.open(fleet.pages + path)
    assert browser.evaluate("document.documentElement.scrollWidth") <= 375
    background = browser.evaluate(
        "getComputedStyle(document.body).backgroundColor.match(/\\d+/g).map(Number)"
    )
    assert 0 < max(background) < 64


def test_a_colleague_signs_in_with_a_token_and_arrives_at_the_link(fleet):
    with Chromium() as browser:
        assert "Sign in" in browser.open(f"{fleet.pages}/jobs/second")
        browser.evaluate("document.querySelector('[name=token]').focus()")
        browser.call("Input.insertText", text=fleet.token("viewer"))
        assert "new driver" in press_enter(browser)
        assert browser.evaluate("document.cookie") == ""


def test_the_how_to_page_ends_in_a_link_with_the_recommendation(tmp_path):
    fleet = Fleet(tmp_path / "home")
    script = "".join(code_blocks("how-to/choose-a-machine.md", "sh"))
    try:
        output = shell_of(
            fleet, script, tmp_path, SERVER=f"{sys.executable} {scripted_server.__file__} {{port}} 0"
        )
        (answer,) = [
            line for line in output.splitlines() if line.startswith("For 2,000,000,000 tokens a day")
        ]
        with Chromium() as browser:
            assert answer in browser.open(next(word for word in output.split() if "/sign-in?" in word))
    finally:
        fleet.cli("down")

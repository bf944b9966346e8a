"""Opens a report in headless Chromium, with no network, and reads what it drew."""

import re
import shutil
import subprocess

import pytest

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
needs_chromium = pytest.mark.skipif(not CHROMIUM, reason="Chromium is not installed")


def render(fleet, folder, *arguments):
    """The page after its script has run, without the scripts."""
    file = folder / "report.html"
    fleet.cli("report", *arguments, "-o", file)
    options = [
        "--headless",
        "--no-sandbox",
        "--disable-gpu",
        f"--user-data-dir={folder / 'chromium'}",
        "--enable-logging=stderr",
    ]
    options += [
        "--disable-background-networking",
        "--host-resolver-rules=MAP * ~NOTFOUND",
        "--virtual-time-budget=20000",
    ]
    shown = subprocess.run(
        [CHROMIUM, *options, "--dump-dom", file.as_uri()],
        capture_output=True,
        text=True,
        check=True,
        timeout=120,
    )
    assert "CONSOLE" not in shown.stderr, shown.stderr
    page = re.sub(r"<script.*?</script>", "", shown.stdout, flags=re.DOTALL)
    assert "data-drawn" in page
    return page


def sections(page):
    return dict(re.findall(r"<section><h2>(.*?)</h2>(.*?)</section>", page, flags=re.DOTALL))

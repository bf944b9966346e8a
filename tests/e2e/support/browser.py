"""Opens a report in headless Chromium, with no network, and reads what it drew."""

import re

import pytest
from support.chromium import CHROMIUM, Chromium

needs_chromium = pytest.mark.skipif(not CHROMIUM, reason="Chromium is not installed")


def render(fleet, folder, *arguments):
    """The page after its script has run, without the scripts."""
    file = folder / "report.html"
    fleet.cli("report", *arguments, "-o", file)
    with Chromium() as browser:
        browser.open(file.as_uri())
        page = browser.evaluate("document.documentElement.outerHTML")
        assert browser.problems == []
        assert [url for url in browser.requested if not url.startswith("data:")] == [file.as_uri()]
    return re.sub(r"<script.*?</script>", "", page, flags=re.DOTALL)


def sections(page):
    return dict(re.findall(r"<section><h2>(.*?)</h2>(.*?)</section>", page, flags=re.DOTALL))

"""A real Prometheus with the project's alert rules."""

import json
import shutil
import subprocess
import urllib.error
import urllib.parse
import urllib.request

import pytest
from fleet import ROOT, free_address, wait_for

DEPLOY = ROOT / "deploy"
needs_prometheus = pytest.mark.skipif(not shutil.which("prometheus"), reason="Prometheus is not installed")


def fetch(url):
    with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(url) as response:
        return response.read()


class Prometheus:
    def __init__(self, fleet, *more_targets):
        targets = [fleet.json("status")["metrics_url"].split("/")[2], *more_targets]
        config = {
            "global": {"scrape_interval": "1s", "evaluation_interval": "1s"},
            "rule_files": [str(DEPLOY / "prometheus" / "alerts.yml")],
            "scrape_configs": [{"job_name": "regatta", "static_configs": [{"targets": targets}]}],
        }
        (fleet.home / "prometheus.yml").write_text(json.dumps(config))
        self.address = free_address()
        command = ["prometheus", f"--web.listen-address={self.address}", "--log.level=warn"]
        fleet.children.append(subprocess.Popen(command, cwd=fleet.home))
        wait_for(lambda: self.started() and self.values("sum(regatta_database_up)") == [len(targets)])

    def started(self):
        try:
            return fetch(f"http://{self.address}/-/ready")
        except urllib.error.URLError:
            return False

    def series(self, expression):
        url = f"http://{self.address}/api/v1/query?query={urllib.parse.quote(expression)}"
        return json.loads(fetch(url))["data"]["result"]

    def values(self, expression):
        return [float(each["value"][1]) for each in self.series(expression)]

    def firing(self):
        return [each["metric"]["alertname"] for each in self.series('ALERTS{alertstate="firing"}')]

"""How long Chromium takes to draw a report of 1,000 points, as a file and as one of the server's pages."""

import random
import statistics
import time
from pathlib import Path

from support.chromium import Chromium
from support.stack import regatta, stack

# Machines, workloads and batches. A report has a chart for each workload, or for each point.
SHAPES = [(10, 10, 10), (4, 5, 50), (100, 1, 10), (1, 1, 1000)]
TRIALS = 5


def import_points(file: Path, machines: int, workloads: int, batches: int) -> str:
    noise = random.Random(0)
    rows = [
        f"machine-{m},work-{w},{b},{(1 + m) * b**0.5 * noise.uniform(9, 11):.2f},images/s,{1 + m / 2}"
        for m in range(machines)
        for w in range(workloads)
        for b in range(1, batches + 1)
    ]
    file.write_text("\n".join(["machine,workload,batch,throughput,unit,price_per_hour", *rows]))
    return str(regatta("import", file)["job"])


def seconds_to_draw(browser: Chromium, url: str) -> float:
    browser.call("Network.clearBrowserCache")
    start = time.perf_counter()
    browser.open(url)
    browser.evaluate("new Promise((done) => requestAnimationFrame(() => setTimeout(done)))")
    return time.perf_counter() - start


def main() -> None:
    with stack() as home, Chromium() as browser:
        browser.open(regatta("open")["sign_in_url"])
        for shape in SHAPES:
            job = import_points(home / "points.csv", *shape)
            regatta("report", job, "-o", home / "report.html")
            urls = {"file": (home / "report.html").as_uri(), "page": regatta("open", job)["url"]}
            for kind, url in urls.items():
                times = [seconds_to_draw(browser, url) for _ in range(TRIALS)]
                print(
                    "{} machines × {} workloads × {} batches,".format(*shape),
                    f"as a {kind}: {statistics.median(times):.2f} s",
                    f"({min(times):.2f} to {max(times):.2f}; at most 3)",
                )


if __name__ == "__main__":
    main()

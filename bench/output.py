"""Whether reading a command's output slows the command down."""

from support.stack import median_interval, regatta, stack

ROUNDS = 10
LINES = 2_000_000


def total_time(script: str, *options: str) -> float:
    (run,) = regatta("run", "command", *options, "--", "sh", "-c", script)["runs"]
    return float(run["metrics"]["total_time"]["value"])


def main() -> None:
    with stack("--allow=commands"):
        for name, options in [("no parser", ()), ("a pattern", ("--metric", r"last=^(\d+)$"))]:
            ratios = [
                total_time(f"seq {LINES}", *options) / total_time(f"seq -s ' ' {LINES}", *options)
                for _ in range(ROUNDS)
            ]
            figure = "{:.2f} ({:.2f} to {:.2f})".format(*median_interval(ratios))
            print(f"{name}: {LINES:,} lines take {figure} times as long as the same bytes on one line")


if __name__ == "__main__":
    main()

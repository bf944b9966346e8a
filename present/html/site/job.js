// A job with its progress and results, and one run with its log.

const runsLeft = ({ counts }) => counts.queued + counts.running;

const isRenting = ({ rentals }) => rentals.some((rental) => !rental.ended_at);

function jobProgress({ job, running }) {
  const total = Object.values(job.counts).reduce((sum, each) => sum + each);
  const facts = [state(job.state), ` · ${countsOf(job).includes(",") ? countsOf(job) : count(total, "run")} · submitted `, when(job.submitted_at), job.submitted_by && ` by ${job.submitted_by}`, job.spend && ` · spent ${money(job.spend)}`];
  return [
    element("p", "", facts),
    runsLeft(job) && progressBar(1 - runsLeft(job) / total, "runs that have ended", "whole"),
    running.length && listing(running, [
      ["running now", (run) => [runLink(run.id, run.workload), " ", settings(run.params)], "text"], ["machine", (run) => run.machine], ["progress", progressOf, "text"],
    ]),
    job.rentals.length && listing(job.rentals, [
      ["rental", (rental) => rental.id], ["machine", (rental) => rental.machine],
      ["state", (rental) => [element("span", rental.overdue ? "warning" : "", rental.overdue ? "overdue" : rental.state), " ", element("span", "faint", rental.message)], "text"],
      ["spent", (rental) => money(rental.spend), "number"], ["at most", (rental) => money(rental.budget), "number optional"],
    ]),
  ];
}

function resultOf(run) {
  if (run.health) return run.health.verdict;
  if (run.verdict) return `${run.verdict}, ${quantity(run.ratio)}`;
  const name = ["time_to_target", "max_rate", "throughput", "total_time"].find((each) => each in run.metrics);
  return quantity(run.metrics[name]);
}

function runsTable(runs) {
  const varying = new Map(groupBy(runs, (run) => run.workload).map((alike) => {
    const names = unique(alike.flatMap((run) => Object.keys(run.params)));
    return [alike[0].workload, names.filter((name) => alike.some((run) => run.params[name] !== alike[0].params[name]))];
  }));
  return listing(runs, [
    ["run", (run) => runLink(run.id)],
    ["workload", (run) => [run.workload, " ", element("span", "faint", shorten(pairs(run.params, varying.get(run.workload)).join(" "), 120))], "text"],
    ["machine", (run) => run.machine && [run.machine, " ", element("span", "faint", run.device)]],
    ["state", (run) => [state(run.state), run.reason && element("span", "faint", ` ${run.reason}`)]],
    ["flags", (run) => run.flags.length && element("span", "warning", run.flags.join(", ")), "optional"],
    ["result", resultOf, "number"],
    ["log", (run) => run.attempts && link(`/runs/${run.id}#log`, "log"), "optional"],
  ]);
}

PAGES.job = (data) => {
  const { job, runs, comparison } = data;
  const hasResults = comparison.rows.length;
  const isInParts = data.more_after || query.has("after");
  const progress = element("div", "", jobProgress(data));
  const parts = reportSections(data);
  const leading = parts.filter((each) => ["Conclusion", "Ranking", "Health"].includes(each.firstChild.textContent));
  const content = [
    element("h1", "", `Job ${job.job} `, element("span", "", job.name)),
    element("p", "", element("code", "", shorten(job.description, 600))),
    job.note && element("p", "", job.note),
    element("p", "", tagsOf(job)),
    progress,
    element("div", "actions", job.counts.succeeded && [link(address("/compare", { job: job.job }), "Compare"), link(address("/advice", { job: job.job }), "Advise")],
            unique(runs.filter((run) => run.state === "succeeded").map((run) => run.workload)).slice(0, 6).map((workload) => link(address("/history", { workload }), `History of ${workload}`))),
    job.raw_data_pruned_at && hint("Its logs and curves have been pruned."),
    !hasResults && job.counts.succeeded && data.why_not_compared && hint(sentence(data.why_not_compared)),
    isInParts && hint("This job is too large to rank on one page. Compare a part of it, or use `regatta report`."),
    leading,
    section("Runs", runsTable(runs), data.more_after && link(addressWith("after", data.more_after), "Later runs")),
    parts.filter((each) => !leading.includes(each)),
  ];
  const drawnAt = Date.now();
  const refresh = async () => {
    const now = await fetchData(`/jobs/${job.job}?part=progress`);
    replaceContent(progress, jobProgress(now));
    // New results mean new charts, which take a moment and lose their zoom.
    if ((!runsLeft(now.job) && (runsLeft(job) || !isRenting(now.job))) || (runsLeft(now.job) !== runsLeft(job) && Date.now() - drawnAt > 10000)) await show(await fetchData(location.href));
  };
  return { title: `Job ${job.job}${job.name ? ` ${job.name}` : ""}`, content, refresh: (runsLeft(job) || isRenting(job)) && refresh };
};

// As a terminal would leave it: without colours, and with only the last state of a progress bar.
const plainLog = (text) => text.replace(/\x1b\[[0-9;?]*[A-Za-z]/g, "").split(/\r*\n/).map((line) => line.split("\r").filter(Boolean).at(-1) ?? "").join("\n");

function logSection({ log, log_start: start, attempt, runs: [run] }) {
  if (!attempt) return null;
  const others = run.history.length > 1 && listing(run.history, [
    ["attempt", (each) => (each.attempt === attempt ? String(attempt) : link(`/runs/${run.id}?attempt=${each.attempt}#log`, String(each.attempt)))],
    ["machine", (each) => each.machine], ["started", (each) => when(each.started_at)], ["ended", (each) => when(each.finished_at)], ["reason", (each) => each.reason],
  ]);
  const text = log ? withProperties(element("pre", "", plainLog(log)), { tabIndex: 0, ariaLabel: "log" }) : hint("The log is empty.");
  return withProperties(section("Log", others, start > 0 && link(addressWith("before", start) + "#log", "Earlier lines"), text), { id: "log" });
}

const isOver = (run) => run.state !== "queued" && run.state !== "running";

PAGES.run = (data) => {
  const [run] = data.runs;
  const status = ({ runs: [now] }) => [state(now.state), now.progress && [" · ", progressOf(now)]];
  const progress = element("span", "", status(data));
  const log = element("div", "", logSection(data));
  const interval = ({ low, high, unit }) => low !== undefined && `${quantity({ value: low, unit })} to ${quantity({ value: high, unit })}`;
  const metrics = Object.entries(run.metrics);
  const content = [
    element("h1", "", `Run ${run.id} `, element("span", "", run.workload)),
    element("p", "", element("code", "", pairs(run.params).join(" "))),
    element("p", "", jobLink(run.job, `Job ${run.job}`), run.machine && ` · ${run.machine} ${run.device ?? ""}`, " · ", progress),
    run.reason && errorOf({ error: `${run.reason}: ${run.message}` }),
    section("Metrics", metrics.length && table(metrics, [
      ["metric", ([name]) => (run.imported_from ? name : link(historyAddress(run, name), name))], ["value", ([, metric]) => quantity(metric), "number wraps"],
      ["95% interval", ([, metric]) => interval(metric), "number faint optional"],
    ]), list("notes", run.assumptions)),
    log,
    reportSections({ ...data, runs: [{ ...run, reason: null }] }),
  ];
  let shownLog = data.log;
  const refresh = async () => {
    const now = await fetchData(location.href);
    if (isOver(now.runs[0])) return show(now);
    replaceContent(progress, status(now));
    const box = log.querySelector("pre");
    // Somebody who has scrolled back or selected text is reading.
    if (now.log === shownLog || (box && (box.scrollTop + box.clientHeight < box.scrollHeight - 8 || !getSelection().isCollapsed))) return;
    shownLog = now.log;
    replaceContent(log, logSection(now));
    scrollLogToItsEnd();
  };
  return { title: `Run ${run.id}`, content, refresh: !isOver(run) && refresh };
};

const scrollLogToItsEnd = () => document.querySelectorAll("pre").forEach((box) => (box.scrollTop = box.scrollHeight));

// A report's sections, which the file and the server's pages share. Each takes what reportSections gathers.

const byWorkload = (some) => groupBy(some, (run) => run.workload).map((alike) => ({ runs: alike, ...describe(alike) }));

function conclusion({ groups, comparison }) {
  const found = groups.filter((group) => group.conclusions.length);
  return [...found.flatMap((group) => [group.heading(), list("", group.conclusions)]), list("notes", comparison.notes)];
}

function ranking({ groups, figures }) {
  const price = ({ price: paid }) => paid && [`${quantity({ value: paid.usd_per_hour, unit: "USD" })}/h`, paid.plan].filter(Boolean).join(" ");
  const remarks = (row) =>
    [...row.flags, ...row.mismatches.map((name) => `other ${name}`), row.imported_from && "imported"].filter(Boolean).join(", ");
  return groups.flatMap(({ rows, by, better, heading, nameOf }) => {
    const ranked = rows.filter((row) => row.metrics[by] && row.metrics[by].unit === rows[0].metrics[by].unit);
    const bars = ranked.map((row) => ({ name: nameOf(row), metric: row.metrics[by], colour: colourOf(row.machine) }));
    const metric = (name) => [name, (row) => quantity(row.metrics[name]), "number"];
    const columns = [["machine", nameOf], ["repeats", (row) => row.repeats > 1 && String(row.repeats), "number"],
                     ...unique([by, "speedup", ...figures]).map(metric), ["price", price, "number"], ["remarks", remarks]];
    return [heading(), bars.length > 1 && barChart(bars, better === "lower" ? `${by}, lower is better` : by), table(rows, columns)];
  });
}

function costAgainstSpeed({ groups, costs }) {
  const cells = groups.flatMap(({ rows, heading, nameOf }) => {
    const priced = ([speed, cost]) => rows.filter((row) => row.metrics[speed] && row.metrics[cost]);
    const choice = costs.find((each) => priced(each).length > 1);
    if (!choice) return [];
    const [speed, cost] = choice;
    const points = priced(choice).map((row) => ({
      name: nameOf(row), machine: row.machine, speed: row.metrics[speed], cost: row.metrics[cost], unbeaten: row.frontier,
    }));
    return [element("div", "", heading(), costChart(points, speed, cost))];
  });
  return cells.length ? [element("p", "faint", "Nothing beats a filled point on both speed and cost."), grid(cells)] : [];
}

// More labels than this would overlap, and a thousand take half a minute to lay out.
const MOST_TICKS = 20;

// For these values of a parameter, in rising order. Numbers that span a wide range get a logarithmic axis.
function parameterAxis(name, values) {
  const numbers = values.map(Number);
  const wide = numbers[0] > 0 && numbers.at(-1) / numbers[0] >= 8;
  if (!numbers.every(Number.isFinite)) return axis(name, "", { type: "category", nticks: MOST_TICKS });
  const ticks = values.length <= MOST_TICKS ? { tickvals: numbers, ticktext: values } : { minorloglabels: "complete" };
  return axis(name, "", { type: wide ? "log" : "linear", ...ticks });
}

const LANGUAGE_AXES = ["batch", "prompt"];

// Each of the two rates against the batch and against the prompt's length, with a line for each other setting.
function prefillAndDecode({ languageRows }) {
  return groupBy(languageRows, (row) => row.workload).flatMap((rows) => {
    const charts = LANGUAGE_AXES.flatMap((name) => {
      const swept = rows.filter((row) => Number(row.params[name]) > 0).sort((a, b) => a.params[name] - b.params[name]);
      const withoutAxis = ({ params: { [name]: _, ...params }, ...row }) => ({ ...row, params });
      const identity = (row) => JSON.stringify([row.job, row.machine, row.device, Object.entries(withoutAxis(row).params).sort()]);
      const sweeps = groupBy(swept, identity).filter((sweep) => sweep.length > 1);
      if (!sweeps.length) return [];
      const firsts = sweeps.map((sweep) => withoutAxis(sweep[0]));
      const { nameOf } = describe(firsts);
      const xaxis = () => parameterAxis(name, unique(swept.map((row) => row.params[name])));
      return [["prefill", "prefill_throughput"], ["decode", "throughput"]].flatMap(([phase, metric]) => {
        const lines = sweeps.map((sweep, i) => ({
          name: nameOf(firsts[i]), machine: sweep[0].machine, x: sweep.map((row) => row.params[name]), metrics: sweep.map((row) => row.metrics[metric]),
        }));
        return lines.some((line) => line.metrics.some(Boolean)) ? [lineChart(lines, xaxis(), phase)] : [];
      });
    });
    return charts.length ? [describe(rows).heading(), grid(charts)] : [];
  });
}

// The loads of each machine and setting, in rising order. A sweep's may come from several runs.
function loadCurves(served) {
  const loads = served.flatMap((run) => run.loads.map((load) => {
    const params = Object.fromEntries(Object.entries(run.params).filter(([name]) => !(name in load.params)));
    return { ...load, axis: Object.keys(load.params).join(), size: Number(Object.values(load.params)[0]), of: { ...run, params } };
  }));
  const identity = ({ axis, of }) => JSON.stringify([axis, of.machine, of.device, of.repeat, Object.entries(of.params).sort()]);
  return groupBy(loads, identity).map((curve) => curve.sort((a, b) => a.size - b.size));
}

// A chart for each time: at the percentiles that are limited, or else at the highest that every load has.
function latencyAgainstThroughput({ results }) {
  return groupBy(results.filter((run) => run.loads), (run) => run.workload).flatMap((served) => {
    const curves = loadCurves(served);
    const loads = curves.flat().filter((load) => load.metrics.latency_p50);
    const { heading, nameOf } = describe(curves.map((curve) => curve[0].of));
    const rate = loads.every((load) => load.metrics.throughput) ? "throughput" : "request_rate";
    const limited = unique(loads.flatMap((load) => Object.keys(load.limits)));
    const names = ["ttft", "tpot", "latency"].flatMap((time) => {
      const own = limited.filter((name) => name.startsWith(time));
      return own.length ? own : [[99, 90].map((p) => `${time}_p${p}`).find((name) => loads.every((load) => load.metrics[name])) ?? `${time}_p50`];
    });
    const bestOf = (curve) => {
      const kept = curve.filter((load) => load.within_limits !== false && load.metrics[rate]);
      return kept.find((load) => load.best && load.of.metrics.max_rate) ?? kept.sort((a, b) => b.metrics[rate].value - a.metrics[rate].value)[0];
    };
    const charts = names.flatMap((name) => {
      const lines = curves.map((curve) => ({
        name: nameOf(curve[0].of),
        machine: curve[0].of.machine,
        points: curve.filter((load) => load.metrics[name] && load.metrics[rate]).map((load) => ({
          load: pairs(load.params, Object.keys(load.params)).join(" "), rate: load.metrics[rate], time: load.metrics[name],
          missed: load.within_limits === false, best: load === bestOf(curve),
        })),
      })).filter((line) => line.points.length);
      return lines.length ? [loadChart(lines, rate, name, unique(loads.map((load) => load.limits[name]).filter(Boolean)))] : [];
    });
    const key = element("p", "faint", "A star marks each line's best load. An open point missed the limits.");
    return charts.length ? [heading(), list("", unique(served.flatMap((run) => (run.metrics.max_rate ? run.assumptions.map((text) => `${run.machine}: ${text}`) : [])))), key, grid(charts)] : [];
  });
}

function scaling({ comparison, languageRows }) {
  const isDrawnAbove = (pivot) =>
    pivot.by === "throughput" && LANGUAGE_AXES.includes(pivot.axis) && languageRows.some((row) => row.workload === pivot.workload);
  const cells = comparison.pivots.filter((pivot) => !isDrawnAbove(pivot)).flatMap((pivot) => {
    const lines = pivot.lines.map((line) => {
      const rows = line.rows.map((index) => comparison.rows[index]);
      const metrics = rows.map((row) => row?.metrics[pivot.by]);
      return { name: line.name, machine: rows.find(Boolean).machine, x: pivot.values.map(label), metrics };
    });
    return groupBy(lines.filter((line) => line.metrics.some(Boolean)), (line) => line.metrics.find(Boolean).unit).map((alike) =>
      element("div", "", element("h3", "", pivot.workload), lineChart(alike, parameterAxis(pivot.axis, pivot.values), pivot.by)));
  });
  return [grid(cells)];
}

function distributions({ results }) {
  return byWorkload(results.filter((run) => run.distributions)).flatMap(({ runs: sampled, heading, nameOf }) => {
    const rows = sampled.flatMap((run) => Object.entries(run.distributions).map(([name, summary]) => ({ run, name, ...summary })));
    const figure = (key) => [key, (row) => row[key] !== null && quantity({ value: row[key], unit: row.unit }), "number"];
    const columns = [["distribution", (row) => row.name], ["machine", (row) => nameOf(row.run)],
                     ["samples", (row) => digits(row.count), "number"], ...["mean", "min", "p50", "p90", "p99", "max"].map(figure)];
    return [heading(), table(rows.sort((a, b) => a.name.localeCompare(b.name)), columns)];
  });
}

function learning({ results }) {
  return byWorkload(results.filter((run) => run.epochs.length)).flatMap(({ runs: trained, heading, nameOf }) => {
    const scores = unique(trained.flatMap((run) => run.epochs.flatMap(Object.keys))).filter((name) => name !== "epoch" && name !== "seconds");
    const few = trained.every((run) => run.epochs.length <= 12);
    const charts = scores.sort().map((score) => {
      const lines = trained.map((run) => ({
        name: nameOf(run),
        machine: run.machine,
        x: run.epochs.map((epoch) => epoch.epoch),
        metrics: run.epochs.map((epoch) => (score in epoch ? { value: epoch[score], unit: run.metrics[score]?.unit ?? "" } : null)),
      }));
      return lineChart(lines, axis("epoch", "", few ? { dtick: 1 } : {}), score, { fromZero: false });
    });
    return charts.length ? [heading(), grid(charts)] : [];
  });
}

// A series as a line, broken where the machine slept.
function curve(run, series, name) {
  const sleeps = run.telemetry.phases.filter((phase) => phase.name === "asleep").map((phase) => phase.seconds + 0.001);
  const points = [...series.seconds.map((x, i) => [x, { value: series.samples[i], unit: series.unit }]), ...sleeps.map((x) => [x, null])];
  points.sort((a, b) => a[0] - b[0]);
  return { name, machine: run.machine, x: points.map(([x]) => x), metrics: points.map(([, metric]) => metric) };
}

function telemetry({ results }) {
  const plottedMetrics = ["utilization", "power_derived_utilization", "memory", "power", "temperature", "clock"];
  const kind = (device) => (device.startsWith("core:") ? "core" : device.includes(":") ? "accelerator" : device);
  return byWorkload(results.filter((run) => run.telemetry)).flatMap(({ runs: sampled, heading, nameOf }) => {
    const all = sampled.flatMap((run) => run.telemetry.series.map((series) => ({ run, series })))
      .filter(({ series }) => series.samples.length > 2 && plottedMetrics.includes(series.metric));
    const chartOf = ({ run, series }) => [kind(series.device), series.metric, kind(series.device) === "core" && run.id].join(" ");
    const charts = groupBy(all, chartOf).map((alike) => {
      const { run, series } = alike[0];
      const cores = kind(series.device) === "core";
      const several = (each) => alike.filter((other) => other.run === each.run).length > 1;
      const name = (each) => (cores ? each.series.device : nameOf(each.run) + (several(each) ? ` ${each.series.device}` : ""));
      const lines = alike.map((each) => curve(each.run, each.series, name(each)));
      const what = cores ? `cores of run ${run.id}` : `${kind(series.device)} ${series.metric}`;
      return lineChart(lines, axis("time", "s", { rangemode: "tozero" }), what, { markers: false });
    });
    return charts.length ? [heading(), grid(charts)] : [];
  });
}

function costCentres({ results }) {
  const cells = byWorkload(results.filter((run) => run.cost_centres)).flatMap(({ runs: profiled, nameOf }) =>
    profiled.map((run) => {
      const bars = run.cost_centres.slice(0, 8).map(({ name, share }) => ({
        name, metric: { value: share, unit: "fraction" }, colour: colourOf(run.machine),
      }));
      return element("div", "", element("h3", "", run.workload + " ", element("span", "", nameOf(run))), barChart(bars, "share of a step"));
    }));
  return [grid(cells)];
}

function flagsAndFailures({ runs }) {
  const name = (run) => `${run.id}: ${run.workload} on ${run.machine ?? "any agent"}`;
  const explained = (where, { flag_details: flags = {} }) =>
    Object.entries(flags).map(([flag, { detail, remedy }]) => [where, flag, `${detail}. ${remedy}`]);
  const entries = runs.flatMap((run) => [
    ...(run.reason ? [[name(run), `${run.state}: ${run.reason}`, run.message]] : []),
    ...explained(name(run), run),
    // A search's other loads were only trials.
    ...(run.loads ?? []).filter((load) => !load.best && run.params.rate !== "max")
      .flatMap((load) => explained([name(run), ...pairs(load.params, Object.keys(load.params))].join(", "), load)),
  ]);
  return entries.length ? [table(entries, ["run", "what", "why"].map((heading, i) => [heading, (entry) => entry[i]]))] : [];
}

function healthChecks({ results }) {
  const tones = { pass: "good", fail: "bad" };
  const verdict = (each) => element("strong", tones[each.verdict] ?? "warning", each.verdict);
  return results.flatMap((run) => run.health?.devices ?? []).map((device) => {
    const summary = element("summary", "", verdict(device), ` ${device.machine} ${device.device} `, element("span", "faint", device.model));
    const checks = table(device.checks, [["verdict", verdict], ["check", (check) => check.name], ["evidence", (check) => check.evidence, "text"], ["what to do", (check) => check.remedy, "text"]]);
    return Object.assign(element("details", "", summary, checks), { open: device.verdict !== "pass" });
  });
}

function environments({ results }) {
  const cells = groupBy(results, (run) => JSON.stringify([run.machine, run.device])).flatMap((alike) => {
    const names = unique(alike.flatMap((run) => Object.keys(run.environment))).sort();
    const values = (name) => unique(alike.map((run) => run.environment[name]).filter(Boolean)).join("; ");
    const heading = element("h3", "", alike[0].machine + " ", element("span", "", alike[0].device));
    return names.length ? [element("div", "", heading, table(names, [["setting", (name) => name], ["value", values]]))] : [];
  });
  return [grid(cells)];
}

const SECTIONS = [
  ["Conclusion", conclusion],
  ["Ranking", ranking],
  ["Cost against speed", costAgainstSpeed],
  ["Latency against throughput", latencyAgainstThroughput],
  ["Prefill and decode", prefillAndDecode],
  ["Scaling", scaling],
  ["Distributions", distributions],
  ["Learning", learning],
  ["Telemetry", telemetry],
  ["Cost centres", costCentres],
  ["Flags and failures", flagsAndFailures],
  ["Health", healthChecks],
  ["Environments", environments],
];

function reportSections({ comparison, runs, figures, costs }) {
  const rowsOfGroups = new Map(groupBy(comparison.rows, (row) => row.group).map((rows) => [rows[0].group, rows]));
  const report = {
    comparison, runs, figures, costs,
    results: runs.filter((run) => run.state === "succeeded"),
    groups: comparison.groups.map((group) => ({ ...group, rows: rowsOfGroups.get(group.group), ...describe(rowsOfGroups.get(group.group)) })),
    languageRows: comparison.rows.filter((row) => row.metrics.prefill_throughput),
  };
  return SECTIONS.map(([heading, content]) => section(heading, content(report))).filter(Boolean);
}

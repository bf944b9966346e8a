// A metric over time or over commits, with its findings marked.

function historyChart({ metric, unit, better, machine, points }, byCommit) {
  const scale = plotted(points.map(({ value }) => ({ value, unit })));
  const place = (point) => (byCommit ? points.indexOf(point) : new Date(point.time).toLocaleString("sv-SE"));
  const trace = (some, more) => ({
    x: some.map(place),
    y: scale.values(some),
    hovertext: some.map((point) => label(`job ${point.job}: ${quantity({ value: point.value, unit })}${point.findings.map((id) => `, finding ${id}`).join("")}`)),
    hoverinfo: "text",
    ...more,
  });
  const found = points.filter((point) => point.findings.length);
  const traces = [
    trace(points, { mode: "lines+markers", line: { color: colourOf(machine), width: 1.8 }, marker: { size: 5 } }),
    trace(found, { mode: "markers+text", text: found.map((point) => `finding ${point.findings.join(", ")}`), textposition: "bottom center", cliponaxis: false,
                   textfont: { color: BAD }, marker: { color: BAD, size: 11, symbol: "diamond" } }),
  ];
  const labelled = points.filter((_, i) => i % Math.ceil(points.length / 8) === 0);
  const day = (offset) => place({ time: new Date(points[0].time).getTime() + offset * 864e5 });
  const dates = { type: "date", ...(points.length === 1 && !byCommit && { range: [day(-1), day(1)] }) };
  const xaxis = byCommit ? axis("commit", "", { tickvals: labelled.map(place), ticktext: labelled.map((point) => label(point.commit.slice(0, 7))), zeroline: false }) : axis("", "", dates);
  return chart(traces, { xaxis, yaxis: axis(better === "lower" ? `${metric}, lower is better` : metric, scale.unit, { rangemode: "tozero" }) }, 280);
}

function seriesOfHistory(series) {
  const newestFirst = [...series.points].reverse();
  const findingLinks = (ids) => ids.map((id, i) => [i && ", ", link(`/findings/${id}`, `finding ${id}`)]);
  const findings = unique(series.points.flatMap((point) => point.findings));
  const values = element("details", "", element("summary", "", count(newestFirst.length, "value")), table(newestFirst, [
    ["job", (point) => [jobLink(point.job), " ", point.name]], ["time", (point) => when(point.time)], ["commit", (point) => point.commit?.slice(0, 10)],
    [series.metric, (point) => quantity({ value: point.value, unit: series.unit }), "number"], ["flags", (point) => point.flags.join(", ")],
    ["findings", (point) => point.findings.length && findingLinks(point.findings)],
  ]));
  return element("div", "", element("h3", "", `${series.machine} ${series.device ?? ""} `, settings(series.params)),
                 element("p", "", "Now ", quantity({ value: newestFirst[0].value, unit: series.unit }), findings.length && [" · ", findingLinks(findings)]),
                 historyChart(series, query.get("by") === "commit"), values);
}

PAGES.history = (data) => {
  const title = data.history ? `History of ${query.get("workload")}` : "History";
  const question = form("/history", "Draw", [field("workload", "Workload", "gemm"), field("param", "Parameters", "n=768"), field("metric", "Metric", "its speed"), field("machine", "Machine")], [
    field("tag", "Tags", "branch=main"), choice("by", "One value for each", [["", "job"], ["commit", "commit"]]), field("since", "Since", "30d"),
    field("on", "Machines", "os=linux"), field("limit", "Most jobs", "50"), field("max-series", "Most charts", "10"),
  ]);
  const charts = data.history?.series.map(seriesOfHistory);
  const drawn = charts && [charts.length > 1 ? grid(charts) : charts, data.history.more && hint("There are more series. Narrow them by a parameter or a machine.")];
  return { title, content: [element("h1", "", title), question, drawn || errorOf(data) || hint("Name a workload, or a command's own name.")] };
};

// Charts, drawn by Plotly once their elements are on the page.

// Okabe and Ito's palette, which colour-blind readers can tell apart.
const PALETTE = ["#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#808080"];
const DASHES = ["solid", "dash", "dot", "dashdot"];
const pendingCharts = new Map();
const CHARTS_DRAWN_AT_ONCE = 24;
const MOST_BARS = 40;
const machines = [];

// One of the style sheet's colours, which differ in the dark.
const themeColour = (name) => getComputedStyle(document.documentElement).getPropertyValue(`--${name}`);
const [TEXT, RULE, STRONG_RULE, BAD] = ["text", "faint-rule", "rule", "bad"].map(themeColour);

function colourOf(machine) {
  if (!machines.includes(machine)) machines.push(machine);
  return PALETTE[machines.indexOf(machine) % PALETTE.length];
}

// Plotly reads some tags in its labels.
const label = (text) => String(text).replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");

function axis(name, unit, more = {}) {
  const text = label(unit ? `${name} (${unit})` : name);
  return { title: { text, standoff: 8 }, gridcolor: RULE, zerolinecolor: STRONG_RULE, automargin: true, ...more };
}

function chart(traces, layout, height = 300) {
  const box = element("div", "chart");
  const common = {
    height,
    margin: { l: 8, r: 16, t: 12, b: 8 },
    font: { family: "system-ui, Helvetica, sans-serif", size: 12, color: TEXT },
    paper_bgcolor: "transparent",
    plot_bgcolor: "transparent",
    dragmode: matchMedia("(pointer: coarse)").matches ? false : "zoom", // A finger must still scroll the page.
    legend: { orientation: "h", y: 1.02, yanchor: "bottom" },
    showlegend: false,
  };
  box.style.minHeight = `${height}px`;
  pendingCharts.set(box, () => Plotly.newPlot(box, traces, { ...common, ...layout }, { responsive: true, displayModeBar: false }));
  return box;
}

function drawChart(box) {
  const draw = pendingCharts.get(box);
  pendingCharts.delete(box);
  return draw?.();
}

// Drawing hundreds of charts at once would freeze the page. So only the first are drawn on opening, and each
// of the others when it comes near the window or the page is printed.
function drawCharts() {
  const boxes = [...pendingCharts.keys()];
  const drawVisible = (entries) => entries.forEach((entry) => entry.isIntersecting && drawChart(entry.target));
  const observer = new IntersectionObserver(drawVisible, { rootMargin: "800px" });
  boxes.slice(CHARTS_DRAWN_AT_ONCE).forEach((box) => observer.observe(box));
  window.addEventListener("beforeprint", () => boxes.forEach(drawChart));
  return Promise.all(boxes.slice(0, CHARTS_DRAWN_AT_ONCE).map(drawChart));
}

// Metrics, some of them absent, as numbers in one scale, with their error bars.
function plotted(metrics) {
  const present = metrics.filter(Boolean);
  const [factor, unit] = scaleFor(Math.max(...present.map((metric) => metric.value)), present[0].unit);
  const beyond = (metric, end) => (metric?.[end] === undefined ? NaN : Math.abs(metric[end] - metric.value) * factor);
  return {
    unit,
    values: (some) => some.map((metric) => (metric ? metric.value * factor : null)),
    errors: (some, color) => ({
      type: "data",
      visible: some.some((metric) => metric?.high !== undefined),
      array: some.map((metric) => beyond(metric, "high")),
      arrayminus: some.map((metric) => beyond(metric, "low")),
      thickness: 1.2,
      width: 3,
      color,
    }),
  };
}

// Horizontal bars, the first at the top. Each is {name, metric, colour}.
function barChart(bars, quantityName) {
  if (bars.length > MOST_BARS) return barChart(bars.slice(0, MOST_BARS), `${quantityName}, the first ${MOST_BARS} of ${digits(bars.length)}`);
  const metrics = bars.map((bar) => bar.metric);
  const scale = plotted(metrics);
  const places = bars.map((_, i) => i);
  const trace = {
    type: "bar",
    orientation: "h",
    y: places,
    x: scale.values(metrics),
    error_x: scale.errors(metrics, TEXT),
    marker: { color: bars.map((bar) => bar.colour) },
    hovertext: bars.map((bar) => label(`${bar.name}: ${quantity(bar.metric)}`)),
    hoverinfo: "text",
  };
  const longest = window.innerWidth < 600 ? 24 : 48;
  const ticktext = bars.map((bar) => label(bar.name.length > longest ? bar.name.slice(0, longest - 1) + "…" : bar.name) + " ");
  const yaxis = { tickvals: places, ticktext, autorange: "reversed", automargin: true, zeroline: false, showgrid: false };
  return chart([trace], { xaxis: axis(quantityName, scale.unit, { rangemode: "tozero" }), yaxis }, 64 + 26 * bars.length);
}

// Each line is {name, machine, x, metrics}. One machine's lines share its colour, unless there is no other machine.
function lineChart(lines, xaxis, quantityName, { fromZero = true, markers = true } = {}) {
  const scale = plotted(lines.flatMap((line) => line.metrics));
  const alone = unique(lines.map((line) => line.machine)).length === 1 && lines.length > 1;
  const traces = lines.map((line, i) => {
    const color = alone ? PALETTE[i % PALETTE.length] : colourOf(line.machine);
    const earlier = lines.slice(0, i).filter((other) => other.machine === line.machine).length;
    return {
      name: label(line.name),
      x: line.x,
      y: scale.values(line.metrics),
      error_y: scale.errors(line.metrics, color),
      mode: markers ? "lines+markers" : "lines",
      connectgaps: markers,
      line: { color, width: 1.8, dash: DASHES[alone ? 0 : earlier % DASHES.length] },
      marker: { size: 5 },
    };
  });
  const yaxis = axis(quantityName, scale.unit, fromZero ? { rangemode: "tozero" } : {});
  return chart(traces, { xaxis, yaxis, showlegend: lines.length <= 12 });
}

// Each point is {name, machine, speed, cost, unbeaten}. The unbeaten ones are filled, and joined by a line.
function costChart(points, speedName, costName) {
  const speeds = plotted(points.map((point) => point.speed));
  const costs = plotted(points.map((point) => point.cost));
  const place = (some) => ({ x: speeds.values(some.map((each) => each.speed)), y: costs.values(some.map((each) => each.cost)) });
  const frontier = points.filter((point) => point.unbeaten).sort((a, b) => a.speed.value - b.speed.value);
  const line = { ...place(frontier), mode: "lines", line: { color: "#9aa4b1", dash: "dot" }, hoverinfo: "skip", showlegend: false };
  const shapes = ["circle", "square", "diamond", "triangle-up"];
  const few = points.length <= 12;
  const marks = groupBy(points, (point) => point.machine).flatMap((own) => (few ? own.map((point) => [point]) : [own]).map((some, i) => {
    const color = colourOf(some[0].machine);
    const symbol = some.map((point) => shapes[i % shapes.length] + (point.unbeaten ? "" : "-open"));
    const marker = { size: few ? 12 : 8, color, symbol, line: { width: 2, color } };
    const hovertext = some.map((point) => label(`${point.name}: ${quantity(point.cost)} at ${quantity(point.speed)}`));
    return { ...place(some), name: label(few ? some[0].name : some[0].machine), mode: "markers", marker, hovertext, hoverinfo: "text" };
  }));
  const fromZero = { rangemode: "tozero" };
  const layout = { xaxis: axis(speedName, speeds.unit, fromZero), yaxis: axis(costName, costs.unit, fromZero) };
  return chart([line, ...marks], { ...layout, showlegend: marks.length <= 12 }, 340);
}

// Each line is {name, machine, points}, and each point {load, rate, time, missed, best}, in the order of their loads.
// A point that missed the limits is open, and the best has a star. `limits` are in seconds.
function loadChart(lines, rateName, timeName, limits) {
  const all = lines.flatMap((line) => line.points);
  const rates = plotted(all.map((point) => point.rate));
  const seconds = [...all.map((point) => point.time.value), ...limits];
  const times = plotted(seconds.map((value) => ({ value, unit: "s" })));
  const alone = unique(lines.map((line) => line.machine)).length === 1;
  const traces = lines.map(({ name, machine, points }, i) => {
    const color = alone ? PALETTE[i % PALETTE.length] : colourOf(machine);
    const earlier = lines.slice(0, i).filter((other) => other.machine === machine).length;
    return {
      name: label(name),
      x: rates.values(points.map((point) => point.rate)),
      y: times.values(points.map((point) => point.time)),
      hovertext: points.map((point) => label(`${name} ${point.load}: ${quantity(point.time)} at ${quantity(point.rate)}`)),
      hoverinfo: "text",
      mode: "lines+markers",
      line: { color, width: 1.8, dash: DASHES[alone ? 0 : earlier % DASHES.length] },
      marker: {
        color,
        size: points.map((point) => (point.best ? 16 : 8)),
        symbol: points.map((point) => (point.best ? "star" : point.missed ? "circle-open" : "circle")),
        opacity: 1,
        line: { width: points.map((point) => (point.missed ? 2 : 0)) },
      },
    };
  });
  // As traces and not as shapes, so that the axis makes room for them.
  const widest = 1.05 * Math.max(...rates.values(all.map((point) => point.rate)));
  const limitLines = limits.map((value) => ({
    x: [0, widest],
    y: times.values([{ value }, { value }]),
    text: [`limit: ${quantity({ value, unit: "s" })}`, ""],
    textposition: "top right",
    textfont: { color: BAD },
    mode: "lines+text",
    cliponaxis: false,
    line: { color: BAD, width: 1.2, dash: "dash" },
    hoverinfo: "skip",
    showlegend: false,
  }));
  const wide = Math.max(...seconds) > 20 * Math.min(...seconds);
  const yaxis = axis(timeName, times.unit, wide ? { type: "log", dtick: "D2", minorloglabels: "complete" } : { rangemode: "tozero" });
  return chart([...limitLines, ...traces], { xaxis: axis(rateName, rates.unit, { rangemode: "tozero" }), yaxis, showlegend: lines.length <= 12 }, 340);
}

// Text, figures and tables. Users' text only ever becomes a text node.

function element(tag, className, ...children) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  for (const child of children.flat(Infinity)) if (child) made.append(child);
  return made;
}

const unique = (items) => [...new Set(items)];

function groupBy(items, keyOf) {
  const groups = new Map();
  for (const item of items) {
    const key = keyOf(item);
    if (!groups.has(key)) groups.set(key, []);
    groups.get(key).push(item);
  }
  return [...groups.values()];
}

const WHOLE = new Intl.NumberFormat("en-US", { maximumFractionDigits: 0 });
const FOUR_DIGITS = new Intl.NumberFormat("en-US", { maximumSignificantDigits: 4 });
const digits = (value) => (Math.abs(value) >= 1000 ? WHOLE : FOUR_DIGITS).format(value);

function money(usd) {
  if (usd === 0 || usd >= 1000) return "$" + digits(usd);
  return "$" + (usd >= 1 ? usd.toFixed(2) : usd.toPrecision(3));
}

// The factor and unit that suit values of about this size.
function scaleFor(size, unit) {
  if (unit === "fraction") return [100, "%"];
  if (unit === "bytes") return size >= 2 ** 30 ? [2 ** -30, "GiB"] : [2 ** -20, "MiB"];
  if (unit === "s" && size < 1) return size < 1e-3 ? [1e6, "µs"] : [1e3, "ms"];
  if (unit === "s" && size >= 3600) return [1 / 3600, "h"];
  return [1, unit === "count" ? "" : unit];
}

function quantity(metric) {
  if (!metric) return "";
  const { value, unit } = metric;
  if (unit === "USD") return money(value);
  if (unit === "x") return value.toFixed(2) + "×";
  const [factor, shown] = scaleFor(value, unit);
  const text = digits(value * factor) + (shown === "%" || !shown ? "" : " ") + shown;
  return metric.projected_for ? `${text} (projected: ${metric.projected_for})` : text;
}

const pairs = (params, names = Object.keys(params)) => names.filter((name) => name in params).map((name) => `${name}=${params[name]}`);

// Splits what some rows or runs have in common from what tells them apart.
function describe(items) {
  const varies = (read) => unique(items.map(read)).length > 1;
  const names = unique(items.flatMap((item) => Object.keys(item.params))).sort();
  const varying = names.filter((name) => varies((item) => item.params[name]));
  const devicesVary = varies((item) => item.device);
  const plain = (item) => [item.machine, devicesVary && item.device, ...pairs(item.params, varying)].filter(Boolean).join(" ");
  const counts = groupBy(items, plain).map((alike) => [plain(alike[0]), alike.length]);
  const clashes = new Set(counts.filter(([, count]) => count > 1).map(([name]) => name));
  const origin = (item) => (item.id ? `run ${item.id}` : `job ${item.job}`);
  const shared = pairs(items[0].params, names.filter((name) => !varying.includes(name))).join(" ");
  return {
    heading: () => element("h3", "", items[0].workload + " ", element("span", "", shared)),
    nameOf: (item) => (clashes.has(plain(item)) ? `${plain(item)} (${origin(item)})` : plain(item)),
  };
}

const ROWS_SHOWN_AT_FIRST = 100;

// Each column is [heading, cell of an item, class]. One with nothing in it is left out.
function table(items, columns) {
  const shown = columns.filter(([, cell]) => items.some(cell));
  const row = (tag, text) => element("tr", "", shown.map((column) => element(tag, column[2], text(column))));
  const rows = items.map((item) => row("td", ([, cell]) => cell(item)));
  const box = element("div", "table", element("table", "", element("thead", "", row("th", ([heading]) => heading)), element("tbody", "", rows)));
  if (rows.length <= 1.5 * ROWS_SHOWN_AT_FIRST) return box;
  // The others stay in the page, so that it is whole when it is printed.
  rows.slice(ROWS_SHOWN_AT_FIRST).forEach((each) => each.classList.add("more"));
  const more = element("button", "", `Show all ${digits(rows.length)} rows`);
  more.type = "button";
  more.addEventListener("click", () => {
    box.classList.add("whole");
    more.remove();
  });
  box.append(more);
  return box;
}

// The server's messages put commands between backticks.
const withCode = (text) => text.split("`").map((part, i) => (i % 2 ? element("code", "", part) : part));

const list = (className, items) => items.length && element("ul", className, items.map((item) => element("li", "", typeof item === "string" ? withCode(item) : item)));
const grid = (cells) => cells.length && element("div", "grid", cells);

// One with nothing to show is left out.
const section = (heading, ...content) => content.flat().some(Boolean) && element("section", "", element("h2", "", heading), content);

// Text, figures and tables. Users' text only ever becomes a text node.

function element(tag, className, ...children) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  made.append(...children.flat().filter((child) => child));
  return made;
}

const unique = (items) => [...new Set(items)];

function groupBy(items, keyOf) {
  const groups = new Map();
  for (const item of items) groups.set(keyOf(item), [...(groups.get(keyOf(item)) ?? []), item]);
  return [...groups.values()];
}

function digits(value) {
  const options = Math.abs(value) >= 1000 ? { maximumFractionDigits: 0 } : { maximumSignificantDigits: 4 };
  return value.toLocaleString("en-US", options);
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
  if (unit === "USD") return "$" + (value >= 1 ? value.toFixed(2) : value.toPrecision(3));
  if (unit === "x") return value.toFixed(2) + "×";
  const [factor, shown] = scaleFor(value, unit);
  const text = digits(value * factor) + (shown === "%" || !shown ? "" : " ") + shown;
  return metric.projected_for ? `${text} (projected: ${metric.projected_for})` : text;
}

const pairs = (params, names) => names.filter((name) => name in params).map((name) => `${name}=${params[name]}`);

// Splits what some rows or runs have in common from what tells them apart.
function describe(items) {
  const varies = (read) => unique(items.map(read)).length > 1;
  const names = unique(items.flatMap((item) => Object.keys(item.params))).sort();
  const varying = names.filter((name) => varies((item) => item.params[name]));
  const plain = (item) =>
    [item.machine, varies((each) => each.device) && item.device, ...pairs(item.params, varying)].filter(Boolean).join(" ");
  const counts = groupBy(items, plain).map((alike) => [plain(alike[0]), alike.length]);
  const clashes = new Set(counts.filter(([, count]) => count > 1).map(([name]) => name));
  const origin = (item) => (item.id ? `run ${item.id}` : `job ${item.job}`);
  const shared = pairs(items[0].params, names.filter((name) => !varying.includes(name))).join(" ");
  return {
    heading: () => element("h3", "", items[0].workload + " ", element("span", "", shared)),
    nameOf: (item) => (clashes.has(plain(item)) ? `${plain(item)} (${origin(item)})` : plain(item)),
  };
}

// Each column is [heading, cell of an item, class]. One with nothing in it is left out.
function table(items, columns) {
  const shown = columns.filter(([, cell]) => items.some(cell));
  const row = (tag, text) => element("tr", "", shown.map((column) => element(tag, column[2], text(column))));
  const rows = items.map((item) => row("td", ([, cell]) => cell(item)));
  return element("div", "table", element("table", "", row("th", ([heading]) => heading), rows));
}

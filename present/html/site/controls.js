// Links, states, times and forms.

// Each page's function by its name. It takes the page's data, and gives {title, content} and any `refresh`.
const PAGES = {};
const query = new URLSearchParams(location.search);

const withProperties = (made, properties) => Object.assign(made, properties);
const link = (href, text, className = "") => withProperties(element("a", className, text), { href });

// Each field's value is a text, a list of texts, or absent.
function address(path, fields) {
  const entries = Object.entries(fields).flatMap(([name, value]) => [value].flat().filter(Boolean).map((each) => [name, each]));
  return entries.length ? `${path}?${new URLSearchParams(entries)}` : path;
}

// This page's address with one field changed.
function addressWith(name, value) {
  const fields = new URLSearchParams(query);
  value ? fields.set(name, value) : fields.delete(name);
  return `${location.pathname}?${fields}`;
}

const jobLink = (id, text = id) => link(`/jobs/${id}`, text);
const runLink = (id, text = id) => link(`/runs/${id}`, text);
const historyAddress = ({ workload, machine, params }, metric) => address("/history", { workload, machine, param: pairs(params), metric });

const TONES = { succeeded: "good", recovered: "good", idle: "good", running: "active", failed: "bad", open: "bad", skipped: "warning" };
const state = (text, tone = TONES[text] ?? "faint") => element("span", `state ${tone}`, text);
const count = (number, noun) => `${digits(number)} ${noun}${number === 1 ? "" : "s"}`;
const shorten = (text, longest) => (text.length > longest ? text.slice(0, longest - 1) + "…" : text);
const percent = (share) => `${(100 * share).toFixed(share > 0 && share < 0.1 ? 1 : 0)}%`;
const settings = (params) => element("span", "faint", shorten(pairs(params).join(" "), 200));

// `2026-03-01 14:30`, in the reader's time zone.
const LOCAL_TIME = new Intl.DateTimeFormat("sv-SE", { dateStyle: "short", timeStyle: "short" });
const localTime = (time) => LOCAL_TIME.format(new Date(time));
const when = (time) => time && withProperties(element("time", "nowrap", localTime(time)), { dateTime: time, title: time });

function progressBar(share, name, className = "") {
  return withProperties(element("progress", className), { value: share, ariaLabel: name });
}

// What a running run is doing.
function progressOf({ progress }) {
  const words = [progress.phase || "starting", progress.fraction !== null && percent(progress.fraction)].filter(Boolean).join(" ");
  return [progress.fraction !== null && progressBar(progress.fraction, "progress"), words, progress.note && `, ${progress.note}`];
}

const input = (name, properties) => withProperties(element("input"), { name, autocapitalize: "off", spellcheck: false, ...properties });

// It shows what the address has for it. Values share one box, unless that would blur where one ends.
function field(name, caption, placeholder = "", { wide = false, separator = " " } = {}) {
  const values = query.getAll(name);
  const together = separator !== " " || values.every((value) => !/\s/.test(value));
  return (together ? [values.join(separator)] : values).map((value) => element("label", wide ? "wide" : "", caption, input(name, { value, placeholder })));
}

// Each choice is [value, text].
function choice(name, caption, choices) {
  const options = choices.map(([value, text]) => withProperties(element("option", "", text), { value, selected: value === query.get(name) }));
  return element("label", "", caption, withProperties(element("select", "", options), { name }));
}

const tick = (name, caption) => element("label", "wide", input(name, { type: "checkbox", value: "1", checked: query.get(name) === "1" }), caption);

// Leads to an address without empty fields, so that it is short enough to share.
function readingForm(path, className, ...content) {
  const made = withProperties(element("form", className, content), { action: path });
  made.addEventListener("submit", (event) => {
    event.preventDefault();
    const fields = [...new FormData(made)].filter(([, value]) => value.trim());
    location.assign((event.submitter?.getAttribute("formaction") ?? path) + (fields.length ? `?${new URLSearchParams(fields)}` : ""));
  });
  return made;
}

// `more` are the fields that few need. They are folded away unless one of them is set.
function form(path, button, fields, more = []) {
  const isSet = (label) => query.has(label.querySelector("[name]").name);
  const folded = more.length && withProperties(element("details", "", element("summary", "", "More options"), element("div", "fields", more)), { open: more.flat().some(isSet) });
  return readingForm(path, "panel", element("div", "fields", fields, element("button", "primary", button)), folded);
}

const sentence = (text) => text[0].toUpperCase() + text.slice(1) + (/[.?]$/.test(text) ? "" : ".");

const hint = (text) => element("p", "faint", withCode(text));
const errorOf = ({ error }) => error && withProperties(element("p", "error", withCode(sentence(error))), { role: "alert" });

// A table that takes the page's width.
const listing = (items, columns) => element("div", "list", table(items, columns));

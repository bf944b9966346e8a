// Draws the page that the data names, and keeps it up to date.

const main = document.querySelector("main");
const chartLibrary = document.currentScript.dataset.chartLibrary;
const NAVIGATION = [["/", "Fleet"], ["/jobs", "Jobs"], ["/compare", "Compare"], ["/history", "History"], ["/findings", "Findings"], ["/advice", "Advice"]];
const PAGES_WITH_A_FORM = ["fleet", "jobs", "compare", "history", "advice"];
let shown = null;

const postingForm = (action, className, ...content) => withProperties(element("form", className, content), { action, method: "post" });

function signInPage(data) {
  const token = input("token", { type: "password", required: true, autofocus: true, autocomplete: "current-password" });
  const next = input("next", { type: "hidden", value: data.next ?? location.pathname + location.search });
  const content = element("div", "narrow", element("h1", "", "Sign in"), errorOf(data),
    postingForm("/sign-in", "panel", element("label", "", "Token", token), next, element("button", "primary", "Sign in")),
    hint("If you use the command line, `regatta open` signs you in."),
    hint("Otherwise ask an administrator for a token, which `regatta token create --role viewer --ttl 90d` makes."));
  return { title: "Sign in", content };
}

function pageFor(data) {
  if (data.status === 401 || data.page === "sign-in") return signInPage(data);
  if (!data.error || PAGES_WITH_A_FORM.includes(data.page)) return PAGES[data.page](data);
  const title = data.status === 404 ? "Not found" : "This page cannot be shown";
  return { title, content: [element("h1", "", title), errorOf(data)] };
}

async function fetchData(url) {
  const data = await (await fetch(url, { headers: { Accept: "application/json" } })).json();
  if (data.status === 401 || data.status === 404) await show(data);
  if ("error" in data) throw new Error(data.error);
  return data;
}

// Keeps the keyboard's focus on the same link.
function replaceContent(box, content) {
  const linksTo = (href) => [...box.querySelectorAll("a")].filter((each) => each.href === href);
  const { href } = document.activeElement;
  const place = linksTo(href).indexOf(document.activeElement);
  box.replaceChildren(...element("div", "", content).childNodes);
  linksTo(href)[place]?.focus({ preventScroll: true });
}

// The library is large, so only a page with charts loads it, and the text does not wait for it.
function loadChartLibrary() {
  // Unless an element has this id, Plotly adds styles for its maps, which the content policy would refuse.
  document.head.append(withProperties(element("style"), { id: "9f215cf04c5486422605d13261cb87401f4e7763b6296af81e98efbc0130da53" }));
  return new Promise((onload) => document.head.append(withProperties(element("script"), { src: chartLibrary, onload })));
}

async function show(data) {
  main.querySelectorAll(".js-plotly-plot").forEach((box) => Plotly.purge(box));
  pendingCharts.clear();
  shown = pageFor(data);
  document.title = `${shown.title} · Regatta`;
  replaceContent(main, shown.content);
  scrollLogToItsEnd();
  if (pendingCharts.size && !window.Plotly) await loadChartLibrary();
  await drawCharts();
}

async function keepUpToDate() {
  const warning = withProperties(element("p", "error"), { role: "status" });
  while (shown.refresh) {
    await new Promise((resolve) => setTimeout(resolve, 2000));
    if (document.hidden) continue;
    try {
      await shown.refresh();
      warning.remove();
    } catch (error) {
      warning.textContent = `This page is out of date, since the server does not answer: ${error.message}`;
      if (shown.refresh) main.prepend(warning);
    }
  }
}

function drawHeader({ user }) {
  const here = "/" + location.pathname.split("/")[1].replace("runs", "jobs");
  const links = NAVIGATION.map(([path, text]) => withProperties(link(path, text), { ariaCurrent: path === here ? "page" : null }));
  if (user) document.querySelector("header").append(element("nav", "", links), postingForm("/sign-out", "", user, element("button", "", "Sign out")));
}

const firstData = JSON.parse(document.getElementById("data").textContent);
drawHeader(firstData);
show(firstData).then(() => {
  document.body.dataset.drawn = "true";
  keepUpToDate();
});
if (location.hash === "#log") document.getElementById("log")?.scrollIntoView();

// Which machine to buy or rent, as a form.

function optionsOfAdvice({ options, once, months }) {
  if (!options.length) return null;
  const scale = once ? months : 1;
  const cost = (option) => ({
    value: scale * option.cost_per_month, unit: "USD",
    ...(option.cost_per_month_low !== null && { low: scale * option.cost_per_month_low, high: scale * option.cost_per_month_high }),
  });
  const bars = options.map((option, place) => ({ name: `${option.count} × ${option.machine}, ${option.plan}`, metric: cost(option), colour: place ? "#9aa3ad" : PALETTE[0] }));
  const varying = unique(options.flatMap((option) => Object.keys(option.params))).filter((name) => options.some((option) => option.params[name] !== options[0].params[name]));
  const limited = unique(options.flatMap((option) => Object.keys(option.limited)));
  return section("Options", describe(options).heading(), bars.length > 1 && barChart(bars, once ? "cost" : "cost a month"), listing(options, [
    ["machine", (option) => jobLink(option.job, option.machine), "nowrap"],
    ["plan", (option) => option.plan, "nowrap"],
    ["count", (option) => digits(option.count), "number"],
    ["a month", (option) => !once && money(option.cost_per_month), "number"],
    [once ? "cost" : `over ${months} month${months === 1 ? "" : "s"}`, (option) => money(option.total_cost), "number"],
    ["takes", (option) => once && quantity({ value: option.seconds, unit: "s" }), "number"],
    ["busy", (option) => !once && percent(option.utilisation), "number"],
    ["price", (option) => `${money(option.price.usd_per_hour)}/h`, "number"],
    ["each does", (option) => quantity(option.rate), "number"],
    ...limited.map((name) => [name, (option) => quantity(option.limited[name]), "number"]),
    ["at", (option) => pairs(option.params, varying).join(" "), "nowrap"],
  ]));
}

function scoresOfAdvice({ scores, baseline }) {
  if (!scores.length) return null;
  const times = (value) => ({ value, unit: "x" });
  const bars = scores.map(({ machine, score, low, high }) => ({ name: machine, metric: { ...times(score), ...(low !== null && { low, high }) }, colour: colourOf(machine) }));
  const workloads = Object.keys(scores[0].workloads);
  return section(`Scores against ${baseline}`, bars.length > 1 && barChart(bars, "score"), listing(scores, [
    ["machine", (each) => each.machine, "nowrap"],
    ["score", (each) => quantity(times(each.score)), "number"],
    ...workloads.map((name) => [name, (each) => workloads.length > 1 && quantity(times(each.workloads[name])), "number"]),
    ["price", (each) => each.price && `${money(each.price.usd_per_hour)}/h`, "number"],
  ]));
}

PAGES.advice = (data) => {
  const { advice } = data;
  const question = form("/advice", "Advise", [
    field("demand", "Demand", "2e9 tokens/day, or 90 epochs", { wide: true, separator: "," }), field("within", "Limits", "ttft_p99<2s,tpot_p99<100ms", { wide: true, separator: "," }),
    field("months", "Horizon in months", "12"), selectionFields(), field("deadline", "Deadline", "8h"),
  ], [
    field("max-utilisation", "Highest utilisation", "100%"), field("on", "Machines", "os=linux"), field("plan", "Plans", "on-demand,owned"), field("across", "May differ in", "model"),
    field("baseline", "Baseline of the scores", "the slowest"), field("weight", "Weights", "gemm=2"), tick("prorate", "Take idle devices to do as much as the measured ones"),
  ]);
  const heading = element("h1", "", "Which machine?");
  const introduction = hint("Name the jobs that measured your work, and say how much of it you need. Without a demand, each machine gets one score.");
  if (!advice) return { title: "Advice", content: [heading, introduction, question, errorOf(data)] };
  const isSure = (advice.options.length || advice.scores.length) && advice.lead !== "unclear";
  const content = [
    heading,
    element("div", isSure ? "answer" : "answer unsure", advice.conclusions.map((text) => element("p", "", text))),
    optionsOfAdvice(advice),
    scoresOfAdvice(advice),
    section("Left out", list("", advice.excluded.map(({ machine, reason }) => [machine && element("strong", "", `${machine}: `), withCode(reason)]))),
    section("Assumptions", list("", advice.notes), hint(`Worked out at ${data.made}, from the prices of that day.`)),
    section("Change the question", question),
  ];
  return { title: "Advice", content };
};

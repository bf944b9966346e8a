// The findings, and one with its explanation.

function changeInPercent({ failure, before, after }) {
  if (failure) return "has no result";
  return before === 0 ? "up from 0" : `${after >= before ? "+" : "−"}${Math.abs(100 * (after / before - 1)).toFixed(1)}%`;
}

PAGES.findings = ({ list: { findings } }) => {
  const all = query.has("all");
  const names = (name) => ({ changes }) => {
    const distinct = unique(changes.map((change) => change[name]));
    return distinct.length > 3 ? count(distinct.length, name) : distinct.join(", ");
  };
  const size = (change) => (change.failure ? Number.MAX_VALUE : Math.abs(Math.log(change.after / change.before)));
  const worst = ({ changes }) => changes.reduce((a, b) => (size(b) > size(a) ? b : a));
  const found = findings.length && listing(findings, [
    ["finding", (finding) => link(`/findings/${finding.id}`, finding.id)],
    ["worst change", (finding) => link(`/findings/${finding.id}`, `${worst(finding).metric} ${changeInPercent(worst(finding))}`)],
    ["workloads", names("workload"), "optional"], ["machines", names("machine")], ["state", (finding) => state(finding.state)], ["since", (finding) => when(finding.since), "optional"],
  ]);
  const content = [
    element("h1", "", "Findings"),
    hint("A finding is a confirmed change for the worse in the results of a schedule."),
    found || element("p", "answer", all ? "There are no findings." : "There are no open findings."),
    element("div", "actions", all ? link("/findings", "Only the open ones") : link("/findings?all=1", "Also those that were accepted or recovered from")),
  ];
  return { title: "Findings", content };
};

function explanationOf(change) {
  const value = (number) => quantity({ value: number, unit: change.unit });
  const differences = (heading, items) => items.length && table(items, [[heading, (each) => each.name], ["before", (each) => each.usual ?? "-"], ["after", (each) => element("span", "warning", each.now ?? "-")]]);
  const what = change.failure
    ? `${change.metric} was ${value(change.before)}, and has no result since: ${change.failure}.`
    : `${change.metric} went from ${value(change.before)} to ${value(change.after)} (${changeInPercent(change)}), and usually varies by ${(100 * change.noise).toFixed(1)}%.`;
  return section(`${change.workload} on ${change.machine} ${change.device}`,
    element("p", "", settings(change.params)),
    element("p", "", what, change.recovered && element("span", "good", " It has recovered.")),
    differences("what else differs", change.differences) || (!change.failure && hint("Nothing that is recorded of the machine differs between the two runs.")),
    differences("operator", change.operators),
    element("div", "actions", link(historyAddress(change, change.metric), "Its history"),
            change.before_run && runLink(change.before_run, `Run ${change.before_run}, before`), change.after_run && runLink(change.after_run, `Run ${change.after_run}, after`)));
}

PAGES.finding = ({ finding }) => {
  const title = `Finding ${finding.id}`;
  const content = [
    element("h1", "", title),
    element("p", "", state(finding.state), " · since ", when(finding.since), finding.closed_at && [" · closed ", when(finding.closed_at)]),
    finding.state === "open" && hint(`If it is expected, \`regatta accept ${finding.id}\` makes it the new baseline.`),
    finding.changes.map(explanationOf),
  ];
  return { title, content };
};

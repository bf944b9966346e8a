// A comparison of jobs, or of a workload's latest results.

const selectionFields = () => [field("job", "Jobs", "17 18"), field("workload", "Workload", "for its latest results"), field("param", "Parameters", "batch=64")];

PAGES.compare = (data) => {
  const plans = ["on-demand", "reserved", "spot", "owned"].map((plan) => [plan, `today's, ${plan}`]);
  const question = form("/compare", "Compare", [selectionFields(), field("by", "Rank by", "speed")], [
    field("on", "Machines", "os=linux"), field("baseline", "Baseline", "the slowest"), field("where", "Within", "latency_p99<130ms"),
    choice("plan", "Prices", [["", "as they were"], ...plans]), choice("score", "Repeats", [["", "their mean"], ["mlperf", "without the extremes"]]),
    tick("prorate", "Charge only for the devices in use"), tick("across-commands", "Rank different commands"),
  ]);
  const jobs = unique(data.runs?.map((run) => run.job) ?? []).slice(0, 20);
  const results = data.comparison
    ? [element("p", "faint", "From ", jobs.map((job, i) => [i && ", ", jobLink(job, `job ${job}`)]), ". Error bars are 95% intervals."), reportSections(data)]
    : errorOf(data) || element("p", "faint", "Name jobs or a workload above, or tick some in ", link("/jobs", "the list of jobs"), ".");
  return { title: data.title ?? "Compare", content: [element("h1", "", data.title ?? "Compare"), question, results] };
};

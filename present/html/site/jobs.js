// The list of jobs, with search.

const countsOf = (job) => Object.entries(job.counts).filter(([, runs]) => runs).map(([name, runs]) => `${digits(runs)} ${name}`).join(", ");

function tagsOf({ tags }) {
  return Object.entries(tags).filter(([name, value]) => name !== "dirty" || value !== "false")
    .map(([name, value]) => link(address("/jobs", { tag: `${name}=${value}` }), `${name}=${shorten(name === "commit" ? value.slice(0, 10) : value, 40)}`, "tag"));
}

function jobsToTick(jobs) {
  const what = (job) => [
    job.name && element("div", "", jobLink(job.job, job.name)),
    element("div", job.name ? "faint" : "", job.name ? shorten(job.description, 140) : jobLink(job.job, shorten(job.description, 140))),
    tagsOf(job),
  ];
  const runs = (job) => [state(job.state), countsOf(job).includes(",") && element("div", "faint", countsOf(job))];
  const buttons = [element("button", "", "Compare"), withProperties(element("button", "", "Advise"), { formAction: "/advice" })];
  const made = readingForm("/compare", "", element("div", "actions", buttons, element("span", "faint", "Tick the jobs first.")), listing(jobs, [
    ["job", (job) => element("label", "nowrap", input("job", { type: "checkbox", value: job.job, ariaLabel: `job ${job.job}` }), job.job)],
    ["what", what, "text"],
    ["state", runs],
    ["runs", (job) => digits(Object.values(job.counts).reduce((sum, each) => sum + each)), "number optional"],
    ["by", (job) => job.submitted_by, "optional nowrap"],
    ["submitted", (job) => when(job.submitted_at), "optional"],
  ]));
  const enableButtons = () => {
    const ticked = made.querySelectorAll(":checked").length;
    buttons.forEach((button) => (button.disabled = !ticked));
    made.querySelector(".actions span").textContent = ticked ? `${count(ticked, "job")} ticked.` : "Tick the jobs first.";
  };
  made.addEventListener("change", enableButtons);
  enableButtons();
  return made;
}

PAGES.jobs = (data) => {
  const jobs = data.list?.jobs ?? [];
  const states = ["queued", "running", "succeeded", "failed", "cancelled", "skipped"].map((name) => [name, name]);
  const search = form("/jobs", "Search", [field("search", "Words", "in a name, note, tag or argument", { wide: true, separator: "  " }), field("tag", "Tags", "branch=main"), choice("state", "State", [["", "any"], ...states])],
                      [field("workload", "Workload"), field("machine", "Machine"), field("by", "Submitted by"), field("since", "Since", "7d"), field("until", "Until", "2026-03-01")]);
  const none = hint(query.size ? "No job matches." : "There are no jobs yet. Try `regatta run --suite quick`.");
  const turn = element("div", "actions", query.has("before") && link(addressWith("before"), "Newest jobs"),
                       jobs.length === data.page_size && link(addressWith("before", jobs.at(-1).job), "Older jobs"));
  return { title: "Jobs", content: [element("h1", "", "Jobs"), search, errorOf(data) || (jobs.length ? jobsToTick(jobs) : none), turn] };
};

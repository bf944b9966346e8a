// The fleet, with what each device is doing now.

function stateOfAgent(agent) {
  if (!agent.online) return state("offline");
  if (agent.run) return state("running");
  if ("host" in agent.drained) return state("drained", "warning");
  return agent.holding_back ? state("holding back", "warning") : state("idle");
}

function activityOf(agent, run) {
  if (!agent.online) return element("p", "faint", "Last seen ", when(agent.last_seen_at));
  if (!run?.progress) return (agent.holding_back || agent.drained.host) && element("p", "warning", agent.holding_back || agent.drained.host);
  return [
    element("p", "", runLink(run.id, run.workload), run.device && ` on ${run.device}`, ", of ", jobLink(run.job, `job ${run.job}`), " ", settings(run.params)),
    element("p", "", progressOf(run)),
  ];
}

function deviceTable(agent) {
  const reading = (name) => (device) => quantity(agent.readings[device.name]?.[name]);
  const use = (device) => {
    const busy = agent.readings[device.name]?.utilization ?? agent.readings[device.name]?.power_derived_utilization;
    return busy && [progressBar(busy.value, `use of ${device.name}`), `${Math.round(100 * busy.value)}%`];
  };
  const remarks = ({ name }) => [name in agent.drained && "drained", agent.readings[name]?.throttled?.value > 0 && "throttled"].filter(Boolean).join(", ");
  const devices = [...(agent.readings.cpu ? [{ name: "cpu", model: agent.labels.cpu ?? "" }] : []), ...agent.accelerators];
  // Eight cards of one model name it once.
  const model = (device) => devices[devices.indexOf(device) - 1]?.model !== device.model && shorten(device.model.replace(/^(NVIDIA|AMD) /, ""), 26);
  return devices.length && table(devices, [
    ["device", (device) => [device.name, " ", element("span", "faint", model(device)), " ", element("span", "warning", remarks(device))]],
    ["use", use, "nowrap"],
    ["memory", reading("memory"), "number"],
    ["power", reading("power"), "number"],
    ["heat", reading("temperature"), "number optional"],
  ]);
}

function agentCard(agent, run) {
  const labels = Object.entries(agent.labels).filter(([name]) => !["name", "cpu", "model"].includes(name));
  const tags = labels.map(([name, value]) => link(address("/", { on: `${name}=${value}` }), `${name}=${value}`, "tag"));
  const name = link(address("/jobs", { machine: agent.name }), agent.name);
  return element("article", "card", element("h2", "", name, stateOfAgent(agent)), activityOf(agent, run),
                 agent.online && deviceTable(agent), element("p", "", tags));
}

function fleetCards({ fleet: { agents }, runs, selected }) {
  if (!agents.length) return hint("No machine has joined. `regatta token create --role agent` makes a token for one.");
  const online = agents.filter((agent) => agent.online);
  const summary = `${count(online.length, "machine")} online, ${online.filter((agent) => agent.run).length} of them running, and ${agents.length - online.length} offline.`;
  const cards = [...online, ...agents.filter((agent) => !agent.online)].map((agent) => agentCard(agent, runs.find((run) => run.id === agent.run)));
  return [hint(selected > agents.length ? `These are the first ${agents.length} of ${digits(selected)} machines. ${summary}` : summary), element("div", "cards", cards)];
}

PAGES.fleet = (data) => {
  const cards = element("div", "", data.error ? errorOf(data) : fleetCards(data));
  const narrow = (query.has("on") || data.selected > 8) && form("/", "Show", field("on", "Machines", "os=linux, or a name", { wide: true }));
  const refresh = async () => replaceContent(cards, fleetCards(await fetchData(location.href)));
  return { title: "Fleet", content: [element("h1", "", "Fleet"), narrow, cards], refresh: !data.error && refresh };
};

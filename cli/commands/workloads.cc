#include "cli/client/client.h"
#include "cli/commands/support/command.h"
#include "cli/terminal/terminal.h"
#include "core/plan/command.h"
#include "core/plan/parameter.h"
#include "present/json/json.h"
#include "present/text/table.h"
#include "spec/suite_file.h"

namespace regatta {
namespace {

std::string RenderList(const std::vector<v1::Workload>& workloads, const Screen& screen) {
  Table table;
  for (const v1::Workload& workload : workloads) {
    table.StartRow();
    table.Set("workload", {workload.name(), Tone::kStrong});
    table.Set("#summary", {workload.summary()});
  }
  Table suites;
  for (const EmbeddedFile& file : BuiltInSuites()) {
    suites.StartRow();
    suites.Set("suite", {std::string(file.name), Tone::kStrong});
    suites.Set("#description", {LoadSuite(std::string(file.name)).description});
  }
  return table.Render(screen) + "\n" + suites.Render(screen);
}

std::string RenderOne(const v1::Workload& workload, const Screen& screen) {
  Table parameters;
  const auto add = [&](const std::string& name, const std::string& fallback, const std::string& meaning,
                       const std::string& values) {
    parameters.StartRow();
    parameters.Set("parameter", {name});
    parameters.Set("default", {fallback});
    parameters.Set("#meaning", {meaning});
    parameters.StartRow();
    parameters.Set("#meaning", {values, Tone::kFaint});
  };
  for (const v1::Parameter& parameter : workload.parameters()) {
    add(parameter.name(), parameter.default_value(), parameter.description(), DescribeValues(parameter));
  }
  add("device", "", "The kind of device, or one card (default: each agent's best)",
      "cpu, cuda, mps, hpu or xla; cuda:3");
  if (UsesPyTorch(workload.name()))
    add("runtime", "", "The build of PyTorch (default: each agent's own)",
        "a name from `regatta-agent runtime list`");

  Table metrics;
  for (const v1::MetricInfo& metric : workload.metrics()) {
    metrics.StartRow();
    metrics.Set("metric", {metric.name()});
    metrics.Set("unit", {metric.unit()});
    metrics.Set("#meaning",
                {metric.description() + (metric.needs().empty() ? "" : " (needs " + metric.needs() + ")")});
  }
  return fmt::format("{}  {}\n\n{}\n{}", screen.Paint(workload.name(), Tone::kStrong),
                     screen.Paint(workload.summary()), parameters.Render(screen, 2),
                     metrics.Render(screen, 2));
}

Action DeclareWorkloads(CLI::App& command) {
  command.description("List what the fleet can measure, or one workload's parameters and metrics");
  command.footer("Examples:\n  regatta workloads\n  regatta workloads gemm");
  const auto name = std::make_shared<std::string>();
  command.add_option("NAME", *name, "A workload")->type_name("");

  return [name](const Globals& globals) {
    const std::vector<v1::Workload> workloads = globals.Connect().ListWorkloads(*name);
    if (globals.json) {
      Print(WorkloadsJson(workloads));
    } else {
      Print(name->empty() ? RenderList(workloads, StandardOutput())
                          : RenderOne(workloads[0], StandardOutput()));
    }
    return 0;
  };
}

const Registration<Command> kWorkloadsCommand({.name = "workloads",
                                               .order = {CommandGroup::kFleet, 30},
                                               .declare = DeclareWorkloads});

}  // namespace
}  // namespace regatta

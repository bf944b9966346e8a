#include "cli/client/client.h"
#include "cli/commands/support/command.h"
#include "cli/commands/support/compare_request.h"
#include "cli/commands/support/links.h"
#include "cli/terminal/terminal.h"
#include "present/html/page_queries.h"
#include "present/json/json.h"
#include "present/text/comparison_view.h"

namespace regatta {
namespace {

Action DeclareCompare(CLI::App& command) {
  command.description("Rank results by speed, cost and energy, like with like");
  command.footer(R"(Examples:
  regatta compare 17 18 --baseline laptop
  regatta compare resnet50-train batch=256 --on 'os=linux'     the latest result of each agent
  regatta compare 17 --by cost_per_epoch --plan spot
  regatta compare 19 --where 'latency_p99<130ms'
  regatta compare 20 --score mlperf)");
  return [request = DeclareCompareRequest(command)](const Globals& globals) {
    Client client = globals.Connect();
    const v1::CompareRequest asked = request(client);
    const v1::Comparison comparison = client.Compare(asked);
    Print(globals.json ? ComparisonJson(comparison) : RenderComparison(comparison, StandardOutput()));
    if (!globals.json) PrintLink(client, ComparisonPage(asked));
    return 0;
  };
}

const Registration<Command> kCompareCommand({.name = "compare",
                                             .order = {CommandGroup::kResults, 20},
                                             .declare = DeclareCompare});

}  // namespace
}  // namespace regatta

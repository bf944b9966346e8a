#include "present/text/advice_view.h"

#include <fmt/ranges.h>

#include <map>

#include "core/advice/recommendation.h"
#include "present/text/table.h"
#include "present/text/task_columns.h"
#include "present/text/units.h"

namespace regatta {
namespace {

std::string RenderOptions(const v1::Advice& advice, const Screen& screen) {
  std::vector<const Params*> params;
  for (const v1::Advice::Option& option : advice.options()) params.push_back(&option.params());
  const ParamColumns columns(params);
  Table table;
  for (const v1::Advice::Option& option : advice.options()) {
    table.StartRow();
    table.Set("machine", {option.machine(), &option == &advice.options(0) ? Tone::kStrong : Tone::kPlain});
    table.Set("plan", {option.plan()});
    table.SetNumber("count", FormatQuantity(static_cast<double>(option.count()), "count"));
    if (!advice.once())
      table.SetNumber(
          "busy", fmt::format("{:.{}f}%", 100 * option.utilisation(), option.utilisation() < 0.1 ? 1 : 0));
    table.SetNumber("a month", advice.once() ? "" : FormatMoney(option.cost_per_month().value()));
    table.SetNumber(advice.once() ? "cost" : "over " + FormatMonths(advice.months()),
                    FormatMoney(option.total_cost()));
    table.SetNumber("takes", advice.once() ? FormatQuantity(option.seconds(), "s") : "");
    table.SetNumber("price", FormatMoney(option.price().usd_per_hour()) + "/h");
    table.SetNumber("each does", FormatQuantity(option.rate().value(), option.rate().unit()));
    table.Set("#margin", {FormatMargin(option.rate()), Tone::kFaint});
    columns.Set(table, option.params());
    for (const auto& [name, metric] :
         std::map<std::string, v1::Metric>(option.limited().begin(), option.limited().end()))
      table.SetNumber(name, FormatQuantity(metric.value(), metric.unit()));
  }
  return columns.Title(advice.options(0).workload(), screen) + table.Render(screen, 2);
}

std::string RenderScores(const v1::Advice& advice, const Screen& screen) {
  Table table;
  for (const v1::Advice::Score& each : advice.scores()) {
    table.StartRow();
    table.Set("machine", {each.machine()});
    table.SetNumber("score", FormatQuantity(each.score().value(), "x"));
    table.Set("#margin", {FormatMargin(each.score()), Tone::kFaint});
    table.Set("#bar",
              {.tone = Tone::kAccent, .bar = each.score().value() / advice.scores(0).score().value()});
    for (const auto& [workload, score] :
         std::map<std::string, double>(each.workloads().begin(), each.workloads().end()))
      table.SetNumber(workload + "#workload", each.workloads().size() > 1 ? FormatQuantity(score, "x") : "");
    table.SetNumber("price", each.has_price() ? FormatMoney(each.price().usd_per_hour()) + "/h" : "");
  }
  return screen.Paint("Scores against " + advice.baseline(), Tone::kStrong) + "\n" + table.Render(screen, 2);
}

}  // namespace

std::string RenderAdvice(const v1::Advice& advice, const Screen& screen) {
  std::vector<std::string> blocks(1);
  for (const std::string& sentence : advice.conclusions())
    blocks[0] += screen.Paint(sentence, blocks[0].empty() ? Tone::kStrong : Tone::kPlain) + "\n";
  if (!advice.options().empty()) blocks.push_back(RenderOptions(advice, screen));
  if (!advice.scores().empty()) blocks.push_back(RenderScores(advice, screen));
  if (!advice.excluded().empty()) blocks.push_back(screen.Paint("Left out", Tone::kStrong) + "\n");
  for (const v1::Advice::Exclusion& each : advice.excluded()) {
    const std::string line = each.machine().empty() ? each.reason() : each.machine() + ": " + each.reason();
    blocks.back() += "  " + screen.Paint(line, Tone::kWarning) + "\n";
  }
  if (!advice.notes().empty()) blocks.push_back(screen.Paint("Assumptions", Tone::kStrong) + "\n");
  for (const std::string& note : advice.notes()) blocks.back() += "  " + screen.Paint(note) + "\n";
  return fmt::to_string(fmt::join(blocks, "\n"));
}

}  // namespace regatta

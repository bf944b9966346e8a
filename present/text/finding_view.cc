#include "present/text/finding_view.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <set>

#include "core/types/params.h"
#include "present/text/table.h"
#include "present/text/units.h"

namespace regatta {
namespace {

std::string Percent(double now, double usual) {
  return usual == 0 ? "up from 0" : fmt::format("{:+.1f}%", 100 * ((now / usual) - 1));
}

// "a, b" or, for more than three, "7 machines".
std::string Names(const v1::Finding& finding, const std::string& (v1::Change::*name)() const,
                  std::string_view noun) {
  std::set<std::string> names;
  for (const v1::Change& change : finding.changes()) names.insert((change.*name)());
  return names.size() > 3 ? Count(names.size(), noun) : fmt::to_string(fmt::join(names, ", "));
}

template <typename Differences>
std::string RenderDifferences(const Differences& differences, const std::array<const char*, 3>& headings,
                              const Screen& screen) {
  Table table;
  for (const v1::Difference& each : differences) {
    table.StartRow();
    table.Set(headings[0], {each.name()});
    table.Set(headings[1], {each.usual().empty() ? "-" : each.usual()});
    table.Set(headings[2], {each.now().empty() ? "-" : each.now(), Tone::kWarning});
  }
  return table.Render(screen, 2);
}

}  // namespace

std::string RenderFindings(std::span<const v1::Finding> findings, const Screen& screen) {
  Table table;
  for (const v1::Finding& finding : findings) {
    const v1::Change& worst = *std::ranges::max_element(finding.changes(), {}, [](const v1::Change& each) {
      return !each.failure().empty() ? INFINITY : std::abs(std::log(each.after() / each.before()));
    });
    table.StartRow();
    table.SetNumber("id", std::to_string(finding.id()));
    table.Set("state", {finding.state(), finding.state() == "open" ? Tone::kBad : Tone::kFaint});
    table.Set("since", {FormatTime(finding.since())});
    table.Set("machines", {Names(finding, &v1::Change::machine, "machine")});
    table.Set("workloads", {Names(finding, &v1::Change::workload, "workload")});
    table.Set("worst change", {fmt::format("{} {}", worst.metric(),
                                           worst.failure().empty() ? Percent(worst.after(), worst.before())
                                                                   : "has no result")});
  }
  return table.Render(screen);
}

std::string RenderExplanation(const v1::Finding& finding, const Screen& screen) {
  std::string text = RenderFindings({&finding, 1}, screen);
  for (const v1::Change& change : finding.changes()) {
    text += fmt::format(
        "\n{}  {}\n",
        screen.Paint(fmt::format("{} {} {}", change.machine(), change.device(), change.workload()),
                     Tone::kStrong),
        screen.Paint(FormatParams(change.params()), Tone::kFaint));
    if (!change.failure().empty()) {
      text +=
          screen.Paint(fmt::format("  {} was {} in run {}, and has no result since: {}.{}", change.metric(),
                                   FormatQuantity(change.before(), change.unit()), change.before_run_id(),
                                   change.failure(), change.recovered() ? " It has recovered." : "")) +
          "\n";
      continue;
    }
    text += screen.Paint(fmt::format("  {} went from {} to {} ({}), and usually varies by {:.1f}%.{}",
                                     change.metric(), FormatQuantity(change.before(), change.unit()),
                                     FormatQuantity(change.after(), change.unit()),
                                     Percent(change.after(), change.before()), 100 * change.noise(),
                                     change.recovered() ? " It has recovered." : ""));
    const std::string runs = fmt::format("runs {} and {}", change.before_run_id(), change.after_run_id());
    text += change.differences().empty()
                ? fmt::format("\n  Nothing that is recorded of the machine differs between {}.\n", runs)
                : "\n\n" + RenderDifferences(change.differences(), {runs.c_str(), "before", "after"}, screen);
    if (!change.operators().empty())
      text += "\n" + RenderDifferences(change.operators(), {"operator", "before", "after"}, screen);
  }
  return text;
}

std::string RenderOutliers(const OutlierSearch& search, const Screen& screen) {
  std::string text;
  for (const Outlier& each : search.outliers) {
    const v1::Run& run = *each.run;
    const std::string card = run.result().devices_size() == 1
                                 ? run.result().devices(0).model() + " " + run.result().devices(0).id()
                                 : "";
    text += fmt::format("{}  {}\n", screen.Paint(run.machine() + " " + each.Device(), Tone::kBad),
                        screen.Paint(card, Tone::kFaint));
    text += screen.Paint(fmt::format("  {} {}", run.task().workload(), FormatParams(run.task().params())),
                         Tone::kFaint) +
            "\n";
    text += screen.Paint(fmt::format("  {} is {}, against {} for {} ({}). They vary by {:.1f}%.", each.metric,
                                     FormatQuantity(each.value, each.unit),
                                     FormatQuantity(each.usual, each.unit), Count(each.peers, "peer"),
                                     Percent(each.value, each.usual), 100 * each.spread));
    text +=
        fmt::format("\n{}\n", RenderDifferences(each.evidence, {"evidence", "peers", "this one"}, screen));
  }
  text += fmt::format("{} among {} with peers.", Count(search.outliers.size(), "outlier"),
                      Count(search.compared, "result"));
  if (search.without_peers > 0)
    text += fmt::format(
        " {} had fewer than two others of the same model and software; --per-device measures every card.",
        search.without_peers);
  return text + "\n";
}

}  // namespace regatta

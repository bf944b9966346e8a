#include "present/text/verdict_view.h"

#include <fmt/format.h>

#include <array>

#include "core/metrics/quantity.h"
#include "core/types/params.h"
#include "present/text/task_columns.h"

namespace regatta {
namespace {

std::string Explain(const v1::Verdict& verdict) {
  const v1::Metric& ratio = verdict.ratio();
  std::string evidence =
      fmt::format("B has {:.3f} times A's throughput (99% interval {:.3f} to {:.3f}, from {}).",
                  ratio.value(), ratio.low(), ratio.high(), Count(verdict.pairs_size(), "pair"));
  if (!verdict.metric().empty() && verdict.metric() != "throughput" && verdict.metric() != "total_time")
    evidence += fmt::format(" Throughput here is the inverse of {}.", verdict.metric());
  if (verdict.answer() == "equivalent")
    return fmt::format("{} That is within ±{:g}%.", evidence, 100 * verdict.margin());
  return verdict.answer() == "inconclusive" ? evidence + " A larger --budget narrows it." : evidence;
}

// Where the sides' environments differ, the result has both values, as in "A: ; B: windows".
std::string NoteTiming(const v1::Result& result, const Screen& screen) {
  if (!Lookup(result.environment(), "timing").starts_with("A: ")) return "";
  return screen.Paint("  The sides differ in timing: only one was timed in windows of steps.",
                      Tone::kWarning) +
         "\n";
}

Tone ToneOfAnswer(const std::string& answer) {
  if (answer == "slower") return Tone::kBad;
  return answer == "inconclusive" ? Tone::kWarning : Tone::kGood;
}

}  // namespace

std::string RenderVerdict(const v1::Run& run, const Screen& screen) {
  const v1::Verdict& verdict = run.result().verdict();
  const v1::Contest& contest = run.task().contest();
  const ParamColumns columns(std::array{&contest.a().params(), &contest.b().params()});
  Table table;
  for (const bool is_b : {false, true}) {
    const v1::Task& task = is_b ? contest.b() : contest.a();
    double sum = 0;
    for (const v1::Verdict::Pair& pair : verdict.pairs()) sum += is_b ? pair.b() : pair.a();
    table.StartRow();
    table.Set("side", {is_b ? "B" : "A"});
    table.Set("machine", {run.machine()});
    table.Set("device", {task.device().empty() ? run.task().device() : task.device()});
    columns.Set(table, task.params());
    table.SetNumber("throughput", FormatQuantity(sum / verdict.pairs_size(), verdict.unit()));
  }
  return fmt::format("\n{}{}\n  {} {}\n{}", columns.Title(run.task().workload(), screen),
                     table.Render(screen, 2),
                     screen.Paint(verdict.answer() + ":", ToneOfAnswer(verdict.answer())), Explain(verdict),
                     NoteTiming(run.result(), screen));
}

}  // namespace regatta

#include "present/text/run_view.h"

#include <fmt/format.h>

#include <map>

#include "core/metrics/distributions.h"
#include "core/types/params.h"
#include "present/text/task_columns.h"
#include "present/text/units.h"

namespace regatta {
namespace {

template <typename Value>
std::map<std::string, Value> Sorted(const google::protobuf::Map<std::string, Value>& map) {
  return {map.begin(), map.end()};
}

std::string Section(const Table& table, const Screen& screen) {
  const std::string text = table.Render(screen, 2);
  return text.empty() ? "" : "\n" + text;
}

std::string DescribeCharge(const v1::Result& result) {
  const v1::Price& price = result.price();
  std::string text = fmt::format("{}/h for {}", FormatQuantity(price.usd_per_hour(), "USD"), price.subject());
  if (!price.plan().empty()) text += fmt::format(", {}, as of {}", price.plan(), price.date());
  if (const v1::Portion& portion = result.portion(); portion.used() < portion.total()) {
    text += fmt::format("; charged for the whole machine, though it used {} of {} {}", portion.used(),
                        portion.total(), portion.unit());
  }
  return text;
}

std::string RenderDistributions(const v1::Result& result, const Screen& screen) {
  Table table;
  for (const auto& [name, summary] : Sorted(result.distributions())) {
    table.StartRow();
    table.Set("distribution", {name});
    table.SetNumber("samples", std::to_string(summary.count()));
    table.SetNumber("mean", FormatQuantity(summary.mean(), summary.unit()));
    table.SetNumber("min", FormatQuantity(summary.min(), summary.unit()));
    for (const int percent : kPercentiles) {
      const std::optional<double> value = ValueOf(result.metrics(), PercentileName(name, percent));
      table.SetNumber(fmt::format("p{}", percent), value ? FormatQuantity(*value, summary.unit()) : "");
    }
    table.SetNumber("max", FormatQuantity(summary.max(), summary.unit()));
  }
  return Section(table, screen);
}

std::string RenderCandidates(const v1::Result& result, const Screen& screen) {
  Table table;
  for (const v1::Candidate& candidate : result.candidates()) {
    const bool chosen = candidate.name() == Lookup(result.environment(), "tuned_as");
    table.StartRow();
    table.Set("candidate", {candidate.name(), chosen ? Tone::kStrong : Tone::kPlain});
    table.SetNumber("rate in its trial",
                    candidate.has_rate() ? FormatQuantity(candidate.rate(), candidate.unit()) : "");
    table.Set("#chosen", {chosen ? "chosen" : "", Tone::kGood});
    table.Set("note", {candidate.note(), Tone::kFaint});
  }
  return Section(table, screen);
}

}  // namespace

std::string RenderEpochs(const v1::Run& run, const Screen& screen) {
  const v1::Result& result = run.result();
  Table table;
  for (const v1::Epoch& epoch : run.has_result() ? result.epochs() : run.epochs()) {
    table.StartRow();
    table.SetNumber("epoch", std::to_string(epoch.number()));
    table.SetNumber("time", FormatQuantity(epoch.seconds(), "s"));
    for (const auto& [name, score] : Sorted(epoch.scores())) {
      table.SetNumber(
          name,
          FormatQuantity(score, result.metrics().contains(name) ? result.metrics().at(name).unit() : ""));
    }
  }
  return Section(table, screen);
}

std::string RenderCostCentres(const v1::Run& run, const Screen& screen) {
  constexpr int kShown = 8;
  const auto& centres = run.result().cost_centres();
  Table table;
  for (int i = 0; i < std::min(centres.size(), kShown); ++i) {
    table.StartRow();
    table.Set(fmt::format("cost centres of run {}", run.id()), {centres[i].name()});
    table.SetNumber("self time a step", FormatQuantity(centres[i].seconds(), "s"));
    table.SetNumber("share", FormatQuantity(centres[i].share(), "fraction"));
    table.Set("#bar", {.tone = Tone::kAccent, .bar = centres[i].share()});
  }
  return Section(table, screen);
}

std::string RenderRun(const v1::Run& run, const Screen& screen) {
  if (run.attempts().empty() && !run.has_result()) return "";
  Table attempts;
  for (const v1::Attempt& attempt : run.attempts()) {
    attempts.StartRow();
    attempts.SetNumber("attempt", std::to_string(attempt.number()));
    attempts.Set("machine", {attempt.machine()});
    attempts.Set("started", {FormatTime(attempt.started_at())});
    attempts.Set("ended", {attempt.has_finished_at() ? FormatTime(attempt.finished_at()) : ""});
    attempts.SetNumber("spend", attempt.has_spend() ? FormatQuantity(attempt.spend(), "USD") : "");
    attempts.Set("#reason", {attempt.reason(), Tone::kWarning});
  }
  Table metrics;
  for (const auto& [name, metric] : Sorted(run.result().metrics())) {
    metrics.StartRow();
    metrics.Set("metric", {name});
    metrics.SetNumber("value", FormatQuantity(metric.value(), metric.unit()));
    if (!metric.projected_for().empty()) metrics.Set("#projected", {FormatMargin(metric), Tone::kFaint});
    if (metric.has_low()) {
      metrics.Set("95% interval", {fmt::format("{} to {}", FormatQuantity(metric.low(), metric.unit()),
                                               FormatQuantity(metric.high(), metric.unit()))});
    }
  }
  Table devices;
  for (const v1::DeviceUse& use : run.result().devices()) {
    devices.StartRow();
    devices.Set("device", {use.name()});
    devices.Set("model", {use.model()});
    for (const auto& [name, metric] : Sorted(use.metrics()))
      devices.SetNumber(name, FormatQuantity(metric.value(), metric.unit()));
  }
  Table environment;
  for (const auto& [name, value] : Sorted(run.result().environment())) {
    environment.StartRow();
    environment.Set("environment", {name});
    environment.Set("#value", {value});
  }
  if (run.result().has_price()) {
    environment.StartRow();
    environment.Set("environment", {"price"});
    environment.Set("#value", {DescribeCharge(run.result())});
  }
  return fmt::format(
      "\n{}  {}\n{}{}{}{}", screen.Paint(fmt::format("Run {}", run.id()), Tone::kStrong),
      screen.Paint(run.task().workload() + " " + FormatParams(run.task().params()), Tone::kFaint),
      attempts.Render(screen, 2),
      Section(metrics, screen) + RenderDistributions(run.result(), screen) + Section(devices, screen),
      RenderCandidates(run.result(), screen) + RenderEpochs(run, screen), Section(environment, screen));
}

}  // namespace regatta

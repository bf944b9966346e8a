// What other programs print.

#include "agent/attempt/event_collector.h"
#include "agent/probes/powermetrics.h"
#include "agent/probes/support/cpuinfo.h"
#include "agent/probes/support/hl_smi.h"
#include "core/formats/command_log.h"
#include "core/rentals/providers/provider_kind.h"
#include "core/results/cpu_fallback.h"
#include "tests/fuzz/targets.h"
#include "tests/support/messages.h"

namespace regatta::fuzz {
namespace {

Targets::mapped_type Log(const std::string& command) {
  return [parsed = FromText<v1::Command>(command)](const std::string& text) {
    CommandLog log(parsed);
    log.Read(text);
    log.Finish();
  };
}

void Events(const std::string& text) {
  EventCollector collector;
  collector.Read(text);
  collector.BuildOutcome(0, {});
}

void Fallback(const std::string& text) {
  CpuFallbackDetector watch;
  watch.Read(text);
  auto outcome = FromText<v1::Outcome>("state: RUN_STATE_SUCCEEDED result {}");
  watch.Judge("mps", outcome);
}

void Cpuinfo(const std::string& text) {
  Params facts;
  DescribeCpuinfo(text, /*on_ec2=*/true, facts);
}

void HlSmi(const std::string& text) {
  Samples samples;
  for (const HlSmiRow& row : ParseHlSmi(text, {"index", "power.draw", "memory.used"}))
    AddHlSmiSamples(row, "hpu:0", samples);
}

}  // namespace

Targets OutputTargets() {
  Targets targets = {
      {"cpuinfo", Cpuinfo},
      {"events", Events},
      {"fallback", Fallback},
      {"hl-smi", HlSmi},
      {"log-pattern", Log("metrics { name: 'throughput' regex: 'rate: ([-0-9.,e]+)' }")},
      {"powermetrics", [](std::string text) { TakePowerRecords(text); }},
  };
  for (const std::string& format : LogFormats()) targets["log-" + format] = Log("parse: '" + format + "'");
  for (const std::string kind : {"ec2", "skypilot", "slurm"}) {
    targets["provider-" + kind] = [kind](const std::string& text) {
      FindProviderKind(kind).read_refusal(text);
      FindProviderKind(kind).read_list(text, "regatta-0");
    };
  }
  return targets;
}

}  // namespace regatta::fuzz

#include <absl/strings/str_split.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <set>

#include "agent/probes/probe.h"
#include "agent/probes/support/hl_smi.h"
#include "agent/probes/support/tool.h"
#include "base/error.h"
#include "system/home.h"

namespace regatta {
namespace {

class GaudiProbe final : public Probe {
 public:
  std::string name() const override { return "gaudi"; }

  bool Discover(Inventory& inventory) override {
    program_ = FindTool("hl-smi");
    if (program_.empty()) return false;
    const std::string modules = EnvironmentVariable("HABANA_VISIBLE_MODULES");
    const std::set<std::string> offered = absl::StrSplit(modules, ',', absl::SkipEmpty());
    std::vector<HlSmiRow> cards = ListCards();
    // In the order of their modules, since a job on part of a machine must have modules 0-1, 2-3, 0-3 and so
    // on.
    std::ranges::stable_sort(cards, {}, [](const HlSmiRow& card) { return HlSmiNumber(card, "module_id"); });
    for (HlSmiRow& card : cards) {
      const std::string module_id = HlSmiNumber(card, "module_id") ? card["module_id"] : "";
      if (!HlSmiNumber(card, "index"))
        throw Failed("hl-smi gave a card the index '{}'", Excerpt(card["index"]));
      if (!offered.empty() && !module_id.empty() && !offered.contains(module_id)) continue;
      v1::Device& device = inventory.devices.emplace_back();
      device.set_name(names_[card["uuid"]] = "hpu:" + card["index"]);
      device.set_id(card["uuid"]);
      device.set_model(card["name"]);
      device.set_memory(static_cast<std::int64_t>(HlSmiNumber(card, "memory.total").value_or(0)) << 20);
      device.set_visible_as(module_id);
      inventory.facts["driver"] = card["driver_version"];
      inventory.labels["accelerator"] = "gaudi";
    }
    return !names_.empty();
  }

  void Read(const SamplingScope& scope, Samples& samples) override {
    if (std::ranges::none_of(names_, [&](const auto& card) { return scope.Covers(card.second); })) return;
    for (HlSmiRow& card :
         Query({"uuid", "utilization.aip", "memory.used", "power.draw", "temperature.aip"})) {
      const auto known = names_.find(card["uuid"]);
      if (known != names_.end() && scope.Covers(known->second)) AddHlSmiSamples(card, known->second, samples);
    }
  }

  std::chrono::milliseconds Interval(const SamplingScope& scope) const override {
    return std::chrono::seconds(scope.busy() ? 1 : 30);
  }

 private:
  std::vector<HlSmiRow> Query(const std::vector<std::string>& fields) const {
    return ParseHlSmi(
        RunTool({program_, "-Q", fmt::to_string(fmt::join(fields, ",")), "-f", "csv,nounits,noheader"}),
        fields);
  }

  std::vector<HlSmiRow> ListCards() {
    std::vector<std::string> fields = {"index",          "uuid",         "name",
                                       "driver_version", "memory.total", "module_id"};
    try {
      return Query(fields);
    } catch (const Error&) {
      fields.pop_back();
    }
    // Module ids are needed to confine a job to a card. Without them, the wrong card's power could be
    // reported.
    std::vector<HlSmiRow> cards = Query(fields);
    if (cards.size() > 1)
      throw Failed("this hl-smi gives no module ids, so a job cannot be given one of its cards");
    return cards;
  }

  std::filesystem::path program_;
  std::map<std::string, std::string> names_;  // By UUID.
};

std::unique_ptr<Probe> MakeGaudiProbe(const ProbeOptions& /*options*/) {
  return std::make_unique<GaudiProbe>();
}

const Registration<ProbeKind> kGaudiProbe({.order = 70, .make = MakeGaudiProbe});

}  // namespace
}  // namespace regatta

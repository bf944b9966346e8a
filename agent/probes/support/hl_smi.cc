#include "agent/probes/support/hl_smi.h"

#include <re2/re2.h>

#include <algorithm>

#include "agent/probes/support/tool.h"
#include "base/error.h"
#include "base/standard/delimited.h"
#include "base/utf8.h"

namespace regatta {

std::vector<HlSmiRow> ParseHlSmi(std::string_view output, std::vector<std::string> fields) {
  std::vector<HlSmiRow> cards;
  for (const DelimitedRow& row : SplitRows(output, ',')) {
    if (std::ranges::count(row.fields, "uuid") > 0) {
      fields.clear();
      for (const std::string& heading : row.fields) fields.push_back(heading.substr(0, heading.find(" [")));
      continue;
    }
    if (row.fields.size() != fields.size() || !std::ranges::all_of(row.fields, IsUtf8))
      throw Failed("hl-smi printed '{}'", Excerpt(output));
    HlSmiRow& card = cards.emplace_back();
    for (std::size_t i = 0; i < fields.size(); ++i) card[fields[i]] = row.fields[i];
  }
  return cards;
}

std::optional<double> HlSmiNumber(const HlSmiRow& row, const std::string& field) {
  static const RE2 kNumber(R"((\d+(?:\.\d+)?) ?(?:W|C|%|Mi[Bb])?)");
  double number = 0;
  return row.contains(field) && RE2::FullMatch(row.at(field), kNumber, &number) ? std::optional(number)
                                                                                : std::nullopt;
}

void AddHlSmiSamples(const HlSmiRow& row, const std::string& device, Samples& samples) {
  const auto add = [&](const char* field, const Quantity& what, double scale, Seconds window = {}) {
    if (const std::optional<double> number = HlSmiNumber(row, field))
      samples.push_back({device, what, *number * scale, window});
  };
  add("utilization.aip", quantity::kPowerDerivedUtilization, 0.01);
  add("memory.used", quantity::kMemory, 0x1p20);
  // hl-smi does not say what time its figure covers, so it is taken to be all the time between two reads.
  add("power.draw", quantity::kPower, 1, std::chrono::seconds(1));
  add("temperature.aip", quantity::kTemperature, 1);
}

}  // namespace regatta

#include "spec/expected_hardware_file.h"

#include <absl/strings/str_replace.h>
#include <fmt/format.h>
#include <re2/re2.h>

#include <cmath>
#include <vector>

#include "base/error.h"
#include "base/origin.h"
#include "base/plain_spaces.h"
#include "base/suggest.h"
#include "core/formats/text/numbers.h"
#include "core/health/checks.h"
#include "core/health/expected_hardware.h"
#include "core/metrics/units.h"
#include "core/plan/stopping.h"
#include "core/types/limits.h"
#include "spec/yaml_file.h"
#include "system/files.h"

namespace regatta {
namespace {

// Reads `312 TFLOP/s`, `80GB`, `x16` or `Gen 4`.
double ParseExpectedValue(const std::string& text, const std::string& unit) {
  static const RE2 kQuantity(R"((?i)(?:x|gen ?)?([\d.,' ]*\d(?:e[-+]?\d+)?)\s*(.*))");
  std::string number;
  std::string given;
  if (!RE2::FullMatch(text, kQuantity, &number, &given)) throw Invalid("'{}' is not a number", text);
  const double value = ParseTypedNumber(number);
  if (unit.empty()) {
    if (!(given.empty() || given == "x") || value != std::floor(value) || value > 1e6)
      throw Invalid("'{}' is not a whole number", text);
    return value;
  }
  const std::optional<double> factor = given.empty() ? std::nullopt : ConversionFactor(given, unit);
  if (!factor) throw Invalid("'{}' needs a unit such as {}", text, unit == "bytes" ? "GiB" : unit);
  return value * *factor;
}

v1::ExpectedHardware::Entry ReadExpectedEntry(YamlFile& yaml, const YAML::Node& item) {
  std::vector<std::string> keys = {"model", "count"};
  for (const ComparedValue& each : ComparedValues()) keys.emplace_back(each.name);
  v1::ExpectedHardware::Entry entry;
  for (const YamlFile::Field& field : yaml.Fields(item, "a device, such as `model: H100`")) {
    const std::string key = absl::StrReplaceAll(field.key, {{"-", "_"}, {" ", "_"}});
    // A model or a figure that was pasted from a data sheet often has no-break spaces.
    const std::string text = WithPlainSpaces(yaml.Text(field));
    const auto compared = std::ranges::find(ComparedValues(), key, &ComparedValue::name);
    At(field.origin, [&] {
      if (key == "model") {
        entry.set_model(text);
      } else if (key == "count") {
        entry.set_count(static_cast<int>(ParseExpectedValue(text, "")));
        if (entry.count() == 0) throw Invalid("a count must be above zero");
      } else if (compared != ComparedValues().end()) {
        (*entry.mutable_values())[key] = ParseExpectedValue(text, compared->unit);
      } else {
        throw Invalid("unknown key '{}'; {}", field.key, Suggest(key, keys));
      }
    });
  }
  return entry;
}

}  // namespace

v1::ExpectedHardware ParseExpectedHardware(const std::string& text, const std::string& file) {
  YamlFile yaml(text, file, "expected hardware");
  v1::ExpectedHardware expected;
  for (const YamlFile::Field& field : yaml.Fields(yaml.root(), "`devices:` and a list")) {
    if (field.key == "tolerance") {
      const std::string share = yaml.Text(field);
      expected.set_tolerance(At(field.origin, [&] { return ParseShare("tolerance", share); }));
    } else if (field.key != "devices") {
      throw Invalid("{}: unknown key '{}'; {}", field.origin, field.key,
                    Suggest(field.key, {"devices", "tolerance"}));
    } else if (!field.value.IsSequence()) {
      throw Invalid("{}: expected a list, each item starting with `- model:`", field.origin);
    } else {
      for (const YAML::Node& item : field.value) *expected.add_devices() = ReadExpectedEntry(yaml, item);
    }
  }
  At(file, [&] { CheckExpectedHardware(expected); });
  return expected;
}

v1::ExpectedHardware LoadExpectedHardware(const std::filesystem::path& file) {
  const std::optional<std::string> text = ReadFile(file, limits::kSuiteBytes + 1);
  if (!text) throw Invalid("{}", SystemError("read " + file.string()).what());
  if (text->size() > limits::kSuiteBytes)
    throw Invalid("{} has more than {} bytes", file.string(), limits::kSuiteBytes);
  return ParseExpectedHardware(*text, file.string());
}

std::string FormatExpectedHardware(const v1::ExpectedHardware& expected) {
  std::string text =
      "# For `regatta health --expect`. A line that you delete is taken from the next source.\ndevices:\n";
  for (const auto& entry : expected.devices()) {
    text += fmt::format("  - model: {}\n", YAML::Dump(YAML::Node(entry.model())));
    if (entry.count() > 0) text += fmt::format("    count: {}\n", entry.count());
    for (const ComparedValue& each : ComparedValues()) {
      if (!entry.values().contains(each.name)) continue;
      const bool is_size = each.unit == std::string_view("bytes");
      const double value = entry.values().at(each.name) / (is_size ? 0x1p30 : 1);
      // Never three decimals, which could be read as thousands.
      text += fmt::format("    {}: {:.{}f}{}{}\n", each.name, value,
                          each.kind == ComparedValue::Kind::kCount || value >= 1000 ? 0 : 2,
                          *each.unit == '\0' ? "" : " ", is_size ? "GiB" : each.unit);
    }
  }
  return text;
}

}  // namespace regatta

#include "spec/benchmark_text.h"

#include <CLI/CLI.hpp>
#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/numbers.h>
#include <absl/strings/str_split.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "base/durations.h"
#include "base/error.h"
#include "core/metrics/better.h"
#include "core/plan/command.h"
#include "core/plan/stopping.h"
#include "core/types/limits.h"
#include "system/home.h"

namespace regatta {
namespace {

template <typename Messages>
auto FindNamed(const Messages& messages, std::string_view name) {
  return std::ranges::find_if(messages,
                              [&](const auto& each) { return absl::EqualsIgnoreCase(each.name(), name); });
}

void ResolvePath(std::string& value, const v1::Parameter& parameter, const std::filesystem::path& base) {
  const std::string_view text = absl::StripAsciiWhitespace(value);
  const auto is_text = [&](const std::string& choice) { return absl::EqualsIgnoreCase(choice, text); };
  if (text.empty() || std::ranges::any_of(parameter.choices(), is_text)) return;
  const std::filesystem::path path = base / ExpandHome(text);
  // Otherwise it may be a model's name, such as `owner/model`.
  if (std::error_code ignored;
      !text.starts_with('.') && !text.starts_with('~') && !std::filesystem::exists(path, ignored))
    return;
  value = path.lexically_normal().string();
  if (value.size() > 1 && value.ends_with('/')) value.pop_back();
}

using Axes = google::protobuf::RepeatedPtrField<v1::Axis>;

void ResolveAxes(Axes& axes, const v1::Workload& workload, const std::filesystem::path& base) {
  for (v1::Axis& axis : axes) {
    const auto parameter = FindNamed(workload.parameters(), axis.name());
    if (parameter == workload.parameters().end() || parameter->type() != v1::Parameter::TYPE_PATH) continue;
    for (std::string& value : *axis.mutable_values()) ResolvePath(value, *parameter, base);
  }
}

std::string DescribeAxis(const v1::Axis& axis) {
  if (axis.name() == kWithin && axis.values_size() == 1) return fmt::format("--within '{}'", axis.values(0));
  return fmt::format("{}={}", axis.name(), fmt::join(axis.values(), ","));
}

std::string DescribeSide(const v1::Sides::Side& side) {
  std::vector<std::string> words;
  std::ranges::transform(side.params(), std::back_inserter(words), DescribeAxis);
  if (side.has_command()) words.push_back(QuoteCommand(side.command()));
  return fmt::to_string(fmt::join(words, " "));
}

std::string DescribeBenchmark(const v1::Benchmark& benchmark) {
  std::vector<std::string> words;
  words.push_back(benchmark.workload());
  std::ranges::transform(benchmark.sweep(), std::back_inserter(words), DescribeAxis);
  if (!benchmark.command().name().empty()) words.push_back("--as " + benchmark.command().name());
  if (benchmark.has_sides()) {
    words.push_back(fmt::format("--a '{}' --b '{}'", DescribeSide(benchmark.sides().a()),
                                DescribeSide(benchmark.sides().b())));
  }
  if (benchmark.stopping().has_until()) {
    words.push_back(fmt::format("--until '{}'", FormatTarget(benchmark.stopping().until())));
  }
  if (!benchmark.upload().folder().empty()) words.push_back("--upload " + benchmark.upload().folder());
  if (!benchmark.command().parse().empty()) words.push_back("--parse " + benchmark.command().parse());
  if (benchmark.repeat() > 1) words.push_back(fmt::format("--repeat {}", benchmark.repeat()));
  return fmt::to_string(fmt::join(words, " "));
}

}  // namespace

void AddValues(v1::Axis& axis, std::string_view text) {
  std::string* value = axis.add_values();
  for (std::size_t i = 0; i < text.size(); ++i) {
    if (text[i] == ',') {
      value = axis.add_values();
    } else {
      *value += text[text.substr(i).starts_with("\\,") ? ++i : i];
    }
  }
}

v1::Axis ParseAxis(std::string_view word) {
  const std::size_t equals = word.find('=');
  if (equals == std::string::npos || equals == 0) {
    throw Invalid("expected NAME=VALUE, not '{}'; a sweep has no spaces, as in n=256,768", word);
  }
  v1::Axis axis;
  axis.set_name(word.substr(0, equals));
  AddValues(axis, word.substr(equals + 1));
  return axis;
}

v1::Benchmark ParseBenchmark(std::span<const std::string> words, std::span<const std::string> command) {
  v1::Benchmark benchmark;
  benchmark.set_workload(words[0]);
  for (const std::string& word : words.subspan(1)) *benchmark.add_sweep() = ParseAxis(word);
  for (const std::string& argument : command) benchmark.mutable_command()->add_argv(argument);
  return benchmark;
}

std::vector<std::string> SplitCommand(const std::string& text) {
  std::vector<std::string> words = CLI::detail::split_up(text);
  CLI::detail::remove_quotes(words);
  return words;
}

void AddPattern(v1::Benchmark& benchmark, std::string_view name, std::string_view regex) {
  const std::vector<std::string_view> parts = absl::StrSplit(name, absl::MaxSplits(':', 2));
  v1::MetricPattern& pattern = *benchmark.mutable_command()->add_metrics();
  pattern.set_name(absl::AsciiStrToLower(absl::StripAsciiWhitespace(parts[0])));
  if (parts.size() > 1) pattern.set_unit(absl::StripAsciiWhitespace(parts[1]));
  if (parts.size() > 2) pattern.set_better(ToText(ParseBetter(pattern.name(), parts[2])));
  // Nothing is measured in `lower`, so NAME:lower leaves the unit out.
  for (const Better each : {Better::kHigher, Better::kLower, Better::kNeither}) {
    if (parts.size() != 2 || !absl::EqualsIgnoreCase(pattern.unit(), ToText(each))) continue;
    pattern.set_better(ToText(each));
    pattern.clear_unit();
  }
  pattern.set_regex(regex);
}

void AddSecret(v1::Benchmark& benchmark, const std::string& name) {
  if (absl::StrContains(name, '='))
    throw Invalid("a job gives only a secret's name; the agent gets its value, with its own --secret NAME");
  benchmark.mutable_command()->add_secrets(name);
}

void AddLimits(v1::Benchmark& benchmark, std::span<const std::string> limits) {
  v1::Axis& axis = *benchmark.add_sweep();
  axis.set_name(kWithin);
  axis.add_values(fmt::to_string(fmt::join(limits, ",")));
}

void ApplySetting(v1::Benchmark& benchmark, std::string_view name, std::string_view text) {
  if (name == "repeat") {
    int repeat = 0;
    if (!absl::SimpleAtoi(text, &repeat) || repeat < 1 || repeat > limits::kRepeats) {
      throw Invalid("repeat takes a whole number from 1 up to {}, not '{}'", limits::kRepeats, text);
    }
    benchmark.set_repeat(repeat);
  } else if (name == "duration") {
    *benchmark.mutable_stopping()->mutable_duration() = ToProto(ParseDuration(text));
  } else if (name == "precision") {
    benchmark.mutable_stopping()->set_precision(ParseShare(name, text));
  } else if (name == "until") {
    *benchmark.mutable_stopping()->mutable_until() = ParseTarget(text);
  } else if (name == "profile") {
    bool profile = false;
    if (!absl::SimpleAtob(text, &profile)) throw Invalid("profile takes true or false, not '{}'", text);
    benchmark.set_profile(profile);
  } else if (name == "timeout") {
    *benchmark.mutable_stopping()->mutable_timeout() = ToProto(ParseDuration(text));
  }
}

void ResolvePaths(v1::JobSpec& spec, std::span<const v1::Workload> workloads,
                  const std::filesystem::path& base) {
  for (v1::Benchmark& benchmark : *spec.mutable_benchmarks()) {
    const auto workload = FindNamed(workloads, benchmark.workload());
    if (workload == workloads.end() || benchmark.has_upload()) continue;
    ResolveAxes(*benchmark.mutable_sweep(), *workload, base);
    if (!benchmark.has_sides()) continue;
    ResolveAxes(*benchmark.mutable_sides()->mutable_a()->mutable_params(), *workload, base);
    ResolveAxes(*benchmark.mutable_sides()->mutable_b()->mutable_params(), *workload, base);
  }
}

std::string DescribeSpec(const v1::JobSpec& spec) {
  if (!spec.imported_files().empty()) return fmt::format("import {}", fmt::join(spec.imported_files(), " "));
  std::vector<std::string> words;
  if (!spec.suite().empty()) {
    words.push_back("--suite " + spec.suite());
  } else {
    for (const v1::Benchmark& benchmark : spec.benchmarks()) {
      words.push_back(DescribeBenchmark(benchmark));
    }
  }
  if (!spec.selector().empty()) words.push_back(fmt::format("--on '{}'", spec.selector()));
  if (spec.has_rent()) {
    std::vector<std::string> machines;
    for (const v1::Rent::Machine& machine : spec.rent().machines())
      machines.push_back(machine.provider() + ":" + machine.type());
    words.push_back(fmt::format("--rent {} --max-cost {}", fmt::join(machines, ","), spec.rent().max_cost()));
  }
  if (spec.per_device()) words.emplace_back("--per-device");
  if (spec.any()) words.emplace_back("--any");
  if (spec.suite().empty() && spec.benchmarks_size() == 1 && !spec.benchmarks(0).command().argv().empty()) {
    words.push_back("-- " + QuoteCommand(spec.benchmarks(0).command()));
  }
  return fmt::to_string(fmt::join(words, " "));
}

}  // namespace regatta

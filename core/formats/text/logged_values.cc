#include "core/formats/text/logged_values.h"

#include <absl/strings/numbers.h>
#include <absl/strings/str_replace.h>
#include <absl/strings/strip.h>
#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>
#include <cmath>

#include "core/formats/text/amounts.h"
#include "core/metrics/values.h"
#include "core/types/limits.h"

namespace regatta {
namespace {

constexpr std::size_t kContext = 24;

// The part, with as much around it as shows what is wrong.
std::string Quote(std::string_view line, std::string_view part) {
  const auto start = static_cast<std::size_t>(part.data() - line.data());
  const std::size_t first = line.substr(0, start).find_last_of(" \t=") + 1;
  const std::size_t end = std::min(line.find_first_of(" \t", start + part.size()), line.size());
  std::string word;
  for (const char byte : line.substr(first, end - first).substr(0, 3 * kContext))
    word += byte >= ' ' && byte <= '~' ? byte : '?';
  return word;
}

}  // namespace

std::optional<double> WholeNumber(std::string_view line, std::string_view part) {
  static const RE2 kNumber(R"([-+]?(\d+\.?\d*|\.\d+|\d{1,3}(,\d{3})+\.\d+)([eE][-+]?\d+)?)");
  static const RE2 kBegunBefore(
      R"((\d|\d[.,]|\d[hm]|\d ?(h|hours?|min|minutes?) |(^|\W)\d+:|\d[eE][-+]?|\d\.?-|(^|[^\w.])\.|(^|\W)-)$)",
      RE2::Latin1);
  static const RE2 kGoesOn(
      R"(^(\d|[-.,:_]\d|[eE][-+]?\d|)"
      R"( ?(h|hours?|m|min|minutes?|days?),? ?\d+(\.\d+)?( ?(m|min|minutes?|s|sec|seconds?)\b|:)))",
      RE2::Latin1);
  while (part.starts_with(' ')) part.remove_prefix(1);
  // Drops a sentence's full stop, which a pattern such as `[0-9.]+` includes.
  while (part.size() > 1 && (part.ends_with('.') || part.ends_with(' '))) part.remove_suffix(1);
  const std::string_view before = line.substr(0, part.data() - line.data());
  const std::string_view after = line.substr(before.size() + part.size(), kContext);
  // As in `1.2k`, whether or not the part includes the letter.
  static const RE2 kScale(R"(^([kKMG]| thousand| [mb]illion)(?:\W|$))", RE2::Latin1);
  double scale = 1;
  if (std::string_view letter; RE2::PartialMatch(after, kScale, &letter)) {
    scale = ScaleOf(absl::StripPrefix(letter, " ")).value_or(1);
  } else if (const auto included = part.empty() ? std::nullopt : ScaleOf(part.substr(part.size() - 1))) {
    scale = *included;
    part.remove_suffix(1);
  }
  double value = 0;
  if (!RE2::FullMatch(part, kNumber) || RE2::PartialMatch(after, kGoesOn) ||
      RE2::PartialMatch(before.substr(before.size() - std::min(before.size(), kContext)), kBegunBefore) ||
      !absl::SimpleAtod(absl::StrReplaceAll(part, {{",", ""}}), &value) || !std::isfinite(value * scale)) {
    return std::nullopt;
  }
  return value * scale;
}

void FlagMissing(v1::Result& result, std::string_view name, std::string_view why) {
  constexpr const char* kFlag = "missing-metric";
  const std::string detail = fmt::format("{} {}", name, why);
  const auto earlier = std::ranges::find(*result.mutable_flags(), kFlag, &v1::Flag::name);
  if (earlier != result.mutable_flags()->end()) *earlier->mutable_detail() += "; " + detail;
  AddFlag(result, kFlag, detail, "See what the command printed with `regatta logs`.");
}

void LoggedValues::Take(const std::string& name, std::string_view line, std::string_view part) {
  if (values_.size() >= limits::kPatterns && !values_.contains(name)) return;
  values_[name] = WholeNumber(line, part);
  if (!values_[name]) bad_[name] = Quote(line, part);
}

void LoggedValues::Set(const std::string& name, double value) { values_[name] = value; }

std::optional<double> LoggedValues::Get(const std::string& name) const {
  return values_.contains(name) ? values_.at(name) : std::nullopt;
}

std::map<std::string, double> LoggedValues::Numbers() const {
  std::map<std::string, double> numbers;
  for (const auto& [name, value] : values_) {
    if (value) numbers[name] = *value;
  }
  return numbers;
}

void LoggedValues::Report(v1::Result& result, std::string_view throughput_unit) const {
  for (const auto& [name, value] : values_) {
    if (value) {
      SetValue(result, name, *value,
               name == "throughput" && !throughput_unit.empty() ? throughput_unit : UsualUnit(name, *value));
    } else {
      result.mutable_metrics()->erase(name);
      FlagMissing(
          result, name,
          fmt::format("was last given as '{}', which is not a well-formed finite number", bad_.at(name)));
    }
  }
}

std::string UsualUnit(std::string_view name, double value) {
  static const RE2 kShare(R"(.*(accuracy|precision|recall)|map50.*)");
  if (name == "throughput") return "items/s";
  if (name.ends_with("_time") || name.starts_with("latency") || name == "time_to_target") return "s";
  return RE2::FullMatch(name, kShare) && value >= 0 && value <= 1 ? "fraction" : "";
}

void NoteRuns(v1::Result& result, int runs) {
  if (runs > 1)
    AddAssumption(result, fmt::format("The output has {} runs, and only the last one counts.", runs));
}

void AddEpoch(v1::Result& result, int number, double seconds, const LoggedValues& scores) {
  if (result.epochs_size() >= limits::kLoggedEpochs) return;
  const double before = ValueOf(result.metrics(), "epoch_time").value_or(0) * result.epochs_size();
  v1::Epoch& epoch = *result.add_epochs();
  epoch.set_number(number);
  epoch.set_seconds(seconds);
  for (const auto& [name, score] : scores.Numbers()) (*epoch.mutable_scores())[name] = score;
  SetValue(result, "epoch_time", (before + seconds) / result.epochs_size(), "s");
}

}  // namespace regatta

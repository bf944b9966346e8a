#include "core/plan/selector.h"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/numbers.h>
#include <absl/strings/strip.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <set>

#include "base/error.h"
#include "core/types/limits.h"

namespace regatta {
namespace {

std::string DescribeLabels(std::span<const v1::Agent> fleet) {
  constexpr std::ptrdiff_t kValuesShown = 8;
  std::map<std::string, std::set<std::string>> labels;
  for (const v1::Agent& agent : fleet) {
    for (const auto& [key, value] : agent.labels()) labels[key].insert(value);
  }
  std::string text;
  for (const auto& [key, values] : labels) {
    const auto shown = std::ranges::next(values.begin(), kValuesShown, values.end());
    text += fmt::format("\n  {}={}{}", key, fmt::join(values.begin(), shown, "|"),
                        shown == values.end() ? "" : "|…");
  }
  return text;
}

}  // namespace

class Selector::Parser {
 public:
  explicit Parser(std::string_view text) : text_(text), rest_(text) {}

  std::vector<Requirement> Parse() {
    std::vector<Requirement> requirements = {ParseRequirement()};
    while (Take(",")) requirements.push_back(ParseRequirement());
    if (!rest_.empty()) Expected("a comma");
    return requirements;
  }

 private:
  using Test = Requirement::Test;

  Requirement ParseRequirement() {
    if (Take("!")) return {.key = Word("a label"), .test = Test::kAbsent};
    Requirement requirement{.key = Word("a label")};
    if (Take("!=")) {
      requirement.test = Test::kNotIn;
      requirement.values = {Word("a value")};
    } else if (Take("==") || Take("=")) {
      requirement.test = Test::kIn;
      requirement.values = {Word("a value")};
    } else if (const bool in = Take("in"); in || Take("notin") || Take("not in")) {
      requirement.test = in ? Test::kIn : Test::kNotIn;
      requirement.values = ParseSet();
    } else if (const bool above = Take(">"); above || Take("<")) {
      requirement.test = above ? Test::kAbove : Test::kBelow;
      const std::string_view start = rest_;
      if (!absl::SimpleAtod(Word("a number"), &requirement.bound)) {
        rest_ = start;
        Expected("a number");
      }
    }
    return requirement;
  }

  std::vector<std::string> ParseSet() {
    if (!Take("(")) Expected("'('");
    std::vector<std::string> values = {Word("a value")};
    while (Take(",")) values.push_back(Word("a value"));
    if (!Take(")")) Expected("')'");
    return values;
  }

  bool Take(std::string_view token) {
    rest_ = absl::StripLeadingAsciiWhitespace(rest_);
    if (!absl::StartsWithIgnoreCase(rest_, token)) return false;
    rest_.remove_prefix(token.size());
    return true;
  }

  std::string Word(std::string_view what) {
    rest_ = absl::StripLeadingAsciiWhitespace(rest_);
    const std::string_view word = rest_.substr(0, rest_.find_first_of(" \t\n,=!<>()"));
    if (!IsLabelWord(word)) Expected(what);
    rest_.remove_prefix(word.size());
    return std::string(word);
  }

  [[noreturn]] void Expected(std::string_view what) const {
    throw Invalid("bad selector '{}': expected {} at {}; write it like 'os=linux,arch in (x86_64,arm64)'",
                  text_, what, rest_.empty() ? "the end" : fmt::format("'{}'", rest_));
  }

  std::string_view text_;
  std::string_view rest_;
};

Selector::Selector(std::string_view text) {
  if (text.size() > limits::kSelectorBytes)
    throw Invalid("a selector may have {} bytes", limits::kSelectorBytes);
  text = absl::StripAsciiWhitespace(text);
  if (!text.empty() && !absl::EqualsIgnoreCase(text, "all")) requirements_ = Parser(text).Parse();
}

bool Selector::Matches(const Labels& labels) const {
  return std::ranges::all_of(requirements_, [&](const Requirement& each) { return each.Matches(labels); });
}

Labels Selector::RequiredLabels() const {
  Labels labels;
  for (const Requirement& each : requirements_) {
    if (each.test == Requirement::Test::kIn && each.values.size() == 1) labels[each.key] = each.values[0];
  }
  return labels;
}

bool Selector::Requirement::Matches(const Labels& labels) const {
  const auto label = labels.find(key);
  if (label == labels.end()) return test == Test::kAbsent || test == Test::kNotIn;
  const bool listed = std::ranges::find(values, label->second) != values.end();
  double number = 0;
  switch (test) {
    case Test::kExists:
      return true;
    case Test::kAbsent:
      return false;
    case Test::kIn:
      return listed;
    case Test::kNotIn:
      return !listed;
    case Test::kAbove:
      return absl::SimpleAtod(label->second, &number) && number > bound;
    case Test::kBelow:
      return absl::SimpleAtod(label->second, &number) && number < bound;
  }
  return false;
}

std::vector<const v1::Agent*> SelectAgents(std::string_view selector, std::span<const v1::Agent> fleet) {
  const Selector parsed(selector);
  if (fleet.empty()) throw Invalid("no agent has joined this server; start one with regatta-agent");
  std::vector<const v1::Agent*> matches;
  for (const v1::Agent& agent : fleet) {
    if (parsed.Matches(agent.labels())) matches.push_back(&agent);
  }
  if (matches.empty()) {
    throw Invalid("no agent matches '{}'; the fleet has these labels:{}", selector, DescribeLabels(fleet));
  }
  return matches;
}

}  // namespace regatta

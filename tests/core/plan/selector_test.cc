#include <fmt/format.h>

#include <array>
#include <random>

#include "core/plan/selector.h"
#include "tests/support/messages.h"
#include "tests/support/refusal.h"

namespace regatta {
namespace {

bool Matches(std::string_view selector) {
  return Selector(selector).Matches(ParseLabels({"os=linux", "instance=p3.8xlarge", "cpus=32", "index=7"}));
}

TEST(Selector, MatchesAsKubernetesDoes) {
  for (const char* selector :
       {"", "all", "os=linux", " os == linux ", "os!=macos", "gpu!=a100", "instance", "!gpu", "index",
        "instance in (p3.8xlarge,p4d.24xlarge)", "instance IN(p3.8xlarge)", "gpu notin (a100)", "cpus>8",
        "cpus<64,os=linux,!spot"}) {
    EXPECT_TRUE(Matches(selector)) << selector;
  }
  for (const char* selector : {"os=macos", "os!=linux", "gpu", "!os", "os notin (linux, macos)",
                               "gpu in (a100)", "cpus>32", "os>1", "os=linux,cpus<8"}) {
    EXPECT_FALSE(Matches(selector)) << selector;
  }
}

// Draws labels and selectors from so few words that they often meet.
class SelectorProperty : public testing::Test {
 protected:
  std::string Key() { return {static_cast<char>('a' + (random_() % 3))}; }
  std::string Value() { return std::to_string(random_() % 4); }

  Labels SomeLabels() {
    Labels labels;
    for (auto count = random_() % 4; count > 0; --count) labels[Key()] = Value();
    return labels;
  }

  std::string Requirement() {
    const std::array forms = {
        "{0}", "!{0}", "{0}={1}", "{0} != {1}", "{0} in ({1}, {2})", "{0} notin ({1})", "{0}>{1}", "{0}<{1}"};
    return fmt::format(fmt::runtime(forms.at(random_() % forms.size())), Key(), Value(), Value());
  }

 private:
  std::mt19937 random_{9};
};

TEST_F(SelectorProperty, ACommaMeansAndAndEveryMatchHasTheRequiredLabels) {
  for (int trial = 0; trial < 2000; ++trial) {
    const Labels labels = SomeLabels();
    const std::array parts = {Requirement(), Requirement()};
    const Selector both(parts[0] + "," + parts[1]);
    ASSERT_EQ(both.Matches(labels), Selector(parts[0]).Matches(labels) && Selector(parts[1]).Matches(labels));
    if (!both.Matches(labels)) continue;
    for (const auto& [key, value] : both.RequiredLabels()) ASSERT_EQ(labels.at(key), value);
  }
}

TEST_F(SelectorProperty, ARequirementAndItsOppositeSplitTheFleet) {
  for (int trial = 0; trial < 2000; ++trial) {
    const Labels labels = SomeLabels();
    const auto matches = [&, key = Key(), one = Value(), two = Value()](const char* form) {
      return Selector(fmt::format(fmt::runtime(form), key, one, two)).Matches(labels);
    };
    ASSERT_NE(matches("{0}"), matches("!{0}"));
    ASSERT_NE(matches("{0}={1}"), matches("{0}!={1}"));
    ASSERT_NE(matches("{0} in ({1},{2})"), matches("{0} notin ({1},{2})"));
    ASSERT_EQ(matches("{0} in ({1},{2})"), matches("{0}={1}") || matches("{0}={2}"));
    ASSERT_EQ(matches("{0}"), matches("{0}<{1}") || matches("{0}={1}") || matches("{0}>{1}"));
  }
}

TEST(Selector, SaysWhereTheSyntaxBreaks) {
  EXPECT_REFUSED(Matches("os="), "expected a value at the end");
  EXPECT_REFUSED(Matches("os in linux"), "expected '(' at 'linux'");
  EXPECT_REFUSED(Matches("os in (linux"), "expected ')' at the end");
  EXPECT_REFUSED(Matches("os=linux cpus=2"), "expected a comma at 'cpus=2'");
  EXPECT_REFUSED(Matches("cpus>many"), "expected a number at 'many'");
  EXPECT_REFUSED(Matches("os=linux,"), "expected a label");
}

TEST(Selector, ListsTheFleetsLabelsWhenNothingMatches) {
  const std::vector fleet = {ExampleAgent("a"), ExampleAgent("b")};
  EXPECT_REFUSED(SelectAgents("os=macos", fleet), "name=a|b\n  os=linux");
}

TEST(Labels, AreWordsThatASelectorCanName) {
  EXPECT_EQ(ToLabelWord(" Intel Xeon CPU @ 2.20GHz!"), "intel-xeon-cpu-2.20ghz");
  EXPECT_REFUSED(ParseLabels({"room=a b"}), "bad label 'room=a b'");
  EXPECT_REFUSED(ParseLabels({"room"}), "bad label");
}

}  // namespace
}  // namespace regatta

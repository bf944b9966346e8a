#include "core/selector.h"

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

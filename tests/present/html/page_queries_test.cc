#include <google/protobuf/util/message_differencer.h>

#include <string>

#include "present/html/page_queries.h"
#include "tests/support/messages.h"
#include "tests/support/refusal.h"

namespace regatta {
namespace {

using google::protobuf::util::MessageDifferencer;

Query QueryOf(const std::string& address) { return Query(address.substr(address.find('?') + 1)); }

std::int64_t JobByNumber(const std::string& text) { return std::stoll(text); }

TEST(PageAddress, StandsForItsWholeRequest) {
  const auto advice = FromText<v1::AdviseRequest>(R"pb(
    job_ids: [ 17, 18 ]
    workload: "llm-serve"
    selector: "room in (a,b)"
    params { key: "command" value: "run.sh a=1 & b=+2 #é" }
    options {
      demand: "2e+9 tokens/day"
      limits: "ttft_p99<2s,tpot_p99<100ms"
      deadline: "8h"
      months: 0.5
      max_utilisation: 0.7
      prorate: true
      across: "model"
      baseline: "8x A100"
      weights { key: "gemm" value: 2.5 }
    })pb");
  EXPECT_TRUE(MessageDifferencer::ApproximatelyEquals(
      ReadAdviceQuery(QueryOf(AdvicePage(advice)), JobByNumber), advice))
      << AdvicePage(advice);

  const auto comparison = FromText<v1::CompareRequest>(R"pb(
    job_ids: 3
    options {
      by: "power"
      baseline: "a"
      plan: "spot"
      bounds: "power<5"
      drop_extremes: true
      across_commands: true
    })pb");
  EXPECT_TRUE(MessageDifferencer::Equals(
      ReadComparisonQuery(QueryOf(ComparisonPage(comparison)), JobByNumber), comparison));
}

TEST(PageAddress, KeepsItsSpellingBecausePeopleKeepIt) {
  EXPECT_EQ(ComparisonPage(FromText<v1::CompareRequest>("job_ids: [17, 18] options { by: 'power' }")),
            "/compare?job=17&job=18&by=power");
  EXPECT_EQ(HistoryPage(FromText<v1::GetHistoryRequest>("workload: 'gemm' machine: 'a'"), "7d", true),
            "/history?workload=gemm&machine=a&since=7d&by=commit");
}

TEST(PageAddress, TakesListsAsTheyAreTypedIntoAForm) {
  const v1::CompareRequest request =
      ReadComparisonQuery(Query("job=17,+18+19&param=N%3D64+dtype%3Dbf16"), JobByNumber);
  EXPECT_THAT(request.job_ids(), testing::ElementsAre(17, 18, 19));
  EXPECT_THAT(request.params(),
              testing::UnorderedElementsAre(testing::Pair("n", "64"), testing::Pair("dtype", "bf16")));
  EXPECT_REFUSED(ReadComparisonQuery(Query("param=64"), JobByNumber), "such as batch=64");
  EXPECT_REFUSED(ReadHistoryQuery(Query("limit=-1")), "whole number");
}

}  // namespace
}  // namespace regatta

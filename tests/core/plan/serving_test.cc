#include <gmock/gmock.h>

#include "core/plan/command.h"
#include "core/plan/features.h"
#include "core/plan/own_code.h"
#include "core/plan/plan.h"
#include "core/plan/serving.h"
#include "core/types/http_url.h"
#include "tests/support/messages.h"
#include "tests/support/refusal.h"

namespace regatta {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

constexpr const char* kServerCommand = "command { argv: ['serve', '{port}'] }";
constexpr const char* kLocalUrl = "sweep { name: 'url' values: 'http://localhost:1' }";

v1::Agent AgentThatServes() {
  v1::Agent agent = ExampleAgent("gpu");
  for (const std::string& feature : AgentFeatures()) agent.add_features(feature);
  for (const v1::Workload& workload : {CommandWorkload(), ServingWorkload()}) {
    v1::Runtime& runtime = *agent.add_runtimes() = FromText<v1::Runtime>("devices: ['cuda', 'cpu']");
    *runtime.add_workloads() = workload;
  }
  return agent;
}

std::vector<v1::Run> PlanServing(const std::string& benchmark, const v1::Agent& agent = AgentThatServes()) {
  return PlanJob(FromText<v1::JobSpec>("benchmarks { workload: 'llm-serve' " + benchmark + " }"), {&agent, 1})
      .runs;
}

std::vector<std::string> ValuesOfRuns(const std::string& name, const std::string& benchmark) {
  std::vector<std::string> values;
  for (const v1::Run& run : PlanServing(benchmark)) values.push_back(run.task().params().at(name));
  return values;
}

TEST(Serving, OneServerTakesAllTheLoadsUnlessItsCommandDependsOnThem) {
  const std::string users = "sweep { name: 'concurrency' values: '1..4:x2' } ";
  EXPECT_THAT(ValuesOfRuns("concurrency", users + kServerCommand), ElementsAre("1,2,4"));
  EXPECT_THAT(ValuesOfRuns("concurrency", users + kLocalUrl), ElementsAre("1", "2", "4"));
  EXPECT_THAT(ValuesOfRuns("concurrency", users + "command { argv: ['serve', '{port}', '{concurrency}'] }"),
              ElementsAre("1", "2", "4"));
  EXPECT_THAT(ValuesOfRuns("rate", std::string(kServerCommand) +
                                       "sweep { name: 'rate' values: ['1', 'max', '2.50'] } "
                                       "sweep { name: 'within' values: 'ttft_p99<1s' }"),
              ElementsAre("1,2.5", "max"));
}

TEST(Serving, OnlyAServersCommandIsOwnCodeAndTakesADevice) {
  EXPECT_EQ(PlanServing(kServerCommand)[0].task().device(), "cuda");
  EXPECT_TRUE(RunsOwnCode(PlanServing(kServerCommand)[0].task()));
  EXPECT_EQ(PlanServing(kLocalUrl)[0].task().device(), "cpu");
  EXPECT_FALSE(RunsOwnCode(PlanServing(kLocalUrl)[0].task()));
}

TEST(Serving, RefusesWhatCannotBeMeasured) {
  const std::string url = kLocalUrl;
  EXPECT_REFUSED(
      PlanServing(url + "sweep { name: 'concurrency' values: '9' } sweep { name: 'requests' values: '5' }"),
      "needs requests=9");
  EXPECT_REFUSED(PlanServing(url + "sweep { name: 'rate' values: '5' } sides {}"), "use rate=max");
  EXPECT_REFUSED(PlanServing(""), "name one server");
  EXPECT_REFUSED(PlanServing(url + kServerCommand), "name one server");
  EXPECT_REFUSED(PlanServing("command { argv: 'serve' }"), "needs {port}");
  EXPECT_REFUSED(PlanServing(url + "sweep { name: 'rate' values: 'max' }"), "rate=max needs limits");
  EXPECT_REFUSED(PlanServing(url + "sweep { name: 'prompt_max' values: '100' }"), "below prompt=512");
  EXPECT_REFUSED(PlanServing(url + "sweep { name: 'data' values: 'a/../../b' }"), "never one of the agent's");
}

TEST(Serving, IsSkippedOnAnAgentOfAnEarlierRelease) {
  const v1::Run run = PlanServing(kLocalUrl, ExampleAgent("old")).at(0);
  EXPECT_EQ(run.state(), v1::RUN_STATE_SKIPPED);
  EXPECT_THAT(run.message(), HasSubstr("upgrade the agent"));

  v1::Agent old = ExampleAgent("old");
  old.mutable_runtimes(0)->add_workloads()->set_name("resnet50-infer");
  const auto spec =
      FromText<v1::JobSpec>("benchmarks { workload: 'resnet50-infer' sweep { name: 'rate' values: '5' } }");
  EXPECT_THAT(PlanJob(spec, {&old, 1}).runs.at(0).message(), HasSubstr("upgrade the agent"));
}

TEST(HttpUrl, IsLoopbackOnlyInItsPlainSpellings) {
  for (const char* url : {"http://LocalHost", "HTTPS://127.1.2.3:8000/v1/", "http://[::1]:1"})
    EXPECT_TRUE(HttpUrl(url).loopback()) << url;
  for (const char* url :
       {"http://127.0.0.1.example.org", "http://localhost.example.org", "http://127.0.0.256", "http://0"})
    EXPECT_FALSE(HttpUrl(url).loopback()) << url;
  EXPECT_EQ(HttpUrl("https://Example.org/v1").address(), "example.org:443");
  EXPECT_REFUSED(HttpUrl("http://localhost@example.org"), "no user name");
  for (const char* url :
       {"localhost:8000", "http://localhost:70000", "http://localhost/a\r\nHost: b", "ftp://a"})
    EXPECT_REFUSED(HttpUrl{url}, "bad url");
}

}  // namespace
}  // namespace regatta

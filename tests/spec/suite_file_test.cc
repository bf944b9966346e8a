#include "spec/suite_file.h"
#include "tests/support/refusal.h"

namespace regatta {
namespace {

using testing::ElementsAre;

v1::JobSpec Parse(const std::string& text) { return ParseSuite(text, "nightly.yaml").spec; }

TEST(Suite, GivesItsSettingsToBenchmarksThatHaveNoneOfTheirOwn) {
  const v1::JobSpec spec = Parse(R"(
on: os=linux
benchmarks:
  - workload: gemm
    repeat: 5
    params: {n: [256, 768], dtype: "fp32,bf16"}
  - mnist-train
repeat: 2
)");
  EXPECT_EQ(spec.suite(), "nightly");
  EXPECT_EQ(spec.selector(), "os=linux");
  EXPECT_EQ(spec.benchmarks(0).repeat(), 5);
  EXPECT_THAT(spec.benchmarks(0).sweep(0).values(), ElementsAre("256", "768"));
  EXPECT_THAT(spec.benchmarks(0).sweep(1).values(), ElementsAre("fp32", "bf16"));
  EXPECT_EQ(spec.benchmarks(0).sweep(1).origin(), "nightly.yaml:6");
  EXPECT_EQ(spec.benchmarks(1).workload(), "mnist-train");
  EXPECT_EQ(spec.benchmarks(1).repeat(), 2);
}

TEST(Suite, ShrinksForASmokeTest) {
  const std::string text =
      "benchmarks:\n- {workload: gemm, smoke: {n: 8, seed: 1}, params: {n: 99}, repeat: 5}";
  EXPECT_THAT(Parse(text).benchmarks(0).sweep(0).values(), ElementsAre("99"));
  const v1::Benchmark smoke = ParseSuite(text, "s.yaml", SuiteScale::kSmoke).spec.benchmarks(0);
  EXPECT_THAT(smoke.sweep(0).values(), ElementsAre("8"));
  EXPECT_EQ(smoke.sweep_size(), 2);
  EXPECT_EQ(smoke.repeat(), 1);
}

TEST(Suite, ReadsTheSameAsNotepadSavesIt) {
  const v1::JobSpec spec =
      Parse("\xef\xbb\xbf# nightly\r\n---\r\n\r\nBenchmarks:\r\n- Workload: gemm  \r\n  Duration: 2 s\r\n");
  EXPECT_EQ(spec.benchmarks(0).workload(), "gemm");
  EXPECT_EQ(spec.benchmarks(0).stopping().duration().seconds(), 2);
}

TEST(Suite, GivesTheLineOfEachFault) {
  EXPECT_REFUSED(Parse("benchmarks:\n  - workload: gemm\n    parms: {}\n"),
                 "nightly.yaml:3: unknown key 'parms'; did you mean 'params'?");
  EXPECT_REFUSED(Parse("benchmarks:\n  - workload: gemm\n    duration: 2\n"),
                 "nightly.yaml:3: '2' is not a duration");
  EXPECT_REFUSED(Parse("benchmarks:\n  - gemm\n  - repeat: 2\n"),
                 "nightly.yaml:3: this benchmark names no `workload`");
  EXPECT_REFUSED(Parse("benchmarks:\n  - workload: gemm\n    workload: x\n"),
                 "nightly.yaml:3: 'workload' is given twice");
  EXPECT_REFUSED(Parse("name: a\nbenchmarks: gemm\n"), "nightly.yaml:2: expected `benchmarks:` and a list");
  EXPECT_REFUSED(Parse("name: a\non: b: c\n"), "nightly.yaml:2: not valid YAML");
  EXPECT_REFUSED(Parse("name: a\non: os=\n"), "nightly.yaml:2: bad selector");
  EXPECT_REFUSED(Parse("benchmarks: [gemm]\n---\nbenchmarks: [gemm]\n"), "nightly.yaml:3: a second document");
  EXPECT_REFUSED(Parse("benchmarks:\n\t- gemm\n"), "indent with spaces");
  EXPECT_REFUSED(Parse(",machine,workload\n"), "nightly.yaml:1: not valid YAML");
  EXPECT_REFUSED(Parse("{benchmarks: [gemm]},\n"), "nightly.yaml:1: not valid YAML");
  EXPECT_REFUSED(Parse("name:\u00a0a\non: b\n"), "no-break spaces");
  EXPECT_REFUSED(Parse("```yaml\nname: a\n```\n"), "backticks");
  EXPECT_REFUSED(Parse("# nothing\n"), "the suite is empty");
}

TEST(Suite, RefusesAliasesThatMultiplyIt) {
  std::string text = "benchmarks:\n  - &a {workload: gemm, params: {n: [1";
  for (int i = 0; i < 2000; ++i) text += ",1";
  text += "]}}\n";
  for (int i = 0; i < 2000; ++i) text += "  - *a\n";
  EXPECT_REFUSED(Parse(text), "with its aliases spelt out");
}

}  // namespace
}  // namespace regatta

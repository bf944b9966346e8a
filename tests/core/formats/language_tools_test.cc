#include <gmock/gmock.h>

#include "core/formats/common/format.h"
#include "core/types/params.h"
#include "tests/core/formats/read_log.h"
#include "tests/support/refusal.h"

namespace regatta {
namespace {

using testing::DoubleEq;
using testing::ElementsAre;
using testing::Optional;

std::vector<v1::Run> ImportText(std::string_view text) {
  const TextFile file = MakeTextFile("out.txt", text);
  v1::Archive archive;
  ChooseImportFormat(file, "").read(file, {}, archive);
  std::vector<v1::Run> runs;
  for (const auto& each : archive.runs()) runs.push_back(each.run());
  return runs;
}

std::vector<std::string> PointsOf(const std::vector<v1::Run>& runs) {
  std::vector<std::string> points(runs.size());
  std::ranges::transform(runs, points.begin(),
                         [](const v1::Run& run) { return FormatParams(run.task().params()); });
  return points;
}

TEST(LlamaBench, GivesTheSameRunInEachOfItsOutputs) {
  for (const char* text :
       {"load_backend: loaded CPU backend\n"
        "| model | size | params | backend | threads | test | t/s |\n| --- | ---: | ---: | --- | ---: | ---: "
        "| ---: |\n"
        "| llama 8B Q4_0 | 4.33 GiB | 8.03 B | CPU | 8 | pp400 | 200.00 ± 1.50 |\n"
        "| llama 8B Q4_0 | 4.33 GiB | 8.03 B | CPU | 8 | tg100 | 12.50 ± 0.02 |\n\nbuild: 1a2b3c4 (4000)\n",
        "| model | threads | test | t/s |\r\n| llama 8B Q4_0 | 8 | pp 400 | 200,00 \xb1 1,50 |\r\n"
        "| llama 8B Q4_0 | 8 | tg 100 | 12,50 \xb1 0,02 |\r\n",
        "build_commit,cpu_info,model_type,n_threads,n_prompt,n_gen,avg_ts,stddev_ts\n"
        "\"1a\",\"Xeon, 8 cores\",\"llama 8B Q4_0\",\"8\",\"400\",\"0\",\"200.000000\",\"1.5\"\n"
        "\"1a\",\"Xeon, 8 cores\",\"llama 8B Q4_0\",\"8\",\"0\",\"100\",\"12.500000\",\"0.02\"\n",
        "My results\n\nModel_Type;N_Threads;N_Prompt;N_Gen;Avg_TS\nllama 8B Q4_0;8;400;0;200\n;;;;\nllama 8B "
        "Q4_0;8;0;100;12,5\n",
        "[\n  {\n    \"model_type\": \"llama 8B Q4_0\",\n    \"n_threads\": 8,\n    \"n_prompt\": 400,\n    "
        "\"n_gen\": 0,\n"
        "    \"avg_ts\": 200.0,\n    \"samples_ts\": [ 199, 201 ]\n  },\n"
        R"({"model_type": "llama 8B Q4_0", "n_threads": 8, "n_prompt": 0, "n_gen": 100, "avg_ts": 12.5}])",
        "CREATE TABLE IF NOT EXISTS llama_bench (\n  n_gen INTEGER,\n  avg_ts REAL,\n  stddev_ts REAL\n);\n\n"
        "INSERT INTO llama_bench (model_type, n_threads, n_prompt, n_gen, avg_ts) VALUES ('llama 8B Q4_0', "
        "'8', '400', '0', '200.0');\n"
        "INSERT INTO llama_bench (model_type, n_threads, n_prompt, n_gen, avg_ts) VALUES ('llama 8B Q4_0', "
        "'8', '0', '100', '12.5');\n"}) {
    SCOPED_TRACE(text);
    const std::vector<v1::Run> runs = ImportText(text);
    ASSERT_THAT(PointsOf(runs), ElementsAre("depth=0 model=llama 8B Q4_0 output=100 prompt=400 threads=8"));
    for (const v1::Result& result : {runs[0].result(), Parse("llama-bench", text)}) {
      EXPECT_EQ(Value(result, "prefill_throughput"), 200);
      EXPECT_EQ(Value(result, "throughput"), 12.5);
      EXPECT_EQ(Value(result, "token_throughput"), 10);
    }
  }
}

TEST(LlamaBench, PairsOnlyTestsThatBelongTogether) {
  const std::vector<v1::Run> runs = ImportText(
      "| fa | test | t/s |\n| 0 | pp64 @ d512 | 90 ± 1 |\n| 0 | tg32 @ d512 | 9 ± 2 |\n"
      "| 1 | pp64 | 100 ± 1 |\n| 1 | pp128 | 110 ± 1 |\n| 1 | tg32 | 10 ± 0 |\n| 1 | pp96+tg32 | 40 ± 0 |\n");
  ASSERT_THAT(PointsOf(runs),
              ElementsAre("depth=512 fa=0 output=32 prompt=64", "depth=0 fa=1 output=0 prompt=64",
                          "depth=0 fa=1 output=0 prompt=128", "depth=0 fa=1 output=32 prompt=0",
                          "depth=0 fa=1 output=32 prompt=96"));
  EXPECT_EQ(runs[0].result().flags(0).name(), "unsteady");
  // Its 40 tokens a second count the prompt's.
  EXPECT_EQ(Value(runs[4].result(), "token_throughput"), 10);
  EXPECT_EQ(Value(runs[4].result(), "throughput"), std::nullopt);
}

TEST(LlamaBench, NamesARowThatItCannotRead) {
  EXPECT_REFUSED(ImportText("| model | test | t/s |\n| a | tg32 | fast |\n"), "out.txt:2");
  EXPECT_REFUSED(ImportText(R"([{"n_gen": 4, "avg_ts": 2}, {"n_gen": 8, )"), "cut off");
  EXPECT_REFUSED(ImportText("| model | test | t/s |\n| --- | --- | --- |\n"), "no finished test");
  EXPECT_EQ(Value(Parse("llama-bench", "| model | test | t/s |\n| a | tg32 | 1 |\n| a | tg32 | nan |\n"),
                  "throughput"),
            std::nullopt);
}

constexpr std::string_view kServingSummary = R"(
Maximum request concurrency: 64
============ Serving Benchmark Result ============
Successful requests:                     150
Failed requests:                         50
Maximum request concurrency:             16
Benchmark duration (s):                  30.00
Total input tokens:                      76800
Total generated tokens:                  19200
Request throughput (req/s):              5.00
Output token throughput (tok/s):         640.00
Peak output token throughput (tok/s):    900.00
Total Token throughput (tok/s):          3200.00
---------------Time to First Token----------------
Mean TTFT (ms):                          120.00
Median TTFT (ms):                        100.00
P99 TTFT (ms):                           400.00
-----Time per Output Token (excl. 1st token)------
Median TPOT (ms):                        20.00
P99 TPOT (ms):                           0.00
==================================================
Maximum request concurrency: 32
)";

TEST(Vllm, GivesTheSameRunFromItsSummaryAndFromItsJson) {
  constexpr std::string_view kJson =
      R"({"num_prompts": 200, "request_rate": Infinity, "max_concurrency": 16, "completed": 150, "total_input_tokens": 76800,
          "total_output_tokens": 19200, "request_throughput": 5, "request_goodput": null, "output_throughput": 640,
          "total_token_throughput": 3200, "median_ttft_ms": 100, "p99_ttft_ms": 400, "median_tpot_ms": 20})";
  for (const std::string_view text : {kServingSummary, kJson}) {
    const std::vector<v1::Run> runs = ImportText(std::string(text) + "\n" + std::string(text));
    ASSERT_THAT(PointsOf(runs),
                testing::AllOf(testing::SizeIs(2), testing::Each("concurrency=16 output=128 prompt=512")));
    for (const v1::Result& result : {runs[1].result(), Parse("vllm", kServingSummary)}) {
      EXPECT_EQ(Value(result, "throughput"), 640);
      EXPECT_EQ(Value(result, "request_rate"), 5);
      EXPECT_EQ(Value(result, "error_rate"), 0.25);
      EXPECT_THAT(Value(result, "ttft_p99"), Optional(DoubleEq(0.4)));
      EXPECT_THAT(Value(result, "tpot_p50"), Optional(DoubleEq(0.02)));
      EXPECT_EQ(Value(result, "tpot_p99"), std::nullopt);
      EXPECT_EQ(result.flags(0).name(), "invalid");
    }
  }
}

TEST(Vllm, NeverTakesARateThatCountsThePromptsForTheThroughput) {
  EXPECT_EQ(
      Value(Parse("vllm", "Throughput: 4.00 requests/s, 4608.00 total tokens/s, 512.00 output tokens/s\n"),
            "throughput"),
      512);
  for (const char* text : {"Throughput: 4.00 requests/s, 4608.00 tokens/s\n",
                           R"({"requests_per_second": 4, "tokens_per_second": 4608})"}) {
    const v1::Result result = ImportText(text).at(0).result();
    EXPECT_EQ(Value(result, "request_rate"), 4);
    EXPECT_EQ(Value(result, "throughput"), std::nullopt);
  }
}

TEST(Vllm, ReadsItsLatencyBenchmark) {
  for (const char* text : {"Avg latency: 1.3 seconds\n10% percentile latency: 1.0 seconds\n50% percentile "
                           "latency: 1.25 seconds\n",
                           R"({"avg_latency": 1.3, "latencies": [1.3], "percentiles": {"50": 1.25}})"})
    EXPECT_EQ(Value(ImportText(text).at(0).result(), "latency_p50"), 1.25);
}

TEST(Vllm, HasNoResultWhenNoRequestSucceeded) {
  const v1::Run run =
      ImportText("== Serving Benchmark Result ==\nSuccessful requests: 0\nRequest throughput (req/s): 0.00\n")
          .at(0);
  EXPECT_EQ(run.state(), v1::RUN_STATE_FAILED);
  EXPECT_EQ(run.message(), "no request succeeded");
}

}  // namespace
}  // namespace regatta

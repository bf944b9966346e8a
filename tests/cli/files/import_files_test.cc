#include <fmt/format.h>
#include <fmt/ranges.h>
#include <gmock/gmock.h>

#include "cli/files/import_files.h"
#include "core/metrics/values.h"
#include "tests/support/refusal.h"
#include "tests/support/scratch.h"

namespace regatta {
namespace {

class ImportFilesTest : public testing::Test {
 protected:
  std::vector<v1::Run> Import(const std::map<std::string, std::string>& files,
                              const ImportOptions& options = {}) {
    std::vector<std::string> names;
    names.reserve(files.size());
    for (const auto& [name, text] : files) names.push_back(scratch.Write(name, text));
    const v1::Archive archive = ReadResults(names, options);
    std::vector<v1::Run> runs;
    for (const v1::Archive::Entry& entry : archive.runs()) runs.push_back(entry.run());
    return runs;
  }

  static double Value(const v1::Run& run, const std::string& name) {
    return ValueOf(run.result().metrics(), name).value_or(-1);
  }

  static std::string Event(int seconds, const char* key, const char* value = "null",
                           const std::string& metadata = "") {
    return fmt::format(R"(:::MLLOG {{"time_ms": {}000, "key": "{}", "value": {}, "metadata": {{{}}}}})"
                       "\n",
                       seconds, key, value, metadata);
  }

  static std::string Epoch(int start, int end, int number, double evaluated_at) {
    const std::string epoch = fmt::format(R"("epoch_num": {})", number);
    return Event(start, "epoch_start", "null", epoch) +
           Event(end, "eval_accuracy", "0.25", fmt::format(R"("epoch_num": {})", evaluated_at)) +
           Event(end, "epoch_stop", "null", epoch);
  }

  static std::string Success(int seconds) {
    return Event(seconds, "run_stop", "null", R"("status": "success")");
  }

  Scratch scratch;
};

TEST_F(ImportFilesTest, SplitsAnMlperfLogIntoItsRunsButNotIntoItsProcesses) {
  const auto runs = Import({{"a.log", Event(10, "run_start") + Event(11, "run_start") + Epoch(11, 40, 1, 1) +
                                          Event(90, "run_start") + Epoch(90, 140, 1, 1) + Success(140)}});
  ASSERT_EQ(runs.size(), 2U);
  EXPECT_EQ(runs[0].result().flags().at(0).name(), "invalid");
  EXPECT_EQ(Value(runs[0], "total_time"), 30);
  EXPECT_EQ(Value(runs[1], "time_to_target"), 50);
}

TEST_F(ImportFilesTest, TellsAPartOfAnEpochFromAWholeOne) {
  const v1::Run part = Import({{"a.log", Event(1, "run_start") + Epoch(1, 31, 1, 1.5) + Success(31)}}).at(0);
  EXPECT_EQ(Value(part, "epochs_to_target"), 0.5);
  EXPECT_EQ(Value(part, "epoch_time"), 60);
  EXPECT_NE(part.result().metrics().at("epoch_time").projected_for(), "");
  const v1::Run more =
      Import({{"a.log", Event(1, "run_start") + Epoch(1, 41, 1, 1) + Epoch(41, 51, 2, 2.25) + Success(51)}})
          .at(0);
  EXPECT_EQ(Value(more, "epochs_to_target"), 1.25);
  EXPECT_EQ(Value(more, "epoch_time"), 40);
  EXPECT_EQ(Value(Import({{"a.log", Event(1, "run_start") + Epoch(1, 31, 0, 150000) + Success(31)}}).at(0),
                  "epoch_time"),
            -1);
}

TEST_F(ImportFilesTest, NamesAnErrorRateOrALossAsSuch) {
  for (const auto& [benchmark, metric] : {std::pair("\"rnnt\"", "val_word_error_rate"),
                                          {"\"llama31_8b\"", "val_loss"},
                                          {"\"ssd\"", "val_accuracy"}}) {
    const std::string log =
        Event(1, "submission_benchmark", benchmark) + Event(1, "run_start") + Epoch(1, 9, 1, 1) + Success(9);
    EXPECT_EQ(Value(Import({{"a.log", log}}).at(0), metric), 0.25) << benchmark;
  }
}

TEST_F(ImportFilesTest, TakesAMachineThatNoFileNamesFromItsPath) {
  const std::string log = Event(1, "submission_platform", "\"4xSUBMISSION_PLATFORM_PLACEHOLDER\"") +
                          Event(1, "run_start") + Success(9);
  std::vector<std::string> machines;
  for (const v1::Run& run :
       Import({{"desk.log", log}, {"rack/ssd/result_0.txt", log}, {"rack/ssd/result_1.txt", log}}))
    machines.push_back(run.machine());
  EXPECT_THAT(machines, testing::ElementsAre("desk", "rack", "rack"));
}

TEST_F(ImportFilesTest, KnowsOldGoogleBenchmarksAggregatesByTheirNames) {
  std::vector<std::string> items;
  for (const char* name : {"Sort/8", "Sort/8", "Sort/8_mean", "Sort/8_stddev", "Running_mean"})
    items.push_back(fmt::format(R"({{"name": "{}", "real_time": 5, "cpu_time": 5}})", name));
  const auto runs = Import({{"a.json", fmt::format(R"({{"benchmarks": [{}]}})", fmt::join(items, ","))}});
  ASSERT_EQ(runs.size(), 3U);
  EXPECT_EQ(runs[2].task().workload(), "Running_mean");
}

TEST_F(ImportFilesTest, ReadsATablesUnitsFromItsHeadingsAndCells) {
  const auto runs = Import(
      {{"a.csv", "Epoch time (h);Power [kW];Latency (ms);tok/s;Batch\n0,5;0,3;12;1,5k;8\n90 s;;;;16\n"}},
      {.machine = "m", .workload = "w"});
  ASSERT_EQ(runs.size(), 2U);
  EXPECT_EQ(Value(runs[0], "epoch_time"), 1800);
  EXPECT_EQ(Value(runs[0], "power"), 300);
  EXPECT_EQ(Value(runs[0], "latency"), 0.012);
  EXPECT_EQ(Value(runs[0], "throughput"), 1500);
  EXPECT_EQ(runs[0].task().params().size(), 1U);
  EXPECT_EQ(Value(runs[1], "epoch_time"), 90);
  EXPECT_REFUSED(Import({{"a.csv", "machine,workload,total time\nm,w,1:30\n"}}), "hours and minutes");
  EXPECT_REFUSED(Import({{"a.csv", "machine,workload,total time (GB)\nm,w,1\n"}}), "cannot be converted");
}

TEST_F(ImportFilesTest, ReadsMarkdownWithFailuresAndTimesForEachStep) {
  const auto runs = Import({{"a.md",
                             "# Results\n\n|Machine|Workload|Throughput (s/it)|\n|-|:-:|-:|\n|a\\|b|sd|**4** "
                             "|\n|c|sd|oom|\n|d|sd|FAILED|\n\nBy us, in May.\n"}});
  ASSERT_EQ(runs.size(), 3U);
  EXPECT_EQ(runs[0].machine(), "a|b");
  EXPECT_EQ(Value(runs[0], "throughput"), 0.25);
  EXPECT_EQ(runs[1].reason(), "out-of-memory");
  EXPECT_EQ(runs[2].reason(), "error");
}

TEST_F(ImportFilesTest, TakesDefinedMetricsForResultsAndSaysWhatItGuessed) {
  const v1::Run run = Import({{"a.csv",
                               "machine,workload,val_accuracy,precision,Total time (h:mm),Throughput (k "
                               "tokens/s)\nm,w,76,fp16,1:30,1.250\n"}})
                          .at(0);
  EXPECT_DOUBLE_EQ(Value(run, "val_accuracy"), 0.76);
  EXPECT_EQ(Value(run, "total_time"), 5400);
  EXPECT_EQ(Value(run, "throughput"), 1250);
  EXPECT_EQ(run.task().params().at("precision"), "fp16");
  EXPECT_THAT(run.result().assumptions(), testing::Contains(testing::HasSubstr("decimal point")));
  EXPECT_REFUSED(Import({{"a.csv", "machine,workload,throughput\nm,w,1\nAverage,w,1\n"}}),
                 "summary of other rows");
}

}  // namespace

}  // namespace regatta

#include <fmt/format.h>

#include "cli/files/import_files.h"
#include "core/prices/price_sheet.h"
#include "core/results/archive.h"
#include "present/sheets/grid.h"
#include "tests/support/messages.h"
#include "tests/support/refusal.h"
#include "tests/support/scratch.h"

namespace regatta {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

v1::Archive Import(const std::string& text) {
  const Scratch scratch;
  return ReadResults(std::vector{scratch.Write("in.txt", text).string()}, {});
}

const v1::Result& ResultOf(const v1::Archive& archive, int run = 0) {
  return archive.runs(run).run().result();
}

TEST(ResultSheets, MeanTheSameHoweverTheyWereSaved) {
  const std::string clean =
      ContentKey(Import("machine,workload,batch,throughput,price_per_hour\nBox A,train,1024,1180.5,32.77\n"));
  for (const char* text : {
           "\xef\xbb\xbfMachine;Workload;Batch;Throughput;Price per hour\r\nBox "
           "A;Train;1.024;1.180,5;32,77\r\n;;;;\r\n",
           "Results of May\n\n MACHINE \tWorkload\tbatch\tthroughput\tPricePerHour (USD)\rBox "
           "A\ttrain\t1024.0\t1 180.5\t$32.77",
           "sep=,\n,machine,workload,batch,throughput,price_per_hour,watts,\n0,\"Box "
           "A\",train,\"1,024\",\"1,180.50\",32.77 USD,n/a,\n",
       }) {
    EXPECT_EQ(ContentKey(Import(text)), clean) << text;
  }
}

TEST(ResultSheets, NameTheLineAndTheCauseOfAFault) {
  const std::string header = "machine,workload,throughput,price_per_hour\na,w,1,2\n\n";
  EXPECT_REFUSED(Import(header + "b,w,fast,2"), "in.txt:4: throughput: 'fast' is not a number");
  EXPECT_REFUSED(Import(header + "b,w,0,2"), "in.txt:4: throughput cannot be 0");
  EXPECT_REFUSED(Import(header + "b,w,1,€2"), "in.txt:4: price_per_hour: '€2' is not a price in USD");
  EXPECT_REFUSED(Import(header + "b,w,1,180,2"), "in.txt:4: '2' is under no heading");
  EXPECT_REFUSED(Import(header + "Total,,1,2"), "in.txt:4: a row needs a machine and a workload");
  EXPECT_REFUSED(Import(header + "b,w,,2"), "in.txt:4: the row has no throughput");
  EXPECT_REFUSED(Import(header + "b\xe4,w,1,2"), "in.txt:4: this is not UTF-8");
  EXPECT_REFUSED(Import("machine;workload;throughput\na;w;1,180"),
                 "in.txt:2: throughput: '1,180' could be 1180 or 1.180");
  EXPECT_REFUSED(Import("machine,workload,watts,Watts\na,w,1,2"), "two columns are 'watts'");
  EXPECT_REFUSED(Import("host,workload\na,w"), "no row is a header with the columns machine and workload");
  EXPECT_REFUSED(Import(" \n"), "is empty");
}

TEST(ResultSheets, KeepAVersionAsItIsAndNumberTheRepeats) {
  const v1::Archive archive = Import("machine,workload,torch,total_seconds\na,w,1.10,5\na,w,1.10,6\n");
  EXPECT_EQ(archive.runs(1).run().task().params().at("torch"), "1.10");
  EXPECT_EQ(archive.runs(1).run().repeat(), 2);
}

TEST(ResultSheets, KeepAListOfNumbersAsItIs) {
  EXPECT_EQ(Import("machine,workload,gpus,total_seconds\na,w,\"0,1\",5.5\n")
                .runs(0)
                .run()
                .task()
                .params()
                .at("gpus"),
            "0,1");
}

TEST(CsvExports, KeepFormulasAsTextAndReadBack) {
  auto archive = FromText<v1::Archive>(R"pb(
    runs {
      run {
        id: 4
        machine: "=cmd|' /C calc'!A0"
        state: RUN_STATE_SUCCEEDED
        task {
          workload: "w"
          params { key: "state" value: "@a,\"b\"" }
          params { key: "shift" value: "-1" }
        }
        result {
          metrics {
            key: "throughput"
            value { value: 0.1 unit: "x/s" low: 0.05 high: 0.2 }
          }
          metrics {
            key: "loss"
            value { value: -2 }
          }
          metrics {
            key: "epoch_time"
            value { value: 9 unit: "s" projected_for: "coco" }
          }
        }
      }
    }
    runs {
      run {
        id: 5
        machine: "b"
        state: RUN_STATE_FAILED
        reason: "timeout"
        task { workload: "w" }
      }
    })pb");
  const std::string csv = ToCsv(ResultGrid(archive));
  EXPECT_THAT(csv, HasSubstr(R"(4,"'=cmd|' /C calc'!A0",w,succeeded,,"'@a,""b""",-1,0.1)"));
  const v1::Archive back = Import(csv);
  EXPECT_EQ(ContentKey(back), ContentKey(archive));
  EXPECT_EQ(ResultOf(back).metrics().at("epoch_time").projected_for(), "coco");
  EXPECT_THAT(ToMarkdown(ResultGrid(archive)), HasSubstr(R"(=cmd\|' /C)"));
}

std::string Mllog(int seconds, const std::string& key, const std::string& rest = R"("value": null)") {
  return fmt::format(R"(0: :::MLLOG {{"time_ms": {}, "key": "{}", {}}})"
                     "\n",
                     seconds * 1000, key, rest);
}

TEST(OtherTools, HaveTheirInvalidResultsFlagged) {
  const std::string aborted =
      Mllog(1, "run_start") + Mllog(9, "run_stop", R"("value": null, "metadata": {"status": "aborted"})");
  for (const std::string& text :
       {aborted, Mllog(1, "run_start") + Mllog(2, "eval_accuracy", R"("value": 0.5)"),
        std::string(
            "MLPerf Results Summary\nScenario : Offline\nSamples per second: 5\nResult is : INVALID\n"),
        std::string(
            R"({"results": [{"command": "x", "mean": 1, "times": [1, 1], "exit_codes": [0, 2]}]})")}) {
    const v1::Archive archive = Import(text);
    EXPECT_THAT(ResultOf(archive).flags(), ElementsAre(testing::Property(&v1::Flag::name, "invalid")))
        << text;
    EXPECT_FALSE(ResultOf(archive).metrics().contains("time_to_target"));
  }
  const v1::Archive failed = Import(
      R"({"benchmarks": [{"name": "b", "error_occurred": true, "error_message": "no GPU", "real_time": 0}]})");
  EXPECT_EQ(failed.runs(0).run().state(), v1::RUN_STATE_FAILED);
}

TEST(OtherTools, HaveTheirDamageNamed) {
  EXPECT_REFUSED(Import(Mllog(1, "run_start") + ":::MLLOG {\"time_ms\": 12"),
                 "in.txt:2: a damaged MLLOG line");
  EXPECT_REFUSED(Import("{\"results\": [\n{\"command\": \"x\","), "line 2");
  EXPECT_REFUSED(Import(R"({"benchmarks": [{"name": "b", "time_unit": "ns"}]})"),
                 "item 1 of `benchmarks`: key 'real_time' not found");
  EXPECT_REFUSED(Import("{\"results\": " + std::string(100'000, '[')), "nested more than");
  EXPECT_REFUSED(Import(R"({"regatta_export": 2, "runs": []})"), "newer than");
}

TEST(PriceSheets, TakeOtherHeadingsPlansAndDates) {
  const auto prices = ReadPriceSheet(
      {"p.csv", "Instance type;Price;Plan;Date\np3;3,06;On Demand;25.12.2026\np3;0,92;SPOT;\n"});
  EXPECT_EQ(prices[0].usd_per_hour(), 3.06);
  EXPECT_EQ(prices[0].date(), "2026-12-25");
  EXPECT_EQ(prices[1].plan(), "spot");
  EXPECT_REFUSED(ReadPriceSheet({"p.csv", "instance,price\np3,1\np3,2\n"}),
                 "p.csv:3: p3 already has the price 1");
}

}  // namespace
}  // namespace regatta

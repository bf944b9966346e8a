#include <fstream>
#include <sstream>

#include "core/formats/command_log.h"
#include "core/metrics/values.h"
#include "tests/core/formats/read_log.h"
#include "tests/support/messages.h"
#include "tests/support/refusal.h"
#include "tests/support/shared.h"

namespace regatta {
namespace {

using namespace std::string_literals;
using testing::DoubleNear;
using testing::HasSubstr;
using testing::Optional;

TEST(Pattern, TakesTheLastWellFormedNumber) {
  for (const auto& [output, expected] :
       std::vector<std::pair<std::string, double>>{{"x: 1\nx: 2.5\n", 2.5},
                                                   {"x: 1 x: 3", 3},
                                                   {"x: 1\rx: 4\r\n", 4},
                                                   {"it ended at x: 12.5.", 12.5},
                                                   {"x: -3e-2,", -0.03},
                                                   {"x: 1,276.5", 1276.5},
                                                   {"\x1b[1mx: \x1b[32m7\x1b[0m", 7},
                                                   {"\xff\0\xc3 x: 8\b\b"s, 8},
                                                   {"x: nan\nx: 9", 9}}) {
    EXPECT_THAT(Value(Match("x", "x: ([-0-9.,e]*[0-9.])", output), "x"), Optional(expected)) << output;
  }
}

TEST(Pattern, NeverReadsAPartOfANumberOrAStaleOne) {
  for (const std::string last :
       {"1,024", "3e-5", "0.55642021-11-15 11:05", "1.2.3", "0:07:44", "nan", "Inf", "-5", "1e999"}) {
    const v1::Result result = Match("x", "x: -?([0-9.]+)", "x: 1\nx: " + last + "\n");
    EXPECT_TRUE(result.metrics().empty()) << last;
    EXPECT_THAT(result.flags().at(0).detail(),
                HasSubstr(last.substr(0, last.find(' ')) + "', which is not a well-formed"));
  }
  EXPECT_TRUE(Match("x", R"((\d+) items)", "12.75 items").metrics().empty());
  EXPECT_TRUE(Match("x", R"(x: (\d\d))", "x: 123").metrics().empty());
}

TEST(Pattern, SaysWhenAMetricNeverAppears) {
  const v1::Result result = Match("throughput", "rate: (.*)", "nothing of the kind\n");
  EXPECT_TRUE(result.metrics().empty());
  EXPECT_THAT(result.flags().at(0).detail(), HasSubstr("throughput never appeared"));
}

TEST(Pattern, HeedsTheUnitBesideTheNumber) {
  EXPECT_THAT(Value(Match("latency_p50", "([0-9.]+)", "12 ms"), "latency_p50"), Optional(0.012));
  EXPECT_THAT(Value(Match("wait", "([0-9.]+)", "12", "ms"), "wait"), Optional(0.012));
  EXPECT_THAT(Value(Match("accuracy", "([0-9.]+)", "0.5%"), "accuracy"), Optional(0.005));
  EXPECT_THAT(Value(Match("throughput", "([0-9.]+)(it/s|s/it)", "4.00s/it"), "throughput"), Optional(0.25));
  EXPECT_EQ(Match("throughput", "([0-9.]+)", "4", "images/s").metrics().at("throughput").unit(), "images/s");
}

TEST(Pattern, IsRefusedWithoutAGroupOrWithBadSyntax) {
  EXPECT_REFUSED(Match("x", "[0-9]+", ""), "needs a group");
  EXPECT_REFUSED(Match("x", "([0-9]+", ""), "bad pattern for x");
  EXPECT_REFUSED(Parse("kerass", ""), "did you mean 'keras'");
}

TEST(CommandLog, DropsAnOverlongLineWhole) {
  EXPECT_THAT(Value(Match("x", "x: ([0-9]+)", "x: 1\n" + std::string(65'531, ' ') + "x: 23456\n"), "x"),
              Optional(1));
}

TEST(CommandLog, FindsAMetricGluedToABarAndGivesItsRateTheRightWayRound) {
  CommandLog log(FromText<v1::Command>("parse: 'hf-trainer'"));
  log.Read("\r100%|██| 850/850 [1:41:01<00:00,  4.69s/it]{'eval_loss': 0.66}\r ");
  EXPECT_EQ(log.TakeProgress()->note(), "850/850, 0.213 it/s");
  EXPECT_THAT(Value(log.Finish(), "val_loss"), Optional(0.66));
}

TEST(Keras, ReadsVersion3AndPassesOverEvaluate) {
  const v1::Result result =
      Parse("keras",
            "Epoch 1/1\n\r\x1b[1m9/10\x1b[0m ━━━ 1s 9ms/step - loss: 0.9\r10/10 ━━━ 0s 9ms/step - loss: 0.8"
            "\r10/10 ━━━ 12s 9ms/step - accuracy: 0.5 - loss: 0.7 - val_loss: 0.6\n3/3 ━━━ 1s 2ms/step - "
            "loss: 0.1\n");
  EXPECT_THAT(Value(result, "epoch_time"), Optional(12));
  EXPECT_THAT(Value(result, "loss"), Optional(0.7));
  EXPECT_FALSE(Value(Parse("keras", "Epoch 1/1\n5/5 - 0s - loss: 0.5 - 90ms/epoch\n"), "epoch_time"));
}

TEST(HfTrainer, ReadsQuotedNumbersAndRefusesALossThatIsNotFinite) {
  const v1::Result result =
      Parse("hf-trainer", "{'loss': '0.5'}\n{'train_runtime': '8', 'train_loss': nan, 'epoch': '2'}\n");
  EXPECT_THAT(Value(result, "epoch_time"), Optional(4));
  EXPECT_FALSE(Value(result, "loss"));
  EXPECT_THAT(result.flags().at(0).detail(), HasSubstr("loss was last given as 'nan"));
}

TEST(YoloV5, TimesEachEpochByItsFinishedBar) {
  const auto row = [](int epoch, const std::string& bar) {
    return "\r        " + std::to_string(epoch) +
           "/1         0G      0.125     0.0625       0.25         30         64: " + bar;
  };
  const v1::Result result = Parse(
      "yolov5",
      row(0, " 50%|█ | 2/4 [00:01<00:01,  9.00it/s]") + row(0, "100%|██| 4/4 [00:02<00:00,  3.00it/s]") +
          row(0, "100%|██| 4/4 [00:02<00:00,  2.00it/s]\n") + "     all   8   20   0.1   0.2   0.3   0.4\n" +
          row(1, "100%|██| 4/4 [00:06<00:00,  1.50s/it]\n") +
          "     all   8   20   0.1   0.2   0.5   0.4\n     all   8   20   0.9   0.9   0.9   0.9\n");
  EXPECT_EQ(result.epochs_size(), 2);
  EXPECT_THAT(Value(result, "epoch_time"), Optional(DoubleNear(4, 1e-9)));
  EXPECT_THAT(Value(result, "loss"), Optional(0.4375));
  EXPECT_THAT(Value(result, "map50"), Optional(0.5));
}

class Captures : public testing::Test {
 protected:
  void SetUp() override {
    if (!exists(SharedFile("captures"))) GTEST_SKIP() << "REGATTA_SHARED is not set";
  }

  static std::string Text(const std::string& name) {
    return (std::ostringstream() << std::ifstream(SharedFile("captures") / name, std::ios::binary).rdbuf())
        .str();
  }
};

TEST_F(Captures, GiveTheRightValues) {
  struct Case {
    const char *format, *file, *metric;
    double value;
  };
  for (const Case& each : std::vector<Case>{
           {"keras", "keras/fit-colab-k80-cifar10.log", "epoch_time", 13},
           {"keras", "keras/fit-colab-k80-cifar10.log", "val_accuracy", 0.6095},
           {"keras", "keras/fit-m1max-food101.log", "epoch_time", 191.6},
           {"hf-trainer", "hf-trainer/console-gaudi2-image-classification.log", "throughput", 393.695},
           {"hf-trainer", "hf-trainer/console-gaudi2-image-classification.log", "epoch_time", 232.8326 / 2},
           {"hf-trainer", "hf-trainer/console-gaudi2-sft.log", "train_time", 464.8313},
           {"tf-cnn", "tf-cnn-benchmarks/resnet50-v100-1gpu-fp16.log", "throughput", 1276.24},
           {"tf-cnn", "tf-cnn-benchmarks/resnet50-v100-1gpu-fp16.log", "loss", 7.732},
           {"yolov5", "yolov5/results-first-100-epochs.csv", "map50", 0.6463},
           {"yolov5", "yolov5/results-first-100-epochs.csv", "val_loss", 0.025411 + 0.02238},
           {"mlperf", "mlperf-training/resnet-dgxa100-mxnet.txt", "time_to_target", 1704.628}}) {
    EXPECT_THAT(Value(Parse(each.format, Text(each.file)), each.metric),
                Optional(DoubleNear(each.value, 1e-6)))
        << each.file;
  }
  EXPECT_TRUE(Value(Parse("mlperf", Text("mlperf-inference/v0.5-tpu-v3-resnet-offline.txt")), "throughput"));
}

TEST_F(Captures, DoNotYieldAScoreWithATimestampGluedToIt) {
  EXPECT_EQ(Parse("keras", Text("keras/fit-m1max-food101.log")).epochs().at(0).scores().at("accuracy"),
            0.5564);
}

TEST_F(Captures, OfAFailedRunHaveNoThroughput) {
  CommandLog log(FromText<v1::Command>("parse: 'tf-cnn'"));
  log.Read(Text("tf-cnn-benchmarks/vgg16-rtx2080maxq-oom.log"));
  EXPECT_FALSE(Value(log.Finish(), "throughput"));
  EXPECT_THAT(log.out_of_memory_line(), HasSubstr("OOM when allocating"));
}

TEST_F(Captures, ShowProgressAtEachCarriageReturn) {
  CommandLog log({});
  int updates = 0;
  for (const char byte : Text("tqdm/maskrcnn-8-ranks-raw-cr.log")) {
    log.Read({&byte, 1});
    updates += log.TakeProgress() ? 1 : 0;
  }
  EXPECT_EQ(updates, 137);
}

}  // namespace
}  // namespace regatta

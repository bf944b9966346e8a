#include <fmt/format.h>
#include <gmock/gmock.h>

#include "tests/core/formats/read_log.h"

namespace regatta {
namespace {

using testing::Contains;
using testing::DoubleNear;
using testing::HasSubstr;
using testing::Optional;

std::string KerasEpoch(int number, int planned, int seconds, double loss) {
  return fmt::format(
      "Epoch {0}/{1}\n\r50/50 ━━━━ 0s 380ms/step - loss: 9.9\nEpoch {0}: saving model\n"
      "3/3 ━━━━ 1s 9ms/step\n\r50/50 ━━━━ {2}s 400ms/step - loss: {3} - val_loss: 2\n",
      number, planned, seconds, loss);
}

TEST(Keras, TakesAnEpochsRealLineAndNotThatBeforeACallbackOrOfALaterEvaluation) {
  const v1::Result result = Parse(
      "keras", KerasEpoch(1, 2, 22, 0.7) + KerasEpoch(2, 2, 20, 0.5) + "50/50 ━━━━ 3s 60ms/step - loss: 4\n");
  EXPECT_EQ(result.epochs_size(), 2);
  EXPECT_EQ(Value(result, "epoch_time"), 21);
  EXPECT_EQ(Value(result, "loss"), 0.5);
  EXPECT_EQ(Value(result, "val_loss"), 2);
}

TEST(Keras, NeverPoolsTwoCallsOfFitAndKeepsAResumedEpochsNumber) {
  const v1::Result result = Parse("keras", KerasEpoch(1, 1, 90, 0.7) + KerasEpoch(2, 3, 20, 0.5) +
                                               "Epoch 3/3\n\r 9/50 ━ 8s 1s/step - loss: 1");
  EXPECT_EQ(Value(result, "epoch_time"), 20);
  EXPECT_EQ(result.epochs().at(0).number(), 2);
  EXPECT_EQ(Value(result, "loss"), 0.5);
  EXPECT_THAT(result.assumptions(), Contains(HasSubstr("2 runs")));
}

std::string YoloEpoch(int number, const char* losses, const char* bar, double map) {
  return fmt::format("   {}/9   2.1G  {}   31   640: 100% {}\n    all  5e+03  900  0.1  0.2  {}  0.05\n",
                     number, losses, bar, map);
}

TEST(YoloV5, ReadsUltralyticsOwnBarInEachSpellingOfTime) {
  const v1::Result result =
      Parse("yolov5", YoloEpoch(0, "0.3 0.2 0.1", "━━ 90/90 3.0it/s 30.0s", 0.2) +
                          YoloEpoch(1, "0.3 0.2 0.1", "━━ 90/90 1.1it/s 1:25", 0.3) +
                          YoloEpoch(2, "0.2 0.1 0.1", "━━ 90/90 40.1s/it 1:00:05", 0.4));
  EXPECT_THAT(Value(result, "epoch_time"), Optional(DoubleNear(1240, 1e-6)));
  EXPECT_EQ(Value(result, "map50"), 0.4);
  EXPECT_THAT(Value(result, "loss"), Optional(DoubleNear(0.4, 1e-9)));
}

TEST(YoloV5, LeavesOutTheTotalOfOldVersionsAndAnEarlierRun) {
  const char* bar = "|#| 80/80 [00:20<00:00,  4.00it/s]";
  const v1::Result result =
      Parse("yolov5", YoloEpoch(0, "1 1 1 3", "|#| 80/80 [01:20<00:00,  1.00it/s]", 0.9) +
                          YoloEpoch(0, "0.3 0.2 0.1 0.6", bar, 0.2));
  EXPECT_EQ(Value(result, "epoch_time"), 20);
  EXPECT_THAT(Value(result, "loss"), Optional(DoubleNear(0.6, 1e-9)));
  EXPECT_THAT(result.assumptions(), Contains(HasSubstr("2 runs")));
}

TEST(Tqdm, TakesTheScaleAndTheUnitFromTheBar) {
  const v1::Metric rate =
      Parse("tqdm", "100%|#| 12.0k/12.0k [00:05<00:00, 2.40kimg/s]\n").metrics().at("throughput");
  EXPECT_DOUBLE_EQ(rate.value(), 2400);
  EXPECT_EQ(rate.unit(), "img/s");
}

// Of a plan of 600 steps of 8 samples, in 100 s.
std::string TrainerSummary(double loss, double epoch) {
  return fmt::format(
      "{{'train_runtime': 100.0, 'train_samples_per_second': 48.0, 'train_steps_per_second': 6.0, "
      "'train_loss': {}, 'epoch': {}}}\n",
      loss, epoch);
}

TEST(HfTrainer, CorrectsAResumedRunFromItsBarOrItsMessage) {
  for (const std::string start : {"\r401/600 [00:00<00:00, 900.00it/s]\r600/600 [01:40<00:00,  2.00it/s]\n",
                                  "Continuing training from global step 400\n"}) {
    const v1::Result result = Parse("hf-trainer", start + TrainerSummary(0.2, 6));
    EXPECT_THAT(Value(result, "throughput"), Optional(DoubleNear(16, 1e-9))) << start;
    EXPECT_THAT(Value(result, "epoch_time"), Optional(DoubleNear(50, 1e-9)));
    EXPECT_THAT(Value(result, "loss"), Optional(DoubleNear(0.6, 1e-9)));
    EXPECT_THAT(result.assumptions(), Contains(HasSubstr("steps 401 to 600")));
  }
}

TEST(HfTrainer, CorrectsAnEarlyStopWhateverBarsEvaluationDraws) {
  const v1::Result result = Parse("hf-trainer",
                                  "\r75/600 [00:50<05:00,  1.50it/s]\r150/600 [01:39<05:00,  "
                                  "1.50it/s]\r20/20 [00:01<00:00, 20.00it/s]\n" +
                                      TrainerSummary(0.2, 1.5));
  EXPECT_EQ(Value(result, "throughput"), 12);
  EXPECT_EQ(Value(result, "loss"), 0.2);
}

TEST(HfTrainer, GivesNoThroughputIfOnlyItsLossesShowThatItWasResumed) {
  const v1::Result result = Parse(
      "hf-trainer", "{'loss': 0.61, 'epoch': 5}\n{'loss': 0.59, 'epoch': 6}\n" + TrainerSummary(0.2, 6));
  EXPECT_FALSE(Value(result, "throughput"));
  EXPECT_THAT(result.flags().at(0).detail(), HasSubstr("resumed"));
}

TEST(HfTrainer, ReadsAPrintedStateFile) {
  const v1::Result result = Parse("hf-trainer", R"({
  "eval_steps": 50, "global_step": 300, "max_steps": 600,
  "log_history": [{"epoch": 3, "eval_f1": 0.8, "step": 300},
    {"epoch": 3, "step": 300, "train_runtime": 100, "train_samples_per_second": 48, "train_steps_per_second": 6}]
}
)");
  EXPECT_EQ(Value(result, "throughput"), 24);
  EXPECT_EQ(Value(result, "val_f1"), 0.8);
  EXPECT_FALSE(Value(result, "val_steps"));
}

TEST(Tqdm, IsNotMisledByTheBarOfLoadingAModel) {
  const std::string loading = "shards: 100%|#| 3/3 [00:03<00:00,  1.00s/it]\n";
  EXPECT_EQ(
      Value(Parse("tqdm", loading + "\r90it [00:02, 30.00it/s]\r400it [00:10, 40.00it/s]\n"), "throughput"),
      40);
  EXPECT_FALSE(Value(Parse("tqdm", loading + " 40%|#| 400/1000 [00:10<00:15, 40.00it/s]\n"), "throughput"));
}

TEST(Keras, IgnoresACallbacksEvaluationAndReadsTheOldestLayout) {
  const v1::Result result = Parse("keras",
                                  "Epoch 1/1\n90/90 [===] - ETA: 0s - loss: 0.3\n7/7 [===] - 1s 2ms/step - "
                                  "loss: 9\n90/90 [===] - 18s 200ms/step - loss: 0.3\n");
  EXPECT_EQ(Value(result, "epoch_time"), 18);
  EXPECT_EQ(Value(result, "loss"), 0.3);
  EXPECT_EQ(Value(Parse("keras", "Epoch 1/1\n - 14s - loss: 0.3 - acc: 0.9\n"), "epoch_time"), 14);
}

}  // namespace

}  // namespace regatta

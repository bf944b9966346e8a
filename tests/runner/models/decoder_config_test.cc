#include <gmock/gmock.h>

#include "runner/models/decoder.h"
#include "runner/models/decoder_config.h"

namespace regatta::runner {
namespace {

TEST(DecoderShapes, HaveThePublishedNumbersOfParameters) {
  const std::map<std::string, double> published = {
      {"smollm2-135m", 134'515'008},    {"smollm2-360m", 361'821'120},   {"smollm2-1.7b", 1'711'376'384},
      {"qwen2.5-0.5b", 494'032'768},    {"qwen2.5-7b", 7'615'616'512},   {"mistral-7b", 7'248'023'552},
      {"llama-3.2-1b", 1'235'814'400},  {"llama-3.2-3b", 3'212'749'824}, {"llama-3.1-8b", 8'030'261'248},
      {"llama-3.1-70b", 70'553'706'496}};
  for (const std::string& name : DecoderConfig::Names())
    EXPECT_EQ(DecoderConfig::Named(name).Parameters(), published.at(name)) << name;
}

TEST(DecoderShapes, CountTheWorkOfAPrefillAndOfAStep) {
  EXPECT_EQ(DecoderConfig::Named("smollm2-135m").PrefillFlop(512), 117'850'374'144);
  const DecoderConfig untied = DecoderConfig::Named("llama-3.1-8b");
  // The embedding table is looked up, not read.
  EXPECT_EQ(BytesReadInAStep(untied, Quant::kNone, at::kBFloat16), 2 * 7'504'658'432.0);
  EXPECT_EQ(2 * untied.CachedValues(), 131'072);
  // Five bits for each weight of the layers, and eight and a scale for each row of the head.
  EXPECT_EQ(BytesReadInAStep(untied, Quant::kInt4, at::kBFloat16),
            (untied.LayerWeights() * 5 / 8) + (128'256 * 4100.0));
}

}  // namespace
}  // namespace regatta::runner
